//! One input of an operator that needs an item from each.

use crate::error::Error;
use crate::operator::flatten::PREFETCH;
use crate::operator::thread::Local;
use crate::protocol::{Source, Turn, fill};
use pin_project::pin_project;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Poll, ready};

/// A source, and the items read ahead from it.
#[pin_project(!Unpin)]
pub struct Input<S: Source> {
    #[pin]
    source: Option<Local<S>>,
    /// Apart from `rest`, so that inputs that keep in step are small and allocate nothing.
    head: Option<S::Item>,
    #[expect(clippy::box_collection, reason = "a subscription is moved several times before it runs")]
    rest: Option<Box<VecDeque<S::Item>>>,
    failure: Option<Error>,
}

impl<S: Source> Input<S> {
    #[inline]
    pub fn new(source: Local<S>) -> Self {
        Self { source: Some(source), head: None, rest: None, failure: None }
    }

    #[inline]
    pub fn has_item(&self) -> bool {
        self.head.is_some()
    }

    #[inline]
    pub fn pop(self: Pin<&mut Self>) -> Option<S::Item> {
        let this = self.project();
        std::mem::replace(this.head, this.rest.as_mut().and_then(|rest| rest.pop_front()))
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.source.is_none() && self.head.is_none()
    }

    /// The source's error, even if items are left.
    #[inline]
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Asks for an item unless one is waiting.
    #[inline(always)]
    pub fn poll_head(self: Pin<&mut Self>, turn: Turn<'_>) {
        if self.head.is_none() {
            let _ = self.read(turn);
        }
    }

    /// Reads up to the prefetch, which also brings an end or an error to light while another input is waited for.
    pub fn read_ahead(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        turn.aside(|| {
            while self.rest.as_ref().map_or(0, |rest| rest.len()) + 1 < PREFETCH {
                if self.as_mut().read(turn).is_pending() {
                    return;
                }
            }
            self.poll_progress(turn);
        });
    }

    pub fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        if let Some(source) = self.project().source.as_pin_mut() {
            source.poll_progress(turn);
        }
    }

    /// Drops the source, and keeps its items.
    pub fn cancel(self: Pin<&mut Self>) {
        self.project().source.set(None);
    }

    /// Ready if an item came.
    #[inline(always)]
    fn read(self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        let mut this = self.project();
        let Some(source) = this.source.as_mut().as_pin_mut() else { return Poll::Pending };
        let mut item = None;
        let stop = ready!(source.poll_drain(turn, &mut fill(&mut item)));
        if let Some(end) = stop.into_end() {
            this.source.set(None);
            *this.failure = end.err();
            return Poll::Pending;
        }
        match this.head {
            None => *this.head = item,
            Some(_) => this.rest.get_or_insert_default().extend(item),
        }
        Poll::Ready(())
    }
}
