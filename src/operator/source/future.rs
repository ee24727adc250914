//! A future as a source.

use crate::error::{BoxError, Error, Result};
use crate::plumbing::{Consumer, PollContext, Source, Stop, complete_if, emit_last};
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

#[pin_project(project = Phase)]
pub enum FutureSource<F: Future> {
    Running {
        #[pin]
        future: F,
        has_waited: bool,
    },
    /// With the output, if it came while the consumer was busy.
    Done(Option<F::Output>),
    Failed(Error),
}

impl<F: Future> FutureSource<F> {
    #[inline]
    pub fn new(future: F) -> Self {
        Self::Running { future, has_waited: false }
    }

    #[inline(always)]
    fn poll_output(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Option<F::Output>> {
        let (future, has_waited) = match self.as_mut().project() {
            Phase::Running { future, has_waited } => (future, has_waited),
            Phase::Done(held) => return Poll::Ready(held.take()),
            Phase::Failed(_) => return Poll::Ready(None),
        };
        let Poll::Ready(output) = future.poll(&mut cx.task_context()) else {
            *has_waited = true;
            cx.note_overlap();
            return Poll::Pending;
        };
        self.set(Self::Done(None));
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

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        if let Self::Failed(error) = &*self {
            return Poll::Ready(Stop::Failed(error.clone()));
        }
        match ready!(self.poll_output(cx)).transpose() {
            Ok(item) => emit_last(item, consumer),
            Err(error) => Poll::Ready(Stop::Failed(Error::new(error))),
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if matches!(*self, Self::Running { has_waited: true, .. }) {
            let output = ready!(self.as_mut().poll_output(cx));
            self.set(match output {
                Some(Err(error)) => Self::Failed(Error::new(error)),
                output => Self::Done(output),
            });
        }
        match &*self {
            Self::Failed(error) => Poll::Ready(Err(error.clone())),
            other => complete_if(matches!(other, Self::Done(None))),
        }
    }
}
