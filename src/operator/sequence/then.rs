//! One source and then, depending on how it ended, a second.

use crate::error::{Error, Result};
use crate::operator::thread::{Local, isolate};
use crate::protocol::{Context, IntoFlux, Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// Chooses between a second source and an end.
pub trait Sequel<T>: Shareable {
    type Next: Publisher<T>;

    fn choose(self, end: Result<()>, was_empty: bool) -> ControlFlow<Result<()>, Self::Next>;
}

impl<T, Q: Publisher<T>, F: FnOnce(Result<()>, bool) -> ControlFlow<Result<()>, Q> + Shareable> Sequel<T> for F {
    type Next = Q;

    #[inline]
    fn choose(self, end: Result<()>, was_empty: bool) -> ControlFlow<Result<()>, Q> {
        self(end, was_empty)
    }
}

#[inline]
pub fn on_error_resume<Q: IntoFlux>(
    fallback: impl FnOnce(Error) -> Q + Shareable,
) -> impl Operator<Q::Item, Out = Q::Item> {
    Then(move |end: Result<()>, _| end.map_or_else(|error| Continue(fallback(error).into_flux().0), |()| Break(Ok(()))))
}

#[derive(Clone)]
pub struct Then<F>(pub F);

impl<T: Send + 'static, F: Sequel<T>> Operator<T> for Then<F> {
    type Out = T;
    type Source<P: Publisher<T>> = ThenSource<P::Source, F, <F::Next as Publisher<T>>::Source>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P> {
        let sequel = Some((self.0, scope.context().clone()));
        ThenSource::First { source: upstream.subscribe(scope), sequel, is_empty: true }
    }
}

#[pin_project(!Unpin, project = Phase)]
pub enum ThenSource<S, F, N: Source> {
    First {
        #[pin]
        source: S,
        sequel: Option<(F, Context)>,
        is_empty: bool,
    },
    Between,
    Second(#[pin] Local<N>),
}

impl<S: Source, N: Source<Item = S::Item>, F> Source for ThenSource<S, F, N>
where
    F: Sequel<S::Item, Next: Publisher<S::Item, Source = N>>,
{
    type Item = S::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<S::Item>) -> Poll<Stop> {
        if let Phase::First { source, sequel, is_empty } = self.as_mut().project() {
            let stop = ready!(source.poll_drain(turn, &mut noting_items(is_empty, sink)));
            let Some(end) = stop.into_end() else { return Poll::Ready(Stop::Paused) };
            let (was_empty, (sequel, context)) = (*is_empty, sequel.take().expect("the first source ends once"));
            self.set(Self::Between);
            match sequel.choose(end, was_empty) {
                Continue(next) => self.set(Self::Second(isolate(next, &context, 0))),
                Break(end) => return Poll::Ready(end.into()),
            }
        }
        match self.project() {
            Phase::Second(source) => source.poll_drain(turn, sink),
            _ => Poll::Ready(Stop::Complete),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        match self.project() {
            Phase::First { source, .. } => source.poll_progress(turn),
            Phase::Between => {}
            Phase::Second(source) => source.poll_progress(turn),
        }
    }
}

/// Clears `is_empty` when an item passes.
#[inline]
pub fn noting_items<T>(is_empty: &mut bool, sink: &mut impl Sink<T>) -> impl Sink<T> {
    #[inline(always)]
    move |item| {
        *is_empty = false;
        sink(item)
    }
}
