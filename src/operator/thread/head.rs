//! The first source of a segment that has a scheduler.

use crate::error::{Error, Result};
use crate::plumbing::{BoxSource, Consumer, PollContext, Source, Stop, Tail};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;

/// Stops between two items when its task is cancelled or moved, and turns a scheduler's refusal into an error signal
/// that `retry` and `on_error_resume` can act on.
#[pin_project(!Unpin)]
pub struct Head<S> {
    #[pin]
    source: S,
    drained: bool,
    rejection: Option<Error>,
}

impl<S> Head<S> {
    pub fn new(source: S) -> Self {
        Self { source, drained: false, rejection: None }
    }
}

impl<S: Source> Source for Head<S> {
    type Item = S::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        let this = self.project();
        if cx.is_interrupted() {
            return Poll::Pending;
        }
        *this.drained = true;
        if let Some(error) = this.rejection.take().or_else(|| cx.take_rejection()) {
            return Poll::Ready(Stop::Failed(error));
        }
        let mut interrupted = false;
        let polled = this.source.poll_drain(cx, &mut until_interrupted(cx, consumer, &mut interrupted));
        if interrupted { Poll::Pending } else { polled }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        // Later on, the operators below may be waiting for ever, so the task fails as a whole instead.
        if !*this.drained && this.rejection.is_none() {
            *this.rejection = cx.take_rejection();
        }
        match this.rejection {
            Some(error) => Poll::Ready(Err(error.clone())),
            None if cx.is_interrupted() => Poll::Pending,
            None => this.source.poll_progress(cx),
        }
    }

    /// Any other tail would go on in this segment without a head.
    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        let this = self.project();
        (wanted == Tail::Remote && this.rejection.is_none()).then(|| this.source.take_tail(wanted))?
    }
}

#[inline]
fn until_interrupted<T>(
    cx: PollContext<'_>,
    consumer: &mut impl Consumer<T>,
    interrupted: &mut bool,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| {
        consumer(item)?;
        if cx.is_interrupted() {
            *interrupted = true;
            return Break(());
        }
        Continue(())
    }
}
