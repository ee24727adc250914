//! The operators of `Flux` and `ParallelFlux`, with the nearest that futures and tokio-stream have.

use crate::*;
use futures::future::{pending, ready};
use futures::stream::{self, StreamExt, TryStreamExt, once};
use monoflux::{Mono, OverflowStrategy, ParallelFlux, Retry, Scheduler, Signal, flux, mono, ok, operator};
use std::collections::HashSet;
use std::convert::{Infallible, identity};
use std::time::Duration;
use tokio::sync::{broadcast, mpsc, watch};
use tokio_stream::wrappers::{BroadcastStream, ReceiverStream, UnboundedReceiverStream, WatchStream};

pub const NEVER: Duration = Duration::from_secs(3600);

pub fn never() -> Flux<()> {
    Flux::never()
}

pub fn yes<X: Item>(item: &X) -> bool {
    item.number() != u64::MAX
}

pub fn no<X: Item>(item: &X) -> bool {
    !yes(item)
}

fn hundredth<X: Item>(item: &X) -> bool {
    item.number() % 100 == 99
}

fn hundreds<X: Item>(item: &X) -> u64 {
    item.number() / 100
}

fn last<X>(_: X, item: X) -> X {
    item
}

pub fn fine<X>(item: X) -> Result<X, Infallible> {
    Ok(item)
}

fn single<X>(item: X) -> stream::Iter<std::iter::Once<X>> {
    stream::iter(std::iter::once(item))
}

/// Each number's successor, below `count`.
fn successor<X: Item>(count: u64) -> impl Fn(&X) -> Mono<X> + Clone {
    move |item| Mono::just_or_empty((item.number() + 1 < count).then(|| X::new(item.number() + 1)))
}

fn halves<X: Item>(count: u64) -> [Flux<X, impl Publisher<X>>; 2] {
    [many(count / 2), many(count - count / 2)]
}

fn streamed_halves<X: Item>(count: u64) -> [impl Stream<Item = X> + Send + Unpin; 2] {
    [streamed(count / 2), streamed(count - count / 2)]
}

fn line_feeds(count: u64) -> impl tokio::io::AsyncRead {
    tokio::io::AsyncReadExt::take(tokio::io::repeat(b'\n'), count)
}

/// The receiver of a channel that was filled and closed.
macro_rules! filled {
    ($channel:expr, $send:ident, $count:ident) => {{
        let (sender, receiver) = $channel;
        (0..$count).for_each(|number| _ = sender.$send(X::new(number)).unwrap());
        receiver
    }};
}

/// The stream through a tokio channel, from a task of its own.
fn hopped<X: Item>(items: impl Stream<Item = X> + Send + Unpin + 'static) -> ReceiverStream<X> {
    let (sender, receiver) = mpsc::channel(256);
    tokio::spawn(async move {
        let mut items = items;
        while let Some(item) = items.next().await {
            sender.send(item).await.unwrap();
        }
    });
    ReceiverStream::new(receiver)
}

cases! { flux, up = many::<X>(n), s = streamed::<X>(n), n;
    map(identity) => s.map(identity);
    just = Flux::just(X::new(n)).repeat(n as usize - 1) => single(X::new(n)).cycle().take(n as usize);
    empty = up.concat_map(|_| Flux::<X>::empty()) => s.flat_map(|_| stream::empty::<X>());
    never = Flux::<X>::never().or(up);
    error = Flux::<X>::error("").on_error_resume(|_| up);
    error_with = Flux::<X>::error_with(|| "").on_error_resume(|_| up);
    range = up => s;
    from_iter = Flux::from_iter((0..n).map(X::new)) => s;
    from_iter_with = Flux::from_iter_with(move || (0..n).map(X::new)) => s;
    once_iter = Flux::once_iter((0..n).map(X::new)) => s;
    flux = flux! { for i in 0..n { yield X::new(i) } } => async_stream::stream! { for i in 0..n { yield X::new(i) } };
    from_reader = Flux::from_reader(line_feeds(n)).map(|chunk| chunk.len());
    from_lines = Flux::from_lines(line_feeds(n), 80);
    from_lines_or_errors = Flux::from_lines_or_errors(line_feeds(n), 80);
    from_stream = Flux::from_stream(streamed::<X>(n)) => s;
    try_from_stream = Flux::try_from_stream(streamed::<X>(n).map(fine)) => s.map(fine);
    generate = Flux::generate(|sink| sink.next(X::new(1))).take(n as usize) => stream::repeat_with(|| X::new(1)).take(n as usize);
    generate_with_state = Flux::generate_with_state(|| 0, move |i, sink| if *i < n { *i += 1; sink.next(X::new(*i)) } else { sink.complete() })
        => stream::unfold(0, move |i| ready((i < n).then(|| (X::new(i), i + 1))));
    create = Flux::create(move |sink| (0..n).for_each(|i| sink.next(X::new(i))))
        => UnboundedReceiverStream::new(filled!(mpsc::unbounded_channel(), send, n));
    create_with_overflow = Flux::create_with_overflow(n as usize, OverflowStrategy::DropOldest, move |sink| (0..n).for_each(|i| sink.next(X::new(i))));
    from_receiver = Flux::from_receiver(filled!(mpsc::channel(n as usize), try_send, n))
        => ReceiverStream::new(filled!(mpsc::channel(n as usize), try_send, n));
    from_unbounded_receiver = Flux::from_unbounded_receiver(filled!(mpsc::unbounded_channel(), send, n))
        => UnboundedReceiverStream::new(filled!(mpsc::unbounded_channel(), send, n));
    from_broadcast = Flux::from_broadcast(filled!(broadcast::channel(n as usize), send, n))
        => BroadcastStream::new(filled!(broadcast::channel(n as usize), send, n));
    from_watch = Flux::from_watch(watch::channel(X::new(n)).1).then_many(up) => WatchStream::new(watch::channel(X::new(n)).1).skip(1).chain(s);
    interval = up.take_until_other(Flux::interval(NEVER));
    interval_after = up.take_until_other(Flux::interval_after(NEVER, NEVER));
    defer = Flux::defer(move || up.clone());
    defer_contextual = Flux::defer_contextual(move |_| up.clone());
    using = Flux::using(|| (), |()| up, drop);
    try_using = Flux::try_using(|| ok(()), |()| up, drop);
    using_when = Flux::using_when(Mono::just(()), |()| up, Mono::just);
    using_when_outcome = Flux::using_when_outcome(Mono::just(()), |()| up, |(), _| Mono::just(()));

    concat = Flux::concat(halves::<X>(n)) => stream::iter(streamed_halves::<X>(n)).flatten();
    concat_delay_error = Flux::concat_delay_error(halves::<X>(n));
    merge = Flux::merge(halves::<X>(n)) => stream::select_all(streamed_halves::<X>(n));
    merge_delay_error = Flux::merge_delay_error(halves::<X>(n));
    merge_sequential = Flux::merge_sequential(halves::<X>(n));
    merge_sequential_delay_error = Flux::merge_sequential_delay_error(halves::<X>(n));
    merge_comparing = Flux::merge_comparing(halves::<X>(n));
    merge_comparing_by = Flux::merge_comparing_by(halves::<X>(n), Ord::cmp);
    merge_comparing_delay_error = Flux::merge_comparing_delay_error(halves::<X>(n), Ord::cmp);
    merge_priority = Flux::merge_priority(halves::<X>(n));
    merge_priority_by = Flux::merge_priority_by(halves::<X>(n), Ord::cmp);
    merge_priority_delay_error = Flux::merge_priority_delay_error(halves::<X>(n), Ord::cmp);
    first_with_signal = Flux::first_with_signal([up.clone(), up]);
    first_with_value = Flux::first_with_value([up.clone(), up]);
    zip = Flux::zip((up.clone(), up.clone(), up)) => s.zip(streamed::<X>(n)).zip(streamed::<X>(n));
    zip_all = Flux::zip_all([up.clone(), up]);
    combine_latest = Flux::combine_latest(Mono::just(0), up);
    combine_latest_all = Flux::combine_latest_all([many::<X>(1), up]);

    try_map(fine) => s.map(fine).and_then(|item| ready(fine(item)));
    filter_map(Some) => tokio_stream::StreamExt::filter_map(s, Some);
    handle(|item, sink| sink.next(item)) => tokio_stream::StreamExt::map_while(s, Some);
    index() => s.enumerate();
    scan(last) => s.scan(None, |total: &mut Option<X>, item| ready(Some(total.insert(item).clone())));
    scan_from(X::new(0), last); scan_with(|| X::new(0), last);
    materialize(); dematerialize = up.map(Signal::Next).dematerialize();
    sort(); sort_by(Ord::cmp); apply(identity); transform(identity); transform_deferred(identity);
    transform_deferred_contextual(|all, _| all); switch_on_first(|_, all| all); context_write(|context| context.put(1));
    default_if_empty(X::new(0)); switch_if_empty(Flux::never()); switch_if_empty_with(Flux::never);

    filter(yes) => tokio_stream::StreamExt::filter(s, yes);
    try_filter(|item| fine(yes(item))) => s.map(fine).try_filter(|item| ready(yes(item)));
    filter_when(|item| Mono::just(yes(item))) => s.filter(|item| ready(yes(item)));
    distinct() => { let mut seen = HashSet::new(); tokio_stream::StreamExt::filter(s, move |item| seen.insert(item.clone())) };
    distinct_by_key(hundreds); distinct_until_changed(); distinct_until_changed_by_key(hundreds);
    distinct_until_changed_by(PartialEq::eq);
    take(n as usize) => s.take(n as usize);
    take_while(yes) => tokio_stream::StreamExt::take_while(s, yes);
    take_until_other(never()) => s.take_until(pending::<()>());
    take_for(NEVER) => s.take_until(tokio::time::sleep(NEVER));
    take_last(10); take_until(no);
    skip(1) => s.skip(1);
    skip_while(no) => tokio_stream::StreamExt::skip_while(s, no);
    skip_for(Duration::ZERO); skip_last(10); skip_until(yes); skip_until_other(Mono::just(()));
    next = up.skip(n as usize - 1).next() => s.skip(n as usize - 1).take(1);
    last(); last_or(X::new(0)); element_at(n as usize - 1); element_at_or(n as usize, X::new(0));
    single = up.take_last(1).single(); single_or = up.take_last(1).single_or(X::new(0));
    single_or_empty = up.take_last(1).single_or_empty(); ignore_elements();

    concat_map(Mono::just) => s.flat_map(single);
    concat_map_delay_error(Mono::just);
    flat_map(Mono::just) => s.flat_map_unordered(256, single);
    flat_map_concurrent(8, Mono::just) => s.flat_map_unordered(8, single);
    flat_map_delay_error(256, Mono::just); flat_map_signals(Mono::just);
    flat_map_sequential(Mono::just) => s.map(ready).buffered(256);
    flat_map_sequential_concurrent(8, Mono::just) => s.map(ready).buffered(8);
    flat_map_sequential_delay_error(256, Mono::just);
    flat_map_iter(Some) => s.flat_map(single);
    switch_map(Mono::just).last(); switch_on_next = up.map(Mono::just).switch_on_next().last();
    expand = Flux::just(X::new(0)).expand(successor(n));
    expand_deep = Flux::just(X::new(0)).expand_deep(successor(n));
    concat_all = up.map(Mono::just).concat_all() => s.map(single).flatten();
    concat_all_delay_error = up.map(Mono::just).concat_all_delay_error();
    merge_all = up.map(Mono::just).merge_all() => s.map(single).flatten_unordered(256);
    merge_all_sequential = up.map(Mono::just).merge_all_sequential();
    zip_with_clone(0_u64).map(|(item, _)| item) => s.zip(stream::repeat(0_u64)).map(|(item, _)| item);
    transform_async(operator!(|items| { while let Some(item) = items.try_next().await? { yield item } }))
        => async_stream::stream! { for await item in s { yield item } };
    map_async(ready) => s.then(ready);
    map_async_ordered(256, ready) => s.map(ready).buffered(256);
    map_async_unordered(256, ready) => s.map(ready).buffer_unordered(256);
    try_map_async(|item| ready(fine(item))) => s.map(fine).and_then(|item| ready(fine(item)));
    try_map_async_ordered(256, |item| ready(fine(item))) => s.map(|item| fine(ready(fine(item)))).try_buffered(256);
    try_map_async_unordered(256, |item| ready(fine(item))) => s.map(|item| fine(ready(fine(item)))).try_buffer_unordered(256);

    concat_with(many(1)) => s.chain(streamed(1));
    concat_with_values([X::new(0)]) => s.chain(stream::iter([X::new(0)]));
    start_with(many(1)) => streamed(1).chain(s);
    start_with_values([X::new(0)]) => stream::iter([X::new(0)]).chain(s);
    merge_with(many(1)) => stream::select(s, streamed(1));
    merge_comparing_with(many(1), Ord::cmp);
    zip_with(many::<X>(n)) => s.zip(streamed::<X>(n));
    zip_with_iter(0_u64..) => s.zip(stream::iter(0_u64..));
    with_latest_from(Mono::just(0)); or(Flux::never());
    join = Flux::just(0).join(up, |_| never(), |_| Mono::just(()));
    group_join = Flux::just(0).group_join(up, |_| never(), |_| Mono::just(())).flat_map(|(_, met)| met);
    then() => once(s.for_each(|_| ready(())));
    then_mono(Mono::just(0)); then_empty(Mono::just(0)); then_many(Mono::just(0));

    buffer(100) => s.chunks(100);
    buffer_timeout(100, NEVER) => tokio_stream::StreamExt::chunks_timeout(s, 100, NEVER);
    buffer_all() => once(s.collect::<Vec<_>>());
    buffer_sliding(100, 50); buffer_time(NEVER); buffer_time_sliding(NEVER, NEVER); buffer_boundary(never());
    buffer_until(hundredth); buffer_before(hundredth); buffer_while(|item| !hundredth(item));
    buffer_when(Mono::just(()), |()| never()); buffer_until_changed(); buffer_until_changed_by_key(hundreds);
    window(100).concat_all(); window_sliding(100, 50).merge_all(); window_time(NEVER).concat_all();
    window_time_sliding(NEVER, NEVER).merge_all(); window_boundary(never()).concat_all();
    window_timeout(100, NEVER).concat_all(); window_until(hundredth).concat_all(); window_before(hundredth).concat_all();
    window_while(|item| !hundredth(item)).concat_all(); window_when(Mono::just(()), |()| never()).concat_all();
    window_until_changed().concat_all(); window_until_changed_by_key(hundreds).concat_all();
    group_by(|item| item.number() % 10).merge_all();

    fold(X::new(0), Ord::max) => once(s.fold(X::new(0), |most, item| ready(most.max(item))));
    reduce(Ord::max); fold_with(|| X::new(0), Ord::max);
    count() => once(s.count());
    all(yes) => once(s.all(|item| ready(yes(&item))));
    any(no) => once(s.any(|item| ready(no(&item))));
    has_element(X::new(n)); has_elements = up.filter(no).has_elements();
    collect = up.collect::<HashSet<_>>() => once(s.collect::<HashSet<_>>());
    collect_list() => once(s.collect::<Vec<_>>());
    collect_with(Vec::new, Vec::push); collect_map(hundreds); collect_multimap(hundreds);
    collect_sorted_list(); collect_sorted_list_by(Ord::cmp);
    for_each(|item| drop(std::hint::black_box(item))) => once(s.map(std::hint::black_box).for_each(|_| ready(())));
    for_each_local = mono! { Ok(up.for_each_local(|item| drop(std::hint::black_box(item))).await?) };
    try_for_each = mono! { Ok(up.try_for_each(|item| fine(std::hint::black_box(item)).map(drop)).await?) };
    for_each_async = mono! { Ok(up.for_each_async(async |item| drop(std::hint::black_box(item))).await?) };
    try_for_each_async = mono! { Ok(up.try_for_each_async(async |item| fine(std::hint::black_box(item)).map(drop)).await?) };
    fold_local = mono! { Ok(up.fold_local(X::new(0), Ord::max).await?) };
    forward(futures::sink::drain()) => once(s.map(fine).forward(futures::sink::drain()));

    on_error_map(identity) => s.map(fine).map_err(identity);
    on_error_resume(Flux::error) => s.map(fine).or_else(|error| ready(Err::<X, _>(error)));
    on_error_resume_if(|_| true, Flux::error); on_error_resume_as(|_: &std::io::Error| Flux::empty());
    on_error_return(X::new(0)); on_error_return_if(|_| true, X::new(0)); on_error_complete(); on_error_complete_if(|_| true);
    retry(3); retry_forever(); retry_when(Retry::backoff(3, NEVER));
    repeat(1); repeat_forever().take(2 * n as usize); repeat_while(|| false); repeat_when(|rounds| rounds.take(1));

    timeout(NEVER) => tokio_stream::StreamExt::timeout(s, NEVER);
    timeout_or(NEVER, Flux::empty()); timeout_first(never()); timeout_when(never(), |_| never());
    timeout_when_or(never(), |_| never(), Flux::empty());
    delay_elements(Duration::ZERO); delay_sequence(Duration::ZERO); delay_until(|_| Mono::just(()));
    delay_subscription(Duration::ZERO); delay_subscription_until(Mono::just(()));
    sample(NEVER); sample_when(never()); sample_first(NEVER); sample_first_when(|_| never()); sample_timeout(|_| never());
    elapsed(); timestamp(); timed();

    publish_on(Scheduler::single()) => hopped(s);
    publish_on_with_prefetch(Scheduler::single(), 1024) => hopped(s);
    subscribe_on(Scheduler::single()).take_last(1); cancel_on(Scheduler::single());
    parallel().sequential(); run_on = up.parallel().run_on(Scheduler::parallel()).then();
    ordered_by = up.parallel().ordered_by(Ord::cmp); sorted_by = up.parallel().sorted_by(Ord::cmp);
    groups = up.parallel().groups().merge_all();
    parallel_rails(4).map(identity).filter(yes).flat_map(Mono::just).reduce(Ord::max);
    from_flux = ParallelFlux::from_flux(up, 4).transform_groups(identity).then();
    from_rails = ParallelFlux::from_rails(halves::<X>(n)).sequential();

    do_on_next(|_| ()) => s.inspect(|_| ());
    do_on_error(|_| ()) => s.map(fine).inspect_err(|_| ());
    do_first(|| ()); do_on_subscribe(|| ()); do_on_each(|_| ()); do_on_complete(|| ()); do_on_cancel(|| ());
    do_on_terminate(|| ()); do_after_terminate(|| ()); do_finally(|_| ()); log("sweep"); checkpoint("sweep");

    on_backpressure_buffer_unbounded(); on_backpressure_buffer(n as usize); limit_rate(256);
    on_backpressure_buffer_with(n as usize, OverflowStrategy::DropOldest, drop); on_backpressure_buffer_ttl(NEVER, n as usize, drop);
    on_backpressure_drop().last(); on_backpressure_drop_with(drop).last(); on_backpressure_error().last();
    on_backpressure_latest().last();
    share(); share_next = up.skip(n as usize - 1).share_next(); publish_with(identity); publish().ref_count(1);
    ref_count_grace = up.publish().ref_count_grace(1, NEVER); replay().auto_connect(1);
    replay_last(10).ref_count(1); replay_for(NEVER).ref_count(1); replay_last_for(10, NEVER).ref_count(1);
    cache(); cache_last(10); cache_for(NEVER); cache_last_for(10, NEVER);
}
