//! Runs every public operator through the same scenarios, and fails if one is missing from the lists.

mod depth;
mod flux;
mod mono;
mod parallel;
mod threads;

use futures::StreamExt;
use monoflux::{Flux, IntoFlux, Mono, Subscriber, Subscription};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::future::poll_fn;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(7);
/// A quarter of what a thread gets by default.
const STACK: usize = 512 << 10;
const LONG: Duration = Duration::from_secs(1);

/// What the sources of one scenario have done.
#[derive(Default)]
struct Counts {
    items: AtomicIsize,
    subscribed: AtomicUsize,
    released: AtomicUsize,
}

thread_local!(static COUNTS: Cell<Option<&'static Counts>> = const { Cell::new(None) });

/// A number that counts its live clones.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Item(i32, Alive);

/// It takes no part in comparisons.
struct Alive(&'static Counts);

fn item(n: i32) -> Item {
    Item(n, Alive::new(COUNTS.get().expect("items are made on the scenario's thread")))
}

impl Alive {
    fn new(counts: &'static Counts) -> Self {
        counts.items.fetch_add(1, Relaxed);
        Self(counts)
    }
}

impl Clone for Alive {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Debug for Alive {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}

impl Ord for Alive {
    fn cmp(&self, _: &Self) -> std::cmp::Ordering {
        std::cmp::Ordering::Equal
    }
}

impl PartialOrd for Alive {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Alive {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Alive {}

impl std::hash::Hash for Alive {
    fn hash<H>(&self, _: &mut H) {}
}

impl Drop for Alive {
    fn drop(&mut self) {
        self.0.items.fetch_sub(1, Relaxed);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Passes its upstream's error on.
    Plain,
    /// Has no upstream, or recovers from its error.
    Absorbing,
    /// A second subscription may see other signals than the first.
    Stateful,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Such as `Flux::map`.
    name: &'static str,
    kind: Kind,
    apply: fn(Flux<Item>) -> Flux<String>,
}

impl Entry {
    /// The operator with at most two numbers for its items, so that another can follow it.
    fn chained(&self, upstream: Flux<Item>) -> Flux<Item> {
        let one = item(1);
        (self.apply)(upstream).take(2).map(move |_| one.clone()).boxed()
    }
}

fn shown(output: impl IntoFlux<Item: Debug>) -> Flux<String> {
    output.into_flux().boxed().map(|item| format!("{item:?}")).boxed()
}

/// An entry is `name(arguments).more()` for a method of the upstream, or `name = expression` for anything else.
macro_rules! entries {
    ($type:literal, $convert:expr, $up:ident; $($kind:ident { $($name:ident $(($($argument:tt)*) $(.$more:ident($($rest:tt)*))*)? $(= $whole:expr)?;)* })*) => {
        pub fn entries() -> Vec<Entry> {
            vec![$($(Entry {
                name: concat!($type, "::", stringify!($name)),
                kind: Kind::$kind,
                apply: |upstream| {
                    #[allow(unused_variables)]
                    let $up = $convert(upstream);
                    shown($($up.$name($($argument)*)$(.$more($($rest)*))*)? $($whole)?)
                },
            },)*)*]
        }
    };
}
use entries;

/// These end a chain or read it, and have tests of their own.
const NOT_OPERATORS: &str = "subscribe subscribe_all subscribe_with into_stream blocking_iter block block_timeout \
    block_optional block_optional_timeout block_first block_first_timeout block_last block_last_timeout key connect \
    parallelism";

/// Whether to take the sizes that need minutes, as `.ci/run` does.
fn is_thorough() -> bool {
    std::env::var_os("MONOFLUX_THOROUGH").is_some()
}

fn all_entries() -> impl Iterator<Item = Entry> {
    flux::entries().into_iter().chain(mono::entries()).chain(parallel::entries())
}

#[test]
fn every_public_operator_is_listed() {
    let mut public = BTreeSet::new();
    for folder in ["flux", "mono", "sinks", "parallel"] {
        for file in std::fs::read_dir(format!("{}/src/{folder}", env!("CARGO_MANIFEST_DIR"))).into_iter().flatten() {
            let mut owner = None;
            for line in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
                if line.starts_with("impl") {
                    let owners = [("ParallelFlux<", "ParallelFlux"), ("Flux<", "Flux"), (" Mono<", "Mono")];
                    owner = owners.into_iter().find(|(mark, _)| line.contains(mark));
                }
                // The hooks of `ParallelFlux` are the rows of a macro.
                let hook = line.strip_prefix("    ").filter(|row| folder == "parallel" && row.starts_with("do_"));
                let name = line.strip_prefix("    pub fn ").or(hook).and_then(|rest| rest.split(['(', '<']).next());
                let name = name.filter(|name| !NOT_OPERATORS.split(' ').any(|end| end == *name));
                public.extend(owner.zip(name).map(|((_, owner), name)| format!("{owner}::{name}")));
            }
        }
    }
    let listed: BTreeSet<_> = all_entries().map(|entry| entry.name.to_owned()).collect();
    let differences: Vec<_> = public.symmetric_difference(&listed).collect();
    assert!(differences.is_empty(), "public but not listed, or the reverse: {differences:?}");
}

/// Runs `scenario` for each operator on virtual time, and then checks that nothing is left alive or subscribed.
fn for_each_operator(scenario: impl AsyncFn(&Entry) + Copy + Send + 'static) {
    let fails = |entry: Entry| {
        let (name, (done, outcome)) = (entry.name, mpsc::channel());
        let run = move || {
            let counts = &*Box::leak(Box::default());
            COUNTS.set(Some(counts));
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
            runtime.block_on(async {
                scenario(&entry).await;
                tokio::time::sleep(LONG * 10).await;
                let Counts { items, subscribed, released } = counts;
                assert_eq!(items.load(Relaxed), 0, "items are left alive");
                assert_eq!(subscribed.load(Relaxed), released.load(Relaxed), "a source is left subscribed");
            });
            done.send(())
        };
        std::thread::Builder::new().name(name.into()).stack_size(STACK).spawn(run).unwrap();
        outcome
            .recv_timeout(Duration::from_secs(if is_thorough() { 600 } else { 60 }))
            .err()
            .map(|why| format!("{name}: {why:?}"))
    };
    let failures: Vec<_> = all_entries().filter_map(fails).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

fn counted(numbers: impl IntoFlux<Item = i32>) -> Flux<Item> {
    let counts = COUNTS.get().unwrap();
    let items = numbers.into_flux().map(move |n| Item(n, Alive::new(counts)));
    items
        .do_first(|| _ = counts.subscribed.fetch_add(1, Relaxed))
        .do_finally(|_| _ = counts.released.fetch_add(1, Relaxed))
        .boxed()
}

fn inputs() -> [Flux<Item>; 6] {
    let failing = Flux::range(1, 3).concat_with(Flux::error("boom")).boxed();
    [
        counted(Flux::empty()),
        counted(Flux::just(1)),
        counted(Flux::range(1, 40)),
        counted(failing.clone()),
        counted(Flux::range(1, 5).delay_elements(Duration::from_millis(5))),
        counted(failing.delay_elements(Duration::from_millis(5))),
    ]
}

/// One poll for each signal. Nothing may follow the end.
async fn stepped(flux: Flux<String>) -> Vec<Result<String, String>> {
    let signals: Vec<_> = flux.into_stream().map(|signal| signal.map_err(|error| error.to_string())).collect().await;
    assert!(signals.iter().rev().skip(1).all(Result::is_ok), "{signals:?}");
    signals
}

/// All signals in one loop.
async fn drained(flux: Flux<String>) -> Vec<Result<String, String>> {
    let signals = Arc::new(Mutex::new(Vec::new()));
    let items = signals.clone();
    let end = flux.for_each(move |item| items.lock().unwrap().push(Ok(item))).await;
    let mut signals = signals.lock().unwrap().clone();
    signals.extend(end.err().map(|error| Err(error.to_string())));
    signals
}

#[test]
fn each_ends_alike_on_every_input_whether_stepped_drained_or_subscribed_twice() {
    for_each_operator(async |entry| {
        for input in inputs() {
            let flux = (entry.apply)(input);
            let (first, second) = (drained(flux.clone()).await, drained(flux.clone()).await);
            let third = stepped(flux).await;
            if entry.kind != Kind::Stateful {
                assert_eq!((&first, &first), (&second, &third));
            }
        }
    });
}

#[test]
fn none_swallows_an_error_unless_that_is_its_job() {
    for_each_operator(async |entry| {
        let signals = stepped((entry.apply)(counted(Flux::error("boom")))).await;
        let passed = matches!(signals.last(), Some(Err(error)) if error.contains("boom"));
        assert!(entry.kind == Kind::Stateful || passed == (entry.kind == Kind::Plain), "{signals:?}");
    });
}

#[test]
fn none_subscribes_when_it_is_built() {
    for_each_operator(async |entry| {
        let _built = (entry.apply)(counted(Flux::just(1)));
        tokio::time::sleep(LONG).await;
        assert_eq!(COUNTS.get().unwrap().subscribed.load(Relaxed), 0);
    });
}

#[test]
fn each_lets_go_of_everything_when_dropped_early() {
    for_each_operator(async |entry| {
        for (input, signals) in inputs().into_iter().flat_map(|input| [0, 1, 2].map(|signals| (input.clone(), signals)))
        {
            let mut stream = (entry.apply)(input).into_stream();
            let _ = tokio::time::timeout(TICK * 2, stream.by_ref().take(signals).count()).await;
        }
    });
}

#[test]
fn none_freezes_an_inner_that_holds_a_lock() {
    for_each_operator(async |entry| {
        let mutex = Arc::new(tokio::sync::Mutex::new(()));
        let work = move || {
            let mutex = mutex.clone();
            Mono::from_future(async move {
                let _held = mutex.lock().await;
                tokio::time::sleep(Duration::from_millis(10)).await;
            })
        };
        let (upstream_work, started) = (work.clone(), tokio::time::Instant::now());
        let source = counted(Flux::range(1, 3).flat_map(move |n| upstream_work().then_return(n)));
        let _ = (entry.apply)(source).concat_map(move |_| work()).then().timeout(LONG * 100).await;
        assert!(started.elapsed() < LONG * 100, "deadlock");
    });
}

fn counting_polls<F: Future>(polls: Arc<AtomicUsize>, future: F) -> impl Future<Output = F::Output> {
    let mut future = Box::pin(future);
    poll_fn(move |cx| {
        polls.fetch_add(1, Relaxed);
        future.as_mut().poll(cx)
    })
}

/// These go by a period.
const TICKING: &str = "Flux::buffer_time Flux::buffer_time_sliding Flux::window_time Flux::window_time_sliding \
    Flux::window_timeout Flux::sample";

#[test]
fn none_is_polled_or_woken_while_its_upstream_is_silent() {
    for_each_operator(async |entry| {
        let polls = Arc::new(AtomicUsize::new(0));
        let (at_source, at_end) = (polls.clone(), polls.clone());
        let silent = Mono::from_future_fn(move || counting_polls(at_source.clone(), tokio::time::sleep(LONG * 25)));
        let all = (entry.apply)(counted(Flux::range(1, 3).concat_with(silent.map(|()| 4)))).then().into_future();
        let consumer = tokio::spawn(counting_polls(at_end, all));
        tokio::time::sleep(LONG * 10).await;
        let settled = polls.load(Relaxed);
        tokio::time::sleep(LONG * 10).await;
        // A source has no upstream, and may be waiting for a real thread.
        if COUNTS.get().unwrap().subscribed.load(Relaxed) > 0 {
            assert_eq!(polls.load(Relaxed) > settled, TICKING.split(' ').any(|name| name == entry.name));
        }
        consumer.abort();
    });
}

/// Operators with one of these in their name read their upstream at its own pace, or for others.
const EAGER: [&str; 8] = ["sample", "on_backpressure", "publish", "share", "cache", "replay", "ref_count", "connect"];

#[test]
fn none_takes_an_item_before_it_is_asked_for_one() {
    struct NotAsking;
    impl Subscriber<String> for NotAsking {
        fn on_subscribe(&mut self, _: &Subscription) {}
        fn on_next(&mut self, item: String, _: &Subscription) {
            panic!("{item} was not requested");
        }
    }
    for_each_operator(async |entry| {
        let made = Arc::new(AtomicUsize::new(0));
        let count = made.clone();
        let source = Flux::range(1, 3).do_on_next(move |_| _ = count.fetch_add(1, Relaxed));
        let subscription = (entry.apply)(counted(source)).subscribe_with(NotAsking);
        tokio::time::sleep(LONG).await;
        subscription.cancel();
        assert!(made.load(Relaxed) == 0 || EAGER.iter().any(|word| entry.name.contains(word)));
    });
}
