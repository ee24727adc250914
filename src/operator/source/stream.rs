//! A futures stream as a source.

use crate::error::{BoxError, Error};
use crate::operator::hold::Hold;
use crate::protocol::{Sink, Source, Stop, Turn};
use futures_util::Stream;
use pin_project::pin_project;
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn stream_source<T: Send + 'static, E: Into<BoxError>>(
    stream: impl Stream<Item = Result<T, E>> + Send + 'static,
) -> impl Source<Item = T> {
    Hold::new(StreamSource(stream))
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
