//! An input that is always ready, beside one that is not.

use crate::support::*;
use futures::StreamExt;
use monoflux::{Flux, Mono};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

/// Unlike `from_unbounded_receiver` it takes one item at a time, so that a burst uses up tokio's budget for a turn.
fn channel() -> (UnboundedSender<u64>, Flux<u64>) {
    let (send, mut receive) = unbounded_channel();
    (send, Flux::from_stream(futures::stream::poll_fn(move |cx| receive.poll_recv(cx))).boxed())
}

#[test]
fn a_burst_of_updates_is_read_to_its_end_before_the_next_item() {
    for burst in [10, 100, 5000] {
        on_virtual_time(async move {
            let ((send, items), (update, updates), log) = (channel(), channel(), Log::new());
            let _running = items.with_latest_from(updates).subscribe(log.pusher());
            tokio::time::sleep(ms(1)).await;
            (1..=burst).for_each(|n| update.send(n).unwrap());
            send.send(0).unwrap();
            tokio::time::sleep(ms(1)).await;
            assert_eq!(log.all(), [(0, burst)]);
        });
    }
}

#[test]
fn news_from_a_quiet_input_soon_gets_past_a_busy_one() {
    let combinations: [fn(Flux<u64>) -> Flux<u64>; 3] = [
        |quiet| Flux::combine_latest(quiet, endless()).map(|(news, _)| news).boxed(),
        |quiet| Flux::combine_latest(endless(), quiet).map(|(_, news)| news).boxed(),
        |quiet| quiet.join(endless(), |_| Flux::<()>::never(), |_| Flux::<()>::empty()).map(|(news, _)| news).boxed(),
    ];
    for combine in combinations {
        on_virtual_time(async move {
            let ((send, quiet), mut seen) = (channel(), 0);
            send.send(0).unwrap();
            let send_news = move |_: &u64| {
                seen += 1;
                (seen == 10).then(|| send.send(1).unwrap());
            };
            let stale = combine(quiet).do_on_next(send_news).take_while(|&news| news == 0).count().await.unwrap();
            assert!((10..=10 + 33).contains(&stale), "{stale} items came before the news");
        });
    }
}

#[test]
fn a_busy_input_that_says_nothing_does_not_starve_the_other() {
    let (silent, late) = (endless().filter(|_| false).boxed(), after(1, 7).flux().boxed());
    let pairs = [
        late.clone().take_until_other(silent.clone()).boxed(),
        Flux::range(0, 8).skip(7).take_until_other(silent.clone()).boxed(),
        Flux::first_with_signal([silent.clone(), late.clone()]).boxed(),
        Flux::merge_priority([silent, late]).take(1).boxed(),
    ];
    for pair in pairs {
        assert_eq!(guarded(|| pair.collect_list().block().unwrap()), [7]);
    }
}

#[test]
fn boundaries_that_outrun_the_consumer_do_not_starve_the_source() {
    let cuts: [fn(Flux<u64>) -> Flux<Flux<u64>>; 4] = [
        |source| source.window_time_sliding(ms(100), ms(10)).boxed(),
        |source| source.window_boundary(Flux::interval(ms(10))).boxed(),
        |source| source.window_boundary(Flux::interval(ms(10)).share()).boxed(),
        |source| source.window_when(Flux::interval_after(ms(0), ms(10)), |_| Mono::delay(ms(100))).boxed(),
    ];
    for (cut, (items, is_timed)) in cuts.into_iter().flat_map(|cut| [(cut, (500, false)), (cut, (2, true))]) {
        on_virtual_time(async move {
            let source = endless().take(items).boxed();
            let mut windows = cut(if is_timed { source.delay_elements(ms(30)).boxed() } else { source }).into_stream();
            let mut opened = 0;
            while let Some(window) = windows.next().await {
                drop(window.unwrap());
                opened += 1;
                assert!(opened <= 140, "{opened} windows for {items} items");
                tokio::time::sleep(ms(15)).await;
            }
        });
    }
}

#[test]
fn a_consumer_that_blocks_for_longer_than_the_period_still_gets_whole_periods() {
    let slow = |_: &u64| std::thread::sleep(ms(3));
    let samples = endless().sample(ms(2)).do_on_next(slow).boxed();
    let ends = endless().buffer_boundary(Flux::interval(ms(2))).map(|batch| batch[batch.len() - 1]).do_on_next(slow);
    for latest in [samples, ends.boxed()] {
        let latest = guarded(|| latest.take(20).collect_list().block().unwrap());
        assert!(latest[19] - latest[1] > 100, "it got hardly more than an item for each period: {latest:?}");
    }
}

#[test]
fn synchronous_inputs_keep_their_order() {
    let switched = Flux::range(0, 3).switch_map(|n| Flux::range(n * 3000, 3000));
    assert_eq!(switched.collect_list().block().unwrap(), Vec::from_iter(0..9000));
    let forever = |_: &i32| Flux::<()>::never();
    let joined = Flux::range(0, 2).join(Flux::range(0, 3000), forever, forever).collect_list().block().unwrap();
    assert_eq!(joined, Vec::from_iter((0..3000).flat_map(|right| [(0, right), (1, right)])));
}
