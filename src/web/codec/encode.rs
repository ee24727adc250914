//! The operator that writes items into chunks.

use crate::error::Result;
use crate::operator::source::leaf;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{Consumer, Flux, PollContext, Publisher, Scope, Shareable, Source, Stop};
use bytes::Bytes;
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;

/// A chunk is closed when it reaches this size, even if more items are ready.
const CHUNK: usize = 32 << 10;

/// Items that a source with a scheduler of its own may make ahead of the socket.
const PREFETCH: usize = 32;

/// How items are laid out in a body.
pub trait Framing<T>: Shareable {
    fn item(&mut self, item: T, out: &mut Vec<u8>) -> Result<()>;

    /// Follows the last item, but never an error.
    fn end(&mut self, _out: &mut Vec<u8>) {}
}

/// Items that are ready share a chunk, and none waits for another. No chunk is empty.
pub fn encode<T: Send + 'static>(items: Flux<T, impl Publisher<T>>, framing: impl Framing<T>) -> Flux<Bytes> {
    // In the same segment, the items of a source that blocks on its own scheduler would all look ready.
    let subscribe = move |context: &_| Encode {
        items: Some(Child::subscribe(items.0, &mut Scope::new(context), Policy::Inner(PREFETCH))),
        framing,
        end: None,
        last_size: 0,
    };
    Flux::new(leaf(move |scope| subscribe(scope.context()))).boxed()
}

#[pin_project(!Unpin)]
struct Encode<S, F> {
    #[pin]
    items: Option<S>,
    framing: F,
    /// How `items` ended, to be told after the last chunk.
    end: Option<Result<()>>,
    last_size: usize,
}

impl<S: Source, F: Framing<S::Item>> Encode<S, F> {
    /// Writes what is ready. It is `Pending` if the source then had to wait.
    fn fill(self: Pin<&mut Self>, cx: PollContext<'_>, out: &mut Vec<u8>) -> Poll<()> {
        let mut this = self.project();
        let Some(items) = this.items.as_mut().as_pin_mut() else { return Poll::Ready(()) };
        let polled = items.poll_drain(cx, &mut |item| {
            let start = out.len();
            if start == 0 {
                out.reserve(*this.last_size);
            }
            if let Err(error) = this.framing.item(item, out) {
                out.truncate(start);
                *this.end = Some(Err(error));
                return Break(());
            }
            if out.len() < CHUNK { Continue(()) } else { Break(()) }
        });
        let polled = polled.map(|stop| *this.end = this.end.take().or(stop.into_end()));
        if let Some(end) = this.end {
            this.items.set(None);
            end.iter().for_each(|()| this.framing.end(out));
        }
        *this.last_size = (out.len() + out.len() / 8).min(2 * CHUNK);
        polled
    }
}

impl<S: Source, F: Framing<S::Item>> Source for Encode<S, F> {
    type Item = Bytes;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<Bytes>) -> Poll<Stop> {
        loop {
            let mut chunk = Vec::new();
            let is_waiting = self.as_mut().fill(cx, &mut chunk).is_pending();
            if !chunk.is_empty() {
                if is_waiting {
                    cx.note_overlap();
                }
                if consumer(chunk.into()).is_break() {
                    return Poll::Ready(Stop::Paused);
                }
            }
            if is_waiting {
                return Poll::Pending;
            }
            if let Some(end) = self.as_mut().project().end.take() {
                return Poll::Ready(end.into());
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if let Some(items) = self.project().items.as_pin_mut() {
            let _ = items.poll_progress(cx);
        }
        Poll::Pending
    }
}
