//! Where each operator runs, and for how long it keeps its thread.

use crate::*;
use monoflux::Scheduler;
use std::sync::atomic::AtomicBool;

/// Whether all that follows a subscription to `source.publish_on(..)` comes out on that scheduler.
///
/// The scheduler is the test's own runtime, so its code is told from the caller's by being in a task.
async fn stays_on_its_scheduler(operators: impl FnOnce(Flux<Item>) -> Flux<Item>) -> bool {
    let is_subscribed = Arc::new(AtomicBool::new(false));
    let on_subscribe = is_subscribed.clone();
    let source = counted(Flux::range(1, 2)).do_first(move || on_subscribe.store(true, Relaxed));
    let placed = source.publish_on(Scheduler::from_handle(tokio::runtime::Handle::current()));
    let is_misplaced = move |_: &Item| is_subscribed.load(Relaxed) && tokio::task::try_id().is_none();
    !operators(placed.boxed()).any(is_misplaced).await.unwrap_or(false)
}

/// These take the upstream as an inner or as one of a list, or share or await it, and so leave what follows on the caller.
/// A source on a real thread has no upstream to follow.
const CUTS: &str = "using_when using_when_outcome merge merge_delay_error merge_sequential merge_sequential_delay_error \
    merge_comparing merge_comparing_by merge_comparing_delay_error merge_priority merge_priority_by \
    merge_priority_delay_error first_with_signal first_with_value zip zip_delay_error zip_all zip_all_delay_error when \
    when_delay_error combine_latest combine_latest_all parallel parallel_rails share share_next publish publish_with \
    ref_count ref_count_grace auto_connect replay replay_last replay_for replay_last_for cache cache_last cache_for \
    cache_last_for cache_with_ttl cache_invalidate_if cache_invalidate_when for_each_local fold_local try_for_each \
    for_each_async try_for_each_async";

fn is_cut(entry: &Entry) -> bool {
    CUTS.split_whitespace().any(|name| entry.name.ends_with(&format!("::{name}")))
        || entry.name.starts_with("Parallel")
        || entry.name.ends_with("from_blocking")
}

#[test]
fn each_stays_on_the_scheduler_of_its_upstream() {
    for_each_operator(async |entry| {
        assert!(stays_on_its_scheduler(|placed| entry.chained(placed)).await || is_cut(entry));
    });
}

/// A quick run takes only the pairs whose second operator subscribes late.
#[test]
fn each_pair_stays_on_the_scheduler_of_its_upstream() {
    for_each_operator(async |first| {
        let is_late = |entry: &Entry| entry.name.contains("start_with") || entry.name.contains("delay_subscription");
        let is_drawn = |second: &Entry| !is_cut(first) && !is_cut(second) && (is_thorough() || is_late(second));
        for second in all_entries().filter(is_drawn) {
            let stays = stays_on_its_scheduler(|placed| second.chained(first.chained(placed))).await;
            assert!(stays, "not when followed by {}", second.name);
        }
    });
}

#[test]
fn none_delays_a_timeout_by_many_slow_items() {
    let slow_items = |entry: Entry| {
        COUNTS.set(Some(Box::leak(Box::default())));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let handled = Arc::new(AtomicUsize::new(0));
        let count = handled.clone();
        let handle_slowly = move |_| {
            std::thread::sleep(Duration::from_millis(20));
            count.fetch_add(1, Relaxed);
        };
        let all =
            async { (entry.apply)(counted(Flux::range(1, 200))).for_each(handle_slowly).timeout(TICK * 10).await };
        drop(runtime.block_on(all));
        (entry.name, handled.load(Relaxed))
    };
    let runs: Vec<_> = all_entries().map(|entry| std::thread::spawn(move || slow_items(entry))).collect();
    let late: Vec<_> = runs.into_iter().map(|run| run.join().unwrap()).filter(|(_, items)| *items > 8).collect();
    assert!(late.is_empty(), "items of 20 ms under a timeout of 70 ms: {late:?}");
}
