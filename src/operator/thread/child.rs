//! The one way in which an operator subscribes to a source that may have a scheduler.

use super::remote::{after_move, as_own_segment, as_own_task};
use crate::channel::Demand;
use crate::error::Result;
use crate::plumbing::{BoxSource, Consumer, Drained, PollContext, Publisher, Scope, Source, Stop, Tail};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

/// How a [`Child`] shares threads with its operator. A number is how many items it may make ahead as a task of its own.
#[derive(Clone, Copy)]
pub enum Policy {
    /// An inner or a further input. It is a segment of its own, so its scheduler does not move the operator.
    Inner(usize),
    /// The upstream of an operator with other inputs. Its scheduler is the operator's too, but there it is a task of its
    /// own, so that a blocking call does not hold up those inputs.
    Upstream(usize),
    /// Like `Upstream`, and also a task of its own where a `subscribe_on` further down has moved it to a pool.
    UpstreamOfTimer,
    /// The upstream of an operator with inners in flight. It is a task of its own wherever it may block.
    UpstreamOfInners(usize),
    /// An upstream that is subscribed to in a restored scope, while the segment is running. The segment follows it to its
    /// scheduler if it can move.
    Late,
}

impl Policy {
    /// The prefetch of an upstream that is to be a task of its own. A hot one stays in the operator's task where it can,
    /// since its signals keep their order and their times there.
    #[inline]
    fn own_task(self, is_placed: bool, is_hot: bool, scope: &Scope<'_>) -> Option<usize> {
        if scope.is_plain() {
            return None;
        }
        let may_block = scope.may_block() || is_placed && scope.placement().is_none();
        match self {
            Self::Upstream(prefetch) => is_placed.then_some(prefetch),
            Self::UpstreamOfTimer => (is_placed || may_block && !is_hot).then_some(0),
            Self::UpstreamOfInners(prefetch) => (may_block && !is_hot).then_some(prefetch),
            Self::Inner(_) | Self::Late => None,
        }
    }
}

/// A source as it is, or a stand-in for it, such as the near end of a link to its task.
#[pin_project(!Unpin, project = Form)]
pub enum Child<S: Source> {
    Fused(#[pin] S),
    Boxed(BoxSource<S::Item>),
}

impl<S: Source> Child<S> {
    #[inline(always)]
    pub fn subscribe<P: Publisher<S::Item, Source = S>>(publisher: P, scope: &mut Scope<'_>, policy: Policy) -> Self {
        let demand = Demand::of::<_, P>;
        match policy {
            Policy::Inner(prefetch) => {
                let mut own = Scope::new(scope.context());
                let source = publisher.subscribe(&mut own);
                if own.is_plain() {
                    scope.add_hot_sources(own.hot_sources());
                    return Self::Fused(source);
                }
                Self::Boxed(as_own_segment(BoxSource::new(source), demand(prefetch), &own))
            }
            Policy::Late => {
                let can_move = scope.any_placement().is_some();
                if can_move {
                    scope.renew();
                }
                let source = publisher.subscribe(scope);
                match scope.any_placement() {
                    Some(_) if !can_move => Self::Boxed(as_own_segment(BoxSource::new(source), demand(0), scope)),
                    Some(placement) if placement.must_move() => {
                        Self::Boxed(after_move(BoxSource::new(source), placement))
                    }
                    _ => Self::Fused(source),
                }
            }
            _ => Self::subscribe_upstream(publisher, scope, policy, |source, demand, _| (source, demand)),
        }
    }

    /// For the policies of an upstream. `prepare` sees one that is about to become a task of its own.
    #[inline(always)]
    pub fn subscribe_upstream<P: Publisher<S::Item, Source = S>>(
        publisher: P,
        scope: &mut Scope<'_>,
        policy: Policy,
        prepare: impl FnOnce(BoxSource<S::Item>, Demand, &Scope<'_>) -> (BoxSource<S::Item>, Demand),
    ) -> Self {
        let hot_sources = scope.hot_sources();
        let (source, is_placed) = scope.watch_placement(|scope| publisher.subscribe(scope));
        let Some(prefetch) = policy.own_task(is_placed, scope.hot_sources() > hot_sources, scope) else {
            return Self::Fused(source);
        };
        let (source, demand) = prepare(BoxSource::new(source), Demand::of::<_, P>(prefetch), scope);
        Self::Boxed(as_own_task(source, demand, scope))
    }

    #[inline]
    pub fn into_boxed(self) -> BoxSource<S::Item> {
        match self {
            Self::Fused(source) => source.into_boxed(),
            Self::Boxed(source) => source,
        }
    }
}

impl<S: Source> Source for Child<S> {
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
    fn mark_settled(&mut self) {
        match self {
            Self::Fused(source) => source.mark_settled(),
            Self::Boxed(source) => source.mark_settled(),
        }
    }

    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        match self.project() {
            Form::Fused(source) => source.take_tail(wanted),
            Form::Boxed(source) => Pin::new(source).take_tail(wanted),
        }
    }

    #[inline(always)]
    fn drain_to_tail(
        self: Pin<&mut Self>,
        wanted: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        match self.project() {
            Form::Fused(source) => source.drain_to_tail(wanted, cx, consumer),
            Form::Boxed(source) => Drained::Tail(source.take()),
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
