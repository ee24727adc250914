//! What the benchmarks share.

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use futures::executor::block_on;
use monoflux::{Flux, Scheduler};
use std::hint::black_box;
use std::task::Poll;
use std::time::Duration;

pub const ITEMS: u64 = 1_000_000;

/// Cheap work that the compiler cannot sum in closed form.
#[inline]
pub fn mix(x: u64) -> u64 {
    (x ^ (x >> 7)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline]
pub fn add(total: u64, x: u64) -> u64 {
    total.wrapping_add(x)
}

/// A future that waits once.
pub fn later(x: u64) -> impl Future<Output = u64> {
    let mut waited = false;
    std::future::poll_fn(move |cx| {
        if std::mem::replace(&mut waited, true) {
            return Poll::Ready(x);
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Contenders that must all give the same result.
pub struct Workload<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    expected: Option<u64>,
}

impl<'a> Workload<'a> {
    pub fn new(criterion: &'a mut Criterion, id: &str) -> Self {
        Self::of_size(criterion, id, ITEMS)
    }

    pub fn of_size(criterion: &'a mut Criterion, id: &str, items: u64) -> Self {
        let mut group = criterion.benchmark_group(id);
        group
            .throughput(Throughput::Elements(items))
            .sampling_mode(SamplingMode::Flat)
            .sample_size(15)
            .nresamples(2000);
        group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(800));
        Self { group, expected: None }
    }

    pub fn run(&mut self, name: &str, mut contender: impl FnMut() -> u64) -> &mut Self {
        self.run_on(name, || (), |()| contender())
    }

    /// Making the input is not timed.
    pub fn run_on<I>(
        &mut self,
        name: &str,
        mut input: impl FnMut() -> I,
        mut contender: impl FnMut(I) -> u64,
    ) -> &mut Self {
        let mut checked = |input| {
            let result = contender(input);
            assert_eq!(*self.expected.get_or_insert(result), result, "{name} disagrees");
        };
        self.group
            .bench_function(name, |bencher| bencher.iter_batched(&mut input, &mut checked, BatchSize::LargeInput));
        self
    }
}

/// The fastest way to read a tokio channel.
#[macro_export]
macro_rules! sum_batches {
    ($receiver:ident) => {{
        let (mut total, mut batch) = (0, Vec::new());
        while $receiver.recv_many(&mut batch, 256).await > 0 {
            total = batch.drain(..).fold(total, $crate::common::add);
        }
        total
    }};
}

/// Items made on one thread and summed on another, with 256 in the queue.
pub fn hop(criterion: &mut Criterion, id: &str) {
    let scheduler = |name| Scheduler::event_loop(name).threads(1).build().unwrap();
    let runtime = || tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let (sending, receiving) = (runtime(), runtime());
    let (a, b) = (scheduler("a"), scheduler("b"));
    macro_rules! through {
        ($channel:expr, |$receiver:ident| $sum:expr) => {{
            #[allow(unused_mut, reason = "only tokio's receiver needs it")]
            let (sender, mut $receiver) = $channel;
            sending.spawn(async move {
                for x in 0..black_box(ITEMS) {
                    sender.send(mix(x)).await.unwrap();
                }
            });
            block_on(receiving.spawn(async move { $sum })).unwrap()
        }};
    }
    Workload::new(criterion, id)
        .run("monoflux", || {
            Flux::range(0, black_box(ITEMS)).map(mix).subscribe_on(&a).publish_on(&b).fold(0, add).block().unwrap()
        })
        .run("tokio-mpsc", || through!(tokio::sync::mpsc::channel(256), |receiver| sum_batches!(receiver)))
        .run("kanal", || {
            through!(kanal::bounded_async(256), |receiver| {
                let mut total = 0;
                while let Ok(x) = receiver.recv().await {
                    total = add(total, x);
                }
                total
            })
        });
}
