//! Groups, rails and producers under load: nothing is lost, starved or ended wrongly.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Sinks};
use std::collections::HashSet;
use std::time::Duration;

#[test]
fn a_cancelled_group_passes_its_unread_items_to_the_next_of_its_key() {
    let visits = Flux::range(0, 3000).group_by(|n| n % 3).flat_map(|group| group.take(7));
    let mut items = visits.collect_list().block().unwrap();
    items.sort_unstable();
    assert_eq!(items, Vec::from_iter(0..3000));
}

#[test]
fn flat_map_serves_more_live_keys_than_its_default_limit() {
    on_virtual_time(async {
        let feed = Flux::range(0, 900).concat_with(Flux::never());
        let keys = feed.group_by(|n| n % 300).flat_map(|group| group.map(|n| n % 300)).take_for(ms(1000));
        let keys = keys.collect_list().await.unwrap();
        assert_eq!((keys.len(), HashSet::<i32>::from_iter(keys).len()), (900, 300));
    });
}

#[test]
fn a_limit_that_leaves_a_live_key_unread_is_an_error_that_names_the_fix() {
    on_virtual_time(async {
        let feed = Flux::range(0, 9).concat_with(Flux::never());
        let error = feed.group_by(|n| n % 3).flat_map_concurrent(2, |group| group).then().await.unwrap_err();
        assert!(error.kind() == ErrorKind::Overflow && error.to_string().contains("flat_map_concurrent"), "{error}");
    });
}

#[test]
fn one_slow_group_slows_the_source() {
    on_virtual_time(async {
        let made = Log::new();
        let count = made.pusher();
        let groups = endless().do_on_next(move |_| count(())).group_by(|n| n % 2);
        let pause = |n: u64| Mono::delay(ms(n % 2 * 10)).filter(move |_| n % 2 == 1);
        groups.flat_map(move |group| group.concat_map(pause)).take(100).then().await.unwrap();
        assert!(made.len() < 2000, "{} items were read for 100 of the slow group", made.len());
    });
}

#[test]
fn an_error_follows_the_items_that_slow_groups_were_given() {
    on_virtual_time(async {
        let records = Flux::range(0, 200).concat_with(Flux::error("bad record"));
        let (items, failure) = signals(records.group_by(|n| n % 4).flat_map(|group| group.delay_elements(ms(1)))).await;
        assert_eq!((items.len(), failure.as_deref()), (200, Some("bad record")));
    });
}

#[test]
fn the_error_of_the_source_reaches_every_rail() {
    let (outcomes, records) = (Log::new(), Flux::range(0, 10).concat_with(Flux::error("bad record")));
    let record = outcomes.pusher();
    let rails = records.parallel_rails(3).transform_groups(|rail| rail.do_on_error(move |_| record("rollback")));
    assert!(rails.then().block().is_err());
    assert_eq!(outcomes.all(), ["rollback"; 3]);
}

#[test]
fn ordered_by_emits_while_its_source_is_still_open() {
    on_virtual_time(async {
        let ordered = Flux::range(0, 100).concat_with(Flux::never()).parallel_rails(4).ordered_by(Ord::cmp);
        assert_eq!(ordered.take(90).collect_list().await.unwrap(), Vec::from_iter(0..90));
    });
}

#[test]
fn producers_that_wait_for_room_are_served_in_turn() {
    on_virtual_time(async {
        let sink = Sinks::many().unicast().on_backpressure_buffer(1);
        for producer in 0..4 {
            let sink = sink.clone();
            tokio::spawn(async move { while sink.emit_next(producer).await.is_ok() {} });
        }
        let senders = sink.as_flux().delay_elements(ms(1)).skip(4).take(40).collect_list().await.unwrap();
        assert!(senders.windows(4).all(|round| HashSet::<&i32>::from_iter(round).len() == 4), "{senders:?}");
    });
}

#[test]
fn a_latest_sink_takes_every_value_of_a_burst_that_nobody_reads() {
    let state = Sinks::many().replay().latest();
    let behind = state.as_flux().blocking_iter();
    (0..5000).for_each(|value| state.try_emit_next(value).unwrap());
    assert_eq!(state.as_flux().block_first().unwrap(), 4999);
    drop(state);
    assert_eq!(behind.last().unwrap().unwrap(), 4999);
}

#[test]
fn delayed_errors_are_counted_beyond_those_that_are_kept() {
    let failing = Flux::range(0, 5000).concat_map_delay_error(|n| Mono::<()>::error(format!("item {n}")));
    let error = failing.then().block().unwrap_err();
    assert!(error.to_string().contains("5000") && !format!("{error:?}").contains("item 4999"), "{error}");
}

#[test]
fn a_live_source_after_a_snapshot_is_subscribed_to_while_the_consumer_is_busy() {
    on_virtual_time(async {
        let live = Sinks::many().multicast().direct_best_effort(16);
        let feed = Flux::just(0).concat_with(live.as_flux()).delay_elements(Duration::from_secs(1));
        let items = tokio::spawn(feed.collect_list().into_future());
        tokio::time::sleep(ms(1)).await;
        (1..=3).for_each(|item| live.try_emit_next(item).unwrap());
        live.emit_complete();
        assert_eq!(items.await.unwrap().unwrap(), [0, 1, 2, 3]);
    });
}

#[test]
fn a_periodic_timer_does_not_hold_back_a_hot_item_for_all_the_ticks_of_a_long_pause() {
    use futures::StreamExt;
    type Pipeline = fn(Flux<u64>) -> Flux<bool>;
    let pipelines: [Pipeline; 2] = [
        |hot| hot.map(|_| true).merge_with(Flux::interval(ms(1)).map(|_| false)).boxed(),
        |hot| hot.window_time(ms(1)).concat_map(Flux::has_elements).boxed(),
    ];
    for pipeline in pipelines {
        on_virtual_time(async move {
            let sink = Sinks::many().unicast().on_backpressure_buffer(16);
            let mut is_hot = pipeline(sink.as_flux()).into_stream();
            is_hot.next().await;
            tokio::time::advance(Duration::from_secs(3600)).await;
            sink.try_emit_next(1).unwrap();
            let ticks = is_hot.take_while(|is_hot| std::future::ready(matches!(is_hot, Ok(false)))).count().await;
            assert!(ticks < 2000, "{ticks} ticks came first");
        });
    }
}

#[test]
fn a_zip_of_inputs_that_are_out_of_step_still_yields() {
    let pairs = endless().publish_with(|all| all.clone().zip_with(all));
    let error = guarded(|| pairs.count().block_timeout(ms(20))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}
