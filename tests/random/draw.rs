//! Draws a pipeline from a seed. A stage names its arguments, and the method of [`Draw`] with each name draws it.

use crate::audit::{Audit, Item};
use crate::law::Law;
use crate::stages;
use crate::threads::Threads;
use crate::watch::{Role, Watch, one_line, position};
use fastrand::Rng;
use monoflux::{Flux, Mono, Scheduler};
use std::sync::Arc;
use std::time::Duration;

pub type Stage = fn(&mut Draw) -> Flux<Item>;

/// `law => |arguments| pipeline`.
macro_rules! stage {
    ($law:expr => |$($argument:ident),*| $body:expr) => {
        (|draw: &mut $crate::draw::Draw| {
            draw.describe(stringify!($body));
            $(let $argument = draw.$argument();)*
            draw.assemble(stringify!($body), Box::new(move |_watch| {
                $(let $argument = $crate::draw::Argument::bind(&$argument, _watch);)*
                ($law, monoflux::IntoFlux::into_flux($body).boxed())
            }))
        }) as $crate::draw::Stage
    };
}
pub(crate) use stage;

type Build = Box<dyn Fn(Option<&Watch>) -> (Law, Flux<Item>) + Send + Sync>;

/// What a part of the pipeline may be like.
#[derive(Clone, Copy)]
pub struct Room {
    /// Roughly the most that it emits.
    pub items: usize,
    pub stages: usize,
    /// Whether something further down is sure to cancel it.
    pub may_hang: bool,
}

pub struct Draw {
    pub rng: Rng,
    pub audit: Audit,
    pub threads: Threads,
    pub room: Room,
    /// Without watches between them, stages meet as they do in a user's chain, but are held to no law.
    pub is_watched: bool,
    pub has_faults: bool,
    /// The pipeline from its end upwards.
    pub description: String,
    indent: usize,
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let items = rng.choice([6, 6, 12, 12, 12, 12, 60, 60, 400, 1500]).unwrap();
        let most_stages = if rng.u8(..8) == 0 { 12 } else { 7 };
        let room = Room { items, stages: rng.usize(1..=most_stages), may_hang: false };
        let (is_watched, has_faults) = (rng.u8(..6) > 0, rng.u8(..3) > 0);
        let (audit, threads, description) = Default::default();
        Self { rng, audit, threads, room, is_watched, has_faults, description, indent: 0 }
    }

    pub fn pipeline(&mut self, room: Room) -> Flux<Item> {
        let outer = std::mem::replace(&mut self.room, room);
        let family = stages::choose_family(self);
        self.indent += 1;
        let pipeline = self.rng.choice(family).unwrap()(self);
        self.indent -= 1;
        self.room = outer;
        pipeline
    }

    pub fn describe(&mut self, line: &str) {
        self.description += &format!("\n{}{}", "  ".repeat(self.indent), one_line(line));
    }

    pub fn assemble(&self, name: &'static str, build: Build) -> Flux<Item> {
        if !self.is_watched {
            return build(None).1;
        }
        let audit = self.audit.clone();
        let subscribe = move || {
            let watch = Watch::new(name, &audit);
            let (law, output) = build(Some(&watch));
            watch.hold_to(law);
            watch.output(output)
        };
        Flux::defer(subscribe).boxed()
    }

    fn plain<T: std::fmt::Debug>(&mut self, name: &str, value: T) -> Plain<T> {
        self.describe(&format!("where {name} = {value:?}"));
        Plain(value)
    }

    fn upstream(&mut self, items: usize, may_hang: bool) -> Input {
        Input(Role::Upstream, self.pipeline(Room { items, stages: self.room.stages.saturating_sub(1), may_hang }))
    }

    fn side(&mut self) -> Flux<Item> {
        let stages = self.rng.usize(..self.room.stages.clamp(1, 3));
        self.pipeline(Room { stages, ..self.room })
    }
}

/// The arguments of stages.
impl Draw {
    pub fn up(&mut self) -> Input {
        self.upstream(self.room.items, self.room.may_hang)
    }

    /// An upstream for a stage that takes its time over each item.
    pub fn few(&mut self) -> Input {
        self.upstream(self.room.items.min(4), self.room.may_hang)
    }

    /// An upstream for a stage that emits each item several times.
    pub fn part(&mut self) -> Input {
        self.upstream(self.room.items.div_ceil(3), self.room.may_hang)
    }

    /// An upstream that may never end.
    pub fn open(&mut self) -> Input {
        self.upstream(self.room.items, true)
    }

    /// An upstream for a stage that never cancels it.
    pub fn finite(&mut self) -> Input {
        self.upstream(self.room.items, false)
    }

    /// An upstream that leaves room for an inner to each item.
    pub fn outer(&mut self) -> Input {
        let items = self.room.items.min(self.rng.choice([2, 3, 3, 4, 8, 8, 40, 300]).unwrap());
        self.room.items /= items;
        self.room.stages = self.room.stages.min(600 / items);
        self.upstream(items, self.room.may_hang)
    }

    pub fn other(&mut self) -> Input {
        Input(Role::Other, self.side())
    }

    /// A side input that is seen through to its end, even after a cancellation.
    pub fn errand(&mut self) -> Input {
        let may_hang = std::mem::replace(&mut self.room.may_hang, false);
        let errand = self.other();
        self.room.may_hang = may_hang;
        errand
    }

    pub fn inner(&mut self) -> Inners {
        Inners(Arc::new([self.side(), self.side()]), None)
    }

    pub fn len(&mut self) -> Plain<usize> {
        let len = self.rng.usize(..=self.room.items);
        self.plain("len", len)
    }

    /// A size or a concurrency.
    pub fn n(&mut self) -> Plain<usize> {
        let n = self.rng.choice([1, 1, 2, 2, 3, 5, 33, 300]).unwrap();
        self.plain("n", n)
    }

    /// A position in the stream, mostly an early one.
    pub fn k(&mut self) -> Plain<usize> {
        let end = if self.rng.bool() { 3 } else { self.room.items };
        let k = self.rng.usize(..=end);
        self.plain("k", k)
    }

    pub fn wait(&mut self) -> Plain<Duration> {
        let wait = Duration::from_micros(self.rng.choice([20, 100, 300, 1000, 2000]).unwrap());
        self.plain("wait", wait)
    }

    pub fn on(&mut self) -> Plain<Scheduler> {
        let scheduler = self.threads.choose(&mut self.rng, self.has_faults.then_some(&self.audit));
        self.plain("on", scheduler)
    }

    /// A second scheduler.
    pub fn elsewhere(&mut self) -> Plain<Scheduler> {
        self.on()
    }

    pub fn audit(&mut self) -> Plain<Audit> {
        Plain(self.audit.clone())
    }
}

pub trait Argument {
    type Bound;

    /// The argument for one subscription.
    fn bind(&self, watch: Option<&Watch>) -> Self::Bound;
}

pub struct Plain<T>(pub T);

impl<T: Clone> Argument for Plain<T> {
    type Bound = T;

    fn bind(&self, _: Option<&Watch>) -> T {
        self.0.clone()
    }
}

pub struct Input(Role, Flux<Item>);

impl Argument for Input {
    type Bound = Flux<Item>;

    fn bind(&self, watch: Option<&Watch>) -> Flux<Item> {
        watch.map_or_else(|| self.1.clone(), |watch| watch.input(self.0, self.1.clone()))
    }
}

#[derive(Clone)]
pub struct Inners(Arc<[Flux<Item>; 2]>, Option<Watch>);

impl Inners {
    pub fn flux(&self, item: Item) -> Flux<Item> {
        self.watched(self.recipe(item))
    }

    pub fn mono(&self, item: Item) -> Mono<Item> {
        self.watched(self.recipe(item).next().flux().boxed()).single_or_empty().boxed()
    }

    fn recipe(&self, item: Item) -> Flux<Item> {
        self.0[position(item.value) % 2].clone()
    }

    fn watched(&self, inner: Flux<Item>) -> Flux<Item> {
        Input(Role::Inner, inner).bind(self.1.as_ref())
    }
}

impl Argument for Inners {
    type Bound = Self;

    fn bind(&self, watch: Option<&Watch>) -> Self {
        Self(self.0.clone(), watch.cloned())
    }
}
