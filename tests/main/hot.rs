//! Sinks, sharing, caching and backpressure.

use crate::support::*;
use futures::executor::block_on;
use futures::{FutureExt, Stream, StreamExt};
use monoflux::sinks::{Many, Reason};
use monoflux::testing::{StepVerifier, StepVerifierOptions};
use monoflux::{ErrorKind, Flux, Mono, OverflowStrategy, Scheduler, SignalType, Sinks};
use proptest::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// The items that are there now.
fn ready<T>(stream: &mut (impl Stream<Item = monoflux::Result<T>> + Unpin)) -> Vec<T> {
    std::iter::from_fn(|| stream.next().now_or_never()?).map(Result::unwrap).collect()
}

fn refusal<T: Send + 'static>(sink: &Many<T>, item: T) -> Option<Reason> {
    sink.try_emit_next(item).err().map(|error| error.reason())
}

#[test]
fn a_producer_that_never_returns_delivers_and_sees_the_cancellation() {
    for scheduler in [Scheduler::bounded_elastic(), Scheduler::new_bounded_elastic("one", 1, 9), event_loop("a")] {
        let left_on = Log::new();
        let leave = left_on.pusher();
        let endless = Flux::create(move |sink| {
            for n in (0..).take_while(|_| !sink.is_cancelled()) {
                sink.next(n);
                std::thread::sleep(ms(1));
            }
            leave(thread_name());
        });
        assert_eq!(endless.subscribe_on(scheduler).take(300).count().block_timeout(PATIENCE).unwrap(), 300);
        assert!(["bounded-elastic-", "one-1", "a-1"].iter().any(|name| left_on.wait_for(1)[0].starts_with(name)));
    }
}

#[test]
fn create_follows_its_overflow_strategy() {
    let five = |strategy| {
        block_on(signals(Flux::create_with_overflow(2, strategy, |sink| (1..=5).for_each(|n| sink.next(n)))))
    };
    assert_eq!(five(OverflowStrategy::DropLatest), (vec![1, 2], None));
    assert_eq!(five(OverflowStrategy::DropOldest), (vec![4, 5], None));
    assert!(matches!(five(OverflowStrategy::Error), (items, Some(_)) if items == [1, 2]));
}

#[test]
fn create_tells_a_cancellation_from_an_end() {
    for (count, expected) in [(1, vec!["cancel", "dispose"]), (2, vec!["dispose"])] {
        let hooks = Log::new();
        let (cancel, dispose) = (hooks.pusher(), hooks.pusher());
        let one = Flux::create(move |sink| {
            sink.on_cancel(move || cancel("cancel"));
            sink.on_dispose(move || dispose("dispose"));
            sink.next(1);
        });
        one.take(count).block_last().unwrap();
        assert_eq!(hooks.all(), expected);
    }
}

#[test]
fn emits_from_many_threads_all_arrive_in_their_order() {
    let sink = Sinks::many().unicast().on_backpressure_buffer_unbounded();
    let items = sink.as_flux();
    for (thread, sink) in (0..4).zip(vec![sink; 4]) {
        std::thread::spawn(move || (0..1000).for_each(|n| sink.try_emit_next((thread, n)).unwrap()));
    }
    let by_thread = items.collect_multimap(|(thread, _)| *thread).block_timeout(PATIENCE).unwrap();
    assert!((0..4).all(|thread| by_thread[&thread].iter().map(|(_, n)| *n).eq(0..1000)));
}

#[test]
fn a_subscriber_can_emit_into_its_own_sink() {
    let sink = Sinks::many().multicast().on_backpressure_buffer(1);
    let own = sink.clone();
    sink.try_emit_next(0).unwrap();
    let chain = sink
        .as_flux()
        .do_on_next(move |&n| if n < 3 { own.try_emit_next(n + 1).unwrap() } else { own.emit_complete() });
    assert_eq!(guarded(|| chain.collect_list().block()).unwrap(), [0, 1, 2, 3]);
}

#[test]
fn a_multicast_sink_outlives_its_subscribers_and_keeps_what_they_left() {
    let sink = Sinks::many().multicast().on_backpressure_buffer(8);
    sink.try_emit_next(1).unwrap();
    assert_eq!(sink.as_flux().block_first().unwrap(), 1);
    let mut second = sink.as_flux().try_map(|n| if n == 3 { Err("three") } else { Ok(n) }).retry(1).into_stream();
    (2..=4).for_each(|n| sink.try_emit_next(n).unwrap());
    assert_eq!(ready(&mut second), [2, 4]);
}

#[test]
fn a_subscriber_is_registered_when_subscribe_returns() {
    for scheduler in [Scheduler::immediate(), Scheduler::single()] {
        let (sink, seen) = (Sinks::many().multicast().direct_best_effort(1), Log::new());
        sink.as_flux().map(|n| n + 1).publish_on(&scheduler).subscribe(seen.pusher());
        assert_eq!((sink.subscriber_count(), refusal(&sink, 1)), (1, None));
        assert_eq!(seen.wait_for(1), [2]);

        let (numbers, logs) = (Flux::range(1, 3).publish(), [Log::new(), Log::new()]);
        logs.iter().for_each(|log| _ = numbers.clone().publish_on(&scheduler).subscribe(log.pusher()));
        numbers.connect();
        assert!(logs.iter().all(|log| log.wait_for(3) == [1, 2, 3]));
    }
}

#[test]
fn a_stalled_subscriber_fills_the_buffer_exactly_and_frees_it_by_leaving() {
    let sink = Sinks::many().multicast().on_backpressure_buffer(3);
    let (mut fast, mut stalled) = (sink.as_flux().into_stream(), sink.as_flux().into_stream());
    (1..=3).for_each(|n| sink.try_emit_next(n).unwrap());
    assert_eq!(ready(&mut fast), [1, 2, 3]);
    assert_eq!(sink.try_emit_next(4).unwrap_err().into_inner(), 4);
    assert_eq!(block_on(stalled.next()).unwrap().unwrap(), 1);
    assert_eq!((refusal(&sink, 4), refusal(&sink, 5)), (None, Some(Reason::Overflow)));
    let mut waiting = Box::pin(sink.emit_next(5));
    assert!(waiting.as_mut().now_or_never().is_none());
    drop(stalled);
    block_on(waiting).unwrap();
    assert_eq!(ready(&mut fast), [4, 5]);
}

#[test]
fn direct_sinks_differ_in_who_misses_an_item() {
    let kinds = [
        (Sinks::many().multicast().direct_best_effort(1), vec![2]),
        (Sinks::many().multicast().direct_all_or_nothing(1), vec![]),
    ];
    for (sink, fast_gets) in kinds {
        assert_eq!(refusal(&sink, 0), Some(Reason::NoSubscriber));
        let (mut fast, mut slow) = (sink.as_flux().into_stream(), sink.as_flux().into_stream());
        sink.try_emit_next(1).unwrap();
        assert_eq!(ready(&mut fast), [1]);
        assert_eq!(refusal(&sink, 2), fast_gets.is_empty().then_some(Reason::Overflow));
        assert_eq!((ready(&mut fast), ready(&mut slow)), (fast_gets, vec![1]));
    }
}

#[test]
fn a_unicast_sink_has_one_subscriber_and_says_why_it_refuses() {
    let sink = Sinks::many().unicast().on_backpressure_error();
    assert_eq!(refusal(&sink, 0), Some(Reason::NoSubscriber));
    let only = sink.as_flux().into_stream();
    assert_eq!(sink.as_flux().block_first().unwrap_err().kind(), ErrorKind::AlreadyConsumed);
    assert_eq!((refusal(&sink, 1), refusal(&sink, 2)), (None, Some(Reason::Overflow)));
    drop(only);
    assert_eq!(refusal(&sink, 3), Some(Reason::Cancelled));
}

#[test]
fn nothing_follows_the_end_of_a_sink() {
    let sink = Sinks::many().replay().all();
    sink.try_emit_next(1).unwrap();
    sink.try_emit_error("first").unwrap();
    assert_eq!(
        (refusal(&sink, 2), sink.try_emit_complete().unwrap_err().reason()),
        (Some(Reason::Terminated), Reason::Terminated)
    );
    assert_eq!(block_on(signals(sink.as_flux())), (vec![1], Some("first".into())));
}

#[test]
fn a_flux_can_be_forwarded_into_a_small_sink() {
    let sink = Sinks::many().unicast().on_backpressure_buffer(2);
    let both =
        sink.as_flux().collect_list().zip_with(Flux::range(0, 5000).forward(sink).subscribe_on(Scheduler::single()));
    assert_eq!(both.block_timeout(PATIENCE).unwrap().0, Vec::from_iter(0..5000));
}

#[test]
fn a_producer_that_panicked_or_left_does_not_pass_for_success() {
    let panicking: [fn(Many<i32>); 2] = [
        |sink| drop(std::thread::spawn(move || sink.try_emit_next(1).map(|()| panic!("producer")))),
        |sink| {
            drop(Flux::just(1).subscribe_all(
                move |n| sink.try_emit_next(n).map(|()| panic!("producer")).unwrap(),
                drop,
                || (),
            ))
        },
    ];
    for produce in panicking {
        let sink = Sinks::many().unicast().on_backpressure_buffer(1);
        let items = sink.as_flux();
        produce(sink);
        StepVerifier::create(items).expect_next(1).expect_error_kind(ErrorKind::Panic).verify();
    }
    let abandoned = [Sinks::one::<()>().as_mono(), Sinks::empty().as_mono(), Mono::create(drop).boxed()];
    assert!(abandoned.into_iter().all(|mono| mono.block().unwrap_err().kind() == ErrorKind::Abandoned));
}

#[test]
fn overflow_operators_drain_their_source_while_the_consumer_stalls() {
    let cases: [(fn(Flux<u64>, Log<u64>) -> Flux<u64>, &[u64], usize, bool); 3] = [
        (|source, _| source.on_backpressure_latest().boxed(), &[10], 0, false),
        (|source, dropped| source.on_backpressure_drop_with(dropped.pusher()).boxed(), &[], 9, false),
        (|source, _| source.on_backpressure_buffer(3).boxed(), &[2, 3, 4], 0, true),
    ];
    for (operator, rest, drops, overflows) in cases {
        on_virtual_time(async move {
            let (dropped, endings) = (Log::new(), Log::new());
            let mut stream = operator(
                Flux::range(1, 10).delay_elements(ms(10)).do_finally(endings.pusher()).boxed(),
                dropped.clone(),
            )
            .into_stream();
            assert_eq!(stream.next().await.unwrap().unwrap(), 1);
            tokio::time::sleep(ms(500)).await;
            assert_eq!((endings.len(), dropped.len()), (1, drops));
            let (items, failure) = signals(Flux::try_from_stream(stream)).await;
            assert_eq!((&items[..], failure.is_some()), (rest, overflows));
        });
    }
}

#[test]
fn overflow_operators_run_before_the_first_request() {
    let options = StepVerifierOptions { initial_request: 0, virtual_time: true, ..Default::default() };
    let script = StepVerifier::with_options(Flux::interval(ms(10)).on_backpressure_drop(), options);
    script.then_await(ms(35)).then_request(1).expect_next(3).verify();
}

#[test]
fn racing_subscribers_of_share_always_end_well() {
    let shared = Flux::just(1).share();
    let race = move || (0..10_000).all(|_| shared.clone().then().block().is_ok());
    let other = std::thread::spawn(race.clone());
    assert!(guarded(race) && other.join().unwrap());
}

#[test]
fn ref_count_cancels_once_when_the_last_leaves_and_then_reconnects() {
    let endings = Log::new();
    let shared = Flux::just(1).concat_with(Flux::never()).do_finally(endings.pusher()).replay_last(1).ref_count(1);
    let first = shared.clone().into_stream();
    assert_eq!((shared.clone().block_first().unwrap(), endings.len()), (1, 0));
    drop(first);
    assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
    assert_eq!((shared.block_first().unwrap(), endings.wait_for(2).len()), (1, 2));
}

#[test]
fn disconnecting_fails_the_subscribers_and_allows_a_new_connection() {
    let ticks = Flux::just(1).concat_with(Flux::never()).publish();
    for _ in 0..2 {
        let (script, connection) = (StepVerifier::create(ticks.clone()).verify_later(), ticks.connect());
        script.expect_next(1).then(move || connection.dispose()).expect_error_kind(ErrorKind::Abandoned).verify();
    }
}

#[test]
fn a_shared_source_does_not_depend_on_its_first_subscriber() {
    let sharers: [fn(Mono<u64>) -> Mono<u64>; 3] =
        [Mono::cache, Mono::share, |mono| mono.flux().share().next().boxed()];
    for (share, drops) in sharers.into_iter().flat_map(|share| [(share, true), (share, false)]) {
        on_virtual_time(async move {
            let (clock, loads) = (Stopwatch::start(), Log::new());
            let load = loads.pusher();
            let shared = share(after(50, 7).do_first(move || load(())).boxed());
            let (mut first, mut second) = (shared.clone().into_stream(), shared.into_stream());
            assert!(tokio::time::timeout(ms(10), first.next()).await.is_err());
            let _idle = (!drops).then_some(first);
            assert_eq!((second.next().await.unwrap().unwrap(), clock.ms(), loads.len()), (7, 50, 1));
        });
    }
}

#[test]
fn a_panic_in_a_shared_source_fails_every_waiting_subscriber() {
    let cached = after(5, ()).map(|()| panic!("load")).cache().map(|()| ()).materialize();
    let outcomes = cached.clone().zip_with(cached).block_timeout(PATIENCE).unwrap();
    assert!(
        matches!(outcomes, (monoflux::Signal::Error(a), monoflux::Signal::Error(b)) if a.kind() == ErrorKind::Panic && b.kind() == a.kind())
    );
}

#[test]
fn a_cache_works_under_block_on_a_loop_that_allows_it() {
    let blockable = Scheduler::event_loop("nio").threads(1).allow_block().build().unwrap();
    let blocked = Mono::try_from_fn(|| after(5, 7).cache().block()).subscribe_on(blockable);
    assert_eq!(blocked.block_timeout(PATIENCE).unwrap(), 7);
}

#[test]
fn a_cache_keeps_errors_only_if_told_to_and_reloads_once_for_a_crowd() {
    on_virtual_time(async {
        let flaky = |loads: Arc<AtomicU32>| {
            Mono::from_fn(move || loads.fetch_add(1, Relaxed))
                .delay_element(ms(5))
                .try_map(|n| if n == 0 { Err("down") } else { Ok(7) })
        };
        let loads = Arc::new(AtomicU32::new(0));
        let cached = flaky(loads.clone()).cache_with_ttl(|_| ms(100), |_| Duration::ZERO, Duration::ZERO);
        assert_eq!((cached.clone().await.is_err(), cached.clone().await.unwrap()), (true, 7));
        tokio::time::sleep(ms(100)).await;
        assert_eq!((Mono::zip_all(vec![cached; 10]).await.unwrap(), loads.load(Relaxed)), (vec![7; 10], 3));
        assert!(flaky(Arc::default()).cache().retry(3).await.is_err());
    });
}

#[test]
fn a_cache_loads_with_the_context_of_the_subscriber_that_started_it() {
    let cached = Mono::defer_contextual(|context| Mono::just(*context.get::<u8>().unwrap())).cache();
    assert_eq!(
        [1_u8, 2].map(|id| cached.clone().context_write(move |context| context.put(id)).block().unwrap()),
        [1, 1]
    );
}

#[test]
fn a_replay_sink_keeps_no_more_than_it_says() {
    for (sink, kept) in [(Sinks::many().replay().latest(), 1), (Sinks::many().replay().limit_age(Duration::ZERO), 0)] {
        let (token, mut subscriber) = (Arc::new(()), sink.as_flux().into_stream());
        for _ in 0..1000 {
            sink.try_emit_next(token.clone()).unwrap();
            assert_eq!(ready(&mut subscriber).len(), 1);
        }
        drop(subscriber);
        drop(Vec::from_iter((0..1000).map(|_| sink.as_flux().into_stream())));
        assert_eq!((Arc::strong_count(&token) - 1, sink.subscriber_count()), (kept, 0));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn subscribers_that_come_and_go_see_each_producer_without_gaps_or_repeats(
        producers in 1..4_usize,
        capacity in 1..40_usize,
        visits in prop::collection::vec(prop::collection::vec(1..60_usize, 1..6), 1..4),
        replays: bool,
    ) {
        const ITEMS: u32 = 400;
        let sink = if replays { Sinks::many().replay().limit(capacity) } else { Sinks::many().multicast().on_backpressure_buffer(capacity) };
        let (items, throughout) = (sink.as_flux(), sink.as_flux().into_stream());
        let visitors = Vec::from_iter(visits.into_iter().map(|lengths| {
            let items = items.clone();
            std::thread::spawn(move || Vec::from_iter(lengths.into_iter().map(|length| items.clone().take(length).collect_list().block().unwrap())))
        }));
        for (producer, sink) in vec![sink; producers].into_iter().enumerate() {
            std::thread::spawn(move || (0..ITEMS).for_each(|n| block_on(sink.emit_next((producer, n))).unwrap()));
        }
        let all: Vec<_> = guarded(|| block_on(throughout.map(Result::unwrap).collect()));
        for producer in 0..producers {
            prop_assert!(all.iter().filter(|(from, _)| *from == producer).map(|(_, n)| *n).eq(0..ITEMS));
        }
        for seen in visitors.into_iter().flat_map(|visitor| visitor.join().unwrap()) {
            prop_assert!(seen.is_empty() || all.windows(seen.len()).any(|run| run == seen), "not a run of the one order: {seen:?}");
        }
    }
}

#[test]
fn a_shared_source_with_room_is_not_woken_by_its_subscribers() {
    on_virtual_time(async {
        let polls = Log::new();
        let push = polls.pusher();
        let silence = futures::stream::poll_fn(move |_| {
            push(());
            std::task::Poll::Pending
        });
        let mut items = Flux::range(0, 3).concat_with(Flux::from_stream(silence)).share().into_stream();
        tokio::time::sleep(ms(10)).await;
        let before = polls.len();
        assert_eq!(items.by_ref().take(3).count().await, 3);
        tokio::time::sleep(ms(10)).await;
        assert_eq!(polls.len(), before);
    });
}

#[test]
fn a_full_connection_that_nobody_can_subscribe_to_any_more_is_cancelled() {
    let (made, endings) = (Log::new(), Log::new());
    let note = made.pusher();
    let shared = endless().do_on_next(move |&n| note(n)).do_finally(endings.pusher()).publish().auto_connect(0);
    made.wait_for(256);
    assert_eq!(shared.clone().block_first().unwrap(), 0, "it waits for as long as a handle is left");
    assert_eq!(endings.all(), []);
    drop(shared);
    assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
}
