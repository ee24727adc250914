//! Another source first, and only then a subscription to the upstream.

use crate::operator::thread::{isolate, subscribe_late};
use crate::protocol::{BoxSource, Boxed, Operator, Publisher, Scope, Sink, Source, Stop, Turn};
use std::pin::Pin;
use std::task::{Poll, ready};

pub struct Prelude<T>(pub Boxed<T>);

impl<T> Clone for Prelude<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Operator<T> for Prelude<T> {
    type Out = T;
    type Source<S: Source<Item = T>> = PreludeSource<T>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> PreludeSource<T> {
        upstream.announce(scope);
        let saved = scope.save();
        let subscribe = move || subscribe_late(upstream, &saved).into_boxed();
        PreludeSource { current: isolate(self.0, scope.context(), 0).into_boxed(), upstream: Some(Box::new(subscribe)) }
    }
}

pub struct PreludeSource<T> {
    current: BoxSource<T>,
    upstream: Option<Box<dyn FnOnce() -> BoxSource<T> + Send>>,
}

impl<T: Send + 'static> Source for PreludeSource<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        while !turn.is_interrupted() {
            let stop = ready!(Pin::new(&mut self.current).poll_drain(turn, sink));
            let Some(subscribe) = self.upstream.take_if(|_| matches!(stop, Stop::Complete)) else {
                return Poll::Ready(stop);
            };
            self.current = BoxSource::Ready(None);
            self.current = subscribe();
        }
        Poll::Pending
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        Pin::new(&mut self.current).poll_progress(turn);
    }
}
