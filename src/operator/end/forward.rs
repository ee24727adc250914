//! A futures `Sink` as the end of a chain.

use crate::error::{BoxError, Error, Result};
use crate::operator::source::{one_shot, publisher};
use crate::protocol::{BoxSource, Flux, Mono, Publisher, Sink, Source, Stop, Turn, emit_last};
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn forward<T: Send + 'static, K>(items: Flux<T>, target: K) -> Mono<()>
where
    K: futures_util::Sink<T, Error: Into<BoxError>> + Send + 'static,
{
    let target = one_shot(Box::pin(target), |target| BoxSource::Ready(Some(target)));
    let subscribe = publisher(move |scope| {
        let claim = Some(BoxSource::new(target.subscribe(scope)));
        Forward { items: Some(items.0.subscribe(scope)), claim, target: None, failure: None }
    });
    Mono::new(subscribe).boxed()
}

struct Forward<T, K> {
    items: Option<BoxSource<T>>,
    /// Gives the target to the first subscriber, and an error to any other.
    claim: Option<BoxSource<Pin<Box<K>>>>,
    target: Option<Pin<Box<K>>>,
    failure: Option<Error>,
}

impl<T: Send + 'static, K: futures_util::Sink<T, Error: Into<BoxError>> + Send + 'static> Forward<T, K> {
    /// Gives `None` once it has finished before.
    fn pump(&mut self, turn: Turn<'_>) -> Poll<Result<Option<()>>> {
        if let Some(mut claim) = self.claim.take() {
            self.target = ready!(Pin::new(&mut claim).poll_next(turn)).transpose()?;
        }
        let Some(target) = &mut self.target else { return Poll::Ready(Ok(None)) };
        let cx = &mut turn.context();
        while let Some(items) = &mut self.items {
            if target.as_mut().poll_ready(cx).map_err(Error::new)?.is_pending() {
                Pin::new(items).poll_progress(turn);
                return Poll::Pending;
            }
            match Pin::new(items).poll_next(turn) {
                Poll::Ready(Some(Ok(item))) => target.as_mut().start_send(item).map_err(Error::new)?,
                Poll::Ready(end) => (self.items, self.failure) = (None, end.and_then(Result::err)),
                Poll::Pending => {
                    ready!(target.as_mut().poll_flush(cx)).map_err(Error::new)?;
                    return Poll::Pending;
                }
            }
        }
        // After an error the items before it are flushed, but the sink is not closed as if all had gone well.
        let finished = ready!(if self.failure.is_some() {
            target.as_mut().poll_flush(cx)
        } else {
            target.as_mut().poll_close(cx)
        });
        self.target = None;
        Poll::Ready(self.failure.take().map_or(finished.map(Some).map_err(Error::new), Err))
    }
}

impl<T: Send + 'static, K: futures_util::Sink<T, Error: Into<BoxError>> + Send + 'static> Source for Forward<T, K> {
    type Item = ();

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<()>) -> Poll<Stop> {
        match ready!(self.get_mut().pump(turn)) {
            Ok(done) => emit_last(done, sink),
            Err(error) => Poll::Ready(Stop::Failed(error)),
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        self.items.iter_mut().for_each(|items| Pin::new(items).poll_progress(turn));
    }
}
