//! Heap use: idle subscriptions against tokio tasks, and long streams against short ones.

#[path = "common/record.rs"]
mod record;

use monoflux::{Flux, Mono, Scheduler};
use record::record;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::alloc::System;
use std::hint::black_box;
use std::time::Duration;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const IDLE: usize = 1_000_000;
const HOUR: Duration = Duration::from_secs(3600);

fn live_bytes() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated.saturating_sub(stats.bytes_deallocated)
}

/// Waits until the other threads have stopped allocating.
fn settled_bytes() -> usize {
    loop {
        let before = HEAP.stats();
        std::thread::sleep(Duration::from_millis(300));
        if HEAP.stats() == before {
            return live_bytes();
        }
    }
}

/// The bytes that each of many waiting things holds, its handle included.
fn bytes_each<H>(start: impl Fn() -> H, cancel: impl Fn(H)) -> usize {
    let before = settled_bytes();
    let handles: Vec<H> = (0..IDLE).map(|_| start()).collect();
    let held = settled_bytes() - before;
    handles.into_iter().for_each(cancel);
    held / IDLE
}

fn idle() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let task = bytes_each(|| tokio::spawn(tokio::time::sleep(HOUR)), |task| task.abort());
    let subscription =
        bytes_each(|| Mono::delay(HOUR).map(|tick| tick + 1).subscribe(|_| ()), |subscription| subscription.dispose());
    let ratio = subscription as f64 / task as f64;
    println!("idle: monoflux {subscription} bytes, tokio task {task} bytes, {ratio:.2}x");
    record("idle_memory", "monoflux", subscription as f64);
    record("idle_memory", "tokio-task", task as f64);
}

fn chain_allocations(items: u64) -> usize {
    let before = HEAP.stats().allocations;
    let chain = Flux::range(0, black_box(items)).map(|x| x * 3).filter(|x| x % 2 == 0).fold(0, u64::wrapping_add);
    black_box(chain.block().unwrap());
    HEAP.stats().allocations - before
}

/// The most memory that any item sees in use, through concurrency, a thread hop and batching.
fn peak_bytes(items: u64) -> usize {
    let before = settled_bytes();
    let batches = Flux::range(0, items)
        .flat_map(|x| Mono::just(x).delay_element(Duration::ZERO))
        .subscribe_on(Scheduler::single())
        .publish_on(Scheduler::parallel())
        .buffer(100);
    batches.fold(0, |peak, _| live_bytes().max(peak)).block().unwrap().saturating_sub(before)
}

fn main() {
    // Starts the shared threads, which are not a stream's cost.
    peak_bytes(1000);
    // A short stream may end before it has filled the operators' buffers.
    for (name, items) in [("monoflux-1M", 1_000_000), ("monoflux", 10_000_000)] {
        let (allocations, peak) = (chain_allocations(items), peak_bytes(items));
        println!("{items} items: a chain allocates {allocations} times; a pipeline peaks at {peak} bytes");
        record("chain_allocations", name, allocations as f64);
        record("peak_memory", name, peak as f64);
    }
    idle();
}
