//! Pool growth and rejection, plain jobs, and what holds for every kind of scheduler.

use crate::support::*;
use monoflux::{Disposable, ErrorKind, Flux, Mono, RejectionPolicy, Scheduler, SchedulerMetrics};
use std::time::Duration;

fn small(policy: RejectionPolicy) -> Scheduler {
    Scheduler::pool("db").core_threads(1).queue_capacity(2).rejection_policy(policy).build().unwrap()
}

/// Holds the pool's one thread, and fills its queue with jobs that log their number.
fn fill(pool: &Scheduler, latch: &Latch, outcomes: &Log<Result<i32, ErrorKind>>) -> [Disposable; 2] {
    latch.call().subscribe_on(pool).subscribe(drop);
    latch.wait_until_entered(1);
    [1, 2].map(|number| submit(pool, number, outcomes))
}

fn submit(pool: &Scheduler, number: i32, outcomes: &Log<Result<i32, ErrorKind>>) -> Disposable {
    let (on_value, on_error) = (outcomes.pusher(), outcomes.pusher());
    Mono::just(number).subscribe_on(pool).subscribe_all(
        move |n| on_value(Ok(n)),
        move |error| on_error(Err(error.kind())),
        || (),
    )
}

#[track_caller]
fn wait_for(scheduler: &Scheduler, reached: impl Fn(SchedulerMetrics) -> bool) {
    let start = std::time::Instant::now();
    while !reached(scheduler.metrics()) {
        assert!(start.elapsed() < PATIENCE, "{:?}", scheduler.metrics());
        std::thread::sleep(ms(1));
    }
}

#[test]
fn a_pool_grows_to_its_core_then_queues_then_grows_to_its_maximum_and_shrinks_back() {
    let builder = Scheduler::pool("db").core_threads(2).max_threads(3).queue_capacity(2).keep_alive(ms(10));
    let (pool, latch) = (builder.thread_name_prefix("sql#").build().unwrap(), Latch::new());
    for (threads, queued) in [(1, 0), (2, 0), (2, 1), (2, 2), (3, 2)] {
        let latch = latch.clone();
        pool.schedule(move || latch.wait()).unwrap();
        wait_for(&pool, |now| (now.threads, now.active, now.queued) == (threads, threads, queued));
    }
    assert_eq!(pool.schedule(|| ()).unwrap_err().kind(), ErrorKind::Rejected);
    latch.open();
    wait_for(&pool, |now| (now.threads, now.active, now.queued, now.completed, now.rejected) == (2, 0, 0, 5, 1));
    assert!(Mono::from_fn(thread_name).subscribe_on(pool).block().unwrap().starts_with("sql#"));
    assert!(Scheduler::pool("db").core_threads(2).max_threads(1).build().is_err());
}

#[test]
fn a_subscriber_hears_of_every_job_that_a_policy_drops() {
    use RejectionPolicy::*;
    let rejected = Err(ErrorKind::Rejected);
    let cases = [
        (Abort, vec![rejected], vec![Ok(1), Ok(2)]),
        (Discard, vec![rejected], vec![Ok(1), Ok(2)]),
        (DiscardOldest, vec![rejected], vec![Ok(2), Ok(3)]),
        (CallerRuns, vec![Ok(3)], vec![Ok(1), Ok(2)]),
        (Wait, vec![], vec![Ok(1), Ok(2), Ok(3)]),
    ];
    for (policy, while_full, afterwards) in cases {
        let (pool, latch, outcomes) = (small(policy), Latch::new(), Log::new());
        fill(&pool, &latch, &outcomes);
        submit(&pool, 3, &outcomes);
        assert_eq!(outcomes.wait_for(while_full.len()), while_full, "{policy:?}");
        latch.open();
        assert_eq!(outcomes.wait_for(3)[while_full.len()..], afterwards, "{policy:?}");
    }
}

#[test]
fn a_discarded_plain_job_is_disposed_of_instead_of_an_error() {
    let (pool, latch) = (small(RejectionPolicy::Discard), Latch::new());
    fill(&pool, &latch, &Log::new());
    assert!(pool.schedule(|| unreachable!()).unwrap().is_disposed());
    latch.open();
}

#[test]
fn caller_runs_waits_on_an_event_loop() {
    let (pool, latch, nio) = (small(RejectionPolicy::CallerRuns), Latch::new(), event_loop("nio"));
    fill(&pool, &latch, &Log::new());
    let (threads, job) = (Log::new(), Mono::from_fn(thread_name).subscribe_on(&pool));
    Mono::just(job).flat_map(|job| job).subscribe_on(&nio).subscribe(threads.pusher());
    wait_for(&pool, |now| now.queued == 3);
    assert_eq!(Mono::just(1).subscribe_on(&nio).block().unwrap(), 1);
    latch.open();
    assert_eq!(threads.wait_for(1), ["db-1"]);
}

#[test]
fn a_cancelled_job_never_runs_and_frees_its_place_at_once() {
    for pool in [small(RejectionPolicy::Abort), Scheduler::new_bounded_elastic("elastic", 1, 2)] {
        let (latch, outcomes) = (Latch::new(), Log::new());
        let [first, _] = fill(&pool, &latch, &outcomes);
        first.dispose();
        (0..1000).for_each(|_| submit(&pool, 0, &outcomes).dispose());
        submit(&pool, 3, &outcomes);
        latch.open();
        assert_eq!(outcomes.wait_for(2), [Ok(2), Ok(3)]);
    }
}

#[test]
fn a_wake_up_is_never_refused() {
    let (pool, latch, answer, seen) = (small(RejectionPolicy::Abort), Latch::new(), monoflux::Sinks::one(), Log::new());
    answer.as_mono().subscribe_on(&pool).timeout(PATIENCE).subscribe(seen.pusher());
    wait_for(&pool, |now| now.queued + now.active == 0);
    fill(&pool, &latch, &Log::new());
    answer.emit_value(7);
    latch.open();
    assert_eq!((seen.wait_for(1), pool.metrics().rejected), (vec![7], 0));
}

#[test]
fn a_rejected_subscription_can_be_retried() {
    let (pool, latch) = (small(RejectionPolicy::Abort), Latch::new());
    fill(&pool, &latch, &Log::new());
    let retry = monoflux::Retry::fixed_delay(999, ms(1)).do_before_retry(move |signal| {
        if signal.total_retries() == 2 {
            latch.open()
        }
    });
    let call = Mono::from_fn(thread_name).subscribe_on(&pool).timeout(PATIENCE).retry_when(retry);
    assert_eq!(call.block_timeout(PATIENCE).unwrap(), "db-1");
}

/// Each kind of scheduler that may block, with `threads` threads.
fn blocking_kinds(threads: usize) -> [Scheduler; 3] {
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    [
        Scheduler::new_bounded_elastic("elastic", threads, 1000),
        Scheduler::pool("fixed").core_threads(threads).build().unwrap(),
        Scheduler::from_executor(move |work| rayon.spawn(work)),
    ]
}

#[test]
fn no_job_waits_behind_a_busy_thread_while_another_is_free() {
    for pool in blocking_kinds(2) {
        let latch = Latch::new();
        latch.call().subscribe_on(&pool).subscribe(drop);
        let others =
            Flux::range(1, 5).flat_map(move |_| Mono::from_fn(|| std::thread::sleep(ms(10))).subscribe_on(&pool));
        assert_eq!(others.count().block_timeout(PATIENCE).unwrap(), 5);
        latch.open();
    }
}

#[test]
fn an_idle_subscription_holds_no_thread() {
    for pool in blocking_kinds(1) {
        let idle: Vec<_> = (0..100).map(|_| Mono::<i32>::never().subscribe_on(&pool).subscribe(drop)).collect();
        assert_eq!(Mono::just(1).subscribe_on(&pool).subscribe_on(&pool).block_timeout(PATIENCE).unwrap(), 1);
        idle.iter().for_each(Disposable::dispose);
    }
}

#[test]
fn endless_subscriptions_share_fewer_threads() {
    for pool in blocking_kinds(2) {
        let thousandths = Log::new();
        let subscribe =
            |_| endless().subscribe_on(&pool).publish_on(&pool).filter(|&n| n == 1000).subscribe(thousandths.pusher());
        let subscriptions: Vec<_> = (0..3).map(subscribe).collect();
        assert_eq!(thousandths.wait_for(3), [1000; 3]);
        subscriptions.iter().for_each(Disposable::dispose);
    }
}

#[test]
fn an_executor_that_drops_its_work_rejects_it() {
    let outcome = Mono::just(1).subscribe_on(Scheduler::from_executor(drop)).block_timeout(PATIENCE);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Rejected);
}

#[test]
fn single_of_runs_one_job_at_a_time() {
    for scheduler in [Scheduler::bounded_elastic(), Scheduler::parallel()] {
        let (serial, lock) = (Scheduler::single_of(scheduler), std::sync::Arc::new(std::sync::Mutex::new(())));
        let alone =
            Mono::from_fn(move || lock.try_lock().map(|_held| std::thread::sleep(ms(1))).is_ok()).subscribe_on(serial);
        assert!(Flux::range(0, 20).flat_map(move |_| alone.clone()).all(|alone| *alone).block().unwrap());
    }
}

#[test]
fn every_scheduler_runs_plain_delayed_and_periodic_jobs() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let others = [event_loop("nio"), Scheduler::immediate(), Scheduler::from_handle(runtime.handle().clone())];
    for scheduler in blocking_kinds(1).into_iter().chain(others) {
        let (events, start) = (Log::new(), scheduler.now());
        let [plain, delayed, periodic] = [(); 3].map(|()| events.pusher());
        scheduler.schedule_after(PATIENCE * 9, || unreachable!()).unwrap().dispose();
        scheduler.schedule(move || plain("plain")).unwrap();
        scheduler.schedule_after(ms(20), move || delayed("delayed")).unwrap();
        assert!(events.wait_for(2).contains(&"delayed") && start.elapsed() >= ms(20));
        let repeating = scheduler.schedule_periodically(Duration::ZERO, ms(1), move || periodic("periodic")).unwrap();
        assert_eq!(events.wait_for(5)[2..5], ["periodic"; 3]);
        repeating.dispose();
    }
}

#[test]
fn graceful_disposal_finishes_what_was_admitted_and_refuses_the_rest() {
    for scheduler in blocking_kinds(1).into_iter().chain([event_loop("nio")]) {
        let (latch, outcomes, done) = (Latch::new(), Log::new(), Log::new());
        scheduler.schedule_periodically(PATIENCE, PATIENCE, || ()).unwrap();
        fill(&scheduler, &latch, &outcomes);
        scheduler.dispose_gracefully().subscribe(done.pusher());
        assert_eq!((scheduler.schedule(|| ()).unwrap_err().kind(), done.len()), (ErrorKind::Rejected, 0));
        latch.open();
        done.wait_for(1);
        assert_eq!(outcomes.all(), [Ok(1), Ok(2)]);
        wait_for(&scheduler, |now| now.threads == 0);
    }
}

#[test]
fn single_of_a_full_pool_still_wakes_its_subscriptions() {
    let pool = Scheduler::pool("full").core_threads(1).queue_capacity(0).build().unwrap();
    let (signal, latch, ends) = (monoflux::Sinks::empty(), Latch::new(), Log::new());
    let (fail, finish) = (ends.pusher(), ends.pusher());
    let waiting = signal.as_mono().subscribe_on(Scheduler::single_of(&pool));
    waiting.subscribe_all(drop, move |error| fail(Err(error.kind())), move || finish(Ok(())));
    let hold = latch.call().subscribe_on(&pool).retry_forever().subscribe(drop);
    latch.wait_until_entered(1);
    signal.emit_empty();
    latch.open();
    assert_eq!(ends.wait_for(1), [Ok(())]);
    hold.dispose();
}
