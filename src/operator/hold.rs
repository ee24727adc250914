//! Keeps a request for an item going while the consumer is busy elsewhere.

use crate::error::Result;
use crate::protocol::{Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

/// Goes on polling a source that was last `Pending`, and holds that one result.
#[pin_project(!Unpin)]
pub struct Hold<S: Source> {
    #[pin]
    source: Option<S>,
    waiting: bool,
    held: Option<Result<S::Item>>,
}

impl<S: Source> Hold<S> {
    #[inline]
    pub fn new(source: S) -> Self {
        Self { source: Some(source), waiting: false, held: None }
    }
}

impl<S: Source> Source for Hold<S> {
    type Item = S::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<S::Item>) -> Poll<Stop> {
        let this = self.project();
        match this.held.take().map(|held| held.map(&mut *sink)) {
            Some(Err(error)) => return Poll::Ready(Stop::Failed(error)),
            Some(Ok(flow)) if flow.is_break() => return Poll::Ready(Stop::Paused),
            _ => {}
        }
        let Some(source) = this.source.as_pin_mut() else { return Poll::Ready(Stop::Complete) };
        let polled = source.poll_drain(turn, sink);
        *this.waiting = polled.is_pending();
        polled
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        let mut this = self.project();
        if *this.waiting
            && let Some(source) = this.source.as_mut().as_pin_mut()
        {
            let Poll::Ready(next) = source.poll_next(turn) else { return };
            *this.waiting = false;
            if !matches!(next, Some(Ok(_))) {
                this.source.set(None);
            }
            *this.held = next;
        }
        if let Some(source) = this.source.as_pin_mut() {
            source.poll_progress(turn);
        }
    }
}
