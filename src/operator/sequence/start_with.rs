//! Another source first, and only then a subscription to the upstream.

use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{
    BoxSource, Boxed, Cause, Consumer, Drained, Hint, Operator, PollContext, Publisher, Scope, Source, Stop, Tail,
};
use std::ops::ControlFlow::{self, Break, Continue};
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
        scope.announce_once(|scope| upstream.announce(scope));
        let saved = scope.save().announced();
        let subscribe = move || Child::subscribe(upstream, &mut saved.restore(), Policy::Late).into_boxed();
        let current = Child::subscribe(self.first, &mut Scope::new(scope.context()), Policy::Inner(0)).into_boxed();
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

    /// Continues once it is the upstream's turn.
    fn drain_first(&mut self, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<ControlFlow<Stop>> {
        ready!(self.cause.poll_take(cx));
        while !cx.is_interrupted() {
            if self.upstream.is_none() {
                return Poll::Ready(Continue(()));
            }
            match ready!(Pin::new(&mut self.current).poll_drain(cx, consumer)) {
                Stop::Complete => _ = self.go_on(),
                stop => {
                    cx.note_continuation();
                    return Poll::Ready(Break(stop));
                }
            }
        }
        Poll::Pending
    }
}

impl<T: Send + 'static> Source for StartWithSource<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match ready!(self.drain_first(cx, consumer)) {
            Break(stop) => Poll::Ready(stop),
            Continue(()) => Pin::new(&mut self.current).poll_drain(cx, consumer),
        }
    }

    fn drain_to_tail(
        mut self: Pin<&mut Self>,
        wanted: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        match self.drain_first(cx, consumer) {
            Poll::Ready(Continue(())) => Pin::new(&mut self.current).drain_to_tail(wanted, cx, consumer),
            Poll::Ready(Break(stop)) => Drained::Polled(Poll::Ready(stop)),
            Poll::Pending => Drained::Polled(Poll::Pending),
        }
    }

    fn take_tail(mut self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<T>> {
        (self.upstream.is_none() && self.cause.is_none()).then(|| Pin::new(&mut self.current).take_tail(wanted))?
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
            ready!(cx.poll_continuation());
        }
        Poll::Pending
    }
}
