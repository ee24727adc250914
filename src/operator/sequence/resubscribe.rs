//! Subscribing to the same recipe again: the engine of `retry` and `repeat`.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{
    Cause, Consumer, Context, Hint, Note, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop,
};
use crate::runtime::SavedScope;
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// Decides whether another attempt follows.
pub trait Attempts: Send + 'static {
    /// `items` is how many the attempt emitted.
    fn on_end(&mut self, end: Result<()>, items: u64) -> ControlFlow<Result<()>>;

    /// Waits before the attempt that `on_end` has allowed, and may still call it off.
    fn poll_permission(&mut self, _: PollContext<'_>) -> Poll<ControlFlow<Result<()>>> {
        Poll::Ready(Continue(()))
    }

    fn poll_progress(&mut self, _: PollContext<'_>) {}
}

#[derive(Clone)]
pub struct Resubscribe<M>(pub M);

impl<T: Send + 'static, R: Attempts, M: FnOnce(&Context) -> R + Shareable> Operator<T> for Resubscribe<M> {
    type Out = T;
    type Source<S: Source<Item = T>> = ResubscribeSource<S, R>;

    fn subscribe<P: Publisher<T>>(self, recipe: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let attempt = Some(Child::Fused(recipe.clone().subscribe(scope)));
        let policy = (self.0)(scope.context());
        let resubscribe =
            Box::new(move |scope: &SavedScope| Child::subscribe(recipe.clone(), &mut scope.restore(), Policy::Late));
        ResubscribeSource {
            attempt,
            resubscribe,
            policy,
            scope: scope.save(),
            items: 0,
            first_failure: None,
            has_resubscribed: false,
            cause: Cause::default(),
            end: None,
        }
    }
}

type Subscribe<S> = Box<dyn Fn(&SavedScope) -> Child<S> + Send>;

#[pin_project(!Unpin)]
pub struct ResubscribeSource<S: Source, R> {
    #[pin]
    attempt: Option<Child<S>>,
    resubscribe: Subscribe<S>,
    policy: R,
    scope: SavedScope,
    items: u64,
    first_failure: Option<Error>,
    has_resubscribed: bool,
    cause: Cause,
    end: Option<Result<()>>,
}

impl<S: Source, R: Attempts> ResubscribeSource<S, R> {
    fn end_attempt(self: Pin<&mut Self>, end: Result<()>) {
        let mut this = self.project();
        this.attempt.set(None);
        if let Err(error) = &end {
            if error.kind() == ErrorKind::AlreadyConsumed {
                *this.end = Some(Err(with_first_failure(error, this.first_failure.take())));
                return;
            }
            // Another attempt would be as deep, and nested retries would multiply.
            if error.kind() == ErrorKind::TooDeep {
                *this.end = Some(end);
                return;
            }
            this.first_failure.get_or_insert_with(|| error.clone());
        }
        *this.end = this.policy.on_end(end, std::mem::take(this.items)).break_value();
    }

    /// Between two attempts: ready with `None` when the next has begun, or else with the end.
    fn poll_attempt(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Option<Result<()>>> {
        let mut this = self.project();
        if this.end.is_none() {
            ready!(cx.poll_step());
            if cx.is_interrupted() {
                return Poll::Pending;
            }
            let Poll::Ready(permission) = this.policy.poll_permission(cx) else {
                cx.note_overlap();
                return Poll::Pending;
            };
            *this.end = permission.break_value();
        }
        if this.end.is_none() {
            this.attempt.set(Some((this.resubscribe)(this.scope)));
            // Attempts may follow each other for ever, so they cannot all count as having come with one signal.
            *this.has_resubscribed = true;
            cx.set_stamp(None);
            // The new attempt may have moved the segment.
            if cx.is_interrupted() {
                return Poll::Pending;
            }
        }
        Poll::Ready(this.end.clone())
    }
}

impl<S: Source, R: Attempts> Source for ResubscribeSource<S, R> {
    type Item = S::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        ready!(self.as_mut().project().cause.poll_take(cx));
        loop {
            let this = self.as_mut().project();
            if let Some(attempt) = this.attempt.as_pin_mut() {
                let Poll::Ready(stop) = attempt.poll_drain(cx, &mut counting(this.items, consumer)) else {
                    this.policy.poll_progress(cx);
                    return Poll::Pending;
                };
                let Some(end) = stop.into_end() else {
                    cx.note_continuation();
                    return Poll::Ready(Stop::Paused);
                };
                self.as_mut().end_attempt(end);
            }
            if let Some(end) = ready!(self.as_mut().poll_attempt(cx)) {
                return Poll::Ready(end.into());
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        ready!(self.cause.poll_admit(cx));
        loop {
            let this = self.as_mut().project();
            if *this.has_resubscribed {
                cx.note(Note::Unbounded);
            }
            if let Some(attempt) = this.attempt.as_pin_mut() {
                this.policy.poll_progress(cx);
                let end = ready!(attempt.poll_progress(cx.hinting(Hint::SeeksEnd)));
                this.cause.keep(cx);
                self.as_mut().end_attempt(end);
            }
            if let Some(end) = ready!(self.as_mut().poll_attempt(cx)) {
                return Poll::Ready(end);
            }
        }
    }
}

#[inline]
fn counting<T>(items: &mut u64, consumer: &mut impl Consumer<T>) -> impl Consumer<T> {
    #[inline(always)]
    move |item| {
        *items += 1;
        consumer(item)
    }
}

/// A one-shot source cannot be retried, and must not hide why it was.
#[cold]
fn with_first_failure(consumed: &Error, first: Option<Error>) -> Error {
    let explain =
        |first| Error::caused_by(consumed.kind(), format!("{consumed}. Its first attempt failed with"), first);
    first.map_or_else(|| consumed.clone(), explain)
}
