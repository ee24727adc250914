//! Where `block()` waits, and where it refuses.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Result, Scheduler, SignalType};

fn block_300_times() -> u64 {
    (0..300).map(|_| after(1, 1).block().unwrap()).sum()
}

#[track_caller]
fn assert_refused(outcome: Result<u64>, thread: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BlockingRefused);
    assert!(error.to_string().contains(thread), "{error}");
}

#[test]
fn waits_on_a_plain_thread_and_on_a_pool() {
    assert_eq!(guarded(block_300_times), 300);
    assert_eq!(
        guarded(|| Mono::from_fn(block_300_times).subscribe_on(Scheduler::bounded_elastic()).block()).unwrap(),
        300
    );
}

#[test]
fn waits_in_the_body_of_a_multi_thread_runtime_and_in_spawn_blocking() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    assert_eq!(guarded(move || runtime.block_on(async { block_300_times() })), 300);
    let spawned = || one_thread_runtime().block_on(async { tokio::task::spawn_blocking(block_300_times).await });
    assert_eq!(guarded(spawned).unwrap(), 300);
}

#[test]
fn outlasts_tokios_cooperative_budget() {
    let steps = Flux::range(0, 1000).map_async(|_| tokio::task::consume_budget()).fold(0, |count, ()| count + 1);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    assert_eq!(guarded(move || runtime.block_on(async { steps.block() })).unwrap(), 1000);
}

#[test]
fn is_refused_on_tokio_workers_without_subscribing() {
    let subscribed = Log::new();
    let push = subscribed.pusher();
    let mono = Mono::defer(move || {
        push(());
        Mono::delay(ms(10))
    });
    let on_body = mono.clone();
    assert_refused(guarded(|| one_thread_runtime().block_on(async { on_body.block() })), "caller");
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_name("my-worker").build().unwrap();
    assert_refused(runtime.block_on(runtime.spawn(async { mono.block() })).unwrap(), "my-worker");
    assert_eq!(subscribed.len(), 0);
}

#[test]
fn is_refused_on_the_shared_event_loops_with_the_way_out() {
    for (scheduler, thread) in [(Scheduler::single(), "single-1"), (Scheduler::parallel(), "parallel-")] {
        let outcome = Mono::just(()).publish_on(scheduler).try_map(|()| Mono::delay(ms(10)).block()).block();
        assert!(outcome.clone().unwrap_err().to_string().contains("bounded_elastic"));
        assert_refused(outcome, thread);
    }
}

fn blockable(threads: usize) -> Scheduler {
    Scheduler::event_loop("nio").threads(threads).allow_block().build().unwrap()
}

#[test]
fn waits_on_a_loop_that_allows_it_even_for_a_future_that_yields() {
    let inner = || Mono::from_future(tokio::task::yield_now()).flat_map(|()| after(1, 7)).block();
    assert_eq!(guarded(move || Mono::try_from_fn(inner).subscribe_on(blockable(1)).block()).unwrap(), 7);
}

#[test]
fn a_blocked_pipeline_that_needs_its_own_loop_fails() {
    let ways: [fn(Scheduler) -> Mono<u64>; 4] = [
        |own| Mono::just(1).subscribe_on(own).boxed(),
        |own| Mono::just(1).publish_on(own).boxed(),
        |own| Mono::just(1).subscribe_on(own).subscribe_on(Scheduler::bounded_elastic()).boxed(),
        |own| Mono::try_from_future(async { Mono::just(1).subscribe_on(own).await }).boxed(),
    ];
    for (way, threads) in ways.into_iter().flat_map(|way| [(way, 1), (way, 2)]) {
        let event_loop = blockable(threads);
        let own = event_loop.clone();
        let blocked = Mono::try_from_fn(move || way(own.clone()).block()).subscribe_on(event_loop);
        assert_refused(guarded(|| blocked.block()), "nio-1");
    }
}

#[test]
fn a_limit_cancels_the_source() {
    let endings = Log::new();
    let never = Mono::<i32>::never().do_finally(endings.pusher());
    assert_eq!(never.clone().block_timeout(ms(20)).unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(never.block_optional_timeout(ms(20)).unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(endings.all(), [SignalType::Cancel; 2]);
    assert_eq!(guarded(|| endless().block_last_timeout(ms(20))).unwrap_err().kind(), ErrorKind::Timeout);
}

#[test]
fn an_empty_result_is_an_error_unless_it_is_optional() {
    assert_eq!(Mono::<i32>::empty().block().unwrap_err().kind(), ErrorKind::NoSuchElement);
    assert_eq!(Flux::<i32>::empty().block_first().unwrap_err().kind(), ErrorKind::NoSuchElement);
    assert_eq!(Flux::<i32>::empty().block_last().unwrap_err().kind(), ErrorKind::NoSuchElement);
    assert_eq!(Mono::<i32>::empty().block_optional().unwrap(), None);
}

#[test]
fn nests_on_a_plain_thread() {
    let nested = Flux::range(1, 3).flat_map(|n| after(1, n)).try_map(|n| after(3, n).block()).fold(0, |sum, n| sum + n);
    assert_eq!(guarded(|| nested.block()).unwrap(), 6);
}
