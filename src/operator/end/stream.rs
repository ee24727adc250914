//! A subscription as a futures stream.

use super::attended::Attended;
use crate::error::{Error, Result};
use crate::operator::thread::{Local, isolate};
use crate::protocol::{BoxSource, Publisher, Source, Stop, Tally, fill};
use crate::scheduler::blocking::root_context;
use futures_util::stream::{FusedStream, Stream};
use std::pin::Pin;
use std::task::{Context, Poll};

#[inline]
pub fn into_stream<T: Send + 'static>(
    publisher: impl Publisher<T>,
) -> impl FusedStream<Item = Result<T>> + Send + Unpin {
    let (source, attended) = match isolate(publisher, &root_context(), 0) {
        Local::Fused(source) => (Some(Box::pin(source)), None),
        Local::Boxed(source) => (None, Some(Attended::new(source))),
    };
    SourceStream { source, attended, budget: Tally::fresh().budget() }
}

struct SourceStream<S: Source> {
    source: Option<Pin<Box<S>>>,
    /// Takes over from `source` once the pipeline has work in flight between items.
    attended: Option<Attended<S::Item>>,
    /// Carried from item to item, so that a stream that is always ready still yields.
    budget: usize,
}

impl<S: Source> SourceStream<S> {
    #[cold]
    fn attend(&mut self) -> Option<&Attended<S::Item>> {
        let attended = self.attended.insert(Attended::new(BoxSource::Erased(self.source.take()?)));
        attended.note_overlap();
        Some(attended)
    }

    #[cold]
    fn attend_after_item(&mut self) {
        self.attend().into_iter().for_each(Attended::step_away);
    }

    /// Deals with a poll that brought no item.
    #[inline(never)]
    fn wait_or_end(&mut self, polled: Poll<Stop>, overlapped: bool, cx: &Context<'_>) -> Poll<Option<Error>> {
        self.budget = Tally::fresh().budget();
        if polled.is_pending() && overlapped && self.attend().is_some() {
            // The wakers handed out so far are the consumer's own; another poll replaces them.
            cx.waker().wake_by_ref();
        }
        polled.map(|stop| {
            (self.source, self.attended) = (None, None);
            stop.into_end()?.err()
        })
    }

    #[inline(never)]
    fn poll_attended(&mut self, item: &mut Option<S::Item>, cx: &Context<'_>) -> Poll<Stop> {
        let Some(attended) = &mut self.attended else { return Poll::Ready(Stop::Complete) };
        let tally = Tally::resume(self.budget);
        let polled = attended.poll_one(item, &tally, cx.waker());
        self.budget = tally.budget();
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
            let (tally, mut item) = (Tally::resume(this.budget), None);
            let polled = source.as_mut().poll_drain(tally.turn(cx.waker()), &mut fill(&mut item));
            if let (Poll::Ready(Stop::Paused), Some(item)) = (&polled, item) {
                this.budget = tally.budget();
                if tally.overlapped() {
                    this.attend_after_item();
                }
                return Poll::Ready(Some(Ok(item)));
            }
            (polled, tally.overlapped())
        } else {
            let mut item = None;
            match (this.poll_attended(&mut item, cx), item) {
                (_, Some(item)) => return Poll::Ready(Some(Ok(item))),
                (polled, None) => (polled, false),
            }
        };
        this.wait_or_end(polled, overlapped, cx).map(|failure| failure.map(Err))
    }
}

impl<S: Source> FusedStream for SourceStream<S> {
    fn is_terminated(&self) -> bool {
        self.source.is_none() && self.attended.is_none()
    }
}
