//! An example of each of `Mono`'s operators.

use crate::*;
use monoflux::{Retry, Scheduler, Signal, ok};

fn other() -> Mono<Item> {
    counted(Mono::just(10).delay_element(TICK)).last().boxed()
}

fn many() -> Flux<Item> {
    counted(Flux::range(10, 2).delay_elements(TICK))
}

fn last_of(upstream: Flux<Item>) -> Mono<Item> {
    upstream.reduce(|_, last| last).boxed()
}

fn here() -> Scheduler {
    Scheduler::from_handle(tokio::runtime::Handle::current())
}

fn child(parent: &Item) -> Mono<Item> {
    if parent.0 == 10 { Mono::empty() } else { other() }
}

entries! { "Mono", last_of, up;
    Plain {
        defer = Mono::defer(move || up.clone());
        defer_contextual = Mono::defer_contextual(move |_| up.clone());
        using = Mono::using(|| item(0), |_| up, drop);
        try_using = Mono::try_using(|| ok(item(0)), |_| up, drop);
        using_when = Mono::using_when(other(), |_| up, |_| other());
        using_when_outcome = Mono::using_when_outcome(other(), |_| up, |_, _| other());
        ignore_elements = Mono::ignore_elements(up);
        zip = Mono::zip((other(), up, other()));
        zip_delay_error = Mono::zip_delay_error((other(), up));
        zip_all = Mono::zip_all([other(), up]);
        zip_all_delay_error = Mono::zip_all_delay_error([other(), up]);
        when = Mono::when([other(), up]);
        when_delay_error = Mono::when_delay_error([other(), up]);
        first_with_signal = Mono::first_with_signal([other(), up]);
        first_with_value = Mono::first_with_value([Mono::empty(), up]);
        sequence_equal = Mono::sequence_equal(up, many());
        sequence_equal_by = Mono::sequence_equal_by(up, many(), PartialEq::ne);

        boxed(); flux(); map(|item| item.0); try_map(ok); filter_map(Some); handle(|item, sink| sink.next(item));
        dematerialize = up.map(Signal::Next).dematerialize();
        optional(); single_optional(); single(); has_element(); apply(Mono::then); transform(Mono::then);
        transform_deferred(Mono::then); transform_deferred_contextual(|mono, _| mono); context_write(|context| context.put(1));
        default_if_empty(item(0)); switch_if_empty(other()); switch_if_empty_with(other);
        filter(|item| item.0 > 1); try_filter(|item| ok(item.0 > 1)); filter_when(|_| other().then_return(true));
        ignore_element(); take_for(TICK); take_until_other(other());

        flat_map(|_| other()); flat_map_many(|_| many()); flat_map_iter(|item| [item.clone(), item]);
        map_async(async |item| item); try_map_async(async |item| ok(item)); expand(child); expand_deep(child);
        concat_with(many()); merge_with(many()); zip_with(other()); zip_when(|_| other()); and(many()); or(other());
        then(); then_mono(other()); then_return(item(0)); then_empty(many()); then_many(many());

        on_error_map(|error| error); on_error_resume_if(|_| false, |_| other()); on_error_return_if(|_| false, item(0));
        on_error_resume_as(|_: &std::io::Error| other()); on_error_complete_if(|_| false);
        retry(1); retry_when(Retry::fixed_delay(1, TICK));
        repeat(1); repeat_forever = up.then().repeat_forever().take(3); repeat_while(|| false);
        repeat_when(|rounds| rounds.take(1)); repeat_when_empty(|attempts| attempts.delay_elements(TICK).take(2));

        delay_element(TICK); delay_until(|_| many()); delay_subscription(TICK); delay_subscription_until(many());
        timeout(LONG); timeout_or(TICK, other()); timeout_when(other()); timeout_when_or(other(), other());
        elapsed(); timestamp().map(|(_, item)| item); timed().map(|timed| timed.value);

        publish_on(here()); subscribe_on(here()); cancel_on(here());
        do_first(|| ()); do_on_subscribe(|| ()); do_on_next(|_| ()); do_on_success(|_| ()); do_on_each(|_| ());
        do_on_error(|_| ()); do_on_cancel(|| ()); do_on_terminate(|| ()); do_after_terminate(|| ()); do_finally(|_| ());
        log("contract"); checkpoint("contract");

        cache(); cache_for(TICK); cache_with_ttl(|_| TICK, |_| TICK, TICK); cache_invalidate_if(|_| true);
        cache_invalidate_when(|_| other()); share(); publish_with(|shared| shared.clone().zip_with(shared));
    }
    Absorbing {
        just = Mono::just(item(1));
        just_or_empty = Mono::just_or_empty(Some(item(1)));
        empty = Mono::<Item>::empty();
        never = Mono::<Item>::never().take_for(TICK);
        error = Mono::<Item>::error("own");
        error_with = Mono::<Item>::error_with(|| "own");
        from_fn = Mono::from_fn(|| item(1));
        try_from_fn = Mono::try_from_fn(|| ok(item(1)));
        from_action = Mono::from_action(|| ());
        from_future_fn = Mono::from_future_fn(async || item(1));
        try_from_future_fn = Mono::try_from_future_fn(async || ok(item(1)));
        from_blocking = Mono::from_blocking(|| 1);
        try_from_blocking = Mono::try_from_blocking(|| ok(1));
        delay = Mono::delay(TICK);
        create = Mono::create(|sink| sink.success(item(1)));
        materialize(); flat_map_signals(|_| many());
        on_error_resume(|_| other()); on_error_return(item(0)); on_error_complete();
        retry_forever = up.delay_subscription(TICK).retry_forever().take_for(LONG);
    }
    Stateful {
        once = Mono::once(item(1));
        from_future = Mono::from_future(async { item(1) });
        try_from_future = Mono::try_from_future(async { ok(item(1)) });
        from_stream = Mono::from_stream(futures::stream::iter([item(1), item(2)]));
        from_oneshot = Mono::from_oneshot(tokio::sync::oneshot::channel::<Item>().1);
    }
}
