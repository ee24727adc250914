//! Work that has begun goes on, whatever its upstream, its consumer or its first subscriber is doing.

use crate::support::*;
use futures::StreamExt;
use monoflux::{Flux, Mono, Scheduler};
use std::sync::Arc;
use tokio::time::{sleep, timeout};

#[test]
fn inners_go_on_while_the_source_blocks_its_pool_thread() {
    type Calls = fn(Flux<i32>) -> Flux<i32>;
    async fn call(n: i32) -> i32 {
        sleep(ms(1)).await;
        n
    }
    let pipelines: [Calls; 5] = [
        |lines| lines.subscribe_on(Scheduler::bounded_elastic()).flat_map(|n| after(1, n)).boxed(),
        |lines| lines.subscribe_on(Scheduler::bounded_elastic()).flat_map_sequential(|n| after(1, n)).boxed(),
        |lines| lines.subscribe_on(Scheduler::bounded_elastic()).map_async_unordered(4, call).boxed(),
        |lines| lines.flat_map(|n| after(1, n)).subscribe_on(Scheduler::bounded_elastic()).boxed(),
        |lines| {
            let late = Flux::defer(move || lines.clone().subscribe_on(Scheduler::bounded_elastic()));
            late.delay_subscription(ms(1)).flat_map(|n| after(1, n)).boxed()
        },
    ];
    for pipeline in pipelines {
        // The second line comes only when the first has been answered.
        let answers = Log::new();
        let (awaited, record) = (answers.clone(), answers.pusher());
        let lines = Flux::once_iter((0..2).inspect(move |&n| drop(awaited.wait_for(n as usize))));
        guarded(move || pipeline(lines.boxed()).for_each(record).block()).unwrap();
        assert_eq!(answers.all(), [0, 1]);
    }
}

#[test]
fn inners_go_on_when_a_pending_next_is_dropped() {
    for concurrency in [None, Some(4)] {
        on_virtual_time(async move {
            let lock = Arc::new(tokio::sync::Mutex::new(()));
            let numbers = Flux::range(0, 4).zip_with_clone(lock.clone());
            let work = async |(n, shared): (i32, Arc<tokio::sync::Mutex<()>>)| {
                let _held = shared.lock().await;
                sleep(ms(200)).await;
                n
            };
            let mut results = match concurrency {
                Some(limit) => numbers.map_async_unordered(limit, work).boxed().into_stream(),
                None => numbers.map_async(work).boxed().into_stream(),
            };
            for expected in 0..2 {
                let first = timeout(ms(10), results.next()).await;
                assert!(first.is_err() || expected > 0);
                drop(timeout(ms(5000), lock.lock()).await.expect("an inner is frozen"));
                let next = if let Ok(next) = first { next } else { results.next().await };
                assert_eq!(next.unwrap().unwrap(), expected);
            }
        });
    }
}

#[test]
fn a_shared_source_goes_on_while_the_runtime_of_its_first_subscriber_is_idle() {
    fn token(gate: Arc<tokio::sync::Notify>) -> Mono<i32> {
        let fetch = async move {
            let pause = sleep(ms(20));
            tokio::join!(pause, gate.notified());
            7
        };
        Mono::from_future(fetch).boxed()
    }
    type Shared = fn(Mono<i32>) -> Mono<i32>;
    let kinds: [Shared; 4] = [
        |token| token.cache().boxed(),
        |token| token.delay_element(ms(5)).cache().boxed(),
        |token| token.flux().cache().single().boxed(),
        |token| token.publish_on(Scheduler::single()).cache().boxed(),
    ];
    for share in kinds {
        let gate = Arc::new(tokio::sync::Notify::new());
        let (shared, runtime) = (share(token(gate.clone())), one_thread_runtime());
        assert!(runtime.block_on(shared.clone().timeout(ms(2)).into_future()).is_err());
        gate.notify_one();
        assert_eq!(shared.block_timeout(PATIENCE).unwrap(), 7);
    }
}

#[test]
fn a_source_that_chooses_its_scheduler_late_goes_on_after_its_first_subscriber_has_left() {
    let late = Flux::defer(|| Flux::range(1, 2).publish_on(Scheduler::parallel())).start_with(Flux::just(0)).boxed();
    let escaped = Flux::just(late).flat_map(|late| late.switch_on_first(|_, all| Mono::just(all))).collect_list();
    assert_eq!(guarded(|| escaped.flat_map_many(Flux::concat).collect_list().block()).unwrap(), [0, 1, 2]);
}

#[test]
fn a_timer_that_expires_while_its_input_is_inspected_still_wakes_it() {
    let brief = || Mono::delay(std::time::Duration::from_micros(100));
    let failing = Flux::using_when(brief(), |_| Flux::just(1).concat_with(Flux::error("late")), move |_| brief());
    let calls = failing.flat_map_sequential(|n| Flux::just(n).subscribe_on(Scheduler::parallel())).boxed();
    let merged = Flux::merge_priority([calls, after(1, 2).flux().boxed()]).count();
    guarded(move || (0..100).for_each(|_| assert!(merged.clone().block().is_err())));
}
