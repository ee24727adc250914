//! The operator that feeds chunks to a decoder.

use crate::error::Result;
use crate::operator::source::around;
use crate::plumbing::{BoxSource, Consumer, Flux, PollContext, Publisher, Shareable, Source, Stop};
use bytes::Bytes;
use std::pin::Pin;
use std::task::{Poll, ready};

/// Gives the same items however the input is cut into chunks.
pub trait Decoder: Send + 'static {
    type Item: Send + 'static;

    /// Takes a chunk, or `None` at the end of the body. It is only called after `next` gave `None`.
    fn push(&mut self, chunk: Option<Bytes>) -> Result<()>;

    /// The next item, or `None` if the input so far holds no more.
    fn next(&mut self) -> Result<Option<Self::Item>>;

    /// Whether the rest of the body is of no interest.
    fn is_finished(&self) -> bool {
        false
    }
}

/// Reads a chunk only when an item is asked for, so a slow consumer slows the socket.
pub fn decode<D: Decoder>(
    chunks: Flux<Bytes>,
    decoder: impl FnOnce() -> D + Shareable,
) -> Flux<D::Item, impl Publisher<D::Item>> {
    Flux::new(around(chunks.0, move |chunks, scope| Decode {
        chunks: Some(chunks.subscribe(scope)),
        decoder: decoder(),
    }))
}

struct Decode<D> {
    chunks: Option<BoxSource<Bytes>>,
    decoder: D,
}

impl<D> Unpin for Decode<D> {}

impl<D: Decoder> Decode<D> {
    fn drain(&mut self, cx: PollContext<'_>, consumer: &mut impl Consumer<D::Item>) -> Poll<Result<Stop>> {
        loop {
            ready!(cx.poll_step());
            if let Some(item) = self.decoder.next()? {
                if consumer(item).is_break() {
                    return Poll::Ready(Ok(Stop::Paused));
                }
                continue;
            }
            self.chunks.take_if(|_| self.decoder.is_finished());
            let Some(chunks) = &mut self.chunks else { return Poll::Ready(Ok(Stop::Complete)) };
            let chunk = ready!(Pin::new(chunks).poll_next(cx)).transpose()?;
            self.chunks.take_if(|_| chunk.is_none());
            self.decoder.push(chunk)?;
        }
    }
}

impl<D: Decoder> Source for Decode<D> {
    type Item = D::Item;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<D::Item>) -> Poll<Stop> {
        self.get_mut().drain(cx, consumer).map(|outcome| outcome.unwrap_or_else(Stop::Failed))
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if let Some(chunks) = &mut self.get_mut().chunks {
            let _ = Pin::new(chunks).poll_progress(cx);
        }
        Poll::Pending
    }
}
