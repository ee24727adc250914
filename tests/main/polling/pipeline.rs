//! Random pipelines over three hot inputs.

use crate::support::ms;
use monoflux::{Flux, Mono};
use proptest::prelude::*;

pub const INPUTS: usize = 3;

#[derive(Clone, Debug)]
pub enum Pipeline {
    Input(usize),
    /// `timeout` goes by arrivals only where it waits for the hot source itself.
    InputWithin(usize, u64),
    Unary(Unary, Box<Pipeline>),
    Binary(Binary, Box<Pipeline>, Box<Pipeline>),
    /// Two branches of one shared source, joined again.
    Diamond(Binary, Unary, Unary, Box<Pipeline>),
}

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Map,
    Filter(u64),
    Take(usize),
    FailAt(u64),
    Recover,
    Buffer(usize),
    Append,
    ConcatMap,
    FlatMap,
    SwitchMap,
    Groups,
    Windows(usize),
    SampleFirst(u64),
    Sample(u64),
    Debounce(u64),
    BufferTimeout(u64),
    TakeFor(u64),
    SkipFor(u64),
    Elapsed,
}

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Merge,
    MergeSequential,
    Zip,
    CombineLatest,
    WithLatestFrom,
    TakeUntil,
    SkipUntil,
    BufferBoundary,
    WindowBoundary,
    SampleWhen,
    FirstWithSignal,
}

/// One number for several, which shows any change of their order.
fn digest(items: impl IntoIterator<Item = u64>) -> u64 {
    items.into_iter().fold(7, |sum, item| (sum * 1000 + item) % 1_000_000_007)
}

impl Unary {
    fn apply(self, flux: Flux<u64>) -> Flux<u64> {
        let some = |n: u64| Flux::range(n * 10, n % 3);
        match self {
            Self::Map => flux.map(|n| n + 1).boxed(),
            Self::Filter(k) => flux.filter(move |n| n % k != 0).boxed(),
            Self::Take(count) => flux.take(count).boxed(),
            Self::FailAt(k) => flux.try_map(move |n| if n % k == 0 { Err(format!("at {n}")) } else { Ok(n) }).boxed(),
            Self::Recover => flux.on_error_return(1).boxed(),
            Self::Buffer(size) => flux.buffer(size).map(digest).boxed(),
            Self::Append => flux.concat_with(Flux::range(1, 2)).boxed(),
            Self::ConcatMap => flux.concat_map(some).boxed(),
            Self::FlatMap => flux.flat_map(some).boxed(),
            Self::SwitchMap => flux.switch_map(some).boxed(),
            Self::Groups => flux.group_by(|n| n % 3).flat_map(|group| group.skip(1)).boxed(),
            Self::Windows(size) => flux.window(size).concat_map(Flux::collect_list).map(digest).boxed(),
            Self::SampleFirst(span) => flux.sample_first(ms(span)).boxed(),
            Self::Sample(period) => flux.sample(ms(period)).boxed(),
            Self::Debounce(span) => flux.sample_timeout(move |_| Mono::delay(ms(span))).boxed(),
            Self::BufferTimeout(span) => flux.buffer_timeout(3, ms(span)).map(digest).boxed(),
            Self::TakeFor(span) => flux.take_for(ms(span * 5)).boxed(),
            Self::SkipFor(span) => flux.skip_for(ms(span)).boxed(),
            Self::Elapsed => flux.elapsed().map(|(gap, n)| digest([gap.as_millis() as u64, n])).boxed(),
        }
    }
}

impl Binary {
    fn apply(self, main: Flux<u64>, other: Flux<u64>) -> Flux<u64> {
        let pair = |(a, b)| digest([a, b]);
        match self {
            Self::Merge => main.merge_with(other).boxed(),
            Self::MergeSequential => Flux::merge_sequential([main, other]).boxed(),
            Self::Zip => main.zip_with(other).map(pair).boxed(),
            Self::CombineLatest => Flux::combine_latest(main, other).map(pair).boxed(),
            Self::WithLatestFrom => main.with_latest_from(other).map(pair).boxed(),
            Self::TakeUntil => main.take_until_other(other.skip(3)).boxed(),
            Self::SkipUntil => main.skip_until_other(other).boxed(),
            Self::BufferBoundary => main.buffer_boundary(other).map(digest).boxed(),
            Self::WindowBoundary => main.window_boundary(other).flat_map(Flux::collect_list).map(digest).boxed(),
            Self::SampleWhen => main.sample_when(other).boxed(),
            Self::FirstWithSignal => Flux::first_with_signal([main, other]).boxed(),
        }
    }
}

impl Pipeline {
    pub fn build(&self, input: &impl Fn(usize) -> Flux<u64>) -> Flux<u64> {
        match self {
            Self::Input(index) => input(*index),
            Self::InputWithin(index, limit) => input(*index).timeout(ms(*limit)).boxed(),
            Self::Unary(operator, upstream) => operator.apply(upstream.build(input)),
            Self::Binary(operator, main, other) => operator.apply(main.build(input), other.build(input)),
            &Self::Diamond(join, left, right, ref upstream) => {
                let branch = move |shared: Flux<u64>| join.apply(left.apply(shared.clone()), right.apply(shared));
                upstream.build(input).publish_with(branch).boxed()
            }
        }
    }

    /// How many subscriptions to the inputs it makes.
    pub fn leaves(&self) -> usize {
        match self {
            Self::Input(_) | Self::InputWithin(..) => 1,
            Self::Unary(_, upstream) | Self::Diamond(.., upstream) => upstream.leaves(),
            Self::Binary(_, main, other) => main.leaves() + other.leaves(),
        }
    }
}

fn untimed() -> impl Strategy<Value = Unary> {
    use Unary::*;
    prop_oneof![
        7 => prop::sample::select(vec![Map, Recover, Append, ConcatMap, FlatMap, SwitchMap, Groups]),
        2 => (2..5_u64).prop_map(Filter),
        1 => (1..30_usize).prop_map(Take),
        1 => (5..40_u64).prop_map(FailAt),
        1 => (1..4_usize).prop_map(Buffer),
        1 => (1..4_usize).prop_map(Windows),
    ]
}

fn timed() -> impl Strategy<Value = Unary> {
    use Unary::*;
    let operators: Vec<fn(u64) -> Unary> =
        vec![SampleFirst, Sample, Debounce, BufferTimeout, TakeFor, SkipFor, |_| Elapsed];
    (prop::sample::select(operators), 5..40_u64).prop_map(|(operator, span)| operator(span))
}

pub fn pipeline(judges_by_time: bool) -> impl Strategy<Value = Pipeline> {
    use Binary::*;
    let unary = move || if judges_by_time { prop_oneof![untimed(), timed()].boxed() } else { untimed().boxed() };
    let mut combiners = vec![Merge, MergeSequential, Zip, CombineLatest, WithLatestFrom, TakeUntil, SkipUntil];
    combiners.extend([BufferBoundary, WindowBoundary, SampleWhen, FirstWithSignal]);
    let binary = prop::sample::select(combiners);
    let input = (0..INPUTS, 10..600_u64).prop_map(move |(index, limit)| match judges_by_time && limit < 100 {
        true => Pipeline::InputWithin(index, limit),
        false => Pipeline::Input(index),
    });
    input.prop_recursive(4, 12, 2, move |part| {
        let part = part.prop_map(Box::new);
        prop_oneof![
            2 => (unary(), part.clone()).prop_map(|(operator, upstream)| Pipeline::Unary(operator, upstream)),
            3 => (binary.clone(), part.clone(), part.clone()).prop_map(|(join, a, b)| Pipeline::Binary(join, a, b)),
            1 => (binary.clone(), unary(), unary(), part).prop_map(|(join, a, b, up)| Pipeline::Diamond(join, a, b, up)),
        ]
    })
}
