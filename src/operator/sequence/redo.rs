//! Subscribing to the same recipe again: the engine of `retry` and `repeat`.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::{Local, subscribe_late};
use crate::protocol::{Context, Operator, Publisher, SavedScope, Scope, Shareable, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// Decides whether another attempt follows.
pub trait Policy: Send + 'static {
    /// `items` is how many the attempt emitted.
    fn on_end(&mut self, end: Result<()>, items: u64) -> ControlFlow<Result<()>>;

    /// Waits before the attempt that `on_end` has allowed, and may still call it off.
    fn poll_permission(&mut self, _: Turn<'_>) -> Poll<ControlFlow<Result<()>>> {
        Poll::Ready(Continue(()))
    }

    fn poll_progress(&mut self, _: Turn<'_>) {}
}

#[derive(Clone)]
pub struct Redo<M>(pub M);

impl<T: Send + 'static, R: Policy, M: FnOnce(&Context) -> R + Shareable> Operator<T> for Redo<M> {
    type Out = T;
    type Source<S: Source<Item = T>> = RedoSource<S, R>;

    fn subscribe<P: Publisher<T>>(self, recipe: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let attempt = Some(Local::Fused(recipe.clone().subscribe(scope)));
        let policy = (self.0)(scope.context());
        let resubscribe = Box::new(move |scope: &SavedScope| subscribe_late(recipe.clone(), scope));
        RedoSource { attempt, resubscribe, policy, scope: scope.save(), items: 0, first_failure: None }
    }
}

type Resubscribe<S> = Box<dyn Fn(&SavedScope) -> Local<S> + Send>;

#[pin_project(!Unpin)]
pub struct RedoSource<S: Source, R> {
    #[pin]
    attempt: Option<Local<S>>,
    resubscribe: Resubscribe<S>,
    policy: R,
    scope: SavedScope,
    items: u64,
    first_failure: Option<Error>,
}

impl<S: Source, R: Policy> Source for RedoSource<S, R> {
    type Item = S::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<S::Item>) -> Poll<Stop> {
        let mut this = self.project();
        loop {
            if let Some(attempt) = this.attempt.as_mut().as_pin_mut() {
                let Poll::Ready(stop) = attempt.poll_drain(turn, &mut counting(this.items, sink)) else {
                    this.policy.poll_progress(turn);
                    return Poll::Pending;
                };
                let Some(end) = stop.into_end() else { return Poll::Ready(Stop::Paused) };
                this.attempt.set(None);
                if let Err(error) = &end {
                    if error.kind() == ErrorKind::AlreadyConsumed {
                        return Poll::Ready(Stop::Failed(with_first_failure(error, this.first_failure.take())));
                    }
                    this.first_failure.get_or_insert_with(|| error.clone());
                }
                if let Break(end) = this.policy.on_end(end, std::mem::take(this.items)) {
                    return Poll::Ready(end.into());
                }
            }
            ready!(turn.poll_step());
            if turn.is_interrupted() {
                return Poll::Pending;
            }
            if let Break(end) = ready!(this.policy.poll_permission(turn)) {
                return Poll::Ready(end.into());
            }
            this.attempt.set(Some((this.resubscribe)(this.scope)));
            // The new attempt may have moved the segment.
            if turn.is_interrupted() {
                return Poll::Pending;
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.project();
        this.attempt.as_pin_mut().into_iter().for_each(|attempt| attempt.poll_progress(turn));
        this.policy.poll_progress(turn);
    }
}

#[inline]
fn counting<T>(items: &mut u64, sink: &mut impl Sink<T>) -> impl Sink<T> {
    #[inline(always)]
    move |item| {
        *items += 1;
        sink(item)
    }
}

/// A one-shot source cannot be retried, and must not hide why it was.
#[cold]
fn with_first_failure(consumed: &Error, first: Option<Error>) -> Error {
    let explain =
        |first| Error::caused_by(consumed.kind(), format!("{consumed}. Its first attempt failed with"), first);
    first.map_or_else(|| consumed.clone(), explain)
}
