//! A futures stream as a source.

use crate::error::{BoxError, Error};
use crate::operator::hold::Hold;
use crate::protocol::{Sink, Source, Stop, Turn};
use futures_util::Stream;
use pin_project::pin_project;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub fn stream_source<T: Send + 'static, E: Into<BoxError>>(
    stream: impl Stream<Item = Result<T, E>> + Send + 'static,
) -> impl Source<Item = T> {
    Hold::new(StreamSource(stream))
}

/// The items that `receive` puts in a list, until it puts none. A channel is read faster that way.
pub fn in_batches<T>(mut receive: impl FnMut(&mut Context<'_>, &mut Vec<T>) -> Poll<usize>) -> impl Stream<Item = T> {
    let mut waiting = VecDeque::new();
    futures_util::stream::poll_fn(move |cx| {
        if waiting.is_empty() {
            let mut batch = Vec::from(std::mem::take(&mut waiting));
            let received = receive(cx, &mut batch);
            waiting = batch.into();
            ready!(received);
        }
        Poll::Ready(waiting.pop_front())
    })
}

#[pin_project]
struct StreamSource<S>(#[pin] S);

impl<T: Send + 'static, E: Into<BoxError>, S: Stream<Item = Result<T, E>> + Send + 'static> Source for StreamSource<S> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let mut stream = self.project().0;
        loop {
            ready!(turn.poll_step());
            return Poll::Ready(match ready!(stream.as_mut().poll_next(&mut turn.context())) {
                Some(Ok(item)) => match sink(item).is_break() {
                    true => Stop::Paused,
                    false => continue,
                },
                Some(Err(error)) => Stop::Failed(Error::new(error)),
                None => Stop::Complete,
            });
        }
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}
