//! Keeps a request for an item going while the consumer is busy elsewhere.

use crate::error::Result;
use crate::plumbing::{Consumer, Hint, Operator, Origin, PollContext, Publisher, Scope, SignalQueue, Source, Stop};
use pin_project::pin_project;
use std::ops::ControlFlow::Break;
use std::pin::Pin;
use std::task::Poll;

/// When a [`Hold`] asks for the next item before its consumer does.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadsAhead {
    /// After the first item, if an operator downstream seeks the end.
    ToFindTheEnd,
    AfterHotItems,
    AfterEachItem,
}

/// Goes on polling a source that was last `Pending`, and holds that one result.
#[pin_project(!Unpin)]
pub struct Hold<S: Source> {
    #[pin]
    source: Option<S>,
    reads_ahead: ReadsAhead,
    is_asked: bool,
    has_emitted: bool,
    /// Boxed, since most consumers never leave it anything to hold.
    held: Option<Box<SignalQueue<S::Item>>>,
}

impl<S: Source> Hold<S> {
    #[inline]
    pub fn new(source: S, reads_ahead: ReadsAhead) -> Self {
        Self { source: Some(source), reads_ahead, is_asked: false, has_emitted: false, held: None }
    }

    #[inline]
    fn after_item(self: Pin<&mut Self>, cx: PollContext<'_>) {
        let this = self.project();
        *this.has_emitted = true;
        *this.is_asked = match this.reads_ahead {
            ReadsAhead::ToFindTheEnd => false,
            ReadsAhead::AfterHotItems => cx.stamp().is_some_and(|stamp| stamp.origin == Origin::Sent),
            ReadsAhead::AfterEachItem => true,
        };
    }
}

impl<T: Send + 'static> Operator<T> for ReadsAhead {
    type Out = T;
    type Source<S: Source<Item = T>> = Hold<S>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Hold<P::Source> {
        Hold::new(upstream.subscribe(scope), self)
    }
}

impl<S: Source> Source for Hold<S> {
    type Item = S::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        let this = self.as_mut().project();
        let polled = match (this.held.as_mut().and_then(|held| held.poll_drain(cx, consumer)), this.source.as_pin_mut())
        {
            (Some(polled), _) => polled,
            (None, Some(source)) => source.poll_drain(cx, consumer),
            (None, None) => Poll::Ready(Stop::Complete),
        };
        match polled {
            Poll::Pending => *this.is_asked = true,
            Poll::Ready(_) => self.after_item(cx),
        }
        polled
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let mut this = self.as_mut().project();
        let is_holding = this.held.as_ref().is_some_and(|held| held.has_signal());
        let seeks_end =
            *this.has_emitted && *this.reads_ahead == ReadsAhead::ToFindTheEnd && cx.has_hint(Hint::SeeksEnd);
        if let Some(mut source) = this.source.as_mut().as_pin_mut() {
            let mut end = None;
            if !is_holding && !cx.has_hint(Hint::WantsNotes) && (*this.is_asked || seeks_end) {
                let mut hold = |item| {
                    this.held.get_or_insert_default().push(item, cx.stamp());
                    Break(())
                };
                let Poll::Ready(stop) = source.as_mut().poll_drain(cx, &mut hold) else {
                    cx.note_overlap();
                    *this.is_asked = true;
                    return Poll::Pending;
                };
                end = stop.into_end();
            }
            if let Some(end) = end {
                this.held.get_or_insert_default().finish(end, cx.stamp());
                this.source.set(None);
            } else {
                let polled = source.poll_progress(cx);
                return if this.held.as_ref().is_some_and(|held| held.has_signal()) { Poll::Pending } else { polled };
            }
        }
        this.held.as_ref().map_or(Poll::Pending, |held| held.poll_end(cx))
    }
}
