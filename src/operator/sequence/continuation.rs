//! The rules of the [`Then`] engine.

use super::then::{Choice, Continuation, Then};
use crate::error::{BoxError, Error, ErrorKind, Result};
use crate::operator::source::{AlwaysOk, future_once};
use crate::plumbing::{Flux, IntoFlux, Operator, Publisher, Shareable};
use std::ops::ControlFlow::{Break, Continue};

/// Lets the items pass, and chooses by the end and by whether there were any.
#[derive(Clone)]
struct AfterItems<F>(F);

impl<T: Send + 'static, Q: IntoFlux<Item = T>, F: FnOnce(Result<()>, bool) -> Choice<Q> + Shareable> Continuation<T>
    for AfterItems<F>
{
    type Out = T;
    type Memory = bool;
    type Next = Q::Publisher;

    #[inline]
    fn on_item(had_items: &mut bool, item: T) -> Option<T> {
        *had_items = true;
        Some(item)
    }

    #[inline]
    fn choose(self, end: Result<()>, had_items: bool) -> Choice<Q::Publisher> {
        (self.0)(end, had_items).map_continue(|next| next.into_flux().0)
    }
}

/// Keeps the last item back, and chooses by it.
#[derive(Clone)]
struct AfterValue<F>(F);

impl<T: Send + 'static, Q: IntoFlux, F: FnOnce(Result<Option<T>>) -> Choice<Q> + Shareable> Continuation<T>
    for AfterValue<F>
{
    type Out = Q::Item;
    type Memory = Option<T>;
    type Next = Q::Publisher;

    #[inline]
    fn on_item(value: &mut Option<T>, item: T) -> Option<Q::Item> {
        *value = Some(item);
        None
    }

    #[inline]
    fn choose(self, end: Result<()>, value: Option<T>) -> Choice<Q::Publisher> {
        (self.0)(end.map(|()| value)).map_continue(|next| next.into_flux().0)
    }
}

#[inline]
pub fn after_items<Q: IntoFlux>(
    choose: impl FnOnce(Result<()>, bool) -> Choice<Q> + Shareable,
) -> impl Operator<Q::Item, Out = Q::Item> {
    Then(AfterItems(choose))
}

#[inline]
pub fn after_value<T: Send + 'static, Q: IntoFlux>(
    choose: impl FnOnce(Result<Option<T>>) -> Choice<Q> + Shareable,
) -> impl Operator<T, Out = Q::Item> {
    Then(AfterValue(choose))
}

#[inline]
pub fn on_error_resume<Q: IntoFlux>(
    fallback: impl FnOnce(Error) -> Q + Shareable,
) -> impl Operator<Q::Item, Out = Q::Item> {
    after_items(move |end, _| end.map_or_else(|error| Continue(fallback(error)), |()| Break(Ok(()))))
}

#[inline]
pub fn flat_map_value<T: Send + 'static, Q: IntoFlux>(
    f: impl FnOnce(T) -> Q + Shareable,
) -> impl Operator<T, Out = Q::Item> {
    after_value(move |outcome| match outcome {
        Ok(Some(value)) => Continue(f(value)),
        end => Break(end.map(drop)),
    })
}

#[inline]
pub fn try_await_value<
    T: Send + 'static,
    U: Send + 'static,
    E: Into<BoxError> + Send + 'static,
    F: Future<Output = Result<U, E>> + Send + 'static,
>(
    f: impl FnOnce(T) -> F + Shareable,
) -> impl Operator<T, Out = U> {
    flat_map_value(move |value| Flux::new(future_once(move || f(value))))
}

#[inline]
pub fn await_value<T: Send + 'static, F: Future<Output: Send + 'static> + Send + 'static>(
    f: impl FnOnce(T) -> F + Shareable,
) -> impl Operator<T, Out = F::Output> {
    try_await_value(move |value| AlwaysOk(f(value)))
}

/// The continuation of `concat_with`, which has to be named.
#[derive(Clone)]
pub struct OnComplete<B>(pub B);

impl<T: Send + 'static, B: Publisher<T>> Continuation<T> for OnComplete<B> {
    type Out = T;
    type Memory = ();
    type Next = B;

    #[inline]
    fn on_item((): &mut (), item: T) -> Option<T> {
        Some(item)
    }

    #[inline]
    fn choose(self, end: Result<()>, (): ()) -> Choice<B> {
        if end.is_ok() { Continue(self.0) } else { Break(end) }
    }
}

pub fn switch_if_empty<Q: IntoFlux>(fallback: impl FnOnce() -> Q + Shareable) -> impl Operator<Q::Item, Out = Q::Item> {
    after_items(move |end, had_items| if end.is_ok() && !had_items { Continue(fallback()) } else { Break(end) })
}

pub fn default_if_empty<T: Clone + Send + 'static>(value: T) -> impl Operator<T, Out = T> {
    let value = Flux::just(value);
    switch_if_empty(move || value)
}

pub fn fail_if_empty<T: Send + 'static>(kind: ErrorKind, why: &'static str) -> impl Operator<T, Out = T> {
    after_items(move |end: Result<()>, had_items| {
        Choice::<Flux<T>>::Break(end.and_then(|()| if had_items { Ok(()) } else { Err(Error::of_kind(kind, why)) }))
    })
}

pub fn on_error_resume_if<Q: IntoFlux>(
    matches: impl FnOnce(&Error) -> bool + Shareable,
    fallback: impl FnOnce(Error) -> Q + Shareable,
) -> impl Operator<Q::Item, Out = Q::Item> {
    after_items(move |end, _| match end {
        Err(error) if matches(&error) => Continue(fallback(error)),
        end => Break(end),
    })
}

pub fn on_error_resume_as<E: std::error::Error + 'static, Q: IntoFlux>(
    fallback: impl FnOnce(&E) -> Q + Shareable,
) -> impl Operator<Q::Item, Out = Q::Item> {
    after_items(move |end: Result<()>, _| match end.as_ref().err().and_then(Error::downcast_ref) {
        Some(error) => Continue(fallback(error)),
        None => Break(end),
    })
}

/// Goes on with `fallback` after an error that `matches`.
pub fn on_error_use<Q: IntoFlux>(
    matches: impl FnOnce(&Error) -> bool + Shareable,
    fallback: Q,
) -> impl Operator<Q::Item, Out = Q::Item> {
    on_error_resume_if(matches, move |_| fallback)
}

pub fn any_error(_: &Error) -> bool {
    true
}

/// Matches the clones of `error` only.
pub fn just_this(error: Error) -> impl FnOnce(&Error) -> bool + Shareable {
    move |other| error.is_same(other)
}

pub fn then_many<T: Send + 'static, Q: IntoFlux>(next: Q) -> impl Operator<T, Out = Q::Item> {
    Then(Ignoring(next))
}

#[derive(Clone)]
struct Ignoring<Q>(Q);

impl<T, Q: IntoFlux> Continuation<T> for Ignoring<Q> {
    type Out = Q::Item;
    type Memory = ();
    type Next = Q::Publisher;

    #[inline]
    fn on_item((): &mut (), _: T) -> Option<Q::Item> {
        None
    }

    #[inline]
    fn choose(self, end: Result<()>, (): ()) -> Choice<Q::Publisher> {
        OnComplete(self.0.into_flux().0).choose(end, ())
    }
}
