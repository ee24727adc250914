//! A pipeline behind each of its ends, and the time that each takes.

use futures::executor::block_on;
use futures::future::ready;
use futures::{Stream, StreamExt};
use monoflux::{Flux, IntoFlux, Mono, Publisher};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::*};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Block,
    Await,
    Subscribe,
    IntoStream,
}

/// Builds a pipeline over this many items, boxed or not, runs it to an end, and counts what came out.
pub type Contender = Box<dyn Fn(u64, bool, End) -> u64>;

fn count<T>(so_far: u64, item: T) -> u64 {
    black_box(&item);
    so_far + 1
}

fn count_stream<T>(items: impl Stream<Item = T>) -> u64 {
    block_on(items.fold(0, |so_far, item| ready(count(so_far, item))))
}

fn count_callbacks<T: Send + 'static>(items: Flux<T, impl Publisher<T>>) -> u64 {
    static SEEN: AtomicU64 = AtomicU64::new(0);
    let running = items.subscribe(|item| SEEN.store(count(SEEN.load(Relaxed), item), Release));
    while !running.is_disposed() {
        std::thread::yield_now();
    }
    let seen = SEEN.load(Acquire);
    SEEN.store(0, Relaxed);
    seen
}

fn end_flux<T: Send + 'static>(items: Flux<T, impl Publisher<T>>, end: End) -> u64 {
    match end {
        End::Block => items.fold(0, count).block().unwrap(),
        End::Await => block_on(items.fold(0, count).into_future()).unwrap(),
        End::Subscribe => count_callbacks(items),
        End::IntoStream => count_stream(items.into_stream().map(Result::unwrap)),
    }
}

fn end_mono<T: Send + 'static>(value: Mono<T, impl Publisher<T>>, end: End) -> u64 {
    match end {
        End::Block => count(0, value.block().unwrap()),
        End::Await => count(0, block_on(value.into_future()).unwrap()),
        End::Subscribe => count_callbacks(value.into_flux()),
        End::IntoStream => count_stream(value.into_stream().map(Result::unwrap)),
    }
}

pub fn flux<Q: IntoFlux>(make: impl Fn(u64) -> Q + 'static) -> Contender {
    Box::new(move |size, boxed, end| match make(size).into_flux() {
        items if boxed => end_flux(black_box(items.boxed()), end),
        items => end_flux(items, end),
    })
}

pub fn mono<T: Send + 'static, P: Publisher<T>>(make: impl Fn(u64) -> Mono<T, P> + 'static) -> Contender {
    Box::new(move |size, boxed, end| match make(size) {
        value if boxed => end_mono(black_box(value.boxed()), end),
        value => end_mono(value, end),
    })
}

/// A stream has one end, which stands for all four.
pub fn peer<S: Stream + Send + 'static>(make: impl Fn(u64) -> S + 'static) -> Contender {
    Box::new(move |size, boxed, _| match make(size) {
        items if boxed => count_stream(black_box(items.boxed())),
        items => count_stream(items),
    })
}

/// One measurement. Times are nanoseconds for each item that goes in.
pub struct Cell {
    pub family: &'static str,
    pub operator: &'static str,
    pub item: &'static str,
    pub size: u64,
    pub boxed: bool,
    pub end: End,
    pub time: f64,
    pub equivalent: Option<f64>,
}

pub struct Sweep {
    sizes: Vec<u64>,
    pub cells: Vec<Cell>,
    /// Where a count of items differed from the first for the same work.
    pub disagreements: Vec<String>,
}

impl Sweep {
    pub fn of_sizes(sizes: Vec<u64>) -> Self {
        Self { sizes, cells: Vec::new(), disagreements: Vec::new() }
    }

    pub fn time(
        &mut self,
        family: &'static str,
        operator: &'static str,
        item: &'static str,
        ours: &Contender,
        theirs: Option<&Contender>,
    ) {
        eprint!("\r{family} {operator} {item}\x1b[K");
        for &size in if family == "mono" { &[1] } else { &self.sizes[..] } {
            let mut expected = None;
            let mut time = |contender: &Contender, boxed, end| {
                let (result, time) = fastest(|| contender(black_box(size), boxed, end));
                if *expected.get_or_insert(result) != result {
                    self.disagreements.push(format!("{family} {operator} of {size} {item} at {end:?}"));
                }
                time / size as f64
            };
            for boxed in [false, true] {
                let equivalent = theirs.map(|theirs| time(theirs, boxed, End::Await));
                for end in [End::Block, End::Await, End::Subscribe, End::IntoStream] {
                    let time = time(ours, boxed, end);
                    self.cells.push(Cell { family, operator, item, size, boxed, end, time, equivalent });
                }
            }
        }
    }
}

/// The result of `run`, and the least time that it took in up to five samples.
fn fastest(run: impl Fn() -> u64) -> (u64, f64) {
    const SAMPLE: Duration = Duration::from_micros(200);
    const ENOUGH: Duration = Duration::from_millis(8);
    let start = Instant::now();
    let result = run();
    let mut least = start.elapsed().as_nanos() as f64;
    for _ in (0..5).take_while(|_| start.elapsed() < ENOUGH) {
        let (runs, sample) = ((SAMPLE.as_nanos() as f64 / least.max(1.0)).ceil(), Instant::now());
        (0..runs as u64).for_each(|_| _ = black_box(run()));
        least = least.min(sample.elapsed().as_nanos() as f64 / runs);
    }
    (result, least)
}
