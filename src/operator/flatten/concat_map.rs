//! One inner at a time.

use super::Mapper;
use crate::error::Result;
use crate::operator::thread::ChildSlot;
use crate::plumbing::{Cause, Consumer, Context, Hint, Operator, PollContext, Publisher, Scope, Source, Stop};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

#[derive(Clone)]
pub struct ConcatMap<M>(pub M);

impl<T: Send + 'static, M: Mapper<T>> Operator<T> for ConcatMap<M> {
    type Out = M::Out;
    type Source<S: Source<Item = T>> = ConcatMapSource<S, M, M::Inner>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let context = scope.context().clone();
        ConcatMapSource {
            inner: ChildSlot::vacant(),
            upstream: upstream.subscribe(scope),
            mapper: self.0,
            context,
            cause: Cause::default(),
        }
    }
}

#[pin_project(!Unpin)]
pub struct ConcatMapSource<S, M, I: Source> {
    #[pin]
    inner: ChildSlot<I>,
    #[pin]
    upstream: S,
    mapper: M,
    context: Context,
    cause: Cause,
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I, Out = I::Item>> Source for ConcatMapSource<S, M, I> {
    type Item = I::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<I::Item>) -> Poll<Stop> {
        let mut this = self.project();
        ready!(this.cause.poll_take(cx));
        loop {
            let mut interruption = drain_inner(this.inner.as_mut(), cx, consumer);
            if interruption.is_none() {
                let mut start =
                    start_each(this.inner.as_mut(), this.mapper, this.context, cx, consumer, &mut interruption);
                let polled = this.upstream.as_mut().poll_drain(cx, &mut start);
                drop(start);
                if interruption.is_none() {
                    return polled;
                }
            }
            if let Some(stop @ Poll::Ready(_)) = interruption {
                return stop;
            }
            // What follows a wait no longer counts as having come with the upstream's item.
            cx.set_stamp(cx.stamp().filter(|_| cx.has_yielded()));
            if !attend(this.upstream.as_mut(), cx) || cx.has_yielded() {
                return Poll::Pending;
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let mut this = self.project();
        ready!(this.cause.poll_admit(cx));
        let inner = this.inner.as_mut().poll_progress(cx);
        match inner {
            Poll::Ready(Ok(())) => {
                this.cause.keep(cx);
                this.inner.set(ChildSlot::vacant());
            }
            Poll::Ready(Err(_)) => return inner,
            Poll::Pending => {}
        }
        if this.inner.is_vacant() {
            return this.upstream.poll_progress(cx);
        }
        attend(this.upstream, cx);
        Poll::Pending
    }
}

/// Advances the upstream's work in flight while an inner runs. Tells whether the inner may have been given signals by
/// that, as a window is.
pub fn attend(upstream: Pin<&mut impl Source>, cx: PollContext<'_>) -> bool {
    let cx = cx.without(Hint::MakesRoom).without(Hint::SeeksEnd);
    cx.keeping_stamp(|| cx.fills_groups(|| _ = cx.aside(|cx| upstream.poll_progress(cx))))
}

#[inline]
fn start_each<T, M: Mapper<T>>(
    mut inner: Pin<&mut ChildSlot<M::Inner>>,
    mapper: &mut M,
    context: &Context,
    cx: PollContext<'_>,
    consumer: &mut impl Consumer<M::Out>,
    interruption: &mut Option<Poll<Stop>>,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| {
        mapper.start(item, context, 0, inner.as_mut());
        match drain_inner(inner.as_mut(), cx, consumer) {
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
    inner: Pin<&mut ChildSlot<I>>,
    cx: PollContext<'_>,
    consumer: &mut impl Consumer<I::Item>,
) -> Option<Poll<Stop>> {
    inner.drain(cx, consumer).filter(|polled| !matches!(polled, Poll::Ready(Stop::Complete)))
}
