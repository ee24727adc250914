//! The stages that pipelines are made of, each with its law.

use crate::audit::{Audit, INJECTED, Item};
use crate::draw::{Draw, Stage, stage};
use crate::law::{Inputs, Trace, each, first, lanes, list, of, same};
use crate::models::*;
use crate::watch::position;
use futures::{StreamExt, stream};
use monoflux::{ErrorKind, Flux, Mono, OverflowStrategy, ParallelFlux, Retry, Scheduler, Sinks};
use std::convert::identity;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

macro_rules! families {
    ($($family:ident { $($law:expr => |$($argument:ident),*| $body:expr;)* })*) => {
        $(const $family: &[Stage] = &[$(stage!($law => |$($argument),*| $body)),*];)*
    };
}

pub fn choose_family(draw: &mut Draw) -> &'static [Stage] {
    let families = [STEPS, FLATTEN, FLATTEN, COMBINE, BATCH, TIME, REDO, RESOURCES, HOT, RAILS, MONOS];
    match draw.rng.u8(..20) {
        ..6 if draw.room.stages == 0 && draw.room.may_hang => HANGING_SOURCES,
        _ if draw.room.stages == 0 => SOURCES,
        ..3 if draw.has_faults => FAULTS,
        3..8 => THREADS,
        _ => draw.rng.choice(families).unwrap(),
    }
}

families! {
    SOURCES {
        counting(len) => |len, audit| Flux::from_iter(items(audit, len));
        counting(len) => |len, audit| Flux::range(0, len as u64).map(move |value| audit.item(value));
        counting(1) => |audit| Flux::just(audit.item(0));
        counting(1) => |audit, on| Mono::from_fn(move || audit.item(0)).subscribe_on(on);
        counting(1) => |audit, wait| Mono::delay(wait).map(move |value| audit.item(value));
        counting(1) => |audit| Mono::create(move |sink| drop(thread::spawn(move || sink.success(audit.item(0)))));
        counting(len.min(3)) => |len, audit, wait| Flux::interval(wait).take(len.min(3)).map(move |n| audit.item(n));
        counting(len) => |len, audit| Flux::defer(move || {
            Flux::from_stream(stream::iter(items(audit.clone(), len)).then(after_a_yield))
        });
        counting(len) => |len, audit| Flux::create(move |sink| {
            thread::spawn(move || items(audit, len).for_each(|item| sink.next(item)));
        });
        counting(len) => |len, audit, on| {
            Flux::create(move |sink| items(audit, len).for_each(|item| sink.next(item))).subscribe_on(on)
        };
        counting(len) => |len, audit, k, wait| {
            let blocking = items(audit, len).inspect(move |item| if at(item) == k { thread::sleep(wait * 3) });
            Flux::from_iter(blocking).subscribe_on(Scheduler::bounded_elastic())
        };
        counting(1) => |audit| Mono::from_blocking(move || audit.item(0));
        counting(len) => |len, audit, n| Flux::defer(move || {
            let ((sender, receiver), mut items) = (tokio::sync::mpsc::channel(n), items(audit.clone(), len));
            thread::spawn(move || items.all(|item| sender.blocking_send(item).is_ok()));
            Flux::from_receiver(receiver)
        });
    }
    HANGING_SOURCES {
        counting(len) => |len, audit| Flux::from_iter(items(audit, len)).concat_with(Flux::never());
    }
    FAULTS {
        same().failing(ErrorKind::Other) => |up| up.concat_with(Flux::error(INJECTED));
        same().failing(ErrorKind::Other) => |up, k| {
            up.try_map(move |item| if at(&item) == k { Err(INJECTED) } else { Ok(item) })
        };
        same().failing(ErrorKind::Other) => |up, k| {
            let mut fails = just_once();
            up.try_map(move |item| if at(&item) == k && fails() { Err(INJECTED) } else { Ok(item) })
        };
        same().holding().failing(ErrorKind::Other) => |up, wait| {
            up.merge_with(Mono::delay(wait).then_many(Flux::error(INJECTED)))
        };
        same() => |up, k, audit| up.do_on_next(move |item| if at(item) == k { audit.panic() });
        same() => |up, audit| up.do_finally(move |_| if !thread::panicking() { audit.panic() });
        same() => |up, audit| Flux::using_when(Mono::just(()), |()| up, move |()| -> Mono<()> { audit.panic() });
        counting(len) => |len, audit, on| Flux::create(move |sink| {
            items(audit.clone(), len).for_each(|item| sink.next(item));
            audit.panic()
        }).subscribe_on(on);
        any_order() => |up, k, on, audit| {
            up.parallel_rails(2).run_on(on).do_on_next(move |item| if at(item) == k { audit.panic() }).sequential()
        };
        same() => |up, audit| up.do_on_subscribe(move || audit.panic());
        same() => |up, audit| up.concat_with(Flux::defer(move || -> Flux<Item> { audit.panic() }));
        same().holding() => |up, k, n, audit| up.zip_with_clone(audit).map_async_ordered(n, move |(item, audit)| async move {
            let item = after_a_yield(item).await;
            if at(&item) == k { audit.panic() } else { item }
        });
        same() => |up, k, on, audit| up.publish_on(&on).do_on_next(move |item| if at(item) == k {
            audit.allow_rejections();
            on.dispose();
        });
        same() => |up, audit| up.do_on_complete(move || audit.panic());
        same() => |up, audit| up.do_on_error(move |_| audit.panic());
        same().holding() => |up, k, audit| {
            up.flat_map(move |item| if at(&item) == k { audit.panic() } else { Mono::just(item) })
        };
        grouped() => |up, k, audit| {
            up.group_by(move |item| if at(item) == k { audit.panic() } else { key(item.value) }).merge_all()
        };
    }
    THREADS {
        same() => |up, on| up.publish_on(on);
        same() => |up, on, n| up.publish_on_with_prefetch(on, n);
        same() => |up, on| up.subscribe_on(on);
        same() => |up, on| up.subscribe_on(on);
        same() => |up, on| up.cancel_on(on);
        same() => |up, k, wait| up.do_on_next(move |item| if at(item) == k { thread::sleep(wait) });
        same() => |up| Flux::defer(move || Flux::try_from_stream(up.clone().into_stream()));
        same() => |finite| Flux::from_iter_with(move || finite.clone().blocking_iter())
            .try_map(identity)
            .subscribe_on(Scheduler::from_executor(|work| drop(thread::spawn(work))));
    }
    STEPS {
        of(|up| up.filter(|&value| key(value) > 0)) => |up| up.filter(|item| key(item.value) > 0);
        first(k) => |up, k| up.take(k);
        first(k + 1) => |up, k| up.take_until(move |item| at(item) == k);
        of(move |up| up.skip(k)) => |up, k| up.skip(k);
        of(move |up| up.rev().take(n).rev()).holding() => |up, n| up.take_last(n);
        of(move |up| up.rev().skip(n).rev()) => |up, n| up.skip_last(n);
        of(Iterator::rev).holding() => |up| up.sort_by(|a, b| b.value.cmp(&a.value));
        same() => |up| up.scan(|_, item| item);
        same() => |up| up.handle(|item, sink| sink.next(item));
        same() => |up| up.materialize().dematerialize();
        same() => |up| up.context_write(|context| context.put(1));
    }
    FLATTEN {
        concatenated() => |outer, inner| outer.concat_map(move |item| inner.flux(item));
        concatenated() => |outer, inner, on| outer.concat_map(move |item| inner.mono(item).subscribe_on(&on));
        concatenated() => |outer, inner| {
            outer.concat_map_delay_error(move |item| inner.flux(item))
        };
        merged() => |outer, inner| outer.flat_map(move |item| inner.flux(item));
        merged() => |outer, inner, n| outer.flat_map_concurrent(n, move |item| inner.flux(item));
        merged() => |outer, inner, on| outer.flat_map(move |item| inner.flux(item).subscribe_on(&on));
        merged() => |outer, inner, on| outer.flat_map(move |item| inner.mono(item).publish_on(&on));
        merged() => |outer, inner, n| outer.flat_map_delay_error(n, move |item| inner.flux(item));
        concatenated().holding() => |outer, inner| outer.flat_map_sequential(move |item| inner.flux(item));
        concatenated().holding() => |outer, inner, n, on| {
            outer.flat_map_sequential_concurrent(n, move |item| inner.mono(item).subscribe_on(&on))
        };
        concatenated().skipping().completes_if(switched) => |outer, inner| {
            outer.switch_map(move |item| inner.flux(item))
        };
        same() => |up| up.map_async(after_a_yield);
        same().holding() => |up, n| up.map_async_ordered(n, after_a_yield);
        any_order() => |up, n| up.map_async_unordered(n, after_a_yield);
        same() => |up| up.filter_when(|_| Mono::just(true));
        same() => |up| up.switch_on_first(|_, all| all);
        of(|up| up.flat_map(|value| [value, value + CHILD])) => |part| part.expand_deep(child);
        lanes(|inputs| vec![inputs.up(), inputs.up().iter().map(|value| value + CHILD).collect()]) => |part| {
            part.expand(child)
        };
        concatenated().holding() => |outer, inner, n| {
            outer.flat_map_sequential_delay_error(n, move |item| inner.flux(item))
        };
        same().holding() => |outer, inner| outer.delay_until(move |item| inner.flux(item.clone()));
    }
    COMBINE {
        list(|inputs| [inputs.up(), inputs.other()].concat()) => |up, other| up.concat_with(other);
        list(|inputs| [inputs.other(), inputs.up()].concat()) => |up, other| up.start_with(other);
        list(|inputs| [inputs.other(), inputs.up()].concat()) => |up, other, on| up.publish_on(on).start_with(other);
        list(Inputs::other) => |up, other| up.then_many(other);
        list(|inputs| [inputs.up(), inputs.other()].concat()) => |up, other, n| up.concat_with(after_steps(n * 20, other));
        list(|inputs| [inputs.up(), inputs.other()].concat()) => |up, other, n, on| {
            up.concat_with(after_remote_steps(n, on, other))
        };
        same() => |up, n| (0..n * 5).fold(up, |nested, _| nested.map(identity).boxed());
        list(|inputs| [inputs.other(), inputs.up()].concat()) => |up, other, on| {
            Flux::defer(move || up.clone().subscribe_on(&on)).start_with(other)
        };
        list(|inputs| [inputs.up(), inputs.other()].concat()).holding() => |up, other| {
            Flux::merge_sequential([up, other])
        };
        both() => |up, other| up.merge_with(other);
        both() => |up, other| Flux::merge_delay_error([up, other]);
        both() => |up, other| Flux::merge_priority_by([up, other], |a, b| at(a).cmp(&at(b)));
        both() => |up, other| up.merge_comparing_with(other, |a, b| at(a).cmp(&at(b)));
        zipped() => |up, other| up.zip_with(other).flat_map_iter(<[Item; 2]>::from);
        zipped() => |up, other| Flux::zip_all([up, other]).flat_map_iter(identity);
        one_of_both() => |up, other| up.or(other);
        one_of_both().failing(ErrorKind::NoSuchElement) => |up, other| Flux::first_with_value([up, other]);
        same().skipping().cut_short() => |up, other| up.with_latest_from(other).map(|(item, _)| item);
        same().skipping().cut_short() => |up, other| {
            Flux::combine_latest(up, other).map(|(item, _)| item).distinct_until_changed_by_key(|item| item.value)
        };
        same().cut_short() => |up, other| up.take_until_other(other);
        same().skipping() => |up, other| up.skip_until_other(other);
        same().skipping() => |few, other, wait| {
            let pairs = few.join(other.take(3), move |_| Mono::delay(wait), |_| Flux::<()>::never());
            pairs.map(|(item, _)| item).distinct_by_key(|item| item.value).sort_by(|a, b| a.value.cmp(&b.value))
        };
        list(|inputs| [inputs.up(), inputs.other()].concat()) => |up, other| Flux::concat_delay_error([up, other]);
        list(|inputs| [inputs.up(), inputs.other()].concat()).holding() => |up, other| {
            Flux::merge_sequential_delay_error([up, other])
        };
        both() => |up, other| Flux::merge_comparing_delay_error([up, other], |a, b| at(a).cmp(&at(b)));
        list(|inputs| [inputs.up(), inputs.other()].concat()).completes_if(replaced) => |up, other| {
            up.switch_if_empty(other)
        };
        same().completes_if(upstream_completed) => |up, other| up.delay_subscription_until(other);
        same().skipping().cut_short() => |up, other| {
            let latest = Flux::combine_latest_all([up, other]).map(|mut both| both.swap_remove(0));
            latest.distinct_until_changed_by_key(|item| item.value)
        };
        same().holding().completes_if(upstream_completed) => |few, other, wait| {
            let pairs = few.group_join(other.take(3), move |_| Mono::delay(wait), |_| Flux::<()>::never());
            pairs.flat_map_sequential(|(item, met)| met.then().map(|()| item))
        };
        same().skipping().cut_short() => |up, other| up.sample_when(other);
        same().holding().cut_short() => |up, other| up.window_boundary(other).concat_all();
        same().holding().failing(ErrorKind::Timeout).completes_if(upstream_completed) => |up, other| {
            up.timeout_first(other)
        };
    }
    BATCH {
        same().holding() => |up, n| up.buffer(n).flat_map_iter(identity);
        same().holding() => |up, n, wait| up.buffer_timeout(n, wait).flat_map_iter(identity);
        same().holding() => |up, wait| up.buffer_time(wait).flat_map_iter(identity);
        same().holding() => |up| up.buffer_until(|item| key(item.value) == 0).flat_map_iter(identity);
        sliding().holding() => |part| part.buffer_sliding(3, 2).flat_map_iter(identity);
        sliding().holding() => |part| part.window_sliding(3, 2).concat_all();
        same() => |up, n| up.window(n).concat_all();
        same().holding() => |up, n, on| up.window(n).publish_on(on).concat_all();
        same().holding() => |up, n, on| up.window(n).flat_map_sequential(move |window| window.subscribe_on(&on));
        same() => |up, n, wait| up.window_timeout(n, wait).concat_all();
        same() => |up, wait| up.window_time(wait).concat_all();
        same().holding() => |up, wait| up.buffer_boundary(Flux::interval(wait)).flat_map_iter(identity);
        any_order().skipping() => |up, wait| {
            let overlapping = up.buffer_time_sliding(wait * 2, wait).flat_map_iter(identity);
            overlapping.distinct_by_key(|item| item.value)
        };
        of(move |up| up.step_by(n)).holding() => |up, n| up.window(n).concat_map(Flux::next);
        of(move |up| up.take(n)).holding().completes_if(first_window(n)) => |up, n| up.window(n).take(1).concat_all();
        grouped().ending_last() => |up| up.group_by(|item| key(item.value)).merge_all();
        // The error reaches the first group, and `concat_all` goes no further.
        grouped() => |up| up.group_by(|item| key(item.value)).concat_all();
        grouped().reopening() => |up, on| {
            up.group_by(|item| key(item.value)).flat_map(move |group| group.publish_on(&on))
        };
        of(move |up| up.take(n)).holding().completes_if(first_window(n)) => |up, n| {
            Flux::just(up).flat_map(move |up| up.window(n).take(1)).concat_all()
        };
        same() => |up| Flux::just(up).flat_map(|up| up.switch_on_first(|_, all| Mono::just(all))).concat_all();
        same().holding() => |up| up.window_until(|item| key(item.value) == 0).collect_list().flat_map_many(Flux::concat);
        same().skipping() => |up, n| up.window(n).switch_on_next();
        any_order() => |up, n| up.group_by(|item| key(item.value)).flat_map(move |group| group.take(n));
        any_order().skipping() => |up, wait, on| {
            let windows = up.window_time_sliding(wait * 2, wait).flat_map(move |window| window.publish_on(&on));
            windows.distinct_by_key(|item| item.value)
        };
        any_order().skipping().cut_short() => |up, other, wait| {
            up.window_when(other.take(4), move |_| Mono::delay(wait)).merge_all().distinct_by_key(|item| item.value)
        };
        any_order().skipping().cut_short() => |up, other, wait| {
            let lists = up.buffer_when(other.take(4), move |_| Mono::delay(wait));
            lists.flat_map_iter(identity).distinct_by_key(|item| item.value)
        };
    }
    TIME {
        same() => |few, wait| few.delay_elements(wait);
        same() => |up, wait| up.delay_sequence(wait);
        same() => |up, wait| up.delay_subscription(wait);
        same() => |up| up.timeout(Duration::from_secs(3600));
        same().holding().failing(ErrorKind::Timeout) => |open, wait| open.timeout(wait);
        same().cut_short() => |open, wait, on| open.subscribe_on(on).timeout_or(wait, Flux::empty());
        same().holding().failing(ErrorKind::Timeout) => |open, wait| {
            open.timeout_when(Mono::delay(wait), move |_| Mono::delay(wait))
        };
        same().cut_short() => |open, wait| open.take_for(wait);
        same().skipping() => |up, wait| up.sample(wait);
        same().skipping() => |up, wait| up.sample_first(wait);
        same().skipping() => |up, wait| up.sample_timeout(move |_| Mono::delay(wait));
        same().skipping() => |up, wait| up.skip_for(wait);
        same().skipping() => |outer, inner| outer.sample_first_when(move |item| inner.flux(item.clone()));
        same().skipping() => |outer, inner| outer.sample_timeout(move |item| inner.flux(item.clone()));
    }
    REDO {
        retried() => |part| part.retry(2);
        retried().failing(ErrorKind::RetryExhausted) => |part, wait| part.retry_when(Retry::backoff(2, wait));
        retried().failing(ErrorKind::RetryExhausted) => |part, on| part.retry_when(Retry::max(2).scheduler(on));
        repeated() => |part| part.repeat(2);
        repeated() => |part, on, elsewhere| part.subscribe_on(on).subscribe_on(elsewhere).repeat(2);
        repeated() => |part, wait| part.repeat_when(move |rounds| rounds.take(2).delay_elements(wait));
        list(|inputs| [inputs.up(), inputs.other()].concat()).completes_if(resumed) => |up, other| {
            up.on_error_resume(|_| other)
        };
    }
    RESOURCES {
        same() => |up, audit| Flux::using(move || audit.resource(), |_| up, |resource| resource.release());
        same() => |up, audit, wait| Flux::using_when(
            Mono::delay(wait).map(move |_| audit.resource()),
            |_| up,
            move |resource| Mono::delay(wait).do_on_terminate(|| resource.release()),
        );
        same() => |up, audit, on| Flux::using_when(
            Mono::from_fn(move || audit.resource()).subscribe_on(&on),
            |_| up,
            |resource| Mono::just(()).subscribe_on(on).do_on_terminate(|| resource.release()),
        );
        same() => |up, errand, audit| {
            Flux::using_when(errand.then().map(move |()| audit.resource()), |_| up, |resource| {
                resource.release();
                Mono::just(())
            })
        };
        same() => |up, errand, audit| Flux::using_when(Mono::from_fn(move || audit.resource()), |_| up, |resource| {
            resource.release();
            errand
        });
    }
    HOT {
        same() => |up| up.share();
        same().holding() => |up| up.publish_with(|shared| shared.clone().zip_with(shared).map(|(item, _)| item));
        same().holding() => |up, on| up.publish_with(|shared| {
            shared.clone().publish_on(on).merge_with(shared.ignore_elements())
        });
        same() => |up, wait| up.replay().ref_count_grace(1, wait);
        same().holding() => |finite| {
            let cached = finite.cache();
            cached.clone().then_many(cached)
        };
        same().holding() => |up, n, on| up.transform_deferred(move |up| {
            let sink = Sinks::many().unicast().on_backpressure_buffer(n);
            sink.as_flux().merge_with(up.forward(sink).subscribe_on(&on).then_many(Flux::empty()))
        });
        same().holding() => |up, n, on| up.transform_deferred(move |up| {
            let sink = Sinks::many().multicast().on_backpressure_buffer(n);
            let items = sink.as_flux().publish_on(&on).merge_with(sink.as_flux().ignore_elements());
            items.merge_with(up.forward(sink).then_many(Flux::empty()))
        });
        same() => |up, n| up.limit_rate(n);
        same() => |up| up.on_backpressure_buffer_unbounded();
        same().failing(ErrorKind::Overflow) => |up, n| up.on_backpressure_buffer(n);
        same().skipping() => |up, n| up.on_backpressure_buffer_with(n, OverflowStrategy::DropOldest, drop);
        same().skipping() => |up, n, wait| up.on_backpressure_buffer_ttl(wait, n, drop);
        same().skipping() => |up| up.on_backpressure_drop();
        same().skipping() => |up| up.on_backpressure_latest();
        same().holding() => |up, on| up.transform_deferred(move |up| {
            let shared = up.publish().ref_count(2);
            shared.clone().subscribe_on(&on).merge_with(shared.ignore_elements())
        });
        same().holding() => |finite, on| finite.transform_deferred(move |finite| {
            let shared = finite.publish().auto_connect(2);
            shared.clone().publish_on(&on).zip_with(shared).map(|(item, _)| item)
        });
        same().holding() => |up, n, on| up.transform_deferred(move |up| {
            let sink = Sinks::many().replay().limit(n);
            sink.as_flux().publish_on(&on).merge_with(up.forward(sink).then_many(Flux::empty()))
        });
    }
    RAILS {
        any_order().ending_last() => |up, on| up.parallel_rails(3).run_on(on).sequential();
        any_order().ending_last() => |up, on| up.parallel_rails(2).map(identity).run_on(on).sequential();
        any_order() => |up, on| up.parallel_rails(2).run_on(on).groups().merge_all();
        any_order() => |up, on| up.parallel_rails(2).run_on(on).groups().collect_list().flat_map_many(Flux::merge);
        same().holding() => |up, on| up.index().parallel_rails(2).run_on(on).ordered_by(|a, b| a.0.cmp(&b.0)).map(|a| a.1);
        same().holding() => |up, on| up.parallel_rails(3).run_on(on).sorted_by(|a, b| a.value.cmp(&b.value));
        merged() => |outer, inner, on| {
            outer.parallel_rails(2).run_on(on).flat_map(move |item| inner.flux(item)).sequential()
        };
        both() => |up, other, on| ParallelFlux::from_rails([up, other]).run_on(on).sequential();
        any_order() => |up, n, on| {
            up.parallel_rails(2).run_on(on).transform_groups(move |rail| rail.window(n).concat_all()).sequential()
        };
        any_order() => |up, on, elsewhere| up.parallel_rails(2).run_on(on).run_on(elsewhere).sequential();
    }
    MONOS {
        first(1) => |up, on| up.next().publish_on(on);
        first(1) => |up, wait| up.next().delay_element(wait);
        first(1) => |up| up.next().share();
        first(1) => |finite| finite.next().cache();
        first(1) => |up| up.next().map_async(after_a_yield);
        first(1).holding().failing(ErrorKind::Timeout) => |open, wait, on| open.next().subscribe_on(on).timeout(wait);
        of(Iterator::last).holding() => |up| up.reduce(|_, item| item);
        same().holding() => |up, on| up.collect_list().subscribe_on(on).flat_map_many(Flux::from_iter);
        list(|inputs| each(&inputs.inners).concat()).completes_if(|inputs, _| inputs.inners.iter().all(Trace::completed))
            => |up, inner| up.next().flat_map(move |item| inner.mono(item));
        first(1) => |up| up.share_next();
        first(1) => |finite, wait| finite.next().cache_for(wait);
        first(1).failing(ErrorKind::NoSuchElement) => |finite, wait| {
            finite.next().cache_invalidate_when(move |_| Mono::delay(wait))
        };
        first_pair() => |up, other| up.next().zip_with(other.next()).flat_map_many(|(a, b)| Flux::from_iter([a, b]));
        first_pair() => |up, other| {
            Mono::zip_delay_error((up.next(), other.next())).flat_map_many(|(a, b)| Flux::from_iter([a, b]))
        };
        list(|_| Vec::new()) => |up, other| Mono::when([up, other]).then_many(Flux::empty());
    }
}

fn items(audit: Audit, len: usize) -> impl Iterator<Item = Item> + Clone {
    (0..len as u64).map(move |value| audit.item(value))
}

/// `last`, at the end of a tail recursion.
fn after_steps(steps: usize, last: Flux<Item>) -> Flux<Item> {
    match steps % 3 {
        _ if steps == 0 => last,
        0 => Flux::defer(move || after_steps(steps - 1, last.clone())).boxed(),
        1 => Flux::error("next").on_error_resume(move |_| after_steps(steps - 1, last)).boxed(),
        _ => Mono::from_future_fn(tokio::task::yield_now).flat_map_many(move |()| after_steps(steps - 1, last)).boxed(),
    }
}

fn after_remote_steps(steps: usize, on: Scheduler, last: Flux<Item>) -> Flux<Item> {
    let rest = Mono::just(()).subscribe_on(&on);
    if steps == 0 { last } else { rest.flat_map_many(move |()| after_remote_steps(steps - 1, on, last)).boxed() }
}

fn at(item: &Item) -> usize {
    position(item.value)
}

async fn after_a_yield(item: Item) -> Item {
    for _ in 0..key(item.value) {
        tokio::task::yield_now().await;
    }
    item
}

/// True at the first call of any of its clones.
fn just_once() -> impl FnMut() -> bool + Clone {
    let is_used = Arc::new(AtomicBool::new(false));
    move || !is_used.swap(true, SeqCst)
}

/// What a child's value is above its parent's.
const CHILD: u64 = 1 << 40;

fn child(parent: &Item) -> Mono<Item> {
    let mut child = parent.clone();
    child.value += CHILD;
    Mono::just_or_empty((parent.value < CHILD).then_some(child))
}
