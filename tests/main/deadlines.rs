//! Time limits beside slow items. The tests count items, which a busy machine only makes fewer.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler};

/// Endless items, of which all but the first `fast` take 5 ms and are logged.
fn slow_after(fast: u64, slow_items: &Log<()>) -> Flux<u64> {
    let record = slow_items.pusher();
    let work = move |&n: &u64| {
        if n >= fast {
            std::thread::sleep(ms(5));
            record(());
        }
    };
    Flux::range(0, 1 << 40).do_on_next(work).boxed()
}

#[test]
fn a_deadline_is_late_by_a_few_slow_items_at_most() {
    type Limited = fn(Flux<u64>) -> monoflux::Result<usize>;
    let limits: [Limited; 3] = [
        |items| items.count().timeout(ms(100)).block(),
        |items| items.count().block_timeout(ms(100)),
        |items| items.filter(|_| false).timeout(ms(100)).count().block(),
    ];
    for (limit, fast) in limits.into_iter().flat_map(|limit| [(limit, 0), (limit, 400)]) {
        let slow_items = Log::new();
        assert_eq!(limit(slow_after(fast, &slow_items)).unwrap_err().kind(), ErrorKind::Timeout);
        assert!(slow_items.len() <= 24, "{} items of 5 ms", slow_items.len());
    }
}

#[test]
fn slow_items_let_a_deadline_of_tokio_fire() {
    let slow_items = Log::new();
    let all = slow_after(0, &slow_items).count().into_future();
    assert!(one_thread_runtime().block_on(async { tokio::time::timeout(ms(100), all).await }).is_err());
    assert!(slow_items.len() <= 30, "{} items of 5 ms", slow_items.len());
}

#[test]
fn slow_items_let_another_job_onto_their_pool() {
    let (slow_items, pool) = (Log::new(), Scheduler::pool("one").core_threads(1).max_threads(1).build().unwrap());
    let (seen, beside) = (slow_items.clone(), pool.clone());
    let job = Mono::from_fn(move || seen.len()).subscribe_on(beside).boxed();
    let waited_for = Log::new();
    let record = waited_for.pusher();
    let submit = move |&n: &u64| {
        if n == 0 {
            job.clone().subscribe(record.clone());
        }
    };
    let running = slow_after(0, &slow_items).do_on_next(submit).subscribe_on(&pool).subscribe(drop);
    assert!(waited_for.wait_for(1)[0] <= 8);
    running.dispose();
}

#[test]
fn a_timeout_does_not_fire_for_an_item_that_came_while_a_neighbour_held_the_thread() {
    on_virtual_time(async {
        let (sender, receiver) = tokio::sync::mpsc::channel(1);
        let mut guarded = std::pin::pin!(Flux::from_receiver(receiver).timeout(ms(100)).next().into_future());
        assert!(futures::poll!(&mut guarded).is_pending());
        sender.send(1).await.unwrap();
        tokio::time::advance(ms(200)).await;
        while tokio::task::coop::has_budget_remaining() {
            tokio::task::consume_budget().await;
        }
        assert_eq!(guarded.await.unwrap(), 1);
    });
}
