//! What is abandoned is dropped at once.

use crate::support::*;
use futures::StreamExt;
use monoflux::{Flux, Mono, Scheduler, SignalType};

fn one_then_silence(endings: &Log<SignalType>) -> Flux<i32> {
    Flux::just(1).concat_with(Flux::never()).do_finally(endings.pusher()).boxed()
}

#[test]
fn an_operator_that_ends_drops_its_sources_while_the_stream_is_kept() {
    let operators: [fn(Flux<i32>) -> Flux<i32>; 5] = [
        |source| source.take(1).boxed(),
        |source| source.zip_with(Flux::<i32>::empty()).map(|(n, _)| n).boxed(),
        |source| source.filter(|_| false).merge_with(after(5, ()).try_map(|()| Err("down"))),
        |source| {
            source
                .try_map(|_| Err::<i32, _>("down"))
                .on_error_resume(|_| Flux::just(2).concat_with(Flux::never()))
                .boxed()
        },
        |source| source.filter(|_| false).timeout(ms(50)).boxed(),
    ];
    for (operator, scheduler) in
        operators.into_iter().flat_map(|op| [(op, Scheduler::immediate()), (op, Scheduler::single())])
    {
        let endings = Log::new();
        let mut kept = operator(one_then_silence(&endings).publish_on(scheduler).boxed()).into_stream();
        futures::executor::block_on(kept.next());
        assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
        drop(kept);
        assert_eq!(endings.len(), 1);
    }
}

#[test]
fn a_mono_ends_with_its_value() {
    on_virtual_time(async {
        let endings = Log::new();
        let (mono, seen) = (Mono::just(1).do_finally(endings.pusher()), endings.clone());
        assert_eq!(mono.clone().flat_map(move |_| Mono::just(seen.len())).await.unwrap(), 1);
        mono.concat_with(Flux::never()).next().await.unwrap();
        assert_eq!(endings.all(), [SignalType::Complete; 2]);
    });
}

#[test]
fn disposing_frees_queued_items_and_can_be_repeated() {
    let (drops, made, latch) = (Log::new(), Log::new(), Latch::new());
    let (log, push, stalled) = (drops.clone(), made.pusher(), latch.clone());
    let items =
        Flux::range(0, 10).do_on_next(move |_| push(())).map(move |_| Tracked(log.clone())).concat_with(Flux::never());
    let subscription = items.publish_on(Scheduler::bounded_elastic()).subscribe(move |_| stalled.wait());
    made.wait_for(10);
    latch.wait_until_entered(1);
    subscription.dispose();
    subscription.dispose();
    latch.open();
    assert_eq!(drops.wait_for(10).len(), 10);
}

#[test]
fn a_cancelled_segment_stops_between_two_items() {
    let (latch, endings, handled) = (Latch::new(), Log::new(), Log::new());
    let (stalled, push) = (latch.clone(), handled.pusher());
    let slow = Flux::range(0, 100).subscribe_on(Scheduler::bounded_elastic()).map(move |n| {
        push(n);
        stalled.wait();
    });
    let subscription = slow.then().do_finally(endings.pusher()).subscribe(drop);
    latch.wait_until_entered(1);
    subscription.dispose();
    latch.open();
    assert_eq!((endings.wait_for(1), handled.all()), (vec![SignalType::Cancel], vec![0]));
}

#[test]
fn a_callback_can_dispose_of_its_own_subscription() {
    on_virtual_time(async {
        let (seen, handle) = (Log::new(), std::sync::Arc::new(std::sync::OnceLock::<monoflux::Disposable>::new()));
        let (push, own) = (seen.pusher(), handle.clone());
        let subscription = after(1, ()).flat_map_many(|()| endless()).subscribe(move |n| {
            push(n);
            own.get().unwrap().dispose();
        });
        handle.set(subscription).unwrap();
        tokio::time::sleep(ms(5)).await;
        assert_eq!(seen.all(), [0]);
    });
}

#[test]
fn a_switch_or_a_failed_companion_drops_the_abandoned_source_while_the_consumer_is_away() {
    let operators: [fn(Flux<i32>) -> Flux<i32>; 3] = [
        |source| Flux::just(source).concat_with(after(10, Flux::never())).switch_on_next().boxed(),
        |source| source.take_until_other(after(10, ()).try_map(|()| Err::<(), _>("down"))).boxed(),
        |source| source.take_for(ms(10)).boxed(),
    ];
    for operator in operators {
        on_virtual_time(async move {
            let endings = Log::new();
            let mut kept = operator(one_then_silence(&endings)).into_stream();
            assert_eq!(kept.next().await.unwrap().unwrap(), 1);
            tokio::time::sleep(ms(11)).await;
            assert_eq!(endings.all(), [SignalType::Cancel]);
        });
    }
}

#[test]
fn a_failure_drops_the_source_before_the_subscriber_hears_of_it() {
    let endings = Log::new();
    let failing = one_then_silence(&endings).try_map(|_| Err::<i32, _>("boom"));
    let hear = endings.pusher();
    failing.subscribe_all(drop, move |_| hear(SignalType::Error), || ());
    assert_eq!(endings.all(), [SignalType::Cancel, SignalType::Error]);
}

#[test]
fn a_failed_future_drops_its_source_while_it_is_kept() {
    let endings = Log::new();
    let mut kept = Mono::just(1).do_finally(endings.pusher()).try_map(|_| Err::<i32, _>("boom")).into_future();
    assert!(futures::executor::block_on(&mut kept).is_err());
    assert_eq!(endings.len(), 1);
}
