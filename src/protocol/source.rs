//! One running subscription.

use super::{BoxSource, Turn};
use crate::error::{Error, Result};
use std::ops::ControlFlow::{self, Break};
use std::pin::Pin;
use std::task::{Poll, ready};

/// Takes items, and breaks when it wants no more for now.
pub trait Sink<T>: FnMut(T) -> ControlFlow<()> {}
impl<T, F: FnMut(T) -> ControlFlow<()> + ?Sized> Sink<T> for F {}

/// Why [`Source::poll_drain`] stopped.
pub enum Stop {
    Complete,
    Failed(Error),
    /// The sink broke. A source says this whenever it does, even if that item was its last.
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

/// One subscription. Whoever sees it end drops it at once, and never polls it again.
pub trait Source: Send + Sized + 'static {
    type Item: Send + 'static;

    /// Pushes items into `sink` until it breaks, as `Iterator::try_fold` does. This is what makes a chain a loop.
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<Self::Item>) -> Poll<Stop>;

    /// Advances work that is already in flight, and emits nothing.
    ///
    /// An operator that waits without draining an input calls this on it. Otherwise a request inside that input would
    /// freeze, perhaps while it holds a lock that the operator is waiting for.
    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>);

    /// Drains one item.
    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<Option<Result<Self::Item>>> {
        let mut slot = None;
        let stop = ready!(self.poll_drain(turn, &mut fill(&mut slot)));
        Poll::Ready(match stop {
            Stop::Paused => slot.map(Ok),
            Stop::Failed(error) => Some(Err(error)),
            Stop::Complete => None,
        })
    }

    /// Erases the type, unless that has been done.
    #[inline]
    fn into_boxed(self) -> BoxSource<Self::Item> {
        BoxSource::Erased(Box::pin(self))
    }
}

/// Takes one item.
#[inline]
pub fn fill<T>(slot: &mut Option<T>) -> impl Sink<T> {
    |item| {
        *slot = Some(item);
        Break(())
    }
}

/// Emits what a source has left, if anything, and completes.
#[inline]
pub fn emit_last<T>(item: Option<T>, sink: &mut impl Sink<T>) -> Poll<Stop> {
    Poll::Ready(if item.is_some_and(|item| sink(item).is_break()) { Stop::Paused } else { Stop::Complete })
}

/// Clears `is_empty` when an item passes.
#[inline]
pub fn noting_items<T>(is_empty: &mut bool, sink: &mut impl Sink<T>) -> impl Sink<T> {
    #[inline(always)]
    move |item| {
        *is_empty = false;
        sink(item)
    }
}

/// Lets a closure that is passed as `&mut` carry an attribute.
#[inline(always)]
pub fn sink_fn<T>(sink: impl FnMut(T) -> ControlFlow<()>) -> impl Sink<T> {
    sink
}
