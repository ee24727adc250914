//! One inner at a time.

use super::Mapper;
use crate::operator::thread::Seat;
use crate::protocol::{Context, Operator, Publisher, Scope, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;

#[derive(Clone)]
pub struct ConcatMap<M>(pub M);

impl<T: Send + 'static, M: Mapper<T>> Operator<T> for ConcatMap<M> {
    type Out = M::Out;
    type Source<S: Source<Item = T>> = ConcatMapSource<S, M, M::Inner>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let context = scope.context().clone();
        ConcatMapSource { inner: Seat::vacant(), upstream: upstream.subscribe(scope), mapper: self.0, context }
    }
}

#[pin_project(!Unpin)]
pub struct ConcatMapSource<S, M, I: Source> {
    #[pin]
    inner: Seat<I>,
    #[pin]
    upstream: S,
    mapper: M,
    context: Context,
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I, Out = I::Item>> Source for ConcatMapSource<S, M, I> {
    type Item = I::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> Poll<Stop> {
        let mut this = self.project();
        let mut interruption = drain_inner(this.inner.as_mut(), turn, sink);
        if interruption.is_none() {
            let mut start = start_each(this.inner, this.mapper, this.context, turn, sink, &mut interruption);
            let polled = this.upstream.as_mut().poll_drain(turn, &mut start);
            drop(start);
            if interruption.is_none() {
                return polled;
            }
        }
        interruption.filter(Poll::is_ready).unwrap_or_else(|| {
            turn.aside(|| this.upstream.poll_progress(turn));
            Poll::Pending
        })
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.project();
        this.inner.poll_progress(turn);
        this.upstream.poll_progress(turn);
    }
}

#[inline]
fn start_each<T, M: Mapper<T>>(
    mut inner: Pin<&mut Seat<M::Inner>>,
    mapper: &mut M,
    context: &Context,
    turn: Turn<'_>,
    sink: &mut impl Sink<M::Out>,
    interruption: &mut Option<Poll<Stop>>,
) -> impl Sink<T> {
    #[inline(always)]
    move |item| {
        mapper.start(item, context, 0, inner.as_mut());
        match drain_inner(inner.as_mut(), turn, sink) {
            None => Continue(()),
            stopped => {
                *interruption = stopped;
                Break(())
            }
        }
    }
}

/// `None` once there is no inner left to drain.
#[inline(always)]
fn drain_inner<I: Source>(
    inner: Pin<&mut Seat<I>>,
    turn: Turn<'_>,
    sink: &mut impl Sink<I::Item>,
) -> Option<Poll<Stop>> {
    inner.drain(turn, sink).filter(|polled| !matches!(polled, Poll::Ready(Stop::Complete)))
}
