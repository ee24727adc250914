//! The place of one inner, used again for the next.

use super::child::drain_boxed;
use super::{Child, as_own_segment};
use crate::channel::Demand;
use crate::error::Result;
use crate::plumbing::{BoxSource, Consumer, Context, PollContext, Publisher, Scope, Source, Stop};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

/// An `Option<Child<S>>` with its two forms apart, so that replacing a fused inner runs no code for the other form.
#[pin_project(!Unpin)]
pub struct ChildSlot<S: Source> {
    #[pin]
    fused: Option<S>,
    boxed: Option<BoxSource<S::Item>>,
}

impl<S: Source> ChildSlot<S> {
    #[inline]
    pub fn vacant() -> Self {
        Self { fused: None, boxed: None }
    }

    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.fused.is_none() && self.boxed.is_none()
    }

    /// Whether it runs as a task of its own.
    pub fn is_remote(&self) -> bool {
        self.boxed.is_some()
    }

    pub fn holding(inner: Child<S>) -> Self {
        match inner {
            Child::Fused(source) => Self { fused: Some(source), boxed: None },
            Child::Boxed(source) => Self { fused: None, boxed: Some(source) },
        }
    }

    #[inline(always)]
    pub fn fill(self: Pin<&mut Self>, source: S) {
        self.project().fused.set(Some(source));
    }

    /// [`Policy::Inner`](super::Policy::Inner) in place: a copy through `Child` costs more than a short inner does.
    #[inline(always)]
    pub fn subscribe<P: Publisher<S::Item, Source = S>>(
        self: Pin<&mut Self>,
        publisher: P,
        context: &Context,
        prefetch: usize,
    ) {
        self.subscribe_by(
            #[inline(always)]
            |scope| publisher.subscribe(scope),
            context,
            Demand::of::<_, P>(prefetch),
        );
    }

    #[inline(always)]
    pub fn subscribe_by(
        self: Pin<&mut Self>,
        subscribe: impl FnOnce(&mut Scope<'_>) -> S,
        context: &Context,
        demand: Demand,
    ) {
        let mut scope = Scope::new(context);
        let source = subscribe(&mut scope);
        match scope.is_plain() {
            true => self.fill(source),
            false => *self.project().boxed = Some(as_own_segment(BoxSource::new(source), demand, &scope)),
        }
    }

    /// Drains the inner, and drops it if it completes. `None` if there is none.
    #[inline(always)]
    pub fn drain(
        self: Pin<&mut Self>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<S::Item>,
    ) -> Option<Poll<Stop>> {
        let mut this = self.project();
        if let Some(source) = this.fused.as_mut().as_pin_mut() {
            let polled = source.poll_drain(cx, consumer);
            if matches!(polled, Poll::Ready(Stop::Complete)) {
                this.fused.set(None);
            }
            return Some(polled);
        }
        let polled = drain_boxed(this.boxed.as_mut()?, cx, consumer);
        this.boxed.take_if(|_| matches!(polled, Poll::Ready(Stop::Complete)));
        Some(polled)
    }

    /// `Pending` if there is no inner.
    pub fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        match (this.fused.as_pin_mut(), this.boxed) {
            (Some(source), _) => source.poll_progress(cx),
            (_, Some(source)) => Pin::new(source).poll_progress(cx),
            (None, None) => Poll::Pending,
        }
    }
}
