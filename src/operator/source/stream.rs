//! A futures stream as a source.

use crate::error::{BoxError, Error, Result};
use crate::operator::hold::{Hold, ReadsAhead};
use crate::plumbing::{Consumer, Note, PollContext, Source, Stop};
use futures_util::Stream;
use pin_project::pin_project;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub fn stream_source<T: Send + 'static, E: Into<BoxError> + 'static>(
    stream: impl Stream<Item = Result<T, E>> + Send + 'static,
) -> impl Source<Item = T> {
    Hold::new(StreamSource { stream, has_waited: false }, ReadsAhead::ToFindTheEnd)
}

/// The items that `receive` puts in a list, until it puts none. A channel is read faster that way.
pub fn in_batches<T>(mut receive: impl FnMut(&mut Context<'_>, &mut Vec<T>) -> Poll<usize>) -> impl Stream<Item = T> {
    let mut waiting = VecDeque::new();
    futures_util::stream::poll_fn(move |task_cx| {
        if waiting.is_empty() {
            let mut batch = Vec::from(std::mem::take(&mut waiting));
            let received = receive(task_cx, &mut batch);
            waiting = batch.into();
            ready!(received);
        }
        Poll::Ready(waiting.pop_front())
    })
}

#[pin_project]
struct StreamSource<S> {
    #[pin]
    stream: S,
    has_waited: bool,
}

impl<T: Send + 'static, E: Into<BoxError> + 'static, S: Stream<Item = Result<T, E>> + Send + 'static> Source
    for StreamSource<S>
{
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let mut this = self.project();
        cx.set_stamp(None);
        loop {
            ready!(cx.poll_step());
            let polled = this.stream.as_mut().poll_next(&mut cx.task_context());
            *this.has_waited |= polled.is_pending();
            return Poll::Ready(match ready!(polled) {
                Some(Ok(item)) => match consumer(item).is_break() {
                    true => Stop::Paused,
                    false => continue,
                },
                Some(Err(error)) => Stop::Failed(Error::new(error)),
                None => Stop::Complete,
            });
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        cx.note(if self.has_waited { Note::Backlog } else { Note::Unbounded });
        Poll::Pending
    }
}
