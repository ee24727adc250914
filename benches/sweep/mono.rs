//! The operators of `Mono`, with the nearest that futures and tokio have. Each has one item.

use crate::flux::{NEVER, fine, never, no, yes};
use crate::*;
use futures::future::{self, FutureExt, TryFutureExt, ready};
use futures::stream::once;
use monoflux::{Mono, Retry, Scheduler, Signal, mono, ok};
use std::convert::identity;
use std::time::Duration;

fn sent<X>(item: X) -> tokio::sync::oneshot::Receiver<X> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    drop(sender.send(item));
    receiver
}

cases! { mono, up = Mono::just(X::new(n)), f = ready(X::new(n)), n;
    map(identity) => once(f.map(identity));
    just = up => once(f);
    just_or_empty = Mono::just_or_empty(Some(X::new(n)));
    once = Mono::once(X::new(n));
    empty = Mono::empty().switch_if_empty(up);
    never = Mono::never().or(up);
    error = Mono::error("").on_error_resume(|_| up);
    error_with = Mono::error_with(|| "").on_error_resume(|_| up);
    from_fn = Mono::from_fn(move || X::new(n)) => once(future::lazy(move |_| X::new(n)));
    try_from_fn = Mono::try_from_fn(move || fine(X::new(n)));
    from_action = Mono::from_action(|| ());
    mono = mono! { Ok(X::new(n)) } => once(f);
    from_future = Mono::from_future(ready(X::new(n))) => once(f);
    try_from_future = Mono::try_from_future(ready(fine(X::new(n))));
    from_future_fn = Mono::from_future_fn(move || ready(X::new(n)));
    try_from_future_fn = Mono::try_from_future_fn(move || ready(fine(X::new(n))));
    from_stream = Mono::from_stream(streamed::<X>(n));
    from_oneshot = Mono::from_oneshot(sent(X::new(n))) => once(sent(X::new(n)));
    from_blocking = Mono::from_blocking(move || X::new(n)) => once(tokio::task::spawn_blocking(move || X::new(n)));
    try_from_blocking = Mono::try_from_blocking(move || fine(X::new(n)));
    create = Mono::create(move |sink| sink.success(X::new(n))) => once(sent(X::new(n)));
    delay = Mono::delay(Duration::ZERO);
    defer = Mono::defer(move || up.clone());
    defer_contextual = Mono::defer_contextual(move |_| up.clone());
    using = Mono::using(|| (), |()| up, drop);
    try_using = Mono::try_using(|| ok(()), |()| up, drop);
    using_when = Mono::using_when(Mono::just(()), |()| up, Mono::just);
    using_when_outcome = Mono::using_when_outcome(Mono::just(()), |()| up, |(), _| Mono::just(()));
    ignore_elements = Mono::ignore_elements(up).optional();
    zip = Mono::zip((up.clone(), up.clone(), up)) => once(future::join(future::join(f.clone(), f.clone()), f));
    zip_delay_error = Mono::zip_delay_error((up.clone(), up));
    zip_all = Mono::zip_all([up.clone(), up]) => once(future::join_all([f.clone(), f]));
    zip_all_delay_error = Mono::zip_all_delay_error([up.clone(), up]);
    when = Mono::when([up.clone(), up]) => once(future::join_all([f.clone(), f]));
    when_delay_error = Mono::when_delay_error([up.clone(), up]);
    first_with_signal = Mono::first_with_signal([up.clone(), up]) => once(future::select_all([f.clone(), f]));
    first_with_value = Mono::first_with_value([up.clone(), up]) => once(future::select_ok([f.clone().map(fine), f.map(fine)]));
    sequence_equal = Mono::sequence_equal(up.clone(), up);
    sequence_equal_by = Mono::sequence_equal_by(up.clone(), up, PartialEq::eq);

    flux().next(); try_map(fine); filter_map(Some); handle(|item, sink| sink.next(item));
    materialize(); dematerialize = up.map(Signal::Next).dematerialize();
    optional(); single_optional(); single(); has_element(); apply(identity); transform(identity);
    transform_deferred(identity); transform_deferred_contextual(|mono, _| mono); context_write(|context| context.put(1));
    default_if_empty(X::new(0)); switch_if_empty(Mono::never()); switch_if_empty_with(Mono::never);
    filter(yes); try_filter(|item| fine(yes(item))); filter_when(|item| Mono::just(yes(item)));
    ignore_element().optional(); take_for(NEVER); take_until_other(never());

    flat_map(Mono::just) => once(f.then(ready));
    map_async(ready) => once(f.then(ready));
    try_map_async(|item| ready(fine(item))) => once(f.map(fine).and_then(|item| ready(fine(item))));
    flat_map_many(Flux::just).last(); flat_map_iter(Some).last(); flat_map_signals(Flux::just).last();
    expand(|_| Mono::empty()).last(); expand_deep(|_| Mono::empty()).last();
    concat_with(many(1)).last(); merge_with(many(1)).last();
    zip_with(Mono::just(n)) => once(future::join(f, ready(n)));
    or(Mono::never()) => once(future::select(f, future::pending::<X>()));
    zip_when(|_| Mono::just(0)); and(Mono::just(0));
    then(); then_mono(Mono::just(0)); then_return(0); then_empty(Mono::just(0)); then_many(Flux::just(0)).last();

    on_error_map(identity); on_error_resume(Mono::error); on_error_resume_if(|_| true, Mono::error);
    on_error_resume_as(|_: &std::io::Error| Mono::empty()); on_error_return(X::new(0));
    on_error_return_if(|_| true, X::new(0)); on_error_complete(); on_error_complete_if(|_| true);
    retry(3); retry_forever(); retry_when(Retry::backoff(3, NEVER));
    repeat(1).last(); repeat_forever().next(); repeat_while(|| false).last(); repeat_when(|rounds| rounds.take(1)).last();
    repeat_when_empty(identity);

    timeout(NEVER) => once(tokio::time::timeout(NEVER, f));
    timeout_or(NEVER, Mono::empty()); timeout_when(never()); timeout_when_or(never(), Mono::empty());
    delay_element(Duration::ZERO); delay_until(|_| Mono::just(())); delay_subscription(Duration::ZERO);
    delay_subscription_until(Mono::just(())); elapsed(); timestamp(); timed();

    publish_on(Scheduler::single()) => once(tokio::spawn(f));
    subscribe_on(Scheduler::single()) => once(tokio::spawn(f));
    cancel_on(Scheduler::single());
    do_on_next(|_| ()) => once(f.inspect(|_| ()));
    do_first(|| ()); do_on_subscribe(|| ()); do_on_success(|_| ()); do_on_each(|_| ()); do_on_error(|_| ());
    do_on_cancel(|| ()); do_on_terminate(|| ()); do_after_terminate(|| ()); do_finally(|_| ()); log("sweep"); checkpoint("sweep");

    cache() => once(f.shared());
    share() => once(f.shared());
    cache_for(NEVER); cache_with_ttl(|_| NEVER, |_| NEVER, NEVER); cache_invalidate_if(no); cache_invalidate_when(|_| never());
    publish_with(identity);
}
