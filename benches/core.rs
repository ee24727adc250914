//! The core workloads against their Rust peers. See `docs/performance.md`.

mod common;

use common::{ITEMS, Workload, add, later, mix};
use criterion::{Criterion, criterion_group, criterion_main};
use futures::executor::block_on;
use futures::future::ready;
use futures::{StreamExt, stream};
use futures_buffered::BufferedStreamExt;
use monoflux::Flux;
use rxrust::prelude::{Local, Observable, ObservableFactory};
use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

fn items() -> u64 {
    black_box(ITEMS)
}

fn sum(items: impl futures::Stream<Item = u64>) -> u64 {
    block_on(items.fold(0, |total, item| ready(add(total, item))))
}

/// Sums an rxRust observable, whose flattening operators need a `'static` callback.
macro_rules! rx_sum {
    ($observable:expr) => {{
        let total = Rc::new(Cell::new(0));
        let running = total.clone();
        $observable.subscribe(move |item| running.set(add(running.get(), item)));
        total.get()
    }};
}

fn chain(criterion: &mut Criterion) {
    let flux = || Flux::range(0, items()).map(mix).filter(|x| x & 3 != 0).map(|x| x >> 3);
    let stream = || stream::iter(0..items()).map(mix).filter(|x| ready(x & 3 != 0)).map(|x| x >> 3);
    Workload::new(criterion, "chain")
        .run("monoflux", || flux().fold(0, add).block().unwrap())
        .run("loop", || (0..items()).map(mix).filter(|x| x & 3 != 0).map(|x| x >> 3).fold(0, add))
        .run("futures", || sum(stream()))
        .run("rxrust", || {
            let mut total = 0;
            let chain = Local::from_iter(0..items()).map(mix).filter(|x| x & 3 != 0).map(|x| x >> 3);
            chain.subscribe(|x| total = add(total, x));
            total
        });
    Workload::new(criterion, "chain_boxed")
        .run("monoflux", || black_box(flux().boxed()).fold(0, add).block().unwrap())
        .run("futures", || sum(black_box(stream().boxed())));
}

fn flatten(criterion: &mut Criterion) {
    for length in [1, 1000] {
        let outer = move || 0..items() / length;
        let inner = move |x: u64| x..x + black_box(length);
        Workload::new(criterion, &format!("concat_map_{length}"))
            .run("monoflux", || {
                Flux::range(0, outer().end)
                    .concat_map(move |x| Flux::range(x, black_box(length)))
                    .map(mix)
                    .fold(0, add)
                    .block()
                    .unwrap()
            })
            .run("loop", || outer().flat_map(inner).map(mix).fold(0, add))
            .run("futures", || sum(stream::iter(outer()).flat_map(|x| stream::iter(inner(x))).map(mix)))
            .run("rxrust", || {
                rx_sum!(Local::from_iter(outer()).concat_map(move |x| Local::from_iter(inner(x))).map(mix))
            });
        Workload::new(criterion, &format!("flat_map_{length}"))
            .run("monoflux", || {
                Flux::range(0, outer().end)
                    .flat_map(move |x| Flux::range(x, black_box(length)))
                    .map(mix)
                    .fold(0, add)
                    .block()
                    .unwrap()
            })
            .run("futures", || sum(stream::iter(outer()).flat_map_unordered(256, |x| stream::iter(inner(x))).map(mix)))
            .run("rxrust", || {
                rx_sum!(Local::from_iter(outer()).flat_map(move |x| Local::from_iter(inner(x))).map(mix))
            });
    }
}

fn unordered<F>(criterion: &mut Criterion, id: &str, work: impl Fn(u64) -> F + Copy + Send + Sync + 'static)
where
    F: Future<Output = u64> + Send + 'static,
{
    Workload::new(criterion, id)
        .run("monoflux", || Flux::range(0, items()).map_async_unordered(256, work).fold(0, add).block().unwrap())
        .run("futures", || sum(stream::iter(0..items()).map(work).buffer_unordered(256)))
        .run("futures-buffered", || sum(stream::iter(0..items()).map(work).buffered_unordered(256)));
}

fn futures_at_once(criterion: &mut Criterion) {
    unordered(criterion, "async_ready", |x| async move { mix(x) });
    unordered(criterion, "async_pending", later);
}

fn hop(criterion: &mut Criterion) {
    common::hop(criterion, "hop");
}

/// The chain through each end, on a short input and a long one, against futures' nearest equivalent.
fn ends(criterion: &mut Criterion) {
    for count in [10, ITEMS] {
        let flux = || Flux::range(0, black_box(count)).map(mix).filter(|x| x & 3 != 0).map(|x| x >> 3);
        Workload::of_size(criterion, &format!("ends_{count}"), count)
            .run("block", || flux().fold(0, add).block().unwrap())
            .run("await", || block_on(flux().fold(0, add).into_future()).unwrap())
            .run("into_stream", || sum(flux().into_stream().map(Result::unwrap)))
            .run("boxed_into_stream", || sum(black_box(flux().boxed()).into_stream().map(Result::unwrap)))
            .run("subscribe", || {
                static TOTAL: AtomicU64 = AtomicU64::new(0);
                flux().fold(0, add).subscribe(|total| TOTAL.store(total, Relaxed));
                TOTAL.load(Relaxed)
            })
            .run("futures", || {
                sum(stream::iter(0..black_box(count)).map(mix).filter(|x| ready(x & 3 != 0)).map(|x| x >> 3))
            });
    }
}

criterion_group!(benches, chain, flatten, futures_at_once, hop, ends);
criterion_main!(benches);
