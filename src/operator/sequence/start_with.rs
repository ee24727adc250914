//! Another source first, and only then a subscription to the upstream.

use crate::error::Result;
use crate::operator::thread::{isolate, subscribe_late};
use crate::plumbing::{BoxSource, Boxed, Cause, Consumer, Hint, Operator, PollContext, Publisher, Scope, Source, Stop};
use std::pin::Pin;
use std::task::{Poll, ready};

pub struct StartWith<T> {
    pub first: Boxed<T>,
    /// Whether `first` only delays the subscription. It has no items, and so runs without demand.
    pub is_delay: bool,
}

impl<T> Clone for StartWith<T> {
    fn clone(&self) -> Self {
        Self { first: self.first.clone(), ..*self }
    }
}

impl<T: Send + 'static> Operator<T> for StartWith<T> {
    type Out = T;
    type Source<S: Source<Item = T>> = StartWithSource<T>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> StartWithSource<T> {
        upstream.announce(scope);
        let saved = scope.save();
        let subscribe = move || subscribe_late(upstream, &saved).into_boxed();
        let current = isolate(self.first, scope.context(), 0).into_boxed();
        StartWithSource {
            current,
            upstream: Some(Box::new(subscribe)),
            is_delay: self.is_delay,
            cause: Cause::default(),
        }
    }
}

pub struct StartWithSource<T> {
    current: BoxSource<T>,
    upstream: Option<Box<dyn FnOnce() -> BoxSource<T> + Send>>,
    is_delay: bool,
    cause: Cause,
}

impl<T: Send + 'static> StartWithSource<T> {
    /// Subscribes upstream, unless it has.
    fn go_on(&mut self) -> bool {
        let Some(subscribe) = self.upstream.take() else { return false };
        self.current = BoxSource::Ready(None);
        self.current = subscribe();
        true
    }
}

impl<T: Send + 'static> Source for StartWithSource<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        ready!(self.cause.poll_take(cx));
        while !cx.is_interrupted() {
            match ready!(Pin::new(&mut self.current).poll_drain(cx, consumer)) {
                Stop::Complete if self.go_on() => {}
                Stop::Paused if self.upstream.is_some() => {
                    cx.note_continuation();
                    return Poll::Ready(Stop::Paused);
                }
                stop => return Poll::Ready(stop),
            }
        }
        Poll::Pending
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        ready!(self.cause.poll_admit(cx));
        while !cx.is_interrupted() {
            let is_first = self.upstream.is_some();
            let end = if is_first && self.is_delay {
                cx.note_overlap();
                let end = ready!(Pin::new(&mut self.current).poll_next(cx)).transpose().map(drop);
                self.is_delay = false;
                self.current = end.clone().map_or_else(BoxSource::failed, |()| BoxSource::Ready(None));
                end
            } else {
                ready!(Pin::new(&mut self.current).poll_progress(cx.hinting_if(is_first, Hint::SeeksEnd)))
            };
            self.cause.keep(cx);
            if end.is_err() || !self.go_on() {
                return Poll::Ready(end);
            }
        }
        Poll::Pending
    }
}
