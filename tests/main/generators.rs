//! Sources and operators that are written as async code.

#![forbid(unsafe_code)]

use crate::support::*;
use futures::{StreamExt, TryStreamExt, stream};
use monoflux::{ErrorKind, Flux, Mono, Scheduler, Sinks, flux, mono, operator};
use std::collections::HashSet;
use tokio::time::{sleep, timeout};

fn passed_on<T: Send + 'static>(upstream: Flux<T>) -> Flux<T> {
    upstream.transform_async(operator!(|items| {
        while let Some(item) = items.try_next().await? {
            yield item;
        }
    }))
}

#[test]
fn each_subscription_runs_the_block_on_its_own_clone_of_the_captures() {
    let (mut rows, mut count) = (vec![1, 2], 0);
    let numbers = flux! {
        rows.push(3);
        let mut borrowing = stream::iter(&rows);
        while let Some(row) = borrowing.next().await {
            yield *row;
        }
    };
    assert_eq!(numbers.repeat(1).collect_list().block().unwrap(), [1, 2, 3, 1, 2, 3]);
    let counted = mono! {
        count += 1;
        Ok(count)
    };
    assert_eq!(counted.repeat(1).collect_list().block().unwrap(), [1, 1]);
}

#[test]
fn a_block_runs_only_as_far_as_is_asked_and_is_dropped_on_cancel() {
    on_virtual_time(async {
        let (steps, dropped) = (Log::new(), Log::new());
        let (step, held) = (steps.pusher(), dropped.clone());
        let numbers = flux! {
            let _held = Tracked(held);
            for n in 1.. {
                step(n);
                yield n;
            }
        };
        assert_eq!(steps.len(), 0);
        assert_eq!(signals(numbers.take(2)).await, (vec![1, 2], None));
        assert_eq!((steps.all(), dropped.len()), (vec![1, 2], 1));
    });
}

#[test]
fn the_question_mark_fails_after_the_items_and_keeps_the_kind() {
    on_virtual_time(async {
        let numbers = flux! {
            yield 1;
            yield Mono::never().timeout(ms(5)).await?;
        };
        assert_eq!(signals(numbers.clone()).await.0, [1]);
        assert_eq!(numbers.then().await.unwrap_err().kind(), ErrorKind::Timeout);
    });
}

#[test]
fn a_block_that_never_waits_lets_a_deadline_fire() {
    let spinning = flux! { loop { yield 0 } };
    for endless in [spinning, passed_on(endless())] {
        assert_eq!(guarded(|| endless.then().timeout(ms(5)).block()).unwrap_err().kind(), ErrorKind::Timeout);
    }
}

#[test]
fn a_recursion_through_await_does_not_overflow_the_stack() {
    fn depth(levels: u32) -> Mono<u32> {
        mono! {
            Ok(match levels {
                0 => after(1, 0).await?,
                _ => depth(levels - 1).await? + 1,
            })
        }
    }
    assert_eq!(guarded(|| depth(10_000).block()).unwrap(), 10_000);
}

#[test]
fn the_body_runs_where_map_would() {
    guarded(|| {
        let (a, b) = (event_loop("a"), Scheduler::pool("b").build().unwrap());
        let source = flux! { sleep(ms(1)).await; yield thread_name() };
        let marked = source.subscribe_on(&a).publish_on(&b).transform_async(operator!(|names| {
            while let Some(name) = names.try_next().await? {
                sleep(ms(1)).await;
                yield [name, thread_name()];
            }
        }));
        let names = marked.map(|[source, body]| [source, body, thread_name()]).block_last().unwrap();
        assert_eq!(names.each_ref().map(|name| &name[..1]), ["a", "b", "b"], "{names:?}");
    });
}

#[test]
fn work_in_flight_upstream_goes_on_while_the_body_waits() {
    on_virtual_time(async {
        let (clock, finished) = (Stopwatch::start(), Log::new());
        let note = finished.pusher();
        let calls = Flux::range(1, 3).flat_map(|n| after(10 * n, n)).boxed();
        let calls =
            calls.merge_with(Mono::delay(ms(40)).do_on_next(move |_| note(clock.ms())).then_many(Flux::empty()));
        let slow = calls.transform_async(operator!(|items| {
            while let Some(item) = items.try_next().await? {
                sleep(ms(100)).await;
                yield item;
            }
        }));
        assert_eq!(signals(slow).await, (vec![1, 2, 3], None));
        assert_eq!(finished.all(), [40]);
    });
}

#[test]
fn a_read_that_is_given_up_loses_no_item() {
    on_virtual_time(async {
        let beating = Flux::range(1, 2).delay_elements(ms(25)).transform_async(operator!(|items| {
            loop {
                let Ok(next) = timeout(ms(10), items.try_next()).await else {
                    yield 0;
                    sleep(ms(20)).await;
                    continue;
                };
                let Some(item) = next? else { return };
                yield item;
            }
        }));
        assert_eq!(signals(beating).await, (vec![0, 1, 0, 2], None));
    });
}

#[test]
fn the_body_may_recover_from_an_error_or_drop_its_upstream() {
    on_virtual_time(async {
        let recovered = Flux::<i32>::error("boom").transform_async(operator!(|items| {
            yield items.try_next().await.is_err();
            yield items.try_next().await?.is_none();
        }));
        assert_eq!(signals(recovered).await, (vec![true, true], None));

        let log = Log::new();
        let (cancelled, seen) = (log.pusher(), log.clone());
        let early = endless().do_on_cancel(move || cancelled(())).transform_async(operator!(|items| {
            items.try_next().await?;
            drop(items);
            sleep(ms(1)).await;
            yield seen.len();
        }));
        assert_eq!(signals(early).await, (vec![1], None));
    });
}

#[test]
fn the_upstream_can_be_read_by_another_task_until_the_body_ends() {
    on_virtual_time(async {
        let summed = Flux::range(1, 3).delay_elements(ms(1)).transform_async(operator!(|items| {
            yield tokio::spawn(items.try_collect::<Vec<_>>()).await??;
        }));
        assert_eq!(summed.single().await.unwrap(), [1, 2, 3]);
        let mut escaped = endless().transform_async(operator!(|items| { yield items })).single().await.unwrap();
        assert_eq!(escaped.try_next().await.unwrap_err().kind(), ErrorKind::Abandoned);
    });
}

#[test]
fn the_body_can_await_the_windows_that_it_reads() {
    on_virtual_time(async {
        let counts = Flux::range(0, 2500).window(1000).transform_async(operator!(|windows| {
            while let Some(window) = windows.try_next().await? {
                yield window.count().await?;
            }
        }));
        assert_eq!(signals(counts).await, (vec![1000, 1000, 500], None));
    });
}

#[test]
fn hot_signals_keep_their_order_through_the_body() {
    on_virtual_time(async {
        let [a, b] = [(); 2].map(|()| Sinks::many().multicast().on_backpressure_buffer(16));
        let twice = a.as_flux().transform_async(operator!(|items| {
            while let Some(item) = items.try_next().await? {
                yield item;
                yield item;
            }
        }));
        let merged = twice.merge_with(passed_on(b.as_flux())).take(8).into_stream();
        for (sink, item) in [(&b, 1), (&a, 2), (&b, 3), (&a, 4), (&a, 5)] {
            sink.try_emit_next(item).unwrap();
        }
        assert_eq!(merged.try_collect::<Vec<_>>().await.unwrap(), [1, 2, 2, 3, 4, 4, 5, 5]);
    });
}

#[test]
fn the_closure_of_map_async_keeps_its_state_within_a_subscription() {
    let mut seen = HashSet::new();
    let is_new = move |n| std::future::ready(seen.insert(n));
    let numbers = || Flux::from_iter([1, 2, 1]);
    for flux in [
        numbers().map_async(is_new.clone()).boxed(),
        numbers().map_async_ordered(2, is_new.clone()).boxed(),
        numbers().map_async_unordered(1, is_new).boxed(),
    ] {
        assert_eq!(flux.repeat(1).collect_list().block().unwrap(), [true, true, false, true, true, false]);
    }
}
