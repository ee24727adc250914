//! The rules of the [`Then`] engine.

use super::then::{Choice, Sequel, Then};
use crate::error::{BoxError, Error, Result};
use crate::operator::source::{AlwaysOk, FutureSource, one_shot};
use crate::protocol::{Flux, IntoFlux, Operator, Publisher, Shareable};
use std::ops::ControlFlow::{Break, Continue};

/// Lets the items pass, and chooses by the end and by whether there were any.
#[derive(Clone)]
struct AfterItems<F>(F);

impl<T: Send + 'static, Q: IntoFlux<Item = T>, F: FnOnce(Result<()>, bool) -> Choice<Q> + Shareable> Sequel<T>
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

impl<T: Send + 'static, Q: IntoFlux, F: FnOnce(Result<Option<T>>) -> Choice<Q> + Shareable> Sequel<T>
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
    flat_map_value(move |value| Flux::new(one_shot(f(value), FutureSource::new)))
}

#[inline]
pub fn await_value<T: Send + 'static, F: Future<Output: Send + 'static> + Send + 'static>(
    f: impl FnOnce(T) -> F + Shareable,
) -> impl Operator<T, Out = F::Output> {
    try_await_value(move |value| AlwaysOk(f(value)))
}

/// The sequel of `concat_with`, which has to be named.
#[derive(Clone)]
pub struct OnComplete<B>(pub B);

impl<T: Send + 'static, B: Publisher<T>> Sequel<T> for OnComplete<B> {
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
