//! Operators, hot streams and pools against their Rust peers. See `docs/performance.md`.

mod common;

use common::{ITEMS, Workload, add, later, mix};
use criterion::{Criterion, criterion_group, criterion_main};
use futures::future::ready;
use futures::{Stream, StreamExt, stream};
use futures_buffered::BufferedStreamExt;
use monoflux::{Flux, Mono, Scheduler, Sinks};
use rayon::iter::{ParallelBridge, ParallelIterator};
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

const CAPACITY: usize = 256;
const NEVER: Duration = Duration::from_secs(60);

fn block_on<F: IntoFuture>(future: F) -> F::Output {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(future.into_future())
}

fn items() -> u64 {
    black_box(ITEMS)
}

async fn sum(items: impl Stream<Item = u64>) -> u64 {
    items.fold(0, |total, item| ready(add(total, item))).await
}

fn total(flux: Flux<u64, impl monoflux::Publisher<u64>>) -> u64 {
    block_on(flux.fold(0, add)).unwrap()
}

fn merge(criterion: &mut Criterion) {
    // The channels are filled beforehand, so that the merge is what is timed.
    let channels = || {
        Vec::from_iter((0..8).map(|source| {
            let (sender, receiver) = mpsc::unbounded_channel();
            (0..ITEMS / 8).for_each(|x| sender.send(mix(x + source)).unwrap());
            receiver
        }))
    };
    let streams = |channels: Vec<_>| channels.into_iter().map(tokio_stream::wrappers::UnboundedReceiverStream::new);
    Workload::new(criterion, "merge")
        .run_on("monoflux", channels, |channels| {
            total(Flux::merge(channels.into_iter().map(Flux::from_unbounded_receiver)))
        })
        .run_on("futures", channels, |channels| block_on(sum(stream::select_all(streams(channels)))))
        .run_on("futures-concurrency", channels, |channels| {
            block_on(sum(futures_concurrency::stream::Merge::merge(Vec::from_iter(streams(channels)))))
        })
        .run_on("tokio-stream", channels, |channels| {
            block_on(sum(tokio_stream::StreamMap::from_iter(streams(channels).enumerate()).map(|(_, item)| item)))
        });
}

fn ordered_and_timed(criterion: &mut Criterion) {
    let (flux, stream) = (|| Flux::range(0, items()).map(mix), || stream::iter(0..items()).map(mix));
    Workload::new(criterion, "async_ordered")
        .run("monoflux", || total(flux().map_async_ordered(CAPACITY, later)))
        .run("futures", || block_on(sum(stream().map(later).buffered(CAPACITY))))
        .run("futures-buffered", || block_on(sum(stream().map(later).buffered_ordered(CAPACITY))));
    Workload::new(criterion, "timeout").run("monoflux", || total(flux().timeout(NEVER))).run("tokio-stream", || {
        block_on(async { sum(tokio_stream::StreamExt::timeout(stream(), NEVER).map(Result::unwrap)).await })
    });
    let sum_batch = |batch: Vec<u64>| batch.into_iter().fold(0, add);
    Workload::new(criterion, "buffer_timeout")
        .run("monoflux", || total(flux().buffer_timeout(100, NEVER).map(sum_batch)))
        .run("tokio-stream", || {
            block_on(async { sum(tokio_stream::StreamExt::chunks_timeout(stream(), 100, NEVER).map(sum_batch)).await })
        });
}

fn group_by(criterion: &mut Criterion) {
    let key = |x: &u64| (x >> 32) % 1000;
    Workload::new(criterion, "group_by")
        .run("monoflux", || {
            total(
                Flux::range(0, items())
                    .map(mix)
                    .group_by(key)
                    .flat_map_concurrent(1000, |group| group.fold(0, add))
                    .map(mix),
            )
        })
        .run("rxrust", || {
            use rxrust::prelude::{Local, Observable, ObservableFactory};
            let total = std::rc::Rc::new(std::cell::Cell::new(0));
            let running = total.clone();
            let sums =
                Local::from_iter(0..items()).map(mix).group_by(key).flat_map(|group| group.reduce_initial(0, add));
            sums.subscribe(move |sum| running.set(add(running.get(), mix(sum))));
            total.get()
        });
}

/// One producer and 8 subscribers, as tasks of one thread. No contender may lose an item.
fn multicast(criterion: &mut Criterion) {
    const SENT: u64 = ITEMS / 8;
    async fn all(subscribers: Vec<tokio::task::JoinHandle<u64>>, produce: impl Future<Output = ()>) -> u64 {
        produce.await;
        futures::future::try_join_all(subscribers).await.unwrap().into_iter().fold(0, add)
    }
    Workload::new(criterion, "multicast")
        .run("monoflux", || {
            block_on(async {
                let sink = Sinks::many().multicast().on_backpressure_buffer(CAPACITY);
                let subscribe = |_| tokio::spawn(sum(sink.as_flux().fold(0, add).into_stream().map(Result::unwrap)));
                all((0..8).map(subscribe).collect(), async move {
                    for x in 0..SENT {
                        sink.emit_next(mix(x)).await.unwrap();
                    }
                })
                .await
            })
        })
        .run("tokio-broadcast", || {
            block_on(async {
                let sender = tokio::sync::broadcast::Sender::new(CAPACITY);
                let subscribe = |_| {
                    let mut receiver = sender.subscribe();
                    tokio::spawn(tokio::task::unconstrained(async move {
                        let mut total = 0;
                        while let Ok(x) = receiver.recv().await {
                            total = add(total, x);
                        }
                        total
                    }))
                };
                // It has no backpressure, so the producer lets the subscribers catch up whenever it is full.
                all((0..8).map(subscribe).collect(), async move {
                    for x in 0..SENT {
                        sender.send(mix(x)).unwrap();
                        if (x + 1) % CAPACITY as u64 == 0 {
                            tokio::task::yield_now().await;
                        }
                    }
                })
                .await
            })
        })
        .run("async-broadcast", || {
            block_on(async {
                let (sender, receiver) = async_broadcast::broadcast(CAPACITY);
                all(vec![receiver; 8].into_iter().map(|receiver| tokio::spawn(sum(receiver))).collect(), async move {
                    for x in 0..SENT {
                        sender.broadcast_direct(mix(x)).await.unwrap();
                    }
                })
                .await
            })
        });
}

/// Two producer threads and one subscriber, with no bound.
fn sink(criterion: &mut Criterion) {
    fn produce(send: impl Fn(u64) + Clone + Send + 'static) {
        for send in [send.clone(), send] {
            std::thread::spawn(move || (0..ITEMS / 2).map(mix).for_each(send));
        }
    }
    Workload::new(criterion, "sink")
        .run("monoflux", || {
            let sink = Sinks::many().unicast().on_backpressure_buffer_unbounded();
            let items = sink.as_flux();
            produce(move |x| sink.try_emit_next(x).unwrap());
            total(items)
        })
        .run("tokio-mpsc", || {
            let (sender, mut receiver) = mpsc::unbounded_channel();
            produce(move |x| sender.send(x).unwrap());
            block_on(async { sum_batches!(receiver) })
        })
        .run("flume", || {
            let (sender, receiver) = flume::unbounded();
            produce(move |x| sender.send(x).unwrap());
            block_on(sum(receiver.into_stream()))
        });
}

fn offload(criterion: &mut Criterion) {
    const JOBS: u64 = ITEMS / 20;
    Workload::of_size(criterion, "offload", JOBS)
        .run("monoflux", || total(Flux::range(0, JOBS).flat_map(|x| Mono::from_blocking(move || mix(x)))))
        .run("spawn_blocking", || {
            block_on(sum(stream::iter(0..JOBS)
                .map(|x| tokio::task::spawn_blocking(move || mix(x)))
                .buffer_unordered(CAPACITY)
                .map(Result::unwrap)))
        });
}

fn parallel(criterion: &mut Criterion) {
    const JOBS: u64 = ITEMS / 10;
    // About a microsecond.
    let work = |x| (0..black_box(640)).fold(x, |x, _| mix(x));
    Workload::of_size(criterion, "parallel", JOBS)
        .run("monoflux", || {
            Flux::range(0, JOBS).parallel().run_on(Scheduler::parallel()).map(work).reduce(add).block().unwrap()
        })
        .run("rayon", || (0..JOBS).par_bridge().map(work).reduce(|| 0, add))
        .run("loop", || (0..JOBS).map(work).fold(0, add));
}

/// Each is built and awaited by itself.
fn mono(criterion: &mut Criterion) {
    Workload::new(criterion, "mono").run("monoflux", || {
        block_on(async {
            let mut total = 0;
            for x in 0..items() {
                let pair = Mono::just(black_box(x))
                    .map(mix)
                    .flat_map(|x| Mono::just(x >> 3))
                    .zip_with(Mono::just(x))
                    .await
                    .unwrap();
                total = add(total, pair.0 ^ pair.1);
            }
            total
        })
    });
}

/// The stall detector's worst case: a turn on the loop for every item.
fn stall_detector(criterion: &mut Criterion) {
    let watched = Scheduler::event_loop("watched").threads(1).build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let unwatched = Scheduler::from_handle(runtime.handle().clone());
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    let turns = |on: &Scheduler| total(Flux::range(0, items()).map_async(later).subscribe_on(on));
    Workload::new(criterion, "stall_detector")
        .run("watched", || turns(&watched))
        .run("unwatched", || turns(&unwatched));
}

/// Last, since threads inherit the pinning.
fn hop_on_one_core(criterion: &mut Criterion) {
    let core = core_affinity::get_core_ids().and_then(|cores| cores.into_iter().next()).expect("a core");
    assert!(core_affinity::set_for_current(core), "this system cannot pin threads");
    common::hop(criterion, "hop_one_core");
}

criterion_group!(
    benches,
    merge,
    ordered_and_timed,
    group_by,
    multicast,
    sink,
    offload,
    parallel,
    mono,
    stall_detector,
    hop_on_one_core
);
criterion_main!(benches);
