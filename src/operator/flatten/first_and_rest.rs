//! A stream split after its first signal, for `switch_on_first`.

use crate::error::Result;
use crate::operator::source::{around, one_shot};
use crate::operator::thread::{KeptStart, subscribe_outliving};
use crate::plumbing::{BoxSource, Consumer, Flux, PollContext, Signal, Source, Stop, emit_last};
use crate::sync::Mutex;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Poll, ready};

/// Emits the first signal of `upstream` with a one-shot `Flux` of the rest. It completes only when asked again, and
/// until then keeps the rest's work in flight going, for as long as nobody has subscribed to that.
pub fn first_and_rest<T: Send + 'static>(upstream: Flux<T>) -> Flux<(Signal<T>, Flux<T>)> {
    let subscribe = around(upstream.0, |upstream, scope| {
        let (first, start) = subscribe_outliving(upstream, scope, 0);
        FirstAndRest { first: Some(BoxSource::new(first)), rest: Weak::new(), start }
    });
    Flux::new(subscribe).boxed()
}

struct FirstAndRest<T> {
    first: Option<BoxSource<T>>,
    rest: Weak<Mutex<BoxSource<T>>>,
    start: KeptStart,
}

impl<T: Send + 'static> Source for FirstAndRest<T> {
    type Item = (Signal<T>, Flux<T>);

    fn poll_drain(
        mut self: Pin<&mut Self>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Poll<Stop> {
        let Some(source) = &mut self.first else { return Poll::Ready(Stop::Complete) };
        let first = Signal::of_next(ready!(Pin::new(source).poll_next(cx)));
        let rest = self.first.take().filter(|_| matches!(first, Signal::Next(_))).unwrap_or(BoxSource::Ready(None));
        let rest = Arc::new(Mutex::new(rest));
        self.rest = Arc::downgrade(&rest);
        let start = self.start.clone();
        let claim = move |rest: Arc<Mutex<_>>| {
            start.adopt();
            std::mem::replace(&mut *rest.lock(), BoxSource::Ready(None))
        };
        emit_last(Some((first, Flux::new(one_shot(rest, claim)).boxed())), consumer)
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if let Some(source) = &mut self.first {
            let _ = Pin::new(source).poll_progress(cx);
            return Poll::Pending;
        }
        match self.rest.upgrade() {
            Some(rest) => Pin::new(&mut *rest.lock()).poll_progress(cx).map(|_| Ok(())),
            None => Poll::Ready(Ok(())),
        }
    }
}
