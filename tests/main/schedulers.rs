//! Pools and event loops.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler};

fn fixed() -> Scheduler {
    Scheduler::pool("fixed").core_threads(1).build().unwrap()
}

fn lent() -> Scheduler {
    Scheduler::from_executor(|work| drop(std::thread::spawn(work)))
}

fn pool(threads: usize) -> Scheduler {
    Scheduler::new_bounded_elastic("pool", threads, 1000)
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
    for scheduler in [pool(1), fixed(), lent(), event_loop("a")] {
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
    for scheduler in [pool(1), fixed(), lent(), event_loop("a"), blockable] {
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

#[test]
fn a_dropped_scheduler_still_runs_the_part_above_publish_on() {
    let blockable = Scheduler::event_loop("b").threads(1).allow_block().build().unwrap();
    for scheduler in [pool(1), lent(), event_loop("a"), blockable] {
        let pipeline = after(5, 1).publish_on(Scheduler::parallel()).subscribe_on(scheduler);
        assert_eq!(pipeline.block_timeout(PATIENCE).unwrap(), 1);
    }
}

#[test]
fn a_dropped_event_loop_finishes_the_release_that_a_cancellation_began_on_it() {
    let released = Log::new();
    let push = released.pusher();
    let used = Flux::using_when(Mono::just(()), |()| endless(), move |()| after(5, ()).map(push));
    used.subscribe_on(event_loop("a")).take(1).subscribe(drop);
    assert_eq!(released.wait_for(1), [()]);
}

#[test]
fn an_endless_pipeline_leaves_a_borrowed_thread_to_its_owners_other_work() {
    let rayon = std::sync::Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let (lender, started) = (rayon.clone(), Log::new());
    let (push, borrowed) = (started.pusher(), Scheduler::from_executor(move |work| lender.spawn(work)));
    let running = endless().filter(|n| n % 100_000 == 0).subscribe_on(borrowed).subscribe(push);
    started.wait_for(1);
    guarded(move || rayon.install(|| ()));
    started.wait_for(started.len() + 1);
    running.dispose();
}

#[cfg(target_os = "linux")]
#[test]
fn the_threads_of_idle_subscriptions_sleep() {
    let blockable = Scheduler::event_loop("b").threads(1).allow_block().build().unwrap();
    let watch = |scheduler: Scheduler| {
        let thread = Mono::try_from_fn(|| std::fs::canonicalize("/proc/thread-self")).subscribe_on(&scheduler);
        let status = thread.block().unwrap().join("status");
        let quiet = Flux::range(0, 1000).concat_with(Flux::never()).subscribe_on(&scheduler).publish_on(&scheduler);
        (status, quiet.buffer_timeout(7, ms(1)).timeout(PATIENCE * 9).subscribe(drop))
    };
    let watched = [pool(1), fixed(), event_loop("a"), blockable].map(watch);
    let activity = || {
        let statuses = watched.iter().map(|(status, _)| std::fs::read_to_string(status).unwrap()).collect::<String>();
        let lines = statuses.lines().filter(|line| line.starts_with("State") || line.contains("ctxt_switches"));
        lines.collect::<String>()
    };
    let start = std::time::Instant::now();
    // However long they take to settle, threads that tick or spin never pass a third of a second unchanged.
    loop {
        let before = activity();
        std::thread::sleep(ms(333));
        if activity() == before && !before.contains("running") {
            break;
        }
        assert!(start.elapsed() < PATIENCE, "they keep waking up");
    }
    assert!(watched.iter().all(|(_, subscription)| !subscription.is_disposed()));
    watched.iter().for_each(|(_, subscription)| subscription.dispose());
}

#[test]
fn a_disposed_scheduler_names_itself_and_counts_what_it_refuses() {
    let scheduler = fixed();
    scheduler.dispose();
    let error = Mono::just(1).subscribe_on(&scheduler).block_timeout(PATIENCE).unwrap_err();
    assert_eq!((&*error.to_string(), scheduler.metrics().rejected), ("the scheduler `fixed` was disposed", 1));
}
