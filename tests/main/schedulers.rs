//! Pools and event loops.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler};

fn pool(threads: usize) -> Scheduler {
    Scheduler::new_bounded_elastic("pool", threads, 1000)
}

#[test]
fn no_job_waits_behind_a_busy_thread_while_another_is_free() {
    let (pool, latch) = (pool(2), Latch::new());
    latch.call().subscribe_on(&pool).subscribe(drop);
    latch.wait_until_entered(1);
    let others = Flux::range(1, 5).flat_map(move |_| Mono::from_fn(|| std::thread::sleep(ms(10))).subscribe_on(&pool));
    assert_eq!(guarded(|| others.collect_list().block()).unwrap().len(), 5);
    latch.open();
}

#[test]
fn an_idle_subscription_holds_no_thread() {
    let pool = pool(1);
    let idle: Vec<_> = (0..100).map(|_| Mono::<i32>::never().subscribe_on(&pool).subscribe(drop)).collect();
    assert_eq!(guarded(move || Mono::just(1).subscribe_on(&pool).subscribe_on(&pool).block()).unwrap(), 1);
    idle.iter().for_each(monoflux::Disposable::dispose);
}

#[test]
fn endless_subscriptions_share_fewer_threads() {
    let (pool, thousandths) = (pool(2), Log::new());
    let subscribe = |_| endless().publish_on(&pool).filter(|&n| n == 1000).subscribe(thousandths.pusher());
    let subscriptions: Vec<_> = (0..3).map(subscribe).collect();
    assert_eq!(thousandths.wait_for(3), [1000; 3]);
    subscriptions.iter().for_each(monoflux::Disposable::dispose);
}

#[test]
fn a_full_pool_rejects_the_last_subscriber_only_and_recovers() {
    let (pool, latch, outcomes) = (Scheduler::new_bounded_elastic("db", 1, 2), Latch::new(), Log::new());
    for number in 0..4 {
        let (on_value, on_error) = (outcomes.pusher(), outcomes.pusher());
        let call = latch.call().subscribe_on(&pool);
        call.subscribe_all(
            move |()| on_value((number, None)),
            move |error| on_error((number, Some(error.kind()))),
            || (),
        );
    }
    assert_eq!(outcomes.wait_for(1), [(3, Some(ErrorKind::Rejected))]);
    let fallback =
        Mono::just("ran".to_owned()).subscribe_on(&pool).on_error_resume(|error| Mono::just(error.to_string()));
    assert!(fallback.clone().block().unwrap().contains("`db` is full"));
    latch.open();
    assert_eq!(outcomes.wait_for(4)[1..], [(0, None), (1, None), (2, None)]);
    assert_eq!(fallback.block().unwrap(), "ran");
}

#[test]
fn a_timeout_does_not_wait_for_a_blocking_call_whose_late_value_is_dropped() {
    for scheduler in [pool(1), event_loop("a")] {
        let (latch, drops) = (Latch::new(), Log::new());
        let log = drops.clone();
        let call = latch.call().map(move |()| Tracked(log)).subscribe_on(scheduler).timeout(ms(300));
        assert_eq!(guarded(|| call.block().err()).unwrap().kind(), ErrorKind::Timeout);
        latch.wait_until_entered(1);
        latch.open();
        assert_eq!(drops.wait_for(1).len(), 1);
    }
}

#[test]
fn disposing_waits_for_nothing_and_fails_those_who_wait() {
    let blockable = Scheduler::event_loop("b").threads(1).allow_block().build().unwrap();
    for scheduler in [pool(1), event_loop("a"), blockable] {
        let (latch, errors) = (Latch::new(), Log::new());
        let watch = |mono: Mono<()>| {
            let push = errors.pusher();
            mono.subscribe_all(drop, move |error| push(error.kind()), || ());
        };
        watch(Mono::never().subscribe_on(&scheduler).boxed());
        watch(Mono::just(()).publish_on(&scheduler).flat_map(|()| after(1 << 30, ())).boxed());
        watch(Mono::never().subscribe_on(&scheduler).timeout(ms(1 << 30)).boxed());
        latch.call().subscribe_on(&scheduler).subscribe_all(drop, drop, || ());
        latch.wait_until_entered(1);
        let disposed = scheduler.clone();
        guarded(|| one_thread_runtime().block_on(async move { disposed.dispose() }));
        latch.open();
        assert_eq!(errors.wait_for(3), [ErrorKind::Rejected; 3]);
        assert_eq!(
            guarded(move || Mono::just(1).subscribe_on(scheduler).block()).unwrap_err().kind(),
            ErrorKind::Rejected
        );
    }
}

#[test]
fn a_dropped_scheduler_serves_its_pipelines_and_then_stops_its_threads() {
    thread_local!(static UNTIL_EXIT: std::cell::OnceCell<Tracked> = const { std::cell::OnceCell::new() });
    for scheduler in [pool(1), event_loop("a")] {
        let exits = Log::new();
        let log = exits.clone();
        let mark_thread = move |()| UNTIL_EXIT.with(|slot| slot.set(Tracked(log)).is_ok());
        let pipeline = after(5, ()).map(mark_thread).subscribe_on(scheduler);
        assert!(one_thread_runtime().block_on(pipeline.into_future()).unwrap());
        exits.wait_for(1);
    }
}

#[test]
fn a_runtime_serves_as_a_scheduler_until_it_shuts_down() {
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_name("mine").enable_all().build().unwrap();
    let name = Mono::from_fn(thread_name).subscribe_on(Scheduler::from_handle(runtime.handle().clone()));
    assert_eq!(name.clone().block().unwrap(), "mine");
    drop(runtime);
    assert_eq!(guarded(|| name.block()).unwrap_err().kind(), ErrorKind::Rejected);
}

#[test]
fn the_shared_schedulers_ignore_dispose() {
    Scheduler::single().dispose();
    assert_eq!(Mono::from_fn(thread_name).subscribe_on(Scheduler::single()).block().unwrap(), "single-1");
}

#[test]
fn an_event_loop_needs_a_thread() {
    assert!(Scheduler::event_loop("none").threads(0).build().unwrap_err().to_string().contains("`threads`"));
}
