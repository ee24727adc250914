//! Which thread runs what, through each end of a chain.

use crate::support::*;
use futures::TryStreamExt;
use monoflux::{Flux, Mono, Scheduler};
use std::sync::{Arc, Barrier};

/// An item that collects the names of the threads that handle it.
type Trail = Vec<String>;

fn mark(mut trail: Trail) -> Trail {
    trail.push(thread_name());
    trail
}

fn src() -> Flux<Trail> {
    Flux::from_iter([vec![], vec![], vec![]]).boxed()
}

const ENDS: [&str; 4] = ["block", "await", "into_stream", "subscribe"];

fn run<T: Clone + Send + 'static>(end: &'static str, flux: Flux<T>) -> Vec<T> {
    guarded(move || match end {
        "block" => flux.collect_list().block().unwrap(),
        "await" => one_thread_runtime().block_on(flux.collect_list().into_future()).unwrap(),
        "into_stream" => one_thread_runtime().block_on(async { flux.into_stream().try_collect().await }).unwrap(),
        _ => one_thread_runtime().block_on(async {
            let (items, (done, completed)) = (Log::new(), tokio::sync::oneshot::channel());
            flux.subscribe_all(items.pusher(), |error| panic!("{error}"), move || done.send(()).unwrap());
            completed.await.unwrap();
            items.all()
        }),
    })
}

#[track_caller]
fn assert_trail(flux: Flux<Trail>, expected: &[&str]) {
    for end in ENDS {
        let trails = run(end, flux.clone());
        assert!(
            !trails.is_empty() && trails.iter().all(|trail| trail == expected),
            "{end}: {trails:?}, not {expected:?}"
        );
    }
}

#[test]
fn publish_on_moves_only_what_follows() {
    let (a, b) = (event_loop("a"), event_loop("b"));
    assert_trail(src().map(mark).publish_on(&a).map(mark).boxed(), &["caller", "a-1"]);
    assert_trail(src().map(mark).publish_on(&a).map(mark).publish_on(&b).map(mark).boxed(), &["caller", "a-1", "b-1"]);
}

#[test]
fn items_past_the_prefetch_stay_on_their_threads() {
    let many = Flux::range(0, 1000).map(|_| mark(vec![])).publish_on(event_loop("a")).map(mark);
    assert_trail(many.boxed(), &["caller", "a-1"]);
}

#[test]
fn the_subscribe_on_nearest_the_source_wins() {
    let (a, b) = (event_loop("a"), event_loop("b"));
    assert_trail(src().map(mark).subscribe_on(&a).map(mark).subscribe_on(&b).boxed(), &["a-1", "a-1"]);
}

#[test]
fn subscribe_on_reaches_past_publish_on_to_the_source() {
    let (a, b, c) = (event_loop("a"), event_loop("b"), event_loop("c"));
    assert_trail(src().map(mark).publish_on(&a).map(mark).subscribe_on(&b).boxed(), &["b-1", "a-1"]);
    let three = src().map(mark).publish_on(&a).map(mark).publish_on(&b).map(mark).subscribe_on(&c);
    assert_trail(three.boxed(), &["c-1", "a-1", "b-1"]);
}

#[test]
fn factories_run_on_the_subscribe_on_scheduler() {
    let a = event_loop("a");
    assert_trail(Flux::defer(|| Flux::just(mark(vec![]))).subscribe_on(&a).boxed(), &["a-1"]);
    assert_trail(
        Flux::using(|| mark(vec![]), |trail| Flux::just(trail.clone()), drop).subscribe_on(&a).boxed(),
        &["a-1"],
    );
    assert_trail(Flux::create(|sink| sink.next(mark(vec![]))).subscribe_on(&a).boxed(), &["a-1"]);
    assert_trail(Mono::from_fn(|| mark(vec![])).subscribe_on(&a).flux().boxed(), &["a-1"]);
}

#[test]
fn a_scheduler_chosen_inside_defer_carries_on_outside() {
    let (a, b) = (event_loop("a"), event_loop("b"));
    for inner in [src().publish_on(&a).boxed(), src().subscribe_on(&a).boxed()] {
        let deferred = Flux::defer(move || inner.clone()).map(mark).boxed();
        assert_trail(deferred.clone(), &["a-1"]);
        assert_trail(deferred.subscribe_on(&b).map(mark).boxed(), &["a-1", "a-1"]);
    }
}

#[test]
fn any_operator_and_its_closures_stay_on_the_scheduler() {
    let operators: Vec<fn(Flux<Trail>) -> Flux<Trail>> = vec![
        |flux| flux.flat_map(|trail| after(1, mark(trail))).boxed(),
        |flux| flux.concat_map(|trail| Mono::just(mark(trail)).subscribe_on(Scheduler::parallel())).boxed(),
        |flux| flux.map_async_ordered(2, |trail| async { mark(trail) }).boxed(),
        |flux| flux.timeout(PATIENCE).map(mark).boxed(),
        |flux| flux.start_with_values([vec![]]).map(mark).boxed(),
        |flux| flux.delay_subscription(ms(1)).delay_elements(ms(1)).map(mark).boxed(),
        |flux| flux.buffer_timeout(2, ms(1)).flat_map_iter(|batch| batch).map(mark).boxed(),
        |flux| flux.window(2).concat_map(|window| window.map(mark)).boxed(),
        |flux| flux.switch_map(|trail| Mono::just(mark(trail))).boxed(),
        |flux| flux.or(Flux::never()).repeat(1).map(mark).boxed(),
        |flux| flux.concat_with(Flux::error("again")).retry(1).take(6).map(mark).boxed(),
        |flux| flux.concat_with(after(1, vec![])).map(mark).boxed(),
        |flux| flux.merge_with(after(1, vec![])).map(mark).boxed(),
        |flux| flux.zip_with(Flux::interval(ms(1))).map(|(trail, _)| mark(trail)).boxed(),
        |flux| flux.concat_map(|_| Mono::error("down")).on_error_resume(|_| Flux::just(mark(vec![]))).boxed(),
    ];
    let a = event_loop("a");
    for operator in operators {
        assert_trail(operator(src().publish_on(&a).boxed()).map(mark).boxed(), &["a-1", "a-1"]);
        assert_trail(operator(src().subscribe_on(&a).boxed()).map(mark).boxed(), &["a-1", "a-1"]);
    }
}

#[test]
fn a_timeout_is_handled_while_every_thread_of_the_pool_is_busy() {
    for (end, queued) in ENDS.into_iter().flat_map(|end| [(end, false), (end, true)]) {
        let (pool, latch) = (Scheduler::new_bounded_elastic("pool", 1, 10), Latch::new());
        if queued {
            latch.call().subscribe_on(&pool).subscribe(drop);
            latch.wait_until_entered(1);
        }
        let call = latch.call().map(|()| "no timeout".to_owned()).subscribe_on(&pool);
        let handled_on = run(end, call.timeout(ms(100)).on_error_resume(|_| Mono::just(thread_name())).flux().boxed());
        latch.open();
        assert!(handled_on[0].starts_with("monoflux-spare-"), "{end}: {handled_on:?}");
    }
}

#[test]
fn a_timeout_above_subscribe_on_does_not_wait_for_a_blocking_call() {
    let latch = Latch::new();
    let call = latch.call().timeout(ms(10)).subscribe_on(Scheduler::bounded_elastic());
    assert_eq!(guarded(|| call.block()).unwrap_err().kind(), monoflux::ErrorKind::Timeout);
    latch.open();
}

#[test]
fn a_retry_after_a_timeout_returns_to_the_pool() {
    for placed_above in [true, false] {
        let (pool, latch, attempts) = (Scheduler::new_bounded_elastic("pool", 1, 10), Latch::new(), Log::new());
        let (first, opener) = (latch.clone(), latch.clone());
        let call = Mono::from_fn(move || {
            attempts.push(());
            if attempts.len() == 1 {
                first.wait();
            }
        });
        let timed = |call: Mono<()>| call.timeout(ms(200)).do_finally(move |_| opener.open()).retry(50).boxed();
        let retried = if placed_above {
            timed(call.subscribe_on(&pool).boxed())
        } else {
            timed(call.boxed()).subscribe_on(&pool).boxed()
        };
        assert_eq!(guarded(|| retried.map(|()| thread_name()).block()).unwrap(), "pool-1");
    }
}

/// Returns only once `parties` calls are running at the same time.
fn meeting(parties: usize) -> Mono<Trail> {
    let barrier = Arc::new(Barrier::new(parties));
    let meet = Mono::from_fn(move || {
        barrier.wait();
        vec![]
    });
    meet.subscribe_on(Scheduler::bounded_elastic()).boxed()
}

#[test]
fn inners_on_a_pool_overlap_and_their_results_return_to_the_caller() {
    let call = meeting(3);
    assert_trail(src().flat_map(move |_| call.clone()).map(mark).boxed(), &["caller"]);
}

#[test]
fn both_sides_of_zip_merge_and_or_overlap_on_a_pool() {
    let call = meeting(2);
    assert_trail(call.clone().zip_with(call.clone()).map(|(trail, _)| trail).flux().boxed(), &[]);
    assert_trail(call.clone().merge_with(call), &[]);
    for end in ENDS {
        let (latch, pool) = (Latch::new(), Scheduler::bounded_elastic());
        let opener = latch.clone();
        let beside_it = Mono::from_fn(move || opener.wait_until_entered(1)).then_return("second").subscribe_on(&pool);
        assert_eq!(
            run(end, latch.call().then_return("first").subscribe_on(&pool).or(beside_it).flux().boxed()),
            ["second"]
        );
        latch.open();
    }
}

#[test]
fn a_callback_runs_on_the_last_scheduler() {
    let threads = Log::new();
    let push = threads.pusher();
    src().publish_on(event_loop("a")).subscribe(move |_| push(thread_name()));
    assert_eq!(threads.wait_for(3), ["a-1"; 3]);
}

#[test]
fn a_ready_pipeline_calls_back_on_the_caller_before_subscribe_returns() {
    let threads = Log::new();
    let push = threads.pusher();
    Flux::range(0, 5000).subscribe(move |_| push(thread_name()));
    assert_eq!(threads.all(), vec![thread_name(); 5000]);
}

#[test]
fn the_immediate_scheduler_moves_nothing() {
    let immediate = Scheduler::immediate();
    assert_trail(src().map(mark).publish_on(&immediate).map(mark).subscribe_on(&immediate).boxed(), &["caller"; 2]);
}

#[test]
fn a_subscription_keeps_one_thread_of_an_event_loop() {
    let loops = Scheduler::event_loop("nio").threads(3).build().unwrap();
    let ticks = Flux::interval(ms(1)).take(3).concat_with(Flux::error("again")).subscribe_on(&loops).retry(1);
    let threads = ticks.take(6).map(|_| thread_name()).collect_list();
    assert_eq!(threads.block().unwrap(), ["nio-1"; 6]);
}

#[test]
fn the_context_reaches_sources_and_inners_across_threads() {
    let id = || Mono::defer_contextual(|context| Mono::just(*context.get::<u8>().unwrap()));
    let ids = id().subscribe_on(event_loop("a")).flat_map_many(move |outer| id().map(move |inner| (outer, inner)));
    let ids = ids.publish_on(event_loop("b")).retry(1).boxed();
    let both = ids.clone().context_write(|c| c.put(1_u8)).zip_with(ids.context_write(|c| c.put(2_u8)));
    assert_eq!(both.block_last().unwrap(), ((1, 1), (2, 2)));
}

#[test]
fn what_start_with_puts_first_is_on_the_scheduler_of_its_upstream() {
    let first = Flux::just(vec![]);
    assert_trail(src().publish_on(event_loop("a")).filter(|_| true).start_with(first).map(mark).boxed(), &["a-1"]);
}

#[test]
fn inners_go_on_while_their_segment_moves_between_schedulers() {
    let inners: [fn(Flux<u8>) -> Flux<u8>; 2] = [
        |slow| Flux::empty().start_with(slow).boxed(),
        |slow| slow.concat_with(Flux::error("again")).retry(1).take(2).skip(1).boxed(),
    ];
    for inner in inners {
        let moving = Flux::just(1).subscribe_on(event_loop("a")).subscribe_on(event_loop("b")).repeat(2);
        let items = moving.flat_map(move |n| inner(Flux::just(n).map_async(wake_at_once).boxed()));
        assert_eq!(guarded(|| items.collect_list().block()).unwrap(), [1, 1, 1]);
    }
}

/// Waits once, and is due again within the same poll of the task.
async fn wake_at_once<T>(item: T) -> T {
    std::future::poll_fn(|cx| std::task::Poll::Ready(cx.waker().clone())).await.wake();
    futures::pending!();
    item
}
