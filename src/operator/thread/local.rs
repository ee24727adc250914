//! Making a subscription safe to poll on any thread.

use super::{Demand, Receiver, link};
use crate::error::Result;
use crate::plumbing::{BoxSource, Caller, Consumer, Context, PollContext, Publisher, SavedScope, Scope, Source, Stop};
use pin_project::pin_project;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

/// A source as it is, or a stand-in for it, such as the near end of a link to its task.
#[pin_project(!Unpin, project = Form)]
pub enum Local<S: Source> {
    Fused(#[pin] S),
    Boxed(BoxSource<S::Item>),
}

impl<S: Source> Local<S> {
    #[inline]
    pub fn into_boxed(self) -> BoxSource<S::Item> {
        match self {
            Self::Fused(source) => source.into_boxed(),
            Self::Boxed(source) => source,
        }
    }
}

impl<S: Source> Source for Local<S> {
    type Item = S::Item;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        match self.project() {
            Form::Fused(source) => source.poll_drain(cx, consumer),
            Form::Boxed(source) => drain_boxed(source, cx, consumer),
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        match self.project() {
            Form::Fused(source) => source.poll_progress(cx),
            Form::Boxed(source) => Pin::new(source).poll_progress(cx),
        }
    }

    #[inline]
    fn waive_order(&mut self) {
        if let Self::Fused(source) = self {
            source.waive_order();
        }
    }
}

/// Goes item by item, so that `consumer` never escapes and its state can stay in registers on the fused path beside this.
#[inline(always)]
pub fn drain_boxed<T: Send + 'static>(
    source: &mut BoxSource<T>,
    cx: PollContext<'_>,
    consumer: &mut impl Consumer<T>,
) -> Poll<Stop> {
    loop {
        match std::task::ready!(next_boxed(source, cx)).map(|next| next.map(&mut *consumer)) {
            Some(Ok(flow)) if flow.is_continue() => {}
            Some(Ok(_)) => return Poll::Ready(Stop::Paused),
            Some(Err(error)) => return Poll::Ready(Stop::Failed(error)),
            None => return Poll::Ready(Stop::Complete),
        }
    }
}

#[inline(never)]
fn next_boxed<T: Send + 'static>(source: &mut BoxSource<T>, cx: PollContext<'_>) -> Poll<Option<Result<T>>> {
    Pin::new(source).poll_next(cx)
}

/// Subscribes in a segment of its own. If that has a scheduler it runs there, up to `prefetch` items ahead.
#[inline(always)]
pub fn isolate<T: Send + 'static, P: Publisher<T>>(
    publisher: P,
    context: &Context,
    prefetch: usize,
) -> Local<P::Source> {
    isolate_within(publisher, &mut Scope::new(context), prefetch)
}

/// [`isolate`] for an input that is subscribed to with its operator, whose scope hears of its hot sources.
#[inline(always)]
pub fn isolate_within<T: Send + 'static, P: Publisher<T>>(
    publisher: P,
    outer: &mut Scope<'_>,
    prefetch: usize,
) -> Local<P::Source> {
    let mut scope = Scope::new(outer.context());
    let source = publisher.subscribe(&mut scope);
    if scope.is_plain() {
        outer.add_hot_sources(scope.hot_sources());
        return Local::Fused(source);
    }
    Local::Boxed(run_isolated(BoxSource::new(source), Demand::of::<T, P>(prefetch), scope))
}

#[cold]
pub fn run_isolated<T: Send + 'static>(source: BoxSource<T>, demand: Demand, scope: Scope<'_>) -> BoxSource<T> {
    let receiver = run_at_home(source, demand, &scope);
    match scope.caller() {
        Some(caller) => BoxSource::new(WithCaller { receiver, caller: caller.clone() }),
        None => BoxSource::new(receiver),
    }
}

/// Subscribes to an operator's upstream. If that has a scheduler, the operator keeps it but the upstream runs as a
/// task of its own, so that a blocking call there does not hold up the operator's other inputs.
#[inline(always)]
pub fn detach<T: Send + 'static, P: Publisher<T>>(
    upstream: P,
    scope: &mut Scope<'_>,
    prefetch: usize,
) -> Local<P::Source> {
    match scope.watch_placement(|scope| upstream.subscribe(scope)) {
        (source, false) => Local::Fused(source),
        (source, true) => {
            Local::Boxed(BoxSource::new(run_at_home(BoxSource::new(source), Demand::of::<T, P>(prefetch), scope)))
        }
    }
}

/// Subscribes to an operator's upstream while the segment is running, and follows it to its scheduler if it can.
#[inline]
pub fn subscribe_late<T: Send + 'static, P: Publisher<T>>(upstream: P, scope: &SavedScope) -> Local<P::Source> {
    match scope.can_move() {
        true => Local::Fused(upstream.subscribe(&mut scope.renew())),
        false => isolate(upstream, scope.context(), 0),
    }
}

/// Like [`detach`] for an operator with a timer, which also must not share a task with a blocking call that a
/// `subscribe_on` further down has moved to a pool. A hot upstream stays in the task, where its signals keep their
/// order and their times.
pub fn detach_from_timer<T: Send + 'static, P: Publisher<T>>(upstream: P, scope: &mut Scope<'_>) -> Local<P::Source> {
    let hot_sources = scope.hot_sources();
    match detach(upstream, scope, 0) {
        Local::Fused(source) if scope.may_block() && scope.hot_sources() == hot_sources => {
            Local::Boxed(BoxSource::new(run_at_home(BoxSource::new(source), Demand::of::<T, P>(0), scope)))
        }
        source => source,
    }
}

#[cold]
fn run_at_home<T: Send + 'static>(source: BoxSource<T>, demand: Demand, scope: &Scope<'_>) -> Receiver<T> {
    let receiver = link(source, demand);
    scope.home().expect("the segment was placed").admit(receiver.task());
    receiver
}

/// The end of a chain whose start, above its first `publish_on`, is polled by the same consumer.
struct WithCaller<T> {
    receiver: Receiver<T>,
    caller: Arc<Caller>,
}

impl<T: Send + 'static> Source for WithCaller<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        self.caller.poll(cx);
        Pin::new(&mut self.get_mut().receiver).poll_drain(cx, consumer)
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.caller.poll(cx);
        Pin::new(&mut self.get_mut().receiver).poll_progress(cx)
    }
}

impl<T> Drop for WithCaller<T> {
    fn drop(&mut self) {
        self.receiver.task().cancel();
        self.caller.leave();
    }
}
