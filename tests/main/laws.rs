//! Random chains against a model made of iterators.

use crate::support::*;
use monoflux::{Flux, Mono, Scheduler};
use proptest::prelude::*;

#[derive(Clone, Debug)]
enum Op {
    Add(u64),
    Filter(u64),
    FailAt(u64),
    Take(usize),
    ConcatMap(u64),
    FlatMap(u64, usize),
    MapAsyncOrdered(usize),
    ConcatWith(Vec<u64>),
    ZipWith(u64),
    Sum,
    Retry(usize),
    Resume(u64),
    PublishOn(usize, usize),
    SubscribeOn(usize),
    Timeout,
}

/// The items, and whether an error follows them.
type Outcome = (Vec<u64>, bool);

fn model((items, failed): Outcome, op: &Op) -> Outcome {
    let each = items.iter().copied();
    match *op {
        Op::Add(k) => (each.map(|n| n + k).collect(), failed),
        Op::Filter(k) => (each.filter(|n| n % k != 0).collect(), failed),
        Op::FailAt(k) => (each.take_while(|n| n % k != 0).collect(), failed || items.iter().any(|n| n % k == 0)),
        Op::Take(count) => (each.take(count).collect(), failed && items.len() < count),
        Op::ConcatMap(k) | Op::FlatMap(k, _) => (each.flat_map(|n| n..n + n % k).collect(), failed),
        Op::ConcatWith(ref more) if !failed => (each.chain(more.iter().copied()).collect(), false),
        // The longer side never ends first, so the end is always the upstream's.
        Op::ZipWith(start) => (each.zip(start..).map(|(a, b)| a + b).collect(), failed),
        Op::Sum if failed => (vec![], true),
        Op::Sum => (vec![each.sum()], false),
        Op::Retry(times) if failed => (items.repeat(times + 1), true),
        Op::Resume(value) if failed => (each.chain([value]).collect(), false),
        _ => (items, failed),
    }
}

fn scheduler(index: usize) -> Scheduler {
    [Scheduler::immediate, Scheduler::single, Scheduler::parallel, Scheduler::bounded_elastic][index]()
}

fn apply(flux: Flux<u64>, op: &Op) -> Flux<u64> {
    match op.clone() {
        Op::Add(k) => flux.map(move |n| n + k).boxed(),
        Op::Filter(k) => flux.filter(move |n| n % k != 0).boxed(),
        Op::FailAt(k) => flux.try_map(move |n| if n % k == 0 { Err("multiple") } else { Ok(n) }).boxed(),
        Op::Take(count) => flux.take(count).boxed(),
        Op::ConcatMap(k) => flux.concat_map(move |n| Flux::range(n, n % k)).boxed(),
        Op::FlatMap(k, limit) => flux.flat_map_concurrent(limit, move |n| Flux::range(n, n % k)).boxed(),
        Op::MapAsyncOrdered(limit) => flux.map_async_ordered(limit, |n| async move { n }).boxed(),
        Op::ConcatWith(more) => flux.concat_with(Flux::from_iter(more)).boxed(),
        Op::ZipWith(start) => flux.zip_with(Flux::from_iter(start..)).map(|(a, b)| a + b).boxed(),
        Op::Sum => flux.fold(0, |sum, n| sum + n).flux().boxed(),
        Op::Retry(times) => flux.retry(times).boxed(),
        Op::Resume(value) => flux.on_error_resume(move |_| Mono::just(value)).boxed(),
        Op::PublishOn(index, prefetch) => flux.publish_on_with_prefetch(scheduler(index), prefetch).boxed(),
        Op::SubscribeOn(index) => flux.subscribe_on(scheduler(index)).boxed(),
        Op::Timeout => flux.timeout(PATIENCE).boxed(),
    }
}

fn synchronous_op() -> impl Strategy<Value = Op> {
    prop_oneof![
        (0..9_u64).prop_map(Op::Add),
        (1..5_u64).prop_map(Op::Filter),
        (20..2000_u64).prop_map(Op::FailAt),
        (0..3000_usize).prop_map(Op::Take),
        (1..4_u64).prop_map(Op::ConcatMap),
        (1..4_u64, 1..300_usize).prop_map(|(k, limit)| Op::FlatMap(k, limit)),
        (1..300_usize).prop_map(Op::MapAsyncOrdered),
        prop::collection::vec(0..99_u64, 0..4).prop_map(Op::ConcatWith),
        (0..9_u64).prop_map(Op::ZipWith),
        Just(Op::Sum),
        (0..3_usize).prop_map(Op::Retry),
        (0..9_u64).prop_map(Op::Resume),
        Just(Op::Timeout),
    ]
}

fn threaded_op() -> impl Strategy<Value = Op> {
    prop_oneof![
        (0..4_usize, prop_oneof![1..4_usize, 16..300_usize])
            .prop_map(|(index, prefetch)| Op::PublishOn(index, prefetch)),
        (0..4_usize).prop_map(Op::SubscribeOn),
        (0..9_u64).prop_map(Op::Add),
        (20..2000_u64).prop_map(Op::FailAt),
        (0..600_usize).prop_map(Op::Take),
        (1..4_u64).prop_map(Op::ConcatMap),
        (0..3_usize).prop_map(Op::Retry),
        (0..9_u64).prop_map(Op::Resume),
        Just(Op::Timeout),
    ]
}

/// Takes the items in one loop.
fn drained(flux: Flux<u64>) -> Outcome {
    let items = Log::new();
    let push = items.pusher();
    let failed = flux.do_on_next(move |&n| push(n)).then().block_timeout(PATIENCE).is_err_and(|error| {
        assert_eq!(error.to_string(), "multiple");
        true
    });
    (items.all(), failed)
}

/// Takes the items one poll at a time.
fn stepped(flux: Flux<u64>) -> Outcome {
    let (items, failure) = guarded(|| futures::executor::block_on(signals(flux)));
    (items, failure.is_some())
}

fn check(count: u64, ops: &[Op]) {
    let expected = ops.iter().fold(((1..=count).collect(), false), model);
    let flux = ops.iter().fold(Flux::range(1, count).boxed(), apply);
    assert_eq!(drained(flux.clone()), expected);
    assert_eq!(stepped(flux), expected);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn draining_and_stepping_both_match_the_model(
        count in prop_oneof![0..5_u64, 0..2500_u64],
        ops in prop::collection::vec(synchronous_op(), 0..6),
    ) {
        check(count, &ops);
    }

    #[test]
    fn order_is_kept_across_any_mix_of_schedulers(count in 0..400_u64, ops in prop::collection::vec(threaded_op(), 1..7)) {
        check(count, &ops);
    }

    #[test]
    fn a_fused_chain_matches_its_boxed_twin(count in 0..2500_u64, k in 1..5_u64, bad in 20..4000_u64, limit in 0..3000_usize) {
        let fused = Flux::range(1, count)
            .filter(move |n| n % k != 0)
            .concat_map(move |n| Flux::range(n, n % 3))
            .try_map(move |n| if n % bad == 0 { Err("multiple") } else { Ok(n) })
            .retry(1)
            .flat_map_concurrent(4, move |n| Flux::range(n, n % 2))
            .take(limit)
            .map(move |n| n + k);
        let ops = [Op::Filter(k), Op::ConcatMap(3), Op::FailAt(bad), Op::Retry(1), Op::FlatMap(2, 4), Op::Take(limit), Op::Add(k)];
        let (items, failure) = futures::executor::block_on(signals(fused));
        prop_assert_eq!((items, failure.is_some()), drained(ops.iter().fold(Flux::range(1, count).boxed(), apply)));
    }
}
