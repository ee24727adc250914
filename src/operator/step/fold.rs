//! The engine for reductions.

use crate::protocol::{Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn, emit_last};
use pin_project::pin_project;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::{Poll, ready};

#[inline]
pub fn fold_with<T: Send + 'static, A: Send + 'static>(
    initial: impl FnOnce() -> A + Shareable,
    combine: impl FnMut(A, T) -> A + Shareable,
) -> impl Operator<T, Out = A> {
    Folded { initial, combine }
}

#[derive(Clone)]
struct Folded<I, F> {
    initial: I,
    combine: F,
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
        Fold { upstream: Some(upstream.subscribe(scope)), total: Some((self.initial)()), combine: self.combine }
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
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<A>) -> Poll<Stop> {
        let mut this = self.project();
        if let Some(upstream) = this.upstream.as_mut().as_pin_mut() {
            if let Stop::Failed(error) = ready!(accumulate(upstream, turn, this.total, this.combine)) {
                return Poll::Ready(Stop::Failed(error));
            }
            this.upstream.set(None);
        }
        emit_last(this.total.take(), sink)
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        if let Some(upstream) = self.project().upstream.as_pin_mut() {
            upstream.poll_progress(turn);
        }
    }
}

/// The total is a local while the loop runs, so that it can live in a register.
#[inline]
fn accumulate<S: Source, A>(
    upstream: Pin<&mut S>,
    turn: Turn<'_>,
    stored: &mut Option<A>,
    combine: &mut impl FnMut(A, S::Item) -> A,
) -> Poll<Stop> {
    let mut total = Some(stored.take().expect("the total is put back after each poll"));
    let polled = upstream.poll_drain(turn, &mut |item| {
        total = total.take().map(|total| combine(total, item));
        Continue(())
    });
    *stored = total;
    polled
}
