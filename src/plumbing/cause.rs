//! The memory of a hot signal that an operator has passed without demand.

use super::{PollContext, Stamp};
use std::task::Poll;

/// What follows from such a signal must come out in its place, with its stamp. Boxed, since it is rare.
#[derive(Default)]
pub struct Cause(Option<Box<Stamp>>);

impl Cause {
    #[inline]
    pub fn of(stamp: Option<Stamp>) -> Self {
        Self(stamp.filter(|stamp| !stamp.is_timer()).map(Box::new))
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn stamp(&self) -> Option<Stamp> {
        self.0.as_deref().copied()
    }

    /// Keeps the stamp of the end that `poll_progress` has just given.
    #[inline]
    pub fn keep(&mut self, cx: PollContext<'_>) {
        *self = Self::of(cx.stamp());
    }

    /// Ready if what follows may pass, which then has the stamp. For the start of `poll_progress`.
    #[inline]
    pub fn poll_admit(&self, cx: PollContext<'_>) -> Poll<()> {
        if self.0.as_deref().is_none_or(|&stamp| cx.admit(stamp)) { Poll::Ready(()) } else { Poll::Pending }
    }

    /// The same for the start of `poll_drain`, whose caller remembers the stamp from then on.
    #[inline]
    pub fn poll_take(&mut self, cx: PollContext<'_>) -> Poll<()> {
        match self.0 {
            None => Poll::Ready(()),
            Some(_) => self.poll_admit(cx).map(|()| self.0 = None),
        }
    }
}
