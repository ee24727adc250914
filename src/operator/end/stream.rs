//! A subscription as a futures stream.

use super::attended::Attended;
use crate::error::Result;
use crate::operator::thread::isolate;
use crate::protocol::{BoxSource, Publisher, Source, Tally};
use crate::scheduler::blocking::root_context;
use futures::stream::{FusedStream, Stream};
use std::pin::Pin;
use std::task::{Context, Poll};

pub fn into_stream<T: Send + 'static>(
    publisher: impl Publisher<T>,
) -> impl FusedStream<Item = Result<T>> + Send + Unpin {
    let source = Some(Box::pin(isolate(publisher, &root_context(), 0)));
    SourceStream { source, attended: None, budget: Tally::fresh().budget() }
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
    fn attend(&mut self, cx: &Context<'_>, has_item: bool) {
        self.attended = self.source.take().map(|source| Attended::new(BoxSource::Erased(source)));
        match &self.attended {
            Some(attended) if has_item => attended.step_away(),
            // The wakers handed out so far are the consumer's own; another poll replaces them.
            _ => cx.waker().wake_by_ref(),
        }
    }
}

impl<S: Source> Stream for SourceStream<S> {
    type Item = Result<S::Item>;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let tally = Tally::resume(this.budget);
        let polled = match (&mut this.source, &this.attended) {
            (Some(source), _) => source.as_mut().poll_next(tally.turn(cx.waker())),
            (None, Some(attended)) => attended.poll_next(&tally, cx.waker()),
            (None, None) => return Poll::Ready(None),
        };
        this.budget = if polled.is_ready() { tally.budget() } else { Tally::fresh().budget() };
        if matches!(polled, Poll::Ready(None | Some(Err(_)))) {
            (this.source, this.attended) = (None, None);
        } else if tally.overlapped() && this.source.is_some() {
            this.attend(cx, polled.is_ready());
        }
        polled
    }
}

impl<S: Source> FusedStream for SourceStream<S> {
    fn is_terminated(&self) -> bool {
        self.source.is_none() && self.attended.is_none()
    }
}
