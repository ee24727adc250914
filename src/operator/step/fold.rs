//! The engine for reductions.

use crate::error::Result;
use crate::plumbing::{
    Consumer, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop, complete_if, emit_last,
};
use pin_project::pin_project;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::{Poll, ready};

#[inline]
pub fn fold_with<T: Send + 'static, A: Send + 'static>(
    initial: impl FnOnce() -> A + Shareable,
    combine: impl FnMut(A, T) -> A + Shareable,
) -> impl Operator<T, Out = A> {
    Folded { initial, combine, has_effects: false }
}

#[inline]
pub fn for_each<T: Send + 'static>(mut f: impl FnMut(T) + Shareable) -> impl Operator<T, Out = ()> {
    Folded { initial: || (), combine: move |(), item| f(item), has_effects: true }
}

#[derive(Clone)]
struct Folded<I, F> {
    initial: I,
    combine: F,
    /// Whether it shows when each item comes, and not only the total.
    has_effects: bool,
}

impl<T: Send + 'static, A: Send + 'static, I, F> Operator<T> for Folded<I, F>
where
    I: FnOnce() -> A + Shareable,
    F: FnMut(A, T) -> A + Shareable,
{
    type Out = A;
    type Source<S: Source<Item = T>> = Fold<S, A, F>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let mut upstream = upstream.subscribe(scope);
        if !self.has_effects {
            upstream.waive_order();
        }
        Fold { upstream: Some(upstream), total: Some((self.initial)()), combine: self.combine }
    }
}

#[pin_project(!Unpin)]
struct Fold<S, A, F> {
    #[pin]
    upstream: Option<S>,
    total: Option<A>,
    combine: F,
}

impl<S: Source, A: Send + 'static, F: FnMut(A, S::Item) -> A + Send + 'static> Source for Fold<S, A, F> {
    type Item = A;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<A>) -> Poll<Stop> {
        let mut this = self.project();
        if let Some(upstream) = this.upstream.as_mut().as_pin_mut() {
            if let Stop::Failed(error) = ready!(accumulate(upstream, cx, this.total, this.combine)) {
                return Poll::Ready(Stop::Failed(error));
            }
            this.upstream.set(None);
        }
        emit_last(this.total.take(), consumer)
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        match this.upstream.as_pin_mut().map(|upstream| upstream.poll_progress(cx)) {
            Some(Poll::Ready(Err(error))) => Poll::Ready(Err(error)),
            Some(_) => Poll::Pending,
            None => complete_if(this.total.is_none()),
        }
    }
}

/// The total is a local while the loop runs, so that it can live in a register.
#[inline]
fn accumulate<S: Source, A>(
    upstream: Pin<&mut S>,
    cx: PollContext<'_>,
    stored: &mut Option<A>,
    combine: &mut impl FnMut(A, S::Item) -> A,
) -> Poll<Stop> {
    let mut total = Some(stored.take().expect("the total is put back after each poll"));
    let polled = upstream.poll_drain(cx, &mut |item| {
        total = total.take().map(|total| combine(total, item));
        Continue(())
    });
    *stored = total;
    polled
}
