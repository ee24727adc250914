//! Making a subscription safe to poll on any thread.

use super::{Demand, Receiver, link};
use crate::protocol::{BoxSource, Caller, Context, Publisher, SavedScope, Scope, Sink, Source, Stop, Turn};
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
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<S::Item>) -> Poll<Stop> {
        match self.project() {
            Form::Fused(source) => source.poll_drain(turn, sink),
            Form::Boxed(source) => drain_boxed(source, turn, sink),
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        match self.project() {
            Form::Fused(source) => source.poll_progress(turn),
            Form::Boxed(source) => Pin::new(source).poll_progress(turn),
        }
    }
}

/// Goes item by item, so that `sink` never escapes and its state can stay in registers on the fused path beside this.
#[inline(always)]
pub fn drain_boxed<T: Send + 'static>(
    source: &mut BoxSource<T>,
    turn: Turn<'_>,
    sink: &mut impl Sink<T>,
) -> Poll<Stop> {
    loop {
        match std::task::ready!(next_boxed(source, turn)).map(|next| next.map(&mut *sink)) {
            Some(Ok(flow)) if flow.is_continue() => {}
            Some(Ok(_)) => return Poll::Ready(Stop::Paused),
            Some(Err(error)) => return Poll::Ready(Stop::Failed(error)),
            None => return Poll::Ready(Stop::Complete),
        }
    }
}

#[inline(never)]
fn next_boxed<T: Send + 'static>(source: &mut BoxSource<T>, turn: Turn<'_>) -> Poll<Option<crate::Result<T>>> {
    Pin::new(source).poll_next(turn)
}

/// Subscribes in a segment of its own. If that has a scheduler it runs there, up to `prefetch` items ahead.
#[inline(always)]
pub fn isolate<T: Send + 'static, P: Publisher<T>>(
    publisher: P,
    context: &Context,
    prefetch: usize,
) -> Local<P::Source> {
    let mut scope = Scope::new(context);
    let source = publisher.subscribe(&mut scope);
    if scope.is_plain() {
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
/// `subscribe_on` further down has moved to a pool.
pub fn detach_from_timer<T: Send + 'static, P: Publisher<T>>(upstream: P, scope: &mut Scope<'_>) -> Local<P::Source> {
    match detach(upstream, scope, 0) {
        Local::Fused(source) if scope.may_block() => {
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

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        self.caller.poll(turn);
        Pin::new(&mut self.get_mut().receiver).poll_drain(turn, sink)
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        self.caller.poll(turn);
    }
}

impl<T> Drop for WithCaller<T> {
    fn drop(&mut self) {
        self.receiver.task().cancel();
        self.caller.leave();
    }
}
