//! A futures `Sink` as the end of a chain.

use crate::error::{BoxError, Error, Result};
use crate::operator::source::{OneShot, around};
use crate::plumbing::{Consumer, PollContext, Publisher, Source, Stop, WithContext, complete_if, emit_last};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn forward<T: Send + 'static, K>(items: impl Publisher<T>, target: K) -> impl Publisher<()>
where
    K: futures_util::Sink<T, Error: Into<BoxError>> + Send + 'static,
{
    let target = OneShot::new(target);
    around(items, move |items, scope| {
        target.start(|target| {
            let target = Some(WithContext::start(scope.context(), || target));
            Forward { items: Some(items.subscribe(scope)), target, failure: None }
        })
    })
}

#[pin_project(!Unpin)]
struct Forward<S, K> {
    #[pin]
    items: Option<S>,
    #[pin]
    target: Option<K>,
    failure: Option<Error>,
}

impl<S: Source, K: futures_util::Sink<S::Item, Error: Into<BoxError> + 'static>> Forward<S, K> {
    /// Gives `None` once it has finished before.
    fn pump(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<Option<()>>> {
        let mut this = self.project();
        let Some(mut target) = this.target.as_mut().as_pin_mut() else { return Poll::Ready(Ok(None)) };
        let task_cx = &mut cx.task_context();
        while let Some(items) = this.items.as_mut().as_pin_mut() {
            if target.as_mut().poll_ready(task_cx).map_err(Error::new)?.is_pending() {
                let _ = items.poll_progress(cx);
                return Poll::Pending;
            }
            let mut refusal = None;
            let polled = items.poll_drain(cx, &mut |item| {
                match target.as_mut().start_send(item).map(|()| target.as_mut().poll_ready(task_cx)) {
                    Ok(Poll::Ready(Ok(()))) => return Continue(()),
                    Ok(Poll::Pending) => {}
                    Ok(Poll::Ready(Err(error))) | Err(error) => refusal = Some(Error::new(error)),
                }
                Break(())
            });
            refusal.map_or(Ok(()), Err)?;
            let Poll::Ready(stop) = polled else {
                ready!(target.poll_flush(task_cx)).map_err(Error::new)?;
                return Poll::Pending;
            };
            if let Some(end) = stop.into_end() {
                this.items.set(None);
                *this.failure = end.err();
            }
        }
        // After an error the items before it are flushed, but the sink is not closed as if all had gone well.
        let finished =
            ready!(if this.failure.is_some() { target.poll_flush(task_cx) } else { target.poll_close(task_cx) });
        this.target.set(None);
        Poll::Ready(this.failure.take().map_or(finished.map(Some).map_err(Error::new), Err))
    }
}

impl<S: Source, K: futures_util::Sink<S::Item, Error: Into<BoxError>> + Send + 'static> Source for Forward<S, K> {
    type Item = ();

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<()>) -> Poll<Stop> {
        match ready!(self.pump(cx)) {
            Ok(done) => emit_last(done, consumer),
            Err(error) => Poll::Ready(Stop::Failed(error)),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        if let Some(items) = this.items.as_pin_mut() {
            let _ = items.poll_progress(cx);
        }
        complete_if(this.target.is_none())
    }
}
