//! Where cleanups run, who waits for them, and what a panic in one does.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Endless rows, whose release takes `millis` and then logs its thread.
fn rows(millis: u64, released: &Log<String>) -> Flux<u64> {
    let record = released.pusher();
    let release = move |()| Mono::delay(ms(millis)).map(move |_| record(thread_name()));
    Flux::using_when(Mono::just(()), |_| Flux::interval(ms(1)), release).boxed()
}

#[test]
fn a_result_waits_for_the_releases_of_its_pipeline() {
    type Cut = fn(Flux<u64>) -> Mono<usize>;
    let cuts: [Cut; 6] = [
        |rows| rows.take(3).count().boxed(),
        |rows| rows.count().timeout(ms(20)).on_error_return(0).boxed(),
        |rows| rows.subscribe_on(Scheduler::bounded_elastic()).take(3).count().boxed(),
        |rows| {
            Flux::just(())
                .flat_map(move |()| rows.clone().subscribe_on(Scheduler::bounded_elastic()))
                .take(3)
                .count()
                .boxed()
        },
        |rows| rows.publish_on(Scheduler::parallel()).take(3).count().boxed(),
        |rows| rows.window(2).concat_all().take(3).count().boxed(),
    ];
    for (index, cut) in cuts.into_iter().enumerate() {
        let released = Log::new();
        cut(rows(20, &released)).block().unwrap();
        assert_eq!(released.len(), 1, "block, {index}");
        one_thread_runtime().block_on(cut(rows(20, &released)).into_future()).unwrap();
        assert_eq!(released.len(), 2, "await, {index}");
    }
}

#[test]
fn a_result_waits_five_seconds_for_a_release_which_then_goes_on() {
    on_virtual_time(async {
        let (released, clock) = (Log::new(), Stopwatch::start());
        assert_eq!(rows(60_000, &released).take(3).count().await.unwrap(), 3);
        assert_eq!((clock.ms(), released.len()), (5003, 0));
        tokio::time::sleep(ms(60_000)).await;
        assert_eq!(released.len(), 1);
    });
}

#[test]
fn a_result_does_not_wait_for_a_resource_that_others_still_use() {
    on_virtual_time(async {
        let (released, clock) = (Log::new(), Stopwatch::start());
        rows(1, &released).cache().next().await.unwrap();
        let _open_window = rows(1, &released).window(100).next().await.unwrap();
        assert!(clock.ms() < 10 && released.len() == 0);
    });
}

#[test]
fn block_timeout_gives_a_result_whose_release_is_not_over() {
    let endless_release = Flux::using_when(Mono::just(()), |_| endless(), |()| Mono::<()>::never());
    assert_eq!(endless_release.block_first_timeout(ms(500)).unwrap(), 0);
}

#[test]
fn a_cleanup_on_a_pool_never_runs_on_an_event_loop() {
    type Cut = fn(Flux<i32>) -> Mono<usize>;
    let cuts: [Cut; 3] = [
        |rows| rows.timeout(ms(50)).on_error_complete().count().boxed(),
        |rows| Flux::merge([rows]).take_for(ms(50)).count().boxed(),
        |rows| rows.publish_on(Scheduler::single()).take_for(ms(50)).count().boxed(),
    ];
    for cut in cuts {
        let on_event_loop = Log::new();
        let record = on_event_loop.pusher();
        let release = move |()| record(Scheduler::in_non_blocking_thread());
        let rows = Flux::using(|| (), |_| Flux::never(), release).subscribe_on(Scheduler::bounded_elastic());
        one_thread_runtime().block_on(cut(rows.boxed()).into_future()).unwrap();
        assert_eq!(on_event_loop.wait_for(1), [false]);
    }
}

#[test]
fn an_async_release_goes_on_on_its_pool_after_a_cancellation() {
    let (released, pool) = (Log::new(), Scheduler::pool("db").build().unwrap());
    rows(5, &released).subscribe_on(&pool).take(1).count().block().unwrap();
    assert!(released.all()[0].starts_with("db-"), "{:?}", released.all());
}

#[test]
fn a_hook_that_panics_during_a_panic_does_not_abort() {
    let failing = Flux::range(0, 3).map(|_| -> i32 { panic!("first") }).boxed();
    let inner = failing.clone();
    let pipelines = [
        failing.clone().do_finally(|_| panic!("second")).boxed(),
        failing.clone().do_on_cancel(|| panic!("second")).boxed(),
        Flux::using(|| (), move |_| inner, |()| panic!("second")).boxed(),
        Flux::<i32>::create(|sink| {
            sink.on_dispose(|| panic!("second"));
            std::mem::forget(sink);
        })
        .merge_with(failing.clone())
        .boxed(),
        Flux::using_when(Mono::just(()), move |_| failing, |()| -> Mono<()> { panic!("second") }).boxed(),
    ];
    for pipeline in pipelines {
        let panic = catch_unwind(AssertUnwindSafe(|| pipeline.count().block())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"first"));
    }
}

#[test]
fn block_on_a_full_pool_runs_the_work_that_it_waits_for() {
    let pool = Scheduler::pool("legacy").core_threads(2).max_threads(2).build().unwrap();
    let inner_pool = pool.clone();
    let legacy = move |_| {
        let inner_pool = inner_pool.clone();
        let nested = move || Mono::delay(ms(1)).map(|_| thread_name()).subscribe_on(&inner_pool).block();
        Mono::try_from_fn(nested).subscribe_on(&pool)
    };
    let threads = guarded(|| Flux::range(0, 50).flat_map(legacy).collect_list().block()).unwrap();
    assert!(threads.len() == 50 && threads.iter().all(|name| name == "legacy-1" || name == "legacy-2"), "{threads:?}");
}

#[test]
fn block_is_refused_in_a_task_of_a_local_set_but_not_in_spawn_blocking() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let block = || Mono::just(1).block().map_err(|error| error.kind());
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let local = async move { (block(), tokio::task::coop::has_budget_remaining()) };
        assert_eq!(tokio::task::spawn_local(local).await.unwrap(), (Err(ErrorKind::BlockingRefused), true));
        assert_eq!(tokio::task::spawn_blocking(block).await.unwrap(), Ok(1));
    });
}
