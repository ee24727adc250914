//! The engine for operators that map or drop an item by the time of its arrival.

use crate::error::Result;
use crate::plumbing::{Consumer, Operator, PollContext, Publisher, Scope, Shareable, Source, Stamp, Stop};
use pin_project::pin_project;
use std::marker::PhantomData;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::Poll;
use tokio::time::Instant;

/// Tells when an item arrived, and reads the clock only if it is asked.
pub struct Arrival<'a> {
    cx: PollContext<'a>,
    latest: &'a mut Instant,
}

impl Arrival<'_> {
    /// Never earlier than the time of the item before.
    #[inline]
    pub fn time(&mut self) -> Instant {
        *self.latest = self.cx.time().max(*self.latest);
        *self.latest
    }
}

/// The operator that runs the rule that `make` gives for the time of each subscription.
pub fn by_arrival<T: Send + 'static, U: Send + 'static, R>(
    make: impl FnOnce(Instant) -> R + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(T, Arrival<'_>) -> Option<U> + Send + 'static,
{
    ByArrival(make)
}

#[derive(Clone)]
struct ByArrival<M>(M);

impl<T: Send + 'static, U: Send + 'static, R, M> Operator<T> for ByArrival<M>
where
    M: FnOnce(Instant) -> R + Shareable,
    R: FnMut(T, Arrival<'_>) -> Option<U> + Send + 'static,
{
    type Out = U;
    type Source<S: Source<Item = T>> = ArrivalSource<S, R, U>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let latest = Instant::now();
        let (rule, upstream) = ((self.0)(latest), scope.with_stamps(|scope| upstream.subscribe(scope)));
        ArrivalSource { upstream, rule, latest, cause: None, items: PhantomData }
    }
}

#[pin_project(!Unpin)]
struct ArrivalSource<S, R, U> {
    #[pin]
    upstream: S,
    rule: R,
    latest: Instant,
    /// The stamp of the item at which the consumer paused, which the next may share.
    cause: Option<Stamp>,
    items: PhantomData<fn() -> U>,
}

impl<S: Source, U: Send + 'static, R: FnMut(S::Item, Arrival<'_>) -> Option<U> + Send + 'static> Source
    for ArrivalSource<S, R, U>
{
    type Item = U;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<U>) -> Poll<Stop> {
        let this = self.project();
        cx.set_stamp(this.cause.take().or(cx.stamp()));
        let polled = this.upstream.poll_drain(cx, &mut |item| {
            let Some(item) = (this.rule)(item, Arrival { cx, latest: this.latest }) else { return Continue(()) };
            cx.keeping_stamp(|| consumer(item))
        });
        *this.cause = cx.stamp().filter(|_| polled.is_ready() || cx.has_yielded());
        polled
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.project().upstream.poll_progress(cx)
    }
}
