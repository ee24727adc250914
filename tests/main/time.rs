//! Timers.

use crate::support::*;
use futures::StreamExt;
use monoflux::{ErrorKind, Flux, Mono, Scheduler, SignalType};
use std::time::Duration;
use tokio::time::sleep;

#[test]
fn a_slow_consumer_causes_no_timeout() {
    on_virtual_time(async {
        let slowly = Flux::range(1, 3).concat_map(|n| after(40, n)).timeout(ms(50)).concat_map(|n| after(200, n));
        assert_eq!(slowly.collect_list().await.unwrap(), [1, 2, 3]);
    });
}

#[test]
fn a_slow_consumer_causes_no_timeout_behind_a_scheduler() {
    let source = Flux::range(1, 2).subscribe_on(Scheduler::bounded_elastic()).timeout(ms(500));
    assert_eq!(source.concat_map(|n| after(600, n)).collect_list().block().unwrap(), [1, 2]);
}

#[test]
fn a_later_item_times_out_behind_a_scheduler() {
    let source = Flux::just(1).concat_with(Flux::never()).subscribe_on(event_loop("a")).timeout(ms(300));
    assert_eq!(
        guarded(|| futures::executor::block_on(signals(source))),
        (vec![1], Some("no item or completion within 300ms".into()))
    );
}

#[test]
fn a_timeout_fails_once_drops_its_source_and_ends() {
    on_virtual_time(async {
        let (clock, endings) = (Stopwatch::start(), Log::new());
        let mut stream = Flux::<i32>::never().do_finally(endings.pusher()).timeout(ms(50)).into_stream();
        assert_eq!((stream.next().await.unwrap().unwrap_err().kind(), clock.ms()), (ErrorKind::Timeout, 50));
        assert_eq!(endings.all(), [SignalType::Cancel]);
        assert!(stream.next().await.is_none());
    });
}

#[test]
fn missed_ticks_bring_no_burst() {
    on_virtual_time(async {
        let clock = Stopwatch::start();
        let mut ticks = Flux::interval(ms(10)).map(move |tick| (tick, clock.ms())).into_stream().map(Result::unwrap);
        assert_eq!(ticks.next().await, Some((0, 10)));
        sleep(ms(45)).await;
        assert_eq!(ticks.take(3).collect::<Vec<_>>().await, [(1, 55), (2, 65), (3, 75)]);
    });
}

#[test]
fn the_longest_duration_means_never() {
    on_virtual_time(async {
        let nevers = [
            Mono::delay(Duration::MAX).boxed(),
            Flux::interval(Duration::MAX).next().boxed(),
            Mono::never().timeout(Duration::MAX).boxed(),
        ];
        for never in nevers {
            assert!(tokio::time::timeout(Duration::from_secs(1 << 24), never).await.is_err());
        }
    });
    let placed = after(1, 7).subscribe_on(Scheduler::single()).timeout(Duration::MAX);
    assert_eq!(placed.block_timeout(Duration::MAX).unwrap(), 7);
}

#[test]
fn a_delay_counts_from_each_subscription() {
    let delay = Mono::delay(ms(50));
    on_virtual_time(async {
        let clock = Stopwatch::start();
        sleep(ms(100)).await;
        assert_eq!((delay.clone().await.unwrap(), clock.ms()), (0, 150));
        sleep(ms(50)).await;
        assert_eq!((delay.await.unwrap(), clock.ms()), (0, 250));
    });
}

#[test]
fn a_timer_works_without_a_runtime_and_outlives_the_one_it_began_on() {
    assert_eq!(guarded(|| futures::executor::block_on(after(1, 7).into_future())).unwrap(), 7);
    let mut delayed = after(200, 7).into_future();
    one_thread_runtime().block_on(async { drop(futures::poll!(&mut delayed)) });
    assert_eq!(guarded(|| futures::executor::block_on(delayed)).unwrap(), 7);
}

/// Items that take a while each, on the caller's thread, and so never let the pipeline wait.
fn slow_items() -> Flux<u64> {
    Flux::range(0, 1000).do_on_next(|_| std::thread::sleep(Duration::from_millis(2))).boxed()
}

#[test]
fn a_slow_upstream_that_never_waits_is_still_cut_by_time() {
    let first = slow_items().buffer_timeout(100, Duration::from_millis(10)).block_first().unwrap();
    assert!(first.len() <= 7, "{first:?}");
}

#[test]
fn a_slow_consumer_of_ready_items_is_still_stopped_by_time() {
    let limited = Flux::range(0, 1000).take_for(Duration::from_millis(10));
    let taken = limited.do_on_next(|_| std::thread::sleep(Duration::from_millis(2))).count().block().unwrap();
    assert!(taken <= 6, "{taken}");
}

#[test]
fn a_lifetime_that_is_over_at_once_meets_no_later_item() {
    let pairs = Flux::range(0, 3).join(Flux::range(0, 3), |_| Mono::just(()), |_| Mono::<()>::never());
    assert_eq!(pairs.collect_list().block().unwrap(), []);
}

#[test]
fn a_timeout_that_was_put_off_causes_no_wake_up() {
    on_virtual_time(async {
        let (clock, mut polled_at) = (Stopwatch::start(), Vec::new());
        let mut all = Flux::interval(ms(30)).take(3).timeout(ms(50)).then().into_future();
        let watched = std::future::poll_fn(|cx| {
            polled_at.push(clock.ms());
            all.as_mut().poll(cx)
        });
        watched.await.unwrap();
        assert_eq!(polled_at, [0, 30, 60, 90]);
    });
}

#[test]
fn timeout_when_passes_on_the_items_that_are_in_time() {
    on_virtual_time(async {
        let items = after(10, 1).concat_with(after(10, 2)).concat_with(after(30, 3));
        let (items, failure) = signals(items.timeout_when(after(20, ()), |_| after(20, ()))).await;
        assert_eq!((items, failure.is_some()), (vec![1, 2], true));
    });
}

#[test]
fn delay_sequence_reads_its_source_while_the_consumer_is_busy() {
    on_virtual_time(async {
        let (clock, made_at) = (Stopwatch::start(), Log::new());
        let push = made_at.pusher();
        let source = Flux::interval(ms(100)).take(4).do_on_next(move |_| push(clock.ms()));
        source.delay_sequence(ms(10)).concat_map(|item| after(1000, item)).then().await.unwrap();
        assert_eq!(made_at.all(), [100, 200, 300, 400]);
    });
}

#[test]
fn timers_that_leave_a_loop_while_it_shuts_down_do_not_panic() {
    for _ in 0..50 {
        let (nio, started, kinds) = (event_loop("nio"), Log::new(), Log::new());
        for _ in 0..100 {
            let (start, fail) = (started.pusher(), kinds.pusher());
            let waiting = Mono::just(()).publish_on(&nio).map(start).flat_map(|()| after(1 << 30, ()));
            waiting.subscribe_all(drop, move |error| fail(error.kind()), || ());
        }
        started.wait_for(100);
        nio.dispose();
        assert_eq!(kinds.wait_for(100), [ErrorKind::Rejected; 100]);
    }
}

#[test]
fn a_timer_follows_its_subscription_away_from_an_idle_runtime() {
    let (idle, mut delay) = (one_thread_runtime(), after(20, 1).into_future());
    let early = idle.block_on(async { futures::poll!(&mut delay) });
    let finish = move || one_thread_runtime().block_on(delay).unwrap();
    assert!(early.is_ready() || guarded(finish) == 1);
}
