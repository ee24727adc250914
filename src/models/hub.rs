//! Sinks, and shared subscriptions.

use super::*;
use crate::Sinks;
use crate::sync::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;

#[test]
fn producers_that_wait_for_room_deliver_everything() {
    model(|| {
        let sink = Sinks::many().unicast().on_backpressure_buffer(1);
        let items = subscribe(sink.as_flux());
        for (sink, item) in [(sink.clone(), 1), (sink, 2)] {
            spawn(move || loom::future::block_on(sink.emit_next(item)).unwrap());
        }
        let (mut items, failure) = drain(items);
        items.sort_unstable();
        assert_eq!((items, failure), (vec![1, 2], None));
    });
}

#[test]
fn a_subscriber_that_leaves_frees_a_waiting_producer() {
    model(|| {
        let sink = Sinks::many().multicast().on_backpressure_buffer(1);
        let (reading, stalled) = (subscribe(sink.as_flux()), subscribe(sink.as_flux()));
        spawn(move || (1..=2).for_each(|item| loom::future::block_on(sink.emit_next(item)).unwrap()));
        spawn(|| drop(stalled));
        assert_eq!(drain(reading), (vec![1, 2], None));
    });
}

#[test]
fn one_of_two_endings_wins_for_everyone() {
    model(|| {
        let sink = Sinks::one();
        let (early, rival) = (subscribe(sink.as_mono().flux().boxed()), sink.clone());
        let failed = spawn(move || rival.try_emit_error("lost").is_ok());
        let gave_value = sink.try_emit_value(1).is_ok();
        let expected = if gave_value { (vec![1], None) } else { (vec![], Some("lost".into())) };
        assert_eq!(drain(early), expected);
        assert_ne!(failed.join().unwrap(), gave_value);
        assert_eq!(drain(subscribe(sink.as_mono().flux().boxed())), expected);
    });
}

#[test]
fn racing_subscribers_of_a_ref_count_each_end_well() {
    model(|| {
        let shared = Flux::just(1).share();
        let other = shared.clone();
        let second = spawn(|| drain(subscribe(other)));
        for (items, failure) in [drain(subscribe(shared)), second.join().unwrap()] {
            assert!(items.len() <= 1 && failure.is_none(), "{items:?}, {failure:?}");
        }
    });
}

#[test]
fn a_ref_count_cancels_each_connection_once_and_cuts_off_no_subscriber() {
    model(|| {
        let running = Arc::new(AtomicUsize::new(0));
        let (up, down) = (running.clone(), running.clone());
        let source = Flux::just(1).concat_with(Flux::never()).do_first(move || _ = up.fetch_add(1, SeqCst));
        let source = source.do_on_cancel(move || _ = down.fetch_sub(1, SeqCst));
        let shared = source.subscribe_on(crate::Scheduler::of_executor(Arc::new(Threads))).replay_last(1).ref_count(1);
        let other = shared.clone();
        let second = spawn(|| next(&mut subscribe(other)));
        for first_item in [next(&mut subscribe(shared)), second.join().unwrap()] {
            assert_eq!(first_item.unwrap().unwrap(), 1);
        }
        while running.load(SeqCst) > 0 {
            loom::thread::yield_now();
        }
    });
}
