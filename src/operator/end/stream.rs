//! A subscription as a futures stream.

use super::background_driven::BackgroundDriven;
use crate::error::{Error, Result};
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{BoxSource, FollowUp, Hint, PollState, Publisher, Scope, Source, Stop, fill};
use crate::runtime::blocking::root_context;
use futures_util::stream::{FusedStream, Stream};
use std::pin::Pin;
use std::task::{Context, Poll};

/// `consumer_stays` promises that a poll which is pending is followed by another, or by a drop.
#[inline]
pub fn into_stream<T: Send + 'static>(
    publisher: impl Publisher<T>,
    consumer_stays: bool,
) -> impl FusedStream<Item = Result<T>> + Send + Unpin {
    let (source, driven) = match Child::subscribe(publisher, &mut Scope::new(&root_context()), Policy::Inner(0)) {
        Child::Fused(source) => (Some(Box::pin(source)), None),
        Child::Boxed(source) => (None, Some(BackgroundDriven::new(source, consumer_stays))),
    };
    SourceStream { source, driven, consumer_stays, budget: PollState::fresh().budget() }
}

struct SourceStream<S: Source> {
    source: Option<Pin<Box<S>>>,
    /// Takes over from `source` once the pipeline has work in flight between items.
    driven: Option<BackgroundDriven<S::Item>>,
    consumer_stays: bool,
    /// Carried from item to item, so that a stream that is always ready still yields.
    budget: usize,
}

impl<S: Source> SourceStream<S> {
    #[cold]
    fn attend(&mut self) -> Option<&BackgroundDriven<S::Item>> {
        let driven =
            self.driven.insert(BackgroundDriven::new(BoxSource::erased(self.source.take()?), self.consumer_stays));
        driven.note_overlap();
        Some(driven)
    }

    /// Does what the pipeline needs after an item, and has it attended to if it then has work in flight.
    #[inline(never)]
    fn follow_up(&mut self, follow_up: FollowUp, cx: &Context<'_>) {
        let state = PollState::fresh();
        if let Some(source) = self.source.as_mut().filter(|_| follow_up == FollowUp::Once) {
            let _ = source.as_mut().poll_progress(state.context(cx.waker()).hinting(Hint::BetweenItems));
        }
        if (follow_up == FollowUp::WhenWoken || state.follow_up() == FollowUp::WhenWoken)
            && let Some(driven) = self.attend()
        {
            driven.step_away();
        }
    }

    /// Deals with a poll that brought no item.
    #[inline(never)]
    fn wait_or_end(&mut self, polled: Poll<Stop>, overlapped: bool, cx: &Context<'_>) -> Poll<Option<Error>> {
        self.budget = PollState::fresh().budget();
        if polled.is_pending() && overlapped && self.attend().is_some() {
            // The wakers handed out so far are the consumer's own; another poll replaces them.
            cx.waker().wake_by_ref();
        }
        polled.map(|stop| {
            (self.source, self.driven) = (None, None);
            stop.into_end()?.err()
        })
    }

    #[inline(never)]
    fn poll_driven(&mut self, item: &mut Option<S::Item>, cx: &Context<'_>) -> Poll<Stop> {
        let Some(driven) = &mut self.driven else { return Poll::Ready(Stop::Complete) };
        let state = PollState::resume(self.budget);
        let polled = driven.poll_one(item, &state, cx.waker());
        self.budget = state.budget();
        polled
    }
}

impl<S: Source> Stream for SourceStream<S> {
    type Item = Result<S::Item>;

    /// An item takes a path of its own: sharing a value with the other outcomes would send it through memory.
    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let (polled, overlapped) = if let Some(source) = &mut this.source {
            let (state, mut item) = (PollState::resume(this.budget), None);
            let polled = source.as_mut().poll_drain(state.context(cx.waker()), &mut fill(&mut item));
            if let (Poll::Ready(Stop::Paused), Some(item)) = (&polled, item) {
                this.budget = state.budget();
                if state.follow_up() != FollowUp::Nothing {
                    this.follow_up(state.follow_up(), cx);
                }
                return Poll::Ready(Some(Ok(item)));
            }
            (polled, state.follow_up() == FollowUp::WhenWoken)
        } else {
            let mut item = None;
            match (this.poll_driven(&mut item, cx), item) {
                (_, Some(item)) => return Poll::Ready(Some(Ok(item))),
                (polled, None) => (polled, false),
            }
        };
        this.wait_or_end(polled, overlapped, cx).map(|failure| failure.map(Err))
    }
}

impl<S: Source> FusedStream for SourceStream<S> {
    fn is_terminated(&self) -> bool {
        self.source.is_none() && self.driven.is_none()
    }
}
