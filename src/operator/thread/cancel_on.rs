//! Drops a cancelled upstream on a scheduler.

use super::KeptStart;
use crate::error::Result;
use crate::operator::end::{report_failure, subscribe};
use crate::plumbing::{BoxSource, Consumer, Context, Mono, Operator, PollContext, Publisher, Scope, Source, Stop};
use crate::runtime::{Scheduler, cancel_here};
use std::pin::Pin;
use std::task::Poll;

#[derive(Clone)]
pub struct CancelOn(pub Scheduler);

impl<T: Send + 'static> Operator<T> for CancelOn {
    type Out = T;
    type Source<S: Source<Item = T>> = CancelOnSource<T>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> CancelOnSource<T> {
        let (upstream, start) = KeptStart::keep(scope, |scope| BoxSource::new(upstream.subscribe(scope)));
        CancelOnSource { upstream, start, scheduler: Some(self.0), context: scope.context().clone() }
    }
}

pub struct CancelOnSource<T: Send + 'static> {
    upstream: BoxSource<T>,
    start: KeptStart,
    /// `None` once the upstream has ended by itself.
    scheduler: Option<Scheduler>,
    context: Context,
}

impl<T: Send + 'static> Source for CancelOnSource<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let polled = Pin::new(&mut self.upstream).poll_drain(cx, consumer);
        self.scheduler.take_if(|_| matches!(polled, Poll::Ready(Stop::Complete | Stop::Failed(_))));
        polled
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let polled = Pin::new(&mut self.upstream).poll_progress(cx);
        self.scheduler.take_if(|_| polled.is_ready());
        polled
    }
}

impl<T: Send + 'static> Drop for CancelOnSource<T> {
    fn drop(&mut self) {
        if let Some(scheduler) = self.scheduler.take() {
            let upstream = std::mem::replace(&mut self.upstream, BoxSource::Ready(None));
            let both = Mono::once((upstream, self.start.clone()));
            subscribe(both.subscribe_on(scheduler).0, &self.context, cancel_here, report_failure);
        }
    }
}
