//! A deadline that can be moved, and needs no runtime until it is waited for.

use crate::plumbing::{Hint, PollContext, Stamp};
use crate::runtime;
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::runtime::{Handle, Id};
use tokio::time::{Instant, Sleep, sleep_until};

/// Longer than this means never. tokio adds to a deadline, so one near the end of time would overflow.
const FOREVER: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// `None` means never.
#[inline]
pub fn deadline(from: Instant, wait: Duration) -> Option<Instant> {
    from.checked_add(wait).filter(|_| wait < FOREVER)
}

/// A periodic timer that keeps its place among hot signals makes up for at most this many periods. Otherwise a period
/// that is shorter than the work on one tick would hold those signals back for ever.
const MAX_LATE_PERIODS: u32 = 1024;

/// Whether a periodic timer can still make up for all the ticks since `due`.
pub fn can_catch_up(due: Instant, period: Duration, now: Instant) -> bool {
    now.saturating_duration_since(due) <= period.saturating_mul(MAX_LATE_PERIODS)
}

#[pin_project]
#[derive(Default)]
pub struct Timer {
    #[pin]
    sleep: Option<Sleep>,
    /// The runtime that was current when `sleep` was made.
    made_in: Option<Id>,
}

impl Timer {
    /// Like `poll_until`, for a timer that gives a signal, which takes its place among those of other inputs.
    pub fn poll_signal(self: Pin<&mut Self>, deadline: Option<Instant>, cx: PollContext<'_>) -> Poll<Instant> {
        let Some(stamp) = deadline.map(Stamp::timer) else { return Poll::Pending };
        match self.poll_until(deadline, cx) {
            Poll::Ready(now) if cx.admit(stamp) => Poll::Ready(now),
            _ => {
                cx.report(stamp);
                Poll::Pending
            }
        }
    }

    /// Ready with the present time once `deadline` has come.
    ///
    /// It reads the clock itself, so that a task that never lets its runtime look at timers still meets its deadline.
    pub fn poll_until(self: Pin<&mut Self>, deadline: Option<Instant>, cx: PollContext<'_>) -> Poll<Instant> {
        let Some(deadline) = deadline else { return Poll::Pending };
        let now = Instant::now();
        if now >= deadline {
            // Whoever only inspects this source relies on the wake-up, which tokio's timer may not have sent yet.
            if cx.has_hint(Hint::WantsNotes) && self.sleep.as_ref().is_some_and(|sleep| !sleep.is_elapsed()) {
                cx.waker().wake_by_ref();
            }
            return Poll::Ready(now);
        }
        let this = self.project();
        let (mut slot, current) = (this.sleep, Handle::try_current().ok().map(|runtime| runtime.id()));
        let has_moved = std::mem::replace(this.made_in, current) != current;
        match slot.as_mut().as_pin_mut() {
            // A sleep panics if it is polled once its runtime begins to shut down. It is then soon over, too early,
            // but the task that the runtime dropped may get to another thread before that.
            Some(sleep) if !has_moved && !sleep.is_elapsed() => {
                if sleep.deadline() != deadline {
                    sleep.reset(deadline);
                }
            }
            _ => slot.set(Some(runtime::with_any(|| sleep_until(deadline)))),
        }
        slot.as_pin_mut().expect("set above").poll(&mut cx.task_context()).map(|()| deadline)
    }
}
