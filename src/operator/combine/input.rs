//! One input of an operator that needs an item from each.

use crate::error::Error;
use crate::operator::flatten::PREFETCH;
use crate::operator::thread::Local;
use crate::protocol::{Source, Stop, Turn, fill};
use pin_project::pin_project;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::Poll;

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
        self.head.is_some() || self.rest.as_ref().is_some_and(|rest| !rest.is_empty())
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.source.is_none() && !self.has_item()
    }

    /// The source's error, even if items are left.
    #[inline]
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// The first item that is waiting, or else one that the source has ready.
    #[inline(always)]
    pub fn take(mut self: Pin<&mut Self>, turn: Turn<'_>) -> Option<S::Item> {
        let this = self.as_mut().project();
        if this.head.is_some() {
            return this.head.take();
        }
        match this.rest {
            Some(rest) if !rest.is_empty() => rest.pop_front(),
            _ => self.read(turn),
        }
    }

    /// Undoes `take`.
    #[inline]
    pub fn put_back(self: Pin<&mut Self>, item: Option<S::Item>) {
        *self.project().head = item;
    }

    /// Reads up to the prefetch, which also brings an end or an error to light while another input is waited for.
    pub fn read_ahead(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        turn.aside(|| {
            while self.rest.as_ref().map_or(0, |rest| rest.len()) + usize::from(self.head.is_some()) < PREFETCH {
                let Some(item) = self.as_mut().read(turn) else { return };
                match self.has_item() {
                    true => self.as_mut().project().rest.get_or_insert_default().push_back(item),
                    false => self.as_mut().put_back(Some(item)),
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

    #[inline(always)]
    fn read(self: Pin<&mut Self>, turn: Turn<'_>) -> Option<S::Item> {
        let mut this = self.project();
        let mut item = None;
        let polled = this.source.as_mut().as_pin_mut()?.poll_drain(turn, &mut fill(&mut item));
        if let Poll::Ready(Some(end)) = polled.map(Stop::into_end) {
            this.source.set(None);
            *this.failure = end.err();
        }
        item
    }
}
