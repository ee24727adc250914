//! A future as a source.

use crate::error::{BoxError, Error};
use crate::protocol::{Sink, Source, Stop, Turn, emit_last};
use pin_project::pin_project;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// `future.map(Ok)`, which the compiler does not inline.
#[pin_project]
pub struct AlwaysOk<F>(#[pin] pub F);

impl<F: Future> Future for AlwaysOk<F> {
    type Output = Result<F::Output, Infallible>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().0.poll(cx).map(Ok)
    }
}

#[pin_project]
pub struct FutureSource<F: Future> {
    #[pin]
    future: Option<F>,
    started: bool,
    /// The output, if it came while the consumer was busy.
    held: Option<F::Output>,
}

impl<F: Future> FutureSource<F> {
    #[inline]
    pub fn new(future: F) -> Self {
        Self { future: Some(future), started: false, held: None }
    }

    #[inline]
    fn poll_output(self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<Option<F::Output>> {
        let mut this = self.project();
        let Some(future) = this.future.as_mut().as_pin_mut() else { return Poll::Ready(this.held.take()) };
        *this.started = true;
        let output = ready!(future.poll(&mut turn.context()));
        this.future.set(None);
        Poll::Ready(Some(output))
    }
}

impl<T, E, F> Source for FutureSource<F>
where
    T: Send + 'static,
    E: Into<BoxError> + Send + 'static,
    F: Future<Output = Result<T, E>> + Send + 'static,
{
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        match ready!(self.poll_output(turn)).transpose() {
            Ok(item) => emit_last(item, sink),
            Err(error) => Poll::Ready(Stop::Failed(Error::new(error))),
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        if self.started
            && let Poll::Ready(output) = self.as_mut().poll_output(turn)
        {
            *self.project().held = output;
        }
    }
}
