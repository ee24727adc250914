//! An example of each of `Flux`'s operators.

use crate::*;
use futures::stream;
use monoflux::{OverflowStrategy, Retry, Scheduler, Signal, mono, ok, operator};
use tokio::sync::{broadcast, mpsc, watch};

fn other() -> Flux<Item> {
    counted(Flux::range(10, 2).delay_elements(TICK))
}

fn pair(item: Item) -> Flux<Item> {
    Flux::just(item.clone()).concat_with(Mono::just(item).delay_element(TICK)).boxed()
}

fn later<X>(_: X) -> Mono<u64> {
    Mono::delay(TICK).boxed()
}

fn is_odd(item: &Item) -> bool {
    item.0 % 2 == 1
}

fn here() -> Scheduler {
    Scheduler::from_handle(tokio::runtime::Handle::current())
}

fn child(parent: &Item) -> Mono<Item> {
    Mono::just_or_empty((parent.0 < 50).then(|| item(parent.0 + 30))).delay_element(TICK).boxed()
}

entries! { "Flux", std::convert::identity, up;
    Plain {
        defer = Flux::defer(move || up.clone());
        defer_contextual = Flux::defer_contextual(move |_| up.clone());
        using = Flux::using(|| item(0), |_| up, drop);
        try_using = Flux::try_using(|| ok(item(0)), |_| up, drop);
        using_when = Flux::using_when(other(), |_| up, later);
        using_when_outcome = Flux::using_when_outcome(other(), |_| up, |held, _| later(held));
        concat = Flux::concat([up, other()]);
        concat_delay_error = Flux::concat_delay_error([up, other()]);
        merge = Flux::merge([up, other()]);
        merge_delay_error = Flux::merge_delay_error([up, other()]);
        merge_sequential = Flux::merge_sequential([other(), up]);
        merge_sequential_delay_error = Flux::merge_sequential_delay_error([other(), up]);
        merge_comparing = Flux::merge_comparing([up, other()]);
        merge_comparing_by = Flux::merge_comparing_by([up, other()], Ord::cmp);
        merge_comparing_delay_error = Flux::merge_comparing_delay_error([up, other()], Ord::cmp);
        merge_priority = Flux::merge_priority([up, other()]);
        merge_priority_by = Flux::merge_priority_by([up, other()], Ord::cmp);
        merge_priority_delay_error = Flux::merge_priority_delay_error([up, other()], Ord::cmp);
        first_with_signal = Flux::first_with_signal([other(), up]);
        first_with_value = Flux::first_with_value([Flux::empty(), up]);
        zip = Flux::zip((other(), up, other()));
        zip_all = Flux::zip_all([other(), up]);
        combine_latest = Flux::combine_latest(up, other());
        combine_latest_all = Flux::combine_latest_all([up, other()]);

        boxed(); map(|item| item.0); try_map(ok); filter_map(Some); handle(|item, sink| sink.next(item)); index();
        scan(Ord::max); scan_from(item(0), Ord::max); scan_with(|| item(0), Ord::max);
        dematerialize = up.map(Signal::Next).dematerialize();
        sort(); sort_by(Ord::cmp); apply(Flux::next); transform(Flux::next); transform_deferred(Flux::next);
        transform_deferred_contextual(|all, _| all); switch_on_first(|_, all| all); context_write(|context| context.put(1));
        default_if_empty(item(0)); switch_if_empty(other()); switch_if_empty_with(other);

        filter(is_odd); try_filter(|item| ok(is_odd(item))); filter_when(|item| later(()).then_return(is_odd(item)));
        distinct(); distinct_by_key(is_odd); distinct_until_changed(); distinct_until_changed_by_key(is_odd);
        distinct_until_changed_by(PartialEq::eq);
        take(2); take_for(TICK); take_last(2); take_while(is_odd); take_until(is_odd); take_until_other(other());
        skip(2); skip_for(TICK); skip_last(2); skip_while(is_odd); skip_until(is_odd); skip_until_other(other());
        next(); last(); last_or(item(0)); element_at(1); element_at_or(1, item(0)); single(); single_or(item(0));
        single_or_empty(); ignore_elements();

        concat_map(pair); concat_map_delay_error(pair); flat_map(pair); flat_map_concurrent(2, pair);
        flat_map_delay_error(2, pair); flat_map_sequential(pair); flat_map_sequential_concurrent(2, pair);
        flat_map_sequential_delay_error(2, pair); flat_map_iter(|item| [item.clone(), item]); switch_map(|item| Mono::just(item).delay_element(TICK));
        expand(child); expand_deep(child);
        concat_all = up.map(pair).concat_all();
        concat_all_delay_error = up.map(pair).concat_all_delay_error();
        merge_all = up.map(pair).merge_all();
        merge_all_sequential = up.map(pair).merge_all_sequential();
        switch_on_next = up.map(later).switch_on_next();
        map_async(async |item| item); map_async_ordered(2, async |item| item); map_async_unordered(2, async |item| item);
        try_map_async(async |item| ok(item)); try_map_async_ordered(2, async |item| ok(item));
        try_map_async_unordered(2, async |item| ok(item)); zip_with_clone(item(0));
        transform_async(operator!(|items| {
            while let Some(item) = items.try_next().await? {
                tokio::time::sleep(TICK).await;
                yield item;
            }
        }));

        concat_with(other()); concat_with_values([item(0)]); start_with(other()); start_with_values([item(0)]);
        merge_with(other()); merge_comparing_with(other(), Ord::cmp); zip_with(other()); zip_with_iter(0..);
        with_latest_from(other()); or(other()); join(other(), |_| later(()), |_| later(()));
        group_join(other(), |_| later(()), |_| later(())).flat_map_sequential(|(_, met)| met.count());
        then(); then_mono(other().next()); then_empty(other()); then_many(other());

        buffer(2); buffer_all(); buffer_sliding(3, 2); buffer_time(TICK); buffer_time_sliding(TICK * 2, TICK);
        buffer_boundary(other()); buffer_timeout(2, TICK); buffer_until(is_odd); buffer_before(is_odd); buffer_while(is_odd);
        buffer_when(other(), later); buffer_until_changed(); buffer_until_changed_by_key(is_odd);
        window(2).concat_all(); window_sliding(3, 2).concat_all(); window_time(TICK).concat_all();
        window_time_sliding(TICK * 2, TICK).concat_all(); window_boundary(other()).concat_all();
        window_timeout(2, TICK).concat_all(); window_until(is_odd).concat_all(); window_before(is_odd).concat_all();
        window_while(is_odd).concat_all(); window_when(other(), later).concat_all(); window_until_changed().concat_all();
        window_until_changed_by_key(is_odd).concat_all(); group_by(is_odd).concat_all();

        reduce(Ord::max); fold(item(0), Ord::max); fold_with(|| item(0), Ord::max); count(); all(is_odd); any(is_odd);
        has_element(item(2)); has_elements(); collect = up.collect::<BTreeSet<_>>(); collect_with(Vec::new, Vec::push); collect_list();
        collect_map(is_odd).map(|map| map.len()); collect_multimap(is_odd).map(|map| map.len());
        collect_sorted_list(); collect_sorted_list_by(Ord::cmp); for_each(drop);
        for_each_local = mono! { Ok(up.for_each_local(drop).await?) };
        fold_local = mono! { Ok(up.fold_local(item(0), Ord::max).await?) };
        try_for_each = mono! { Ok(up.try_for_each(|_| ok(())).await?) };
        for_each_async = mono! { Ok(up.for_each_async(async |_| tokio::time::sleep(TICK).await).await?) };
        try_for_each_async = mono! { Ok(up.try_for_each_async(async |item| later(item).then().await).await?) };

        on_error_map(|error| error); on_error_resume_if(|_| false, |_| other()); on_error_return_if(|_| false, item(0));
        on_error_resume_as(|_: &std::io::Error| other()); on_error_complete_if(|_| false);
        retry(1); retry_when(Retry::fixed_delay(1, TICK));
        repeat(1); repeat_forever = up.default_if_empty(item(0)).repeat_forever().take(5); repeat_while(|| false);
        repeat_when(|rounds| rounds.delay_elements(TICK).take(1));

        delay_elements(TICK); delay_sequence(TICK); delay_until(|_| later(())); delay_subscription(TICK);
        delay_subscription_until(other()); timeout(LONG); timeout_or(TICK, other()); timeout_first(other());
        timeout_when(other(), |_| other()); timeout_when_or(other(), |_| other(), other());
        sample(TICK); sample_when(other()); sample_first(TICK); sample_first_when(|_| other()); sample_timeout(|_| other());
        elapsed(); timestamp().map(|(_, item)| item); timed().map(|timed| timed.value);

        parallel().run_on(here()).sequential().sort(); parallel_rails(3).concat_map(pair).ordered_by(Ord::cmp);
publish_on(here()); publish_on_with_prefetch(here(), 1); subscribe_on(here()); cancel_on(here());
        do_first(|| ()); do_on_subscribe(|| ()); do_on_next(|_| ()); do_on_each(|_| ()); do_on_error(|_| ());
        do_on_complete(|| ()); do_on_cancel(|| ()); do_on_terminate(|| ()); do_after_terminate(|| ()); do_finally(|_| ());
        log("contract"); checkpoint("contract");

        on_backpressure_buffer_unbounded(); on_backpressure_buffer(64); limit_rate(2);
        on_backpressure_buffer_with(64, OverflowStrategy::DropOldest, drop); on_backpressure_buffer_ttl(LONG, 64, drop);
        share(); publish_with(|all| all.clone().zip_with(all)); cache(); replay().auto_connect(1); share_next();
        publish().ref_count(1); ref_count = up.replay().ref_count(1); auto_connect = up.replay().auto_connect(1);
    }
    Absorbing {
        just = Flux::just(item(1));
        empty = Flux::<Item>::empty();
        never = Flux::<Item>::never().take_for(TICK);
        error = Flux::<Item>::error("own");
        error_with = Flux::<Item>::error_with(|| "own");
        range = Flux::range(1, 3);
        from_iter = Flux::from_iter([item(1), item(2)]);
        from_iter_with = Flux::from_iter_with(|| [item(1), item(2)]);
        generate = Flux::generate(|sink| sink.next(item(1))).take(3);
        generate_with_state = Flux::generate_with_state(|| item(1), |state, sink| sink.next(state.clone())).take(3);
        interval = Flux::interval(TICK).take(3);
        interval_after = Flux::interval_after(LONG, TICK).take(3);
        create = Flux::create(|sink| (1..3).for_each(|n| sink.next(item(n))));
        create_with_overflow = Flux::create_with_overflow(1, OverflowStrategy::Error, |sink| (1..3).for_each(|n| sink.next(item(n))));
        from_watch = Flux::from_watch(watch::channel(item(1)).1);
        materialize(); flat_map_signals(|_| other());
        on_error_resume(|_| other()); on_error_return(item(0)); on_error_complete();
        retry_forever = up.start_with_values([item(0)]).retry_forever().take(5);
    }
    Stateful {
        once_iter = Flux::once_iter([item(1), item(2)]);
        from_stream = Flux::from_stream(stream::iter([item(1), item(2)]));
        try_from_stream = Flux::try_from_stream(stream::iter([Ok(item(1)), Err("own")]));
        from_receiver = Flux::from_receiver(mpsc::channel::<Item>(1).1);
        from_unbounded_receiver = Flux::from_unbounded_receiver(mpsc::unbounded_channel::<Item>().1);
        from_broadcast = Flux::from_broadcast(broadcast::channel::<Item>(1).1);
        from_reader = Flux::from_reader(&b"a\nb"[..]);
        from_lines = Flux::from_lines(&b"a\nb"[..], 1);
        from_lines_or_errors = Flux::from_lines_or_errors(&b"a\nbc"[..], 1);
        forward(futures::sink::drain());
        on_backpressure_drop(); on_backpressure_drop_with(drop); on_backpressure_error(); on_backpressure_latest();
        cache_last(2); cache_for(TICK); cache_last_for(2, TICK);
        replay_last(2).ref_count(1); replay_for(TICK).ref_count(1); replay_last_for(2, TICK).ref_count(1);
        ref_count_grace = up.publish().ref_count_grace(1, TICK);
    }
}
