//! Items made by the clock.

use super::timer::{Timer, can_catch_up, deadline};
use crate::error::Result;
use crate::operator::nonzero;
use crate::operator::source::leaf;
use crate::plumbing::{Consumer, Hint, PollContext, Publisher, Source, Stop, complete_if};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;
use tokio::time::Instant;

pub fn delay(wait: Duration) -> impl Publisher<u64> {
    ticks(wait, None)
}

#[track_caller]
pub fn interval(first: Duration, period: Duration) -> impl Publisher<u64> {
    ticks(first, Some(nonzero("period", period)))
}

fn ticks(first: Duration, period: Option<Duration>) -> impl Publisher<u64> {
    leaf(move |_| Ticks {
        timer: Timer::default(),
        due: deadline(Instant::now(), first),
        first: Some(first),
        period,
        count: 0,
        waiting: false,
    })
}

#[pin_project]
struct Ticks {
    #[pin]
    timer: Timer,
    due: Option<Instant>,
    /// The wait for the first tick, until the first poll.
    first: Option<Duration>,
    /// `None` for a single tick.
    period: Option<Duration>,
    count: u64,
    waiting: bool,
}

impl Source for Ticks {
    type Item = u64;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<u64>) -> Poll<Stop> {
        let mut this = self.project();
        let keeps_schedule = cx.has_hint(Hint::KeepsSchedule);
        if let (Some(first), Some(cause)) = (this.first.take(), cx.stamp().filter(|_| keeps_schedule))
            && (cause.is_timer() || cause.arrival().is_some())
        {
            *this.due = (*this.due).min(deadline(cause.time, first));
        }
        while *this.count == 0 || this.period.is_some() {
            if this.period.is_some() {
                ready!(cx.poll_step());
            }
            let waited = std::mem::replace(this.waiting, true);
            let now = ready!(this.timer.as_mut().poll_signal(*this.due, cx));
            if let (Some(due), Some(period)) = (*this.due, *this.period) {
                // A consumer that keeps up sees no drift; a late one gets a full period, never a burst.
                let on_schedule = deadline(due, period)
                    .filter(|&next| keeps_schedule && can_catch_up(next, period, now) || waited && next > now);
                *this.due = on_schedule.or_else(|| deadline(now, period));
            }
            *this.waiting = false;
            *this.count += 1;
            if consumer(*this.count - 1).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
        Poll::Ready(Stop::Complete)
    }

    fn poll_progress(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<Result<()>> {
        complete_if(self.count > 0 && self.period.is_none())
    }
}
