//! A deadline that can be moved, and needs no runtime until it is waited for.

use crate::protocol::Turn;
use crate::scheduler::runtime;
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::time::{Instant, Sleep, sleep_until};

/// Longer than this means never. tokio adds to a deadline, so one near the end of time would overflow.
const FOREVER: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// `None` means never.
#[inline]
pub fn deadline(from: Instant, wait: Duration) -> Option<Instant> {
    from.checked_add(wait).filter(|_| wait < FOREVER)
}

#[pin_project]
#[derive(Default)]
pub struct Timer {
    #[pin]
    sleep: Option<Sleep>,
}

impl Timer {
    /// Ready with the present time once `deadline` has come.
    ///
    /// It reads the clock itself, so that a task that never lets its runtime look at timers still meets its deadline.
    pub fn poll_until(self: Pin<&mut Self>, deadline: Option<Instant>, turn: Turn<'_>) -> Poll<Instant> {
        let Some(deadline) = deadline else { return Poll::Pending };
        let now = Instant::now();
        if now >= deadline {
            return Poll::Ready(now);
        }
        let mut slot = self.project().sleep;
        match slot.as_mut().as_pin_mut() {
            // A sleep that is over too early belongs to a runtime that has shut down, and would panic if polled.
            Some(sleep) if !sleep.is_elapsed() => {
                if sleep.deadline() != deadline {
                    sleep.reset(deadline);
                }
            }
            _ => slot.set(Some(runtime::with_any(|| sleep_until(deadline)))),
        }
        slot.as_pin_mut().expect("set above").poll(&mut turn.context()).map(|()| deadline)
    }
}
