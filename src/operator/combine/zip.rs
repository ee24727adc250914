//! Pairs from two inputs.

use super::input::Input;
use crate::error::Error;
use crate::operator::flatten::PREFETCH;
use crate::operator::thread::{detach, isolate};
use crate::protocol::{Flux, Operator, Publisher, Scope, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

pub struct ZipWith<U, Q>(pub Flux<U, Q>);

impl<U, Q: Clone> Clone for ZipWith<U, Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static, U: Send + 'static, Q: Publisher<U>> Operator<T> for ZipWith<U, Q> {
    type Out = (T, U);
    type Source<S: Source<Item = T>> = Zip<S, Q::Source>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let left = Input::new(detach(upstream, scope, PREFETCH));
        Zip { left, right: Input::new(isolate(self.0.0, scope.context(), PREFETCH)), has_waited: false }
    }
}

#[pin_project(!Unpin)]
pub struct Zip<A: Source, B: Source> {
    #[pin]
    left: Input<A>,
    #[pin]
    right: Input<B>,
    has_waited: bool,
}

impl<A: Source, B: Source> Zip<A, B> {
    #[inline]
    fn is_paired(&self) -> bool {
        self.left.has_item() && self.right.has_item()
    }

    fn failure(&self) -> Option<&Error> {
        self.left.failure().or(self.right.failure())
    }

    /// The end, if no further pair can come. An error does not wait for its input's unpaired items.
    #[inline]
    fn end(&self) -> Option<Stop> {
        match self.failure() {
            Some(error) => Some(Stop::Failed(error.clone())),
            None => (self.left.is_exhausted() || self.right.is_exhausted()).then_some(Stop::Complete),
        }
    }

    fn read_ahead(self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.project();
        *this.has_waited = true;
        turn.note_overlap();
        this.left.read_ahead(turn);
        this.right.read_ahead(turn);
    }
}

impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<Self::Item>) -> Poll<Stop> {
        loop {
            let mut this = self.as_mut().project();
            let left = this.left.as_mut().take(turn);

            if left.is_none() && this.left.is_exhausted() {
                return Poll::Ready(self.end().unwrap_or(Stop::Complete));
            }
            let right = turn.aside(
                #[inline(always)]
                || this.right.as_mut().take(turn),
            );
            match (left, right) {
                (Some(left), Some(right)) => match sink((left, right)).is_break() {
                    true => return Poll::Ready(Stop::Paused),
                    false => continue,
                },
                (left, right) => {
                    this.left.put_back(left);
                    this.right.put_back(right);
                }
            }
            if let Some(stop) = self.end() {
                return Poll::Ready(stop);
            }
            // After a yield the left input must wait for its next turn, or it would never give one up.
            if turn.budget() == 0 {
                return turn.yield_now();
            }
            self.as_mut().read_ahead(turn);
            if !self.is_paired() {
                return self.end().map_or(Poll::Pending, Poll::Ready);
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        if !self.has_waited {
            let this = self.project();
            this.left.poll_progress(turn);
            return this.right.poll_progress(turn);
        }
        self.as_mut().read_ahead(turn);
        if self.left.is_exhausted() || self.right.is_exhausted() {
            let this = self.project();
            this.left.cancel();
            this.right.cancel();
        }
    }
}
