//! The context in async code, and in the pipelines that it awaits.

use crate::support::*;
use futures::{StreamExt, TryStreamExt, stream};
use monoflux::{Context, Flux, IntoFlux, Mono, Scheduler, Sinks, flux, mono, ok, operator};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Copy)]
struct Id(u32);

fn id_in(context: &Context) -> Option<u32> {
    context.get().map(|Id(id)| *id)
}

fn read() -> Mono<Option<u32>> {
    Mono::defer_contextual(|context| Mono::just(id_in(context))).boxed()
}

/// The id that this code sees after a wait, which a pipeline that it awaits must see too.
async fn seen() -> Option<u32> {
    tokio::task::yield_now().await;
    let own = id_in(&Context::current().await);
    assert_eq!(read().await.unwrap(), own);
    own
}

fn with_id<T: Send + 'static>(id: u32, source: impl IntoFlux<Item = T>) -> Mono<T> {
    source.into_flux().context_write(move |context| context.put(Id(id))).last().boxed()
}

fn in_request<F: IntoFuture>(id: u32, future: F) -> impl Future<Output = F::Output> {
    Context::new().put(Id(id)).scope(future)
}

#[test]
fn all_async_code_in_a_pipeline_sees_its_context_on_any_thread() {
    let places: [fn() -> Flux<Option<u32>>; 12] = [
        || Mono::from_future(seen()).flux().boxed(),
        || Mono::from_future_fn(seen).flux().boxed(),
        || Mono::just(()).map_async(|()| seen()).flux().boxed(),
        || Mono::from_blocking(|| read().block().unwrap()).flux().boxed(),
        || Flux::from_stream(stream::once(seen())).boxed(),
        || Flux::range(1, 2).map_async(|_| seen()).boxed(),
        || Flux::range(1, 2).map_async_unordered(2, |_| seen()).boxed(),
        || {
            Flux::just(())
                .map_async(|()| read().into_stream().into_future())
                .map(|(id, _)| id.unwrap().unwrap())
                .boxed()
        },
        || mono! { Ok(mono! { Ok(seen().await) }.subscribe_on(Scheduler::parallel()).await?) }.flux().boxed(),
        || flux! { yield seen().await },
        || Flux::just(()).transform_async(operator!(|_items| { yield seen().await })),
        || {
            let log = Log::new();
            let sink = futures::sink::unfold(log.clone(), async |log, ()| {
                log.push(seen().await);
                ok(log)
            });
            Flux::just(()).forward(sink).flat_map_iter(move |()| log.all()).boxed()
        },
    ];
    guarded(move || {
        for scheduler in [Scheduler::immediate(), Scheduler::parallel(), Scheduler::bounded_elastic()] {
            for (row, place) in places.iter().enumerate() {
                assert_eq!(with_id(7, place().subscribe_on(&scheduler)).block().unwrap(), Some(7), "row {row}");
                assert_eq!(place().subscribe_on(&scheduler).block_last().unwrap(), None, "row {row}");
            }
        }
    });
}

#[test]
fn a_write_reaches_upstream_only_and_can_replace_or_remove_what_was_inherited() {
    on_virtual_time(in_request(1, async {
        let both = with_id(2, Mono::from_future(seen())).map_async(async |above| (above, seen().await));
        assert_eq!(both.await.unwrap(), (Some(2), Some(1)));
        assert_eq!(Mono::from_future(seen()).context_write(Context::remove::<Id>).await.unwrap(), None);
        assert_eq!(Context::new().scope(seen()).await, None);
        assert_eq!(seen().await, Some(1));
    }));
}

#[test]
fn subscriptions_that_take_turns_on_a_thread_keep_their_own_contexts() {
    on_virtual_time(async {
        let thrice = || Flux::range(0, 3).map_async(|_| seen()).collect_list();
        let all = tokio::join!(in_request(1, thrice()), with_id(2, thrice()), thrice());
        assert_eq!([all.0, all.1, all.2].map(Result::unwrap), [[Some(1); 3], [Some(2); 3], [None; 3]]);
    });
}

#[test]
fn a_stream_keeps_the_context_in_which_it_was_made() {
    on_virtual_time(async {
        let ids = || Flux::range(0, 2).map_async(|_| seen()).into_stream();
        let (inside, outside) = (in_request(1, async { ids() }).await, ids());
        let read = in_request(2, inside.chain(outside).try_collect::<Vec<_>>()).await.unwrap();
        assert_eq!(read, [Some(1), Some(1), None, None]);
    });
}

#[test]
fn work_that_is_left_running_does_not_get_the_context() {
    on_virtual_time(in_request(1, async {
        assert_eq!(tokio::spawn(seen()).await.unwrap(), None);
        assert_eq!(tokio::spawn(Context::current().await.scope(seen())).await.unwrap(), Some(1));

        let log = Log::new();
        read().subscribe(log.pusher());
        Mono::from_future(seen()).subscribe(log.pusher());
        Flux::just(()).flat_map(|()| Flux::try_from_stream(read().into_stream())).subscribe(log.pusher());
        tokio::time::sleep(ms(1)).await;
        assert_eq!(log.all(), [None; 3]);
    }));
}

#[test]
fn a_shared_upstream_does_not_inherit_the_request_that_happens_to_start_it() {
    on_virtual_time(async {
        let in_closure = || Flux::just(()).flat_map(|()| Flux::try_from_stream(read().into_stream()));
        for upstream in [read(), mono! { Ok(seen().await) }, in_closure().last().boxed()] {
            assert_eq!(in_request(1, upstream.clone().cache()).await.unwrap(), None);
            assert_eq!(in_request(1, upstream.clone().flux().share().last()).await.unwrap(), None);
            let cached = upstream.cache();
            assert_eq!(with_id(1, mono! { Ok(cached.await?) }).await.unwrap(), None);
        }
        assert_eq!(in_request(1, with_id(2, read().cache())).await.unwrap(), Some(2), "written on purpose");
        assert_eq!(in_request(1, read().publish_with(|value| value)).await.unwrap(), Some(1));
        assert_eq!(in_request(1, read().flux().publish_with(|items| items).last()).await.unwrap(), Some(1));
    });
}

#[test]
fn a_shared_upstream_does_not_keep_the_values_of_a_request_alive() {
    on_virtual_time(async {
        let (dropped, feed) = (Log::new(), Sinks::many().multicast().on_backpressure_buffer(16));
        feed.try_emit_next(1).unwrap();
        let shared = feed.as_flux().map_async(async |n| n).cache();
        assert_eq!(Context::new().put(Tracked(dropped.clone())).scope(shared.clone().next()).await.unwrap(), 1);
        assert_eq!(dropped.len(), 1);
    });
}

#[test]
fn a_panic_leaves_no_context_on_the_thread() {
    guarded(|| {
        let panics = with_id(1, Mono::<()>::from_fn(|| panic!("boom")));
        assert!(catch_unwind(AssertUnwindSafe(|| panics.block())).is_err());
        assert_eq!(read().block().unwrap(), None);
    });
}
