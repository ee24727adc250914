//! How the time of a job grows when it is made ten times as large. Linear growth gives 10.

use futures::StreamExt;
use futures::executor::block_on;
use monoflux::{Flux, IntoFlux, Mono, Scheduler, Sinks};
use std::time::{Duration, Instant};

const SMALL: usize = 10_000;

/// A value that is not ready at its first poll.
fn later(value: usize) -> Mono<usize> {
    Mono::from_future_fn(move || async move {
        tokio::task::yield_now().await;
        value
    })
    .boxed()
}

fn numbers(size: usize) -> Flux<usize> {
    Flux::range(0, size).boxed()
}

fn laters(size: usize) -> Vec<Flux<usize>> {
    Vec::from_iter((0..size).map(|number| later(number).into_flux().boxed()))
}

fn singles(size: usize) -> Vec<Flux<usize>> {
    Vec::from_iter((0..size).map(Flux::just))
}

fn subscribers(size: usize, shared: Flux<usize>) -> Flux<usize> {
    Flux::merge(vec![shared; size]).boxed()
}

fn chained(size: usize, add: fn(Flux<usize>, Flux<usize>) -> Flux<usize>) -> Flux<usize> {
    singles(size).into_iter().fold(Flux::empty(), add)
}

/// Each emits as many items as its size.
type Job = (&'static str, fn(usize) -> Flux<usize>);

const JOBS: &[Job] = &[
    ("inners of flat_map", |size| numbers(size).flat_map_concurrent(size, later).boxed()),
    ("inners of flat_map_sequential", |size| numbers(size).flat_map_sequential_concurrent(size, later).boxed()),
    ("inputs of merge", |size| Flux::merge(laters(size)).boxed()),
    ("inputs of merge_sequential", |size| Flux::merge_sequential(laters(size))),
    ("inputs of merge_comparing", |size| Flux::merge_comparing(laters(size))),
    ("inputs of merge_priority", |size| Flux::merge_priority(laters(size))),
    ("inputs of zip_all", |size| Flux::zip_all(laters(size)).flat_map_iter(|row| row).boxed()),
    ("inputs of combine_latest_all", |size| Flux::combine_latest_all(laters(size)).flat_map_iter(|row| row).boxed()),
    ("inputs of first_with_value", |size| Flux::first_with_value(laters(size)).then_many(numbers(size)).boxed()),
    ("concat_with in a loop", |size| chained(size, |all, one| all.concat_with(one).boxed())),
    ("merge_with in a loop", |size| chained(size, Flux::merge_with)),
    ("depth of expand_deep", |size| {
        let children = move |&depth: &usize| if depth + 1 < size { Flux::just(depth + 1) } else { Flux::empty() };
        Flux::just(0).expand_deep(children).boxed()
    }),
    ("open lifetimes of join", |size| {
        let open = |_: &usize| Mono::<()>::never();
        numbers(size).join(Mono::just(0), open, open).map(|(left, _)| left).boxed()
    }),
    ("keys of group_by", |size| numbers(size).group_by(|&key| key).flat_map_concurrent(size, |group| group).boxed()),
    ("keys of distinct", |size| numbers(size).distinct().boxed()),
    ("subscribers of publish", |size| subscribers(size, Flux::just(0).publish().auto_connect(size))),
    ("subscribers of cache", |size| subscribers(size, later(0).cache().into_flux().boxed())),
    ("subscribers of a sink", |size| {
        let sink = Sinks::many().multicast().on_backpressure_buffer(1);
        let emit = Mono::once(sink.clone()).map(|sink| sink.try_emit_next(0).unwrap());
        subscribers(size, sink.as_flux()).merge_with(emit.then_many(Flux::empty()))
    }),
    ("jobs queued on a pool", |size| {
        numbers(size).flat_map_concurrent(size, |number| Mono::from_blocking(move || number)).boxed()
    }),
    ("jobs queued on an event loop", |size| {
        numbers(size).flat_map_concurrent(size, |number| Mono::just(number).subscribe_on(Scheduler::single())).boxed()
    }),
    ("timers", |size| {
        numbers(size).flat_map_concurrent(size, |number| later(number).timeout(Duration::from_secs(600))).boxed()
    }),
];

fn least_of_three(size: usize, run: impl Fn() -> usize) -> f64 {
    let time = |_| {
        let start = Instant::now();
        assert_eq!(run(), size);
        start.elapsed().as_secs_f64()
    };
    (0..3).map(time).fold(f64::MAX, f64::min)
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("{:<32}{:>24}{:>24}", "ns for each, and growth", "block", "into_stream");
    for (name, job) in JOBS.iter().filter(|(name, _)| words.iter().all(|word| name.contains(word))) {
        let blocked = |size| job(size).count().block().unwrap();
        let streamed = |size| block_on(job(size).into_stream().map(Result::unwrap).count());
        let growth = |end: &dyn Fn(usize) -> usize| {
            let [small, large] = [SMALL, 10 * SMALL].map(|size| least_of_three(size, || end(size)));
            format!("{:.0}, x{:.1}", small * 1e9 / SMALL as f64, large / small)
        };
        println!("{name:<32}{:>24}{:>24}", growth(&blocked), growth(&streamed));
    }
}
