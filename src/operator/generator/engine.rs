//! Polls the body, and the upstream whenever the body waits for it.

use super::upstream::{Demand, Feeder, Upstream, pair};
use crate::error::{BoxError, Error, Result};
use crate::operator::flatten::attend;
use crate::operator::hold::{Hold, ReadsAhead};
use crate::operator::source::around;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{Consumer, PollContext, Publisher, Shareable, Source, Stamp, Stop, WithContext};
use futures_util::Stream;
use pin_project::pin_project;
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn transform_async<T: Send + 'static, U: Send + 'static, E: Into<BoxError> + 'static, B>(
    upstream: impl Publisher<T>,
    body: impl FnOnce(Upstream<T>) -> B + Shareable,
) -> impl Publisher<U>
where
    B: Stream<Item = Result<U, E>> + Send + 'static,
{
    around(upstream, move |upstream, scope| {
        // The body may have a timer of its own, which a blocking upstream must not hold up.
        let upstream = Some(Child::subscribe(upstream, scope, Policy::UpstreamOfTimer));
        let (feeder, reader) = pair();
        let body = WithContext::start(scope.context(), || body(reader));
        Hold::new(Generator { body, upstream, feeder, stamp: None }, ReadsAhead::ToFindTheEnd)
    })
}

#[pin_project(!Unpin)]
struct Generator<S: Source, B> {
    #[pin]
    body: B,
    #[pin]
    upstream: Option<S>,
    feeder: Feeder<S::Item>,
    /// That of the last signal that was read, until the body waits for something else.
    stamp: Option<Stamp>,
}

impl<S: Source, B> Generator<S, B> {
    /// Serves a body that is waiting. Ready if it may be able to go on.
    fn poll_feed(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        let mut this = self.project();
        loop {
            let demand = this.feeder.demand();
            match (demand, this.upstream.as_mut().as_pin_mut()) {
                (Demand::Asking, Some(upstream)) => {
                    if let Poll::Ready(next) = upstream.poll_next(cx) {
                        *this.stamp = cx.stamp();
                        if !matches!(next, Some(Ok(_))) {
                            this.upstream.set(None);
                        }
                        this.feeder.send(next, cx.waker());
                        return Poll::Ready(());
                    }
                }
                (Demand::NotAsking, Some(upstream)) => {
                    if attend(upstream, cx) {
                        return Poll::Ready(());
                    }
                }
                _ => this.upstream.set(None),
            }
            if this.feeder.wait_for_change(demand, cx.waker()) {
                *this.stamp = this.stamp.filter(|_| cx.has_yielded());
                return Poll::Pending;
            }
        }
    }
}

impl<S: Source, U: Send + 'static, E: Into<BoxError> + 'static, B> Source for Generator<S, B>
where
    B: Stream<Item = Result<U, E>> + Send + 'static,
{
    type Item = U;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<U>) -> Poll<Stop> {
        self.feeder.stop_waiting();
        loop {
            ready!(cx.poll_step());
            let this = self.as_mut().project();
            let polled = this.body.poll_next(&mut cx.task_context());
            cx.set_stamp(*this.stamp);
            match polled {
                Poll::Ready(Some(Ok(item))) => {
                    if consumer(item).is_break() {
                        return Poll::Ready(Stop::Paused);
                    }
                }
                Poll::Ready(Some(Err(error))) => return Poll::Ready(Stop::Failed(Error::new(error))),
                Poll::Ready(None) => return Poll::Ready(Stop::Complete),
                Poll::Pending => ready!(self.as_mut().poll_feed(cx)),
            }
        }
    }

    /// The upstream's end stays in place until the body reads it, since that may have more to yield.
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let mut this = self.project();
        match this.upstream.as_mut().as_pin_mut() {
            Some(upstream) if this.feeder.demand() != Demand::Dropped => _ = attend(upstream, cx),
            _ => this.upstream.set(None),
        }
        Poll::Pending
    }
}
