//! What goes on after the subscriber has left: windows, groups, releases, and a cancellation on its way.

use crate::support::*;
use futures::{FutureExt, StreamExt};
use monoflux::{ErrorKind, Flux, Mono, Scheduler, SignalType};

/// More than all the queues on the way hold.
const MANY: usize = 5000;

fn across_threads() -> Flux<usize> {
    Flux::range(0, 2 * MANY).publish_on(Scheduler::parallel()).boxed()
}

/// Each gives one `Flux` of `MANY` items, and completes.
const SPLITS: [fn(Flux<usize>) -> Flux<Flux<usize>>; 5] = [
    |source| source.parallel_rails(2).groups().take(1).map(|rail| rail.take(MANY).boxed()).boxed(),
    |source| source.window(MANY).take(1).boxed(),
    |source| source.group_by(|n| n % 2).take(1).map(|group| group.boxed()).boxed(),
    |source| source.switch_on_first(|_, all| Mono::just(all.take(MANY).boxed())).boxed(),
    |source| source.start_with(Flux::empty()).window(MANY).take(1).publish_on(Scheduler::single()).boxed(),
];

#[test]
fn a_part_of_a_stream_is_read_whole_after_the_call_that_gave_it_has_returned() {
    for split in SPLITS {
        assert_eq!(guarded(move || split(across_threads()).block_first()?.count().block()).unwrap(), MANY);
    }
}

#[test]
fn a_part_of_a_stream_is_read_whole_after_the_inner_that_gave_it_has_ended() {
    for split in SPLITS {
        let parts = Flux::just(across_threads()).flat_map(split).collect_list().flat_map_many(Flux::from_iter);
        assert_eq!(guarded(|| parts.concat_all().count().block()).unwrap(), MANY);
    }
}

#[test]
fn a_part_of_a_stream_is_read_whole_after_the_subscription_that_gave_it_has_ended() {
    for split in SPLITS {
        let (parts, ends) = (Log::new(), Log::new());
        split(across_threads()).do_finally(ends.pusher()).subscribe(parts.pusher());
        ends.wait_for(1);
        assert_eq!(guarded(move || parts.wait_for(1).remove(0).count().block()).unwrap(), MANY);
    }
}

#[test]
fn dropping_the_last_part_cancels_a_source_that_has_outlived_its_caller() {
    for split in SPLITS {
        let endings = Log::new();
        let source = Flux::from_iter(0..).do_finally(endings.pusher()).publish_on(Scheduler::parallel());
        drop(guarded(move || split(source.boxed()).block_first()).unwrap());
        assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
    }
}

#[test]
fn a_flux_that_escapes_publish_with_fails() {
    let escaped = guarded(|| endless().publish_with(Mono::just).block_first()).unwrap();
    assert_eq!(guarded(|| escaped.then().block()).unwrap_err().kind(), ErrorKind::Abandoned);
}

#[test]
fn cancel_on_reaches_past_publish_on_to_the_source() {
    let (threads, cleaner, busy) = (Log::new(), event_loop("cleaner"), Latch::new());
    busy.call().subscribe_on(&cleaner).subscribe(drop);
    busy.wait_until_entered(1);
    let note = threads.pusher();
    let source = Flux::<()>::never().do_on_cancel(move || note(thread_name()));
    let signalled = source.publish_on(Scheduler::parallel()).cancel_on(&cleaner);
    assert_eq!(signalled.then().block_timeout(ms(5)).unwrap_err().kind(), ErrorKind::Timeout);
    busy.open();
    assert_eq!(threads.wait_for(1), ["cleaner-1"]);
}

#[test]
fn a_source_that_is_subscribed_to_during_a_cancellation_does_not_fail() {
    let (endings, subscribing, below, middle) = (Log::new(), Latch::new(), Latch::new(), event_loop("middle"));
    let (pause, hold) = (subscribing.clone(), below.clone());
    let source = Flux::never().do_on_subscribe(move || pause.wait()).publish_on(&middle);
    let late = source.do_finally(endings.pusher()).start_with(Flux::just(()));
    // The middle segment hears of no cancellation until the one below it has returned.
    let mut items = late.publish_on(Scheduler::bounded_elastic()).do_on_next(move |()| hold.wait()).into_stream();
    assert!(items.next().now_or_never().is_none());
    subscribing.wait_until_entered(1);
    below.wait_until_entered(1);
    drop(items);
    subscribing.open();
    Mono::just(()).subscribe_on(middle).block().unwrap();
    below.open();
    assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
}

/// The windows of `source`, whose subscription fails on a thread of the library's.
fn first_window_and_failure(source: Flux<u64>) -> (Flux<u64>, ErrorKind) {
    let (windows, failures) = (Log::new(), Log::new());
    source.window(MANY).subscribe_all(windows.pusher(), failures.pusher(), || ());
    (windows.wait_for(1).remove(0), failures.wait_for(1)[0].kind())
}

#[test]
fn a_window_does_not_go_on_past_an_item_that_panicked() {
    let (window, failure) = first_window_and_failure(endless().do_on_next(|&n| assert_ne!(n, 2)).boxed());
    let (items, end) = guarded(|| futures::executor::block_on(signals(window)));
    assert_eq!((items, end.is_some(), failure), (vec![0, 1], true, ErrorKind::Panic));
}

#[test]
fn a_window_ends_although_its_sources_cleanup_panicked() {
    let (window, failure) = first_window_and_failure(endless().take(2).do_finally(|_| panic!("cleanup")).boxed());
    let (items, end) = guarded(|| futures::executor::block_on(signals(window)));
    assert_eq!((items, end.is_some(), failure), (vec![0, 1], true, ErrorKind::Panic));
}

#[test]
fn an_acquisition_or_a_release_that_panicked_is_not_polled_again() {
    for is_release in [false, true] {
        let (calls, failures) = (Log::new(), Log::new());
        let call = calls.pusher();
        let panicking = endless().do_on_next(move |&n| call(n)).map(|_| panic!("no")).boxed();
        let mut steps = [panicking, Flux::just(())];
        steps.rotate_left(is_release.into());
        let [acquire, release] = steps;
        Flux::using_when(acquire, |()| Flux::<()>::empty(), |()| release).subscribe_all(drop, failures.pusher(), || ());
        assert_eq!((failures.wait_for(1)[0].kind(), calls.all()), (ErrorKind::Panic, vec![0]));
    }
}
