//! Items made by the clock.

use super::timer::{Timer, deadline};
use crate::operator::nonzero;
use crate::operator::source::publisher;
use crate::protocol::{Publisher, Sink, Source, Stop, Turn};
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
    publisher(move |_| Ticks {
        timer: Timer::default(),
        due: deadline(Instant::now(), first),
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
    /// `None` for a single tick.
    period: Option<Duration>,
    count: u64,
    waiting: bool,
}

impl Source for Ticks {
    type Item = u64;

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<u64>) -> Poll<Stop> {
        let mut this = self.project();
        while *this.count == 0 || this.period.is_some() {
            let waited = std::mem::replace(this.waiting, true);
            let now = ready!(this.timer.as_mut().poll_until(*this.due, turn));
            if let (Some(due), Some(period)) = (*this.due, *this.period) {
                ready!(turn.poll_step());
                // A consumer that keeps up sees no drift; a late one gets a full period, never a burst.
                let on_schedule = deadline(due, period).filter(|&next| waited && next > now);
                *this.due = on_schedule.or_else(|| deadline(now, period));
            }
            *this.waiting = false;
            *this.count += 1;
            if sink(*this.count - 1).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
        Poll::Ready(Stop::Complete)
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}
