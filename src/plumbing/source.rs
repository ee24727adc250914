//! One running subscription.

use super::{BoxSource, PollContext};
use crate::error::{Error, Result};
use std::ops::ControlFlow::{self, Break};
use std::pin::Pin;
use std::task::{Poll, ready};

/// Takes items, and breaks when it wants no more for now.
pub trait Consumer<T>: FnMut(T) -> ControlFlow<()> {}
impl<T, F: FnMut(T) -> ControlFlow<()> + ?Sized> Consumer<T> for F {}

/// Why [`Source::poll_drain`] stopped.
pub enum Stop {
    Complete,
    Failed(Error),
    /// The consumer broke. A source says this whenever it does, even if that item was its last.
    Paused,
}

impl Stop {
    /// How the source ended, if it did.
    #[inline]
    pub fn into_end(self) -> Option<Result<()>> {
        match self {
            Self::Complete => Some(Ok(())),
            Self::Failed(error) => Some(Err(error)),
            Self::Paused => None,
        }
    }
}

impl From<Result<()>> for Stop {
    #[inline]
    fn from(end: Result<()>) -> Self {
        end.map_or_else(Self::Failed, |()| Self::Complete)
    }
}

/// Which sources a caller of [`Source::take_tail`] can go on with.
#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    /// One that gives exactly the signals that were still to come.
    Exact,
    /// Also a `Mono` that may give its value before it completes, since the caller holds that back anyway.
    Unsettled,
    /// Only one that runs as a task of its own, and so can be read from any thread.
    Remote,
}

/// The result of [`Source::drain_to_tail`].
pub enum Drained<T> {
    Polled(Poll<Stop>),
    /// This takes the place of the source, and has not been drained in this call.
    Tail(BoxSource<T>),
}

/// One subscription. Whoever drains it to its end drops it at once, and never polls it again.
pub trait Source: Send + Sized + 'static {
    type Item: Send + 'static;

    /// Pushes items into `consumer` until it breaks, as `Iterator::try_fold` does. This is what makes a chain a loop.
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<Self::Item>) -> Poll<Stop>;

    /// Advances work that is already in flight, and emits nothing. Ready if nothing is left but the end.
    ///
    /// An operator that waits without draining an input calls this on it. Otherwise a request inside that input would
    /// freeze, perhaps while it holds a lock that the operator is waiting for.
    ///
    /// The end stays in place, so a caller that is not ready for it may ignore it. A later poll gives it again,
    /// with its stamp. After a `Pending` the context's stamp means nothing.
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>>;

    /// Says, before the first poll, that nothing shows when its items come relative to those of other sources.
    #[inline]
    fn waive_order(&mut self) {}

    /// Says, before the first poll, that its value is held back until it completes.
    #[inline]
    fn mark_settled(&mut self) {}

    /// Gives up the boxed source that is all that is left of this one, which must then be dropped. The box around this
    /// source goes on with that, so that tail recursion does not nest.
    #[inline]
    fn take_tail(self: Pin<&mut Self>, _: Tail) -> Option<BoxSource<Self::Item>> {
        None
    }

    /// `poll_drain`, which stops as soon as `take_tail` would give a source, and gives that.
    #[inline(always)]
    fn drain_to_tail(
        self: Pin<&mut Self>,
        _: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        Drained::Polled(self.poll_drain(cx, consumer))
    }

    /// Drains one item.
    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Option<Result<Self::Item>>> {
        let mut slot = None;
        let stop = ready!(self.poll_drain(cx, &mut fill(&mut slot)));
        Poll::Ready(match stop {
            Stop::Paused => slot.map(Ok),
            Stop::Failed(error) => Some(Err(error)),
            Stop::Complete => None,
        })
    }

    /// Erases the type, unless that has been done.
    #[inline]
    fn into_boxed(self) -> BoxSource<Self::Item> {
        BoxSource::erased(Box::pin(self))
    }
}

/// Takes one item.
#[inline]
pub fn fill<T>(slot: &mut Option<T>) -> impl Consumer<T> {
    |item| {
        *slot = Some(item);
        Break(())
    }
}

/// Emits what a source has left, if anything, and completes.
#[inline]
pub fn emit_last<T>(item: Option<T>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
    Poll::Ready(if item.is_some_and(|item| consumer(item).is_break()) { Stop::Paused } else { Stop::Complete })
}

/// The progress of a source that has no work in flight.
#[inline]
pub fn complete_if(is_exhausted: bool) -> Poll<Result<()>> {
    if is_exhausted { Poll::Ready(Ok(())) } else { Poll::Pending }
}

/// Lets a closure that is passed as `&mut` carry an attribute.
#[inline(always)]
pub fn consumer_fn<T>(consumer: impl FnMut(T) -> ControlFlow<()>) -> impl Consumer<T> {
    consumer
}
