//! The inputs and functions that the pipelines are made of. Each case has a thread, and its own `World` on that.

use monoflux::sinks::{FluxSink, Many, One};
use monoflux::testing::TestPublisher;
use monoflux::{ConnectableFlux, Error, ErrorKind, Flux, IntoFlux, Mono, Outcome, Scheduler, Sinks};
use monoflux::{Subscriber, Subscription};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

pub enum Input {
    Many(Many<i32>),
    One(One<i32>),
    Created(Vec<FluxSink<i32>>),
    Test(TestPublisher<i32>),
}

#[derive(Default)]
pub struct World {
    inputs: RefCell<BTreeMap<char, Input>>,
    pub seen: RefCell<BTreeMap<String, Vec<String>>>,
    pub log: RefCell<Vec<&'static str>>,
    pub open: RefCell<Vec<char>>,
    pub length: Cell<i32>,
    pub connectable: RefCell<Option<ConnectableFlux<i32>>>,
}

thread_local!(static WORLD: &'static World = Box::leak(Box::default()));

pub fn world() -> &'static World {
    WORLD.with(|world| *world)
}

fn with_input<R>(name: char, visit: impl FnOnce(&mut Input) -> R) -> R {
    visit(world().inputs.borrow_mut().entry(name).or_insert_with(|| match name {
        'u' => Input::Many(Sinks::many().unicast().on_backpressure_buffer_unbounded()),
        'v' => Input::Many(Sinks::many().multicast().on_backpressure_buffer(4096)),
        'f' => Input::Created(Vec::new()),
        't' => Input::Test(TestPublisher::create()),
        'm' | 'n' => Input::One(Sinks::one()),
        _ => Input::Many(Sinks::many().multicast().direct_best_effort(4096)),
    }))
}

/// A signal that is refused is ignored.
pub fn push(name: char, item: i32) {
    with_input(name, |input| match input {
        Input::Many(sink) => drop(sink.try_emit_next(item)),
        Input::One(sink) => sink.emit_value(item),
        Input::Created(sinks) => sinks.iter().for_each(|sink| sink.next(item)),
        Input::Test(publisher) => drop(publisher.next(item)),
    });
}

pub fn end(name: char, fails: bool) {
    let error = name.to_string();
    with_input(name, |input| match (&*input, fails) {
        (Input::Many(sink), true) => drop(sink.try_emit_error(error)),
        (Input::Many(sink), false) => sink.emit_complete(),
        (Input::One(sink), true) => drop(sink.try_emit_error(error)),
        (Input::One(sink), false) => sink.emit_empty(),
        (Input::Created(sinks), true) => sinks.iter().for_each(|sink| sink.error(error.clone())),
        (Input::Created(sinks), false) => sinks.iter().for_each(FluxSink::complete),
        (Input::Test(publisher), true) => drop(publisher.error(error)),
        (Input::Test(publisher), false) => drop(publisher.complete()),
    });
    if name == 'r' {
        world().inputs.borrow_mut().remove(&name);
    }
}

fn input(name: char) -> Flux<i32> {
    let keep = move |sink| {
        with_input(name, |input| {
            if let Input::Created(sinks) = input {
                sinks.push(sink);
            }
        });
    };
    let leave = move |_| {
        let mut open = world().open.borrow_mut();
        let position = open.iter().position(|&open| open == name).unwrap();
        open.remove(position);
    };
    let subscribe = move || {
        world().open.borrow_mut().push(name);
        let source = with_input(name, |input| match input {
            Input::Many(sink) => sink.as_flux(),
            Input::One(sink) => sink.as_mono().flux().boxed(),
            Input::Created(_) => Flux::create(keep).boxed(),
            Input::Test(publisher) => publisher.flux(),
        });
        source.do_finally(leave)
    };
    Flux::defer(subscribe).boxed()
}

macro_rules! inputs {
    ($($name:ident)*; $($single:ident)*) => {
        $(pub fn $name() -> Flux<i32> {
            input(stringify!($name).parse().unwrap())
        })*
        $(pub fn $single() -> Mono<i32> {
            input(stringify!($single).parse().unwrap()).single_or_empty().boxed()
        })*
    };
}
inputs!(a b c d r u v f t; m n);

pub fn pick(x: &i32) -> Flux<i32> {
    if x % 2 == 1 { b() } else { c() }
}

pub fn range(start: i32, count: i32) -> Flux<i32> {
    Flux::range(start, count).boxed()
}

pub fn counted() -> Flux<i32> {
    Flux::defer(|| Flux::range(1, world().length.get())).boxed()
}

pub fn just(x: i32) -> Mono<i32> {
    Mono::just(x)
}

pub fn never() -> Flux<i32> {
    Flux::never()
}

pub fn fail() -> Flux<i32> {
    Flux::error("e")
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn pause(millis: u64) -> Mono<i32> {
    Mono::delay(ms(millis)).map(|_| 0).boxed()
}

pub fn slow<T: Clone + Send + 'static>(x: T) -> Mono<T> {
    Mono::delay(ms(100)).then_return(x).boxed()
}

pub async fn nap<T>(x: T) -> T {
    tokio::time::sleep(ms(100)).await;
    x
}

pub fn note(word: &'static str) {
    world().log.borrow_mut().push(word);
}

pub fn finish(outcome: Outcome) -> Mono<i32> {
    let word = match outcome {
        Outcome::Complete => "commit",
        Outcome::Error(_) => "rollback",
        Outcome::Cancel => "cancel",
    };
    pause(10).do_on_next(move |_| note(word)).boxed()
}

pub fn lists(windows: impl IntoFlux<Item = Flux<i32>>) -> Flux<Vec<i32>> {
    windows.into_flux().flat_map_sequential(|window| window.collect_list()).boxed()
}

pub fn apart(windows: impl IntoFlux<Item = Flux<i32>>) -> Flux<usize> {
    let subscribe = |(index, window): (usize, Flux<i32>)| {
        shown(window).subscribe_with(Recorder { name: format!("w{}", index + 1), demand: u64::MAX });
        index + 1
    };
    windows.into_flux().index().map(subscribe).boxed()
}

pub fn digest(items: impl IntoFlux<Item: Debug>) -> Mono<(u64, u64)> {
    let add = |(count, sum), item: String| {
        (count + 1, item.bytes().chain(*b";").fold(sum, |sum, byte| (sum * 31 + u64::from(byte)) % 1_000_000_007))
    };
    shown(items).fold((0, 0), add).boxed()
}

pub fn connectable(flux: ConnectableFlux<i32>) -> ConnectableFlux<i32> {
    world().connectable.replace(Some(flux.clone()));
    flux
}

pub fn here() -> Scheduler {
    Scheduler::from_handle(tokio::runtime::Handle::current())
}

pub fn shown(items: impl IntoFlux<Item: Debug>) -> Flux<String> {
    let show = |item| format!("{item:?}").replace(' ', "").replace('(', "[").replace(')', "]");
    items.into_flux().boxed().map(show).boxed()
}

pub struct Recorder {
    pub name: String,
    pub demand: u64,
}

impl Recorder {
    fn record(&self, signal: String) {
        world().seen.borrow_mut().entry(self.name.clone()).or_default().push(signal);
    }
}

impl Subscriber<String> for Recorder {
    fn on_subscribe(&mut self, subscription: &Subscription) {
        subscription.request(self.demand);
    }

    fn on_next(&mut self, item: String, _: &Subscription) {
        self.record(item);
    }

    fn on_error(&mut self, error: Error) {
        self.record(if error.kind() == ErrorKind::Timeout { "#Timeout".into() } else { format!("#{error}") });
    }

    fn on_complete(&mut self) {
        self.record("|".into());
    }
}
