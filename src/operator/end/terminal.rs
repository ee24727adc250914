//! A pipeline with a consumer that runs once.

use crate::error::Result;
use crate::runtime::blocking::block_on;
use pin_project::pin_project;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

/// The future of a terminal such as [`try_for_each`](crate::Flux::try_for_each), which can also be blocked on.
///
/// # Cancel safety
///
/// It subscribes at its first poll, and dropping it cancels the subscription and the call that is running.
#[pin_project]
#[must_use = "a terminal does nothing until it is awaited or blocked on"]
pub struct Terminal<F>(#[pin] F);

impl<T, F: Future<Output = Result<T>>> Terminal<F> {
    pub(crate) fn new(future: F) -> Self {
        Self(future)
    }

    /// Runs it on this thread, by the rules of [`Mono::block`](crate::Mono::block).
    pub fn block(self) -> Result<T> {
        block_on(self.0, None)
    }
}

impl<F: Future> Future for Terminal<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.project().0.poll(cx)
    }
}

impl<F> fmt::Debug for Terminal<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terminal").finish_non_exhaustive()
    }
}
