//! A limit on the time spent waiting for each item.

use super::timer::{Timer, deadline};
use super::watchdog::Watchdog;
use crate::channel::Demand;
use crate::error::{Error, ErrorKind, Result};
use crate::operator::hold::{Hold, ReadsAhead};
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{BoxSource, Consumer, Operator, Origin, PollContext, Publisher, Scope, Source, Stamp, Stop};
use crate::runtime::Placement;
use pin_project::pin_project;
use std::ops::ControlFlow::Break;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;
use tokio::task::coop::has_budget_remaining;
use tokio::time::Instant;

#[derive(Clone)]
pub struct Timeout {
    pub limit: Duration,
    /// The error to fail with, for a fallback that must tell this timeout from one further upstream.
    pub error: Option<Error>,
}

impl Timeout {
    #[cold]
    pub fn expired(&self) -> Error {
        let own = || Error::of_kind(ErrorKind::Timeout, format!("no item or completion within {:?}", self.limit));
        self.error.clone().unwrap_or_else(own)
    }
}

impl<T: Send + 'static> Operator<T> for Timeout {
    type Out = T;
    type Source<S: Source<Item = T>> = Hold<TimeoutSource<T>>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let mut watchdog = None;
        let prepare = |upstream, demand, scope: &Scope<'_>| {
            let can_migrate =
                |placement: &&Arc<Placement>| placement.executor().is_some_and(|own| own.fallback().is_some());
            let Some(placement) = scope.placement().filter(can_migrate) else { return (upstream, demand) };
            let (upstream, started) = Watchdog::start(upstream, self.limit, placement.clone());
            watchdog = Some(Box::new(started));
            // The first item is asked for at once, since the segment may get no thread to ask on.
            (upstream, if P::SINGLE { demand } else { Demand::FirstAhead })
        };
        let upstream =
            scope.with_stamps(|scope| Child::subscribe_upstream(upstream, scope, Policy::UpstreamOfTimer, prepare));
        let source = TimeoutSource {
            // Boxed, or stacked timeouts would compile in quadratic time.
            upstream: upstream.into_boxed(),
            timeout: self,
            timer: Timer::default(),
            due: None,
            last_sent: None,
            has_yielded: false,
            watchdog,
        };
        Hold::new(source, ReadsAhead::AfterHotItems)
    }
}

/// The clock is read only when the upstream has to wait, so ready items cost nothing. The limit counts from the request,
/// or from the arrival of the last item if it is the gap between two hot ones.
#[pin_project]
pub struct TimeoutSource<T> {
    upstream: BoxSource<T>,
    timeout: Timeout,
    #[pin]
    timer: Timer,
    due: Option<Instant>,
    /// The stamp of the last item, if that was a hot one.
    last_sent: Option<Stamp>,
    /// Whether the upstream was last left in the middle of its work, instead of waiting.
    has_yielded: bool,
    watchdog: Option<Box<Watchdog>>,
}

impl<T: Send + 'static> Source for TimeoutSource<T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let this = self.project();
        let (limit, mut missed) = (this.timeout.limit, None);
        let gap_due = |last_sent: &Option<Stamp>| last_sent.and_then(|last| deadline(last.time, limit));
        if this.last_sent.is_some() {
            cx.set_stamp(*this.last_sent);
        }
        let mut is_in_time = |due: &mut Option<Instant>, last_sent: &mut Option<Stamp>| {
            let sent = cx.stamp().filter(|stamp| stamp.origin == Origin::Sent);
            missed = due.or(gap_due(last_sent)).filter(|&due| sent.is_some_and(|sent| sent.time >= due));
            (*due, *last_sent) = (None, sent);
            missed.is_none()
        };
        let head_start = this.watchdog.as_mut().map_or(Duration::ZERO, |watchdog| watchdog.take_head_start());
        if !head_start.is_zero() {
            *this.due = deadline(Instant::now(), limit.saturating_sub(head_start));
        }
        let mut pass = |item| {
            if let Some(watchdog) = this.watchdog {
                watchdog.count_item();
            }
            if cx.stamp().is_none() && this.last_sent.is_none() {
                *this.due = None;
                let flow = consumer(item);
                cx.set_stamp(None);
                return flow;
            }
            if !is_in_time(this.due, this.last_sent) {
                return Break(());
            }
            let flow = consumer(item);
            cx.set_stamp(*this.last_sent);
            flow
        };
        let polled = cx.with_deadline(|| Pin::new(&mut *this.upstream).poll_drain(cx, &mut pass));
        let has_yielded = polled.is_pending() && (cx.has_yielded() || !has_budget_remaining());
        let had_yielded = std::mem::replace(this.has_yielded, has_yielded);
        match polled {
            Poll::Ready(Stop::Complete | Stop::Failed(_)) => _ = is_in_time(this.due, this.last_sent),
            Poll::Ready(Stop::Paused) => {}
            Poll::Pending => {
                // The upstream has cleared the stamp if it is busy with work that it could not begin sooner.
                let last_sent = this.last_sent.take().filter(|_| cx.stamp().is_some());
                *this.due = this.due.or(gap_due(&last_sent)).or_else(|| deadline(Instant::now(), limit));
                // After a yield, hot signals from before the deadline may still be unread.
                let is_before_due = |stamp: Stamp| stamp.origin == Origin::Sent && Some(stamp.time) < *this.due;
                if cx.has_yielded() && cx.stamp().is_some_and(is_before_due) {
                    return Poll::Pending;
                }
                if let Some(watchdog) = this.watchdog {
                    watchdog.arm(limit);
                }
                // It may have had no turn in which to give an item that came while this thread was busy.
                if has_yielded && !had_yielded {
                    return Poll::Pending;
                }
                ready!(this.timer.poll_signal(*this.due, cx));
                missed = *this.due;
            }
        }
        let Some(missed) = missed else { return polled };
        cx.set_stamp(Some(Stamp::timer(missed).fired()));
        Poll::Ready(Stop::Failed(this.timeout.expired()))
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        let polled = Pin::new(this.upstream).poll_progress(cx);
        // An end that may have come too late is for `poll_drain` to judge.
        if this.last_sent.is_some() || this.due.is_some() { Poll::Pending } else { polled }
    }
}
