//! Buffers, windows and groups.

use crate::support::*;
use futures::StreamExt;
use monoflux::testing::{StepVerifier, marbles};
use monoflux::{ErrorKind, Flux, Mono, Scheduler, SignalType};
use std::time::Duration;

fn list<T: Send + 'static>(flux: Flux<T, impl monoflux::Publisher<T>>) -> Vec<T> {
    flux.collect_list().block_timeout(PATIENCE).unwrap()
}

#[test]
fn more_keys_than_concurrency_do_not_stall() {
    let groups = Flux::range(0, 1000).group_by(|n| n % 10);
    assert_eq!(list(groups.clone().flat_map_concurrent(2, Flux::count)), [100; 10]);
    assert_eq!(list(groups.concat_map(Flux::count)), [100; 10]);
}

#[test]
fn too_many_items_for_waiting_groups_is_an_error_that_names_the_cause() {
    let stuck = endless().group_by(|n| n % 2).concat_map(Flux::count);
    StepVerifier::with_virtual_time(stuck)
        .expect_error_matches(|error| error.kind() == ErrorKind::Overflow && error.to_string().contains("nobody reads"))
        .verify_within(PATIENCE);
}

#[test]
fn ignored_and_late_groups_lose_nothing_else() {
    assert_eq!(Flux::range(0, 1000).group_by(|n| *n).count().block().unwrap(), 1000);
    let halves = Flux::range(0, 1000).group_by(|n| n % 2);
    assert_eq!(list(halves.clone().filter(|group| *group.key() == 0).flat_map(Flux::count)), [500]);
    assert_eq!(halves.clone().count().block().unwrap(), 2);
    assert_eq!(list(halves.publish_on(Scheduler::parallel()).flat_map(Flux::count)), [500, 500]);
}

#[test]
fn a_key_whose_group_was_cancelled_gets_a_new_one() {
    on_virtual_time(async {
        let expiring = Flux::interval(ms(10)).take(5).group_by(|_| ()).flat_map(|group| group.take(2).collect_list());
        assert_eq!(expiring.collect_list().await.unwrap(), [vec![0, 1], vec![2, 3], vec![4]]);
    });
}

#[test]
fn the_source_is_cancelled_once_when_the_outer_flux_and_all_groups_are_gone() {
    on_virtual_time(async {
        let endings = Log::new();
        let groups = Flux::interval(ms(10))
            .do_finally(endings.pusher())
            .group_by(|n| n % 2)
            .take(2)
            .collect_list()
            .await
            .unwrap();
        let [even, odd] = groups.try_into().unwrap();
        drop(odd);
        let mut even = even.into_stream().map(Result::unwrap);
        assert_eq!((even.by_ref().take(3).collect::<Vec<_>>().await, endings.len()), (vec![0, 2, 4], 0));
        drop(even);
        tokio::time::sleep(ms(1)).await;
        assert_eq!(endings.all(), [SignalType::Cancel]);
    });
}

#[test]
fn a_slow_window_slows_the_source() {
    on_virtual_time(async {
        let made = Log::new();
        let push = made.pusher();
        let slow =
            endless().do_on_next(move |_| push(())).window(usize::MAX).flat_map(|window| window.delay_elements(ms(1)));
        slow.take(100).then().await.unwrap();
        assert!(made.len() < 500, "{}", made.len());
    });
}

#[test]
fn windows_neither_stall_nor_lose_items() {
    assert_eq!(
        list(Flux::range(0, 600).window(10).concat_map(|window| window.take(1))),
        Vec::from_iter((0..600).step_by(10))
    );
    let moved = Flux::range(0, 60).window(6).publish_on(Scheduler::single()).concat_map(Flux::collect_list);
    assert_eq!(list(moved), Vec::from_iter(0..60).chunks(6).collect::<Vec<_>>());
    let one_by_one = Flux::range(1, 12).window_until(|n| n % 4 == 0).publish_on_with_prefetch(Scheduler::single(), 1);
    assert_eq!(list(one_by_one.concat_all()), Vec::from_iter(1..=12));
}

#[test]
fn windows_can_be_read_by_hand() {
    let windows = Flux::range(0, 6).delay_elements(ms(1)).window(3).blocking_iter();
    assert_eq!(guarded(|| Vec::from_iter(windows.map(|window| list(window.unwrap())))), [[0, 1, 2], [3, 4, 5]]);
}

#[test]
fn timed_batches_wait_for_a_slow_consumer() {
    let batchers: [fn(Flux<u64>) -> Flux<Vec<u64>>; 2] = [
        |source| source.buffer_timeout(5, ms(50)).concat_map(|batch| after(500, batch)).boxed(),
        |source| {
            source.window_timeout(5, ms(50)).concat_map(|window| window.collect_list().delay_element(ms(500))).boxed()
        },
    ];
    for batcher in batchers {
        on_virtual_time(async move {
            let (made, leads) = (Log::new(), Log::new());
            let (push, lead) = (made.pusher(), leads.pusher());
            let batches = batcher(Flux::range(0, 20).delay_elements(ms(30)).do_on_next(move |&n| push(n)).boxed());
            let batches = batches.do_on_next(move |batch| batch.iter().for_each(|&n| lead(made.len() as u64 - n)));
            let batches = batches.collect_list().await.unwrap();
            assert_eq!(batches.concat(), Vec::from_iter(0..20));
            assert!(
                batches.iter().all(|batch| batch.len() <= 5) && leads.all().iter().all(|&lead| lead <= 10),
                "{batches:?}"
            );
        });
    }
}

#[test]
fn a_partial_batch_is_flushed_on_time_and_silence_gives_no_empty_ones() {
    StepVerifier::with_options(
        Flux::range(1, 3).concat_with(Flux::never()).buffer_timeout(2, ms(100)),
        monoflux::testing::StepVerifierOptions { initial_request: 1, virtual_time: true, ..Default::default() },
    )
    .expect_next([1, 2])
    .then_await(ms(30))
    .then_request(9)
    .expect_no_event(ms(70))
    .expect_next([3])
    .expect_timeout(Duration::from_secs(60))
    .verify_then_assert_that()
    .took_less_than(ms(60_101));
}

#[test]
fn sample_emits_the_last_item_at_completion() {
    let took =
        StepVerifier::with_virtual_time(marbles("-ab|", ms(10)).sample(ms(100))).expect_next('b').verify_complete();
    assert_eq!(took, ms(30));
}

#[test]
fn an_error_drops_the_partial_batch_once() {
    let drops = Log::new();
    let log = drops.clone();
    let items = Flux::range(1, 3).map(move |_| Tracked(log.clone())).concat_with(Flux::error("late"));
    StepVerifier::create(items.buffer(2).map(|batch| batch.len())).expect_next(2).expect_error_message("late").verify();
    assert_eq!(drops.len(), 3);
}

#[test]
fn a_timed_batch_does_not_wait_for_a_blocked_source() {
    let latch = Latch::new();
    let source = Mono::just(()).concat_with(latch.call()).boxed();
    let pool = Scheduler::bounded_elastic();
    for batches in [
        source.clone().subscribe_on(&pool).buffer_timeout(9, ms(5)).boxed(),
        source.buffer_timeout(9, ms(5)).subscribe_on(&pool).boxed(),
    ] {
        assert_eq!(batches.block_first_timeout(PATIENCE).unwrap(), [()]);
    }
    latch.open();
}

#[test]
fn a_zero_is_refused_by_name_and_a_huge_size_reserves_nothing() {
    let zeros: [(&str, fn(Flux<i32>)); 6] = [
        ("`size`", |flux| drop(flux.buffer(0))),
        ("`size`", |flux| drop(flux.window(0))),
        ("`skip`", |flux| drop(flux.buffer_sliding(1, 0))),
        ("`period`", |flux| drop(flux.window_time(Duration::ZERO))),
        ("`capacity`", |flux| drop(flux.on_backpressure_buffer(0))),
        ("`concurrency`", |flux| drop(flux.flat_map_sequential_concurrent(0, Flux::just))),
    ];
    for (argument, build) in zeros {
        let panic = std::panic::catch_unwind(|| build(Flux::empty())).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(argument));
    }
    let (three, huge) = (Flux::range(1, 3), usize::MAX);
    assert_eq!(list(three.clone().buffer_timeout(huge, Duration::MAX)), [[1, 2, 3]]);
    assert_eq!(list(three.clone().buffer_sliding(huge, huge)), [[1, 2, 3]]);
    assert_eq!(
        list(three.window(huge).concat_all().take_last(huge).limit_rate(huge).cache_last_for(huge, Duration::MAX)),
        [1, 2, 3]
    );
}

#[test]
fn a_silent_source_is_cancelled_when_its_last_group_is_dropped() {
    on_virtual_time(async {
        let endings = Log::new();
        let source = Flux::just(1).concat_with(Flux::never()).do_finally(endings.pusher());
        let group = source.group_by(|n| *n).next().await.unwrap();
        tokio::time::sleep(ms(10)).await;
        assert_eq!(endings.all(), []);
        drop(group);
        tokio::time::sleep(ms(10)).await;
        assert_eq!(endings.all(), [SignalType::Cancel]);
    });
}

#[test]
fn a_group_gets_its_items_wherever_in_a_turn_the_source_falls_silent() {
    on_virtual_time(async {
        for count in 1..2100 {
            let source = Flux::from_stream(futures::stream::iter(0..count).chain(futures::stream::pending()));
            let groups = source.filter(move |n| *n == 0 || n + 1 == count).group_by(|_| ());
            let last = groups.concat_all().filter(move |n| n + 1 == count).next();
            let clock = Stopwatch::start();
            last.timeout(ms(10)).await.unwrap();
            assert_eq!(clock.ms(), 0, "after {count} items");
        }
    });
}

#[test]
fn a_batch_that_was_opened_by_a_signal_is_closed_by_its_own() {
    on_virtual_time(async {
        let (items, openings) = (Flux::interval(ms(10)).take(7), after(5, 20).concat_with(after(10, 40)));
        let buffers = items.clone().buffer_when(openings.clone(), |span| after(span, ()));
        let windows = items.window_when(openings, |span| after(span, ())).flat_map(Flux::collect_list);
        for batches in [buffers.boxed(), windows.boxed()] {
            assert_eq!(batches.collect_list().await.unwrap(), [vec![0, 1], vec![1, 2, 3, 4]]);
        }
    });
}

#[test]
fn a_late_timer_does_not_shift_the_later_periods() {
    on_virtual_time(async {
        let (clock, opened_at) = (Stopwatch::start(), Log::new());
        let push = opened_at.pusher();
        Flux::<()>::never().window_time(ms(10)).take(3).subscribe(move |_| push(clock.ms()));
        tokio::time::sleep(ms(1)).await;
        tokio::time::advance(ms(12)).await;
        tokio::time::sleep(ms(20)).await;
        assert_eq!(opened_at.all(), [0, 13, 20]);
    });
}
