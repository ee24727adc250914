//! Inners, demand and fairness.

use crate::support::*;
use futures::{FutureExt, StreamExt};
use monoflux::{ErrorKind, Flux, Mono, Scheduler, Sinks};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Poll, Waker};
use std::time::Duration;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::sleep;

pub type Combine = fn(Vec<Mono<u64>>) -> Flux<u64>;

fn concurrent_operators() -> Vec<Combine> {
    vec![
        |inners| Flux::from_iter(inners).flat_map(|inner| inner).boxed(),
        |inners| Flux::merge(inners).boxed(),
        Flux::merge_sequential,
        Flux::merge_priority,
        |inners| Flux::from_iter(inners).flat_map_sequential(|inner| inner).boxed(),
        |inners| Flux::from_iter(inners).try_map_async_ordered(8, Mono::into_future).boxed(),
        |inners| Flux::just(inners).concat_map(Flux::merge).boxed(),
    ]
}

#[test]
fn inners_go_on_while_the_consumer_is_busy() {
    for (combine, by_hand) in concurrent_operators().into_iter().flat_map(|combine| [(combine, false), (combine, true)])
    {
        on_virtual_time(async move {
            let (clock, finished) = (Stopwatch::start(), Log::new());
            let inner = |i: u64| {
                let push = finished.pusher();
                after(10 * i, i)
                    .flat_map(move |i| after(10 * i, i))
                    .timeout(ms(80))
                    .do_on_next(move |_| push(clock.ms()))
                    .boxed()
            };
            let flux = combine((1..=3).map(inner).collect());
            let items = if by_hand {
                flux.into_stream()
                    .then(|item| async {
                        sleep(ms(100)).await;
                        item.unwrap()
                    })
                    .collect()
                    .await
            } else {
                flux.concat_map(|item| after(100, item)).collect_list().await.unwrap()
            };
            assert_eq!((items, finished.all()), (vec![1, 2, 3], vec![20, 40, 60]));
        });
    }
}

#[test]
fn a_parked_inner_that_is_handed_a_lock_releases_it() {
    for combine in concurrent_operators() {
        on_virtual_time(async move {
            let (mutex, semaphore) = (Arc::new(Mutex::new(())), Arc::new(Semaphore::new(1)));
            let with_mutex = |n| {
                Mono::just(n)
                    .map_async({
                        let mutex = mutex.clone();
                        |n| async move {
                            let _held = mutex.lock().await;
                            sleep(ms(10)).await;
                            n
                        }
                    })
                    .boxed()
            };
            let with_permit = |n| {
                Mono::just(n)
                    .map_async({
                        let semaphore = semaphore.clone();
                        |n| async move {
                            let _held = semaphore.acquire().await;
                            sleep(ms(10)).await;
                            n
                        }
                    })
                    .boxed()
            };
            for work in [Vec::from_iter((0..3).map(with_mutex)), Vec::from_iter((0..3).map(with_permit))] {
                let clock = Stopwatch::start();
                let twice = combine(work.clone()).concat_map(move |n| work[n as usize].clone());
                assert_eq!((twice.collect_list().await.unwrap(), clock.ms()), (vec![0, 1, 2], 60));
            }
        });
    }
}

#[test]
fn a_source_that_is_always_ready_lets_a_timeout_and_a_sibling_run() {
    let spinners = [
        endless().filter(|_| false).boxed(),
        Flux::error("again").retry(usize::MAX).boxed(),
        endless().concat_map(|_| Flux::empty()).boxed(),
        Flux::generate(|sink| sink.next(1)).filter(|_| false).boxed(),
        Flux::empty().repeat_forever().boxed(),
        Flux::error("again").retry_when(monoflux::Retry::indefinitely()).boxed(),
        Flux::just(1).expand(|_| Flux::just(1)).filter(|_| false).boxed(),
        endless().switch_map(|_| endless()).filter(|_| false).boxed(),
        endless().window(9).concat_all().filter(|_| false).boxed(),
        endless().buffer(9).flat_map_iter(|_| None).boxed(),
        Flux::range(0, u64::MAX).flat_map(|_| Flux::empty()).boxed(),
        Flux::merge_priority([endless(), endless()]).filter(|_| false).boxed(),
        Flux::<u64>::never().buffer_time(Duration::from_nanos(1)).flat_map_iter(|_| None).boxed(),
        Flux::zip_all([endless(), endless()]).flat_map_iter(|_| None).boxed(),
        endless().flat_map(|_| endless().filter(|_| false)).boxed(),
        Flux::from_stream(futures::stream::repeat(1)).filter(|_| false).boxed(),
        endless().zip_with(endless().filter(|_| false)).map(|(n, _)| n).boxed(),
    ];
    for spinner in spinners {
        guarded(|| {
            one_thread_runtime().block_on(async {
                let sibling = tokio::spawn(async {});
                assert_eq!(spinner.timeout(ms(20)).then().await.unwrap_err().kind(), ErrorKind::Timeout);
                assert!(sibling.is_finished());
            });
        });
    }
}

#[test]
fn an_endless_input_lets_the_ticks_of_another_through() {
    let (noise, ticks) = (endless().map(|_| None).boxed(), Flux::interval(ms(5)).map(Some).boxed());
    let merges = [
        Flux::merge([noise.clone(), ticks.clone()]).boxed(),
        Flux::merge([noise.clone(), noise.clone(), ticks.clone()]).boxed(),
        Flux::combine_latest(noise.clone(), ticks.clone()).map(|(_, tick)| tick).distinct().boxed(),
        ticks.clone().switch_map(|tick| endless().map(move |_| tick)).distinct().boxed(),
        noise.clone().with_latest_from(ticks.clone()).map(|(_, tick)| tick).distinct().boxed(),
        Flux::from_iter([noise, ticks.clone()]).flat_map(|inner| inner).boxed(),
        endless().flat_map(move |n| if n == 0 { ticks.clone() } else { Flux::just(None) }).boxed(),
    ];
    for merged in merges {
        let first_ticks = merged.filter(Option::is_some).take(3).collect_list();
        assert_eq!(
            guarded(|| one_thread_runtime().block_on(first_ticks.into_future())).unwrap(),
            [Some(0), Some(1), Some(2)]
        );
    }
}

#[test]
fn nested_inners_are_woken_after_moving_to_another_task() {
    on_virtual_time(async {
        let mut ticks = Flux::just(()).flat_map(|()| Flux::interval(ms(10)).take(3).flat_map(Mono::just)).into_stream();
        assert!(futures::poll!(ticks.next()).is_pending());
        assert_eq!(tokio::spawn(ticks.map(Result::unwrap).collect::<Vec<_>>()).await.unwrap(), [0, 1, 2]);
    });
}

#[test]
fn polls_grow_in_step_with_the_number_of_inners() {
    async fn polls<F: Future + Send + 'static>(
        inners: usize,
        work: impl Fn() -> F + Clone + Send + Sync + 'static,
    ) -> usize {
        let polls = Arc::new(AtomicUsize::new(0));
        let counter = polls.clone();
        let counted = move |_| {
            let (mut future, counter) = (Box::pin(work()), counter.clone());
            std::future::poll_fn(move |cx| {
                counter.fetch_add(1, Relaxed);
                future.as_mut().poll(cx).map(drop)
            })
        };
        Flux::range(0, inners).map_async_unordered(usize::MAX, counted).then().await.unwrap();
        polls.load(Relaxed)
    }
    on_virtual_time(async {
        let mutex = Arc::new(Mutex::new(()));
        let queue_up = move || {
            let mutex = mutex.clone();
            async move {
                let _held = mutex.lock().await;
                sleep(ms(1)).await;
            }
        };
        assert!(polls(10_000, queue_up.clone()).await < 3 * polls(5_000, queue_up).await);
        assert!(polls(10_000, || sleep(ms(1))).await < 3 * polls(5_000, || sleep(ms(1))).await);
    });
}

#[test]
fn no_more_inners_run_than_the_limit() {
    on_virtual_time(async {
        let clock = Stopwatch::start();
        Flux::range(0, 10).flat_map_concurrent(3, |n| after(10, n)).then().await.unwrap();
        assert_eq!(clock.ms(), 40);
        Flux::range(0, 257).flat_map(|n| after(10, n)).then().await.unwrap();
        assert_eq!(clock.ms(), 60);
    });
}

#[test]
#[should_panic(expected = "`concurrency` must be at least 1")]
fn a_concurrency_of_zero_is_refused_when_building() {
    let _ = Flux::just(1).flat_map_concurrent(0, Mono::just);
}

#[test]
#[should_panic(expected = "`prefetch` must be at least 1")]
fn a_prefetch_of_zero_is_refused_when_building() {
    let _ = Flux::just(1).publish_on_with_prefetch(Scheduler::single(), 0);
}

#[test]
fn huge_sizes_reserve_nothing() {
    let huge = Flux::range(1, 3).flat_map_concurrent(usize::MAX, Mono::just).map_async_ordered(usize::MAX, async |n| n);
    let huge = huge.publish_on_with_prefetch(Scheduler::single(), usize::MAX).take(usize::MAX);
    assert_eq!(huge.collect_list().block().unwrap(), [1, 2, 3]);
}

#[test]
fn concat_map_and_take_ask_for_no_more_than_they_need() {
    let fetched = Log::new();
    let push = fetched.pusher();
    let fetch = move |n| {
        push(n);
        after(1, n)
    };
    assert_eq!(Flux::range(1, 100).concat_map(fetch).take(3).block_last().unwrap(), 3);
    assert_eq!(fetched.all(), [1, 2, 3]);
    assert_eq!(guarded(|| Flux::range(1, 3).concat_with(Flux::never()).take(3).block_last()).unwrap(), 3);
}

#[test]
fn ordered_futures_all_start_before_the_first_ends() {
    on_virtual_time(async {
        let second_started = Arc::new(tokio::sync::Notify::new());
        let work = async |(n, second_started): (i32, Arc<tokio::sync::Notify>)| {
            if n == 1 {
                second_started.notified().await
            } else {
                second_started.notify_one()
            }
            n
        };
        let numbers = Flux::range(1, 2).zip_with_clone(second_started.clone());
        assert_eq!(numbers.map_async_ordered(2, work).collect_list().await.unwrap(), [1, 2]);
        let sources = [1, 2].map(|n| Mono::from_future(work((n, second_started.clone()))));
        assert_eq!(Flux::merge_sequential(sources).collect_list().await.unwrap(), [1, 2]);
    });
}

#[test]
fn a_thread_cut_makes_an_item_only_when_asked() {
    let (made, a) = (Log::new(), event_loop("a"));
    let push = made.pusher();
    let mut items =
        futures::executor::block_on_stream(endless().do_on_next(move |&n| push(n)).subscribe_on(&a).into_stream());
    assert_eq!(Vec::from_iter(items.by_ref().take(2).map(Result::unwrap)), [0, 1]);
    after(5, ()).subscribe_on(&a).block().unwrap();
    assert_eq!(made.all(), [0, 1]);
}

#[test]
fn publish_on_reads_ahead_no_further_than_its_prefetch() {
    let (made, a, latch) = (Log::new(), event_loop("a"), Latch::new());
    let (push, stalled) = (made.pusher(), latch.clone());
    let source = endless().do_on_next(move |&n| push(n)).subscribe_on(&a);
    let subscription = source.publish_on(Scheduler::bounded_elastic()).subscribe(move |_| stalled.wait());
    made.wait_for(256);
    after(5, ()).subscribe_on(&a).block().unwrap();
    assert_eq!(made.len(), 256);
    subscription.dispose();
    latch.open();
}

#[test]
fn an_item_crosses_threads_while_its_source_blocks() {
    for burst in [1, 2, 20_000] {
        let latch = Latch::new();
        let source =
            Flux::range(1, burst).concat_with(latch.call().map(|()| 0)).subscribe_on(Scheduler::bounded_elastic());
        assert_eq!(
            guarded(move || source.publish_on(Scheduler::parallel()).take(burst as usize).block_last()).unwrap(),
            burst
        );
        latch.open();
    }
}

#[test]
fn flat_map_reads_ahead_32_items_of_each_inner() {
    on_virtual_time(async {
        let made = Log::new();
        let push = made.pusher();
        let counted = endless().do_on_next(move |&n| push(n));
        let slow = Flux::range(0, 2).flat_map(move |_| counted.clone()).concat_map(|n| after(10, n));
        assert_eq!(slow.next().await.unwrap(), 0);
        assert_eq!(made.len(), 1 + 2 * 32);
    });
}

/// Gives a 0, waits 5 ms for an item of `flux`, and then leaves it alone for 100 ms.
async fn beside_a_busy_consumer(flux: Flux<u64>) -> Vec<u64> {
    let groups = Flux::just(0).concat_with(flux).group_by(|_| ());
    let briefly = groups.concat_map(|group| group.take_for(ms(5)).concat_with(after(100, 0).ignore_element()));
    briefly.collect_list().await.unwrap()
}

#[test]
fn a_stream_that_was_asked_goes_on_while_the_consumer_is_busy() {
    on_virtual_time(async {
        let clock = Stopwatch::start();
        let two_steps = futures::stream::once(async move {
            sleep(ms(10)).await;
            sleep(ms(10)).await;
            clock.ms()
        });
        assert_eq!(beside_a_busy_consumer(Flux::from_stream(two_steps).boxed()).await, [0, 20]);
    });
}

#[test]
fn the_silence_of_sample_first_starts_with_its_item_even_if_that_has_to_wait() {
    on_virtual_time(async {
        let (clock, starts) = (Stopwatch::start(), Log::new());
        let push = starts.pusher();
        let silence = Mono::from_fn(move || push(clock.ms()));
        let sampled = after(10, 1).flux().sample_first_when(move |_| silence.clone());
        assert_eq!((beside_a_busy_consumer(sampled.boxed()).await, starts.all()), (vec![0, 1], vec![10]));
    });
}

#[test]
fn switch_map_keeps_switching_while_the_consumer_is_busy() {
    on_virtual_time(async {
        let switched = Flux::interval(ms(10)).take(4).switch_map(Mono::just);
        assert_eq!(switched.concat_map(|item| after(100, item)).collect_list().await.unwrap(), [0, 3]);
    });
}

#[test]
fn join_pairs_an_item_with_those_that_came_before_it_on_either_side() {
    on_virtual_time(async {
        let (left, right) = (after(10, 'a').concat_with(after(20, 'b')), after(20, 1).concat_with(after(30, 2)));
        let pairs = left.join(right, |_| after(25, ()), |_| after(25, ()));
        assert_eq!(pairs.collect_list().await.unwrap(), [('a', 1), ('b', 1), ('b', 2)]);
    });
}

#[test]
fn short_inners_count_towards_the_work_of_one_poll() {
    let made = Arc::new(AtomicUsize::new(0));
    let count = made.clone();
    let all = endless().concat_map(|_| Flux::from_iter(0..500)).for_each(move |_| _ = count.fetch_add(1, Relaxed));
    assert!(all.into_future().now_or_never().is_none());
    assert!((500..10_000).contains(&made.load(Relaxed)), "{made:?} items");
}

#[test]
fn synchronous_inputs_longer_than_a_turn_are_merged_one_after_the_other() {
    let merged = Flux::merge([Flux::from_iter(0..3000), Flux::from_iter(3000..6000)]);
    assert_eq!(merged.collect_list().block().unwrap(), Vec::from_iter(0..6000));
}

#[test]
fn a_stream_without_work_in_flight_starts_no_task() {
    on_virtual_time(async {
        let mut polls = [Poll::Pending, Poll::Ready(Some(1))].into_iter().cycle();
        let wakers = Log::new();
        let keep = wakers.pusher();
        let restless = futures::stream::poll_fn(move |cx| {
            cx.waker().wake_by_ref();
            keep(cx.waker().clone());
            polls.next().unwrap()
        });
        let mut items = Flux::from_stream(restless).flat_map_concurrent(1, Mono::just).into_stream();
        assert_eq!(items.by_ref().take(3).count().await, 3);
        wakers.all().into_iter().for_each(Waker::wake);
        assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 0);
    });
}

#[test]
fn publish_on_refills_its_prefetch_while_the_consumer_is_away() {
    let (made, nio) = (Log::new(), event_loop("nio"));
    let push = made.pusher();
    let source = endless().delay_elements(ms(1)).do_on_next(move |_| push(()));
    let mut items = source.publish_on_with_prefetch(nio, 8).blocking_iter();
    assert_eq!(items.nth(15).unwrap().unwrap(), 15);
    assert!(made.wait_for(16 + 1).len() <= 16 + 8);
}

#[test]
fn the_parents_in_an_expansion_go_on_wherever_in_a_turn_a_child_has_to_wait() {
    on_virtual_time(async {
        for count in 0..1100 {
            let signal = Sinks::empty();
            let (awaited, give) = (signal.as_mono(), Mono::from_fn(move || signal.emit_empty()));
            let waiting = futures::stream::iter(0..count).chain(awaited.into_stream().map(|_| 0));
            let child = Flux::from_stream(waiting).ignore_elements().flux().boxed();
            let root = Flux::just(1).merge_with(give.then_many(Flux::empty()));
            let all = root.expand_deep(move |_| child.clone()).collect_list();
            let clock = Stopwatch::start();
            assert_eq!((all.timeout(ms(10)).await.unwrap(), clock.ms()), (vec![1], 0), "after {count} items");
        }
    });
}

#[test]
fn a_stream_that_ends_while_the_consumer_is_busy_is_not_polled_again() {
    on_virtual_time(async {
        // `unfold` panics if it is.
        let ending = futures::stream::unfold((), |()| sleep(ms(10)).map(|()| None));
        assert_eq!(beside_a_busy_consumer(Flux::from_stream(ending).boxed()).await, [0]);
    });
}
