//! The engine for rules that map, drop or fail on an item, and care nothing for the end.

use crate::error::Result;
use crate::plumbing::{Consumer, Context, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop};
use pin_project::pin_project;
use std::marker::PhantomData;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;

/// The operator that runs the rule made by `make` for each subscription.
#[inline]
pub fn stage<T: Send + 'static, U: Send + 'static, R>(
    make: impl FnOnce(&Context) -> R + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(T) -> Result<Option<U>> + Send + 'static,
{
    Staged(make)
}

#[derive(Clone)]
struct Staged<M>(M);

impl<T: Send + 'static, U: Send + 'static, R, M> Operator<T> for Staged<M>
where
    M: FnOnce(&Context) -> R + Shareable,
    R: FnMut(T) -> Result<Option<U>> + Send + 'static,
{
    type Out = U;
    type Source<S: Source<Item = T>> = Stage<S, R, T, U>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let rule = (self.0)(scope.context());
        Stage { upstream: upstream.subscribe(scope), rule, items: PhantomData }
    }
}

#[pin_project(!Unpin)]
struct Stage<S, R, T, U> {
    #[pin]
    upstream: S,
    rule: R,
    /// If the compiler had to infer these at each level, a long chain would take twice as long to build.
    items: PhantomData<fn(T) -> U>,
}

impl<S: Source<Item = T>, R, T: 'static, U: Send + 'static> Source for Stage<S, R, T, U>
where
    R: FnMut(T) -> Result<Option<U>> + Send + 'static,
{
    type Item = U;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<U>) -> Poll<Stop> {
        let this = self.project();
        let mut failure = None;
        let polled = this.upstream.poll_drain(cx, &mut apply(this.rule, consumer, &mut failure));
        failure.map_or(polled, |error| Poll::Ready(Stop::Failed(error)))
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.project().upstream.poll_progress(cx)
    }
}

#[inline]
fn apply<T, U, E>(
    rule: &mut impl FnMut(T) -> Result<Option<U>, E>,
    consumer: &mut impl Consumer<U>,
    failure: &mut Option<E>,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| match rule(item) {
        Ok(Some(item)) => consumer(item),
        Ok(None) => Continue(()),
        Err(error) => {
            *failure = Some(error);
            Break(())
        }
    }
}
