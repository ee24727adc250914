//! How an item becomes an inner source.

use crate::channel::Demand;
use crate::error::BoxError;
use crate::operator::source::{AlwaysOk, FutureSource, IterSource, future_source};
use crate::operator::thread::ChildSlot;
use crate::plumbing::{Context, IntoFlux, Publisher, Scope, Shareable, Source, WithContext};
use std::pin::Pin;

pub trait Mapper<T>: Shareable {
    type Out: Send + 'static;
    type Inner: Source<Item = Self::Out>;

    /// An inner on another thread may make `prefetch` items before it is asked.
    fn start(&mut self, item: T, context: &Context, prefetch: usize, child: Pin<&mut ChildSlot<Self::Inner>>);
}

/// A closure that returns a `Flux` or a `Mono`.
#[derive(Clone)]
pub struct Publishers<F>(pub F);

impl<T, Q: IntoFlux, F: FnMut(T) -> Q + Shareable> Mapper<T> for Publishers<F> {
    type Out = Q::Item;
    type Inner = <Q::Publisher as Publisher<Q::Item>>::Source;

    #[inline(always)]
    fn start(&mut self, item: T, context: &Context, prefetch: usize, child: Pin<&mut ChildSlot<Self::Inner>>) {
        child.subscribe((self.0)(item).into_flux().0, context, prefetch);
    }
}

/// A closure that subscribes by itself, and so can hand its source a value that cannot be cloned. With `is_single`,
/// each source has at most one item.
#[derive(Clone)]
pub struct Sources<F> {
    pub subscribe: F,
    pub is_single: bool,
}

impl<T, S: Source, F: FnMut(T, &mut Scope<'_>) -> S + Shareable> Mapper<T> for Sources<F> {
    type Out = S::Item;
    type Inner = S;

    #[inline(always)]
    fn start(&mut self, item: T, context: &Context, prefetch: usize, child: Pin<&mut ChildSlot<S>>) {
        let demand = if self.is_single { Demand::Single } else { Demand::Ahead(prefetch) };
        child.subscribe_by(|scope| (self.subscribe)(item, scope), context, demand);
    }
}

/// A closure that returns a future.
#[derive(Clone)]
pub struct Futures<F>(pub F);

impl<T, U, E, Fut, F> Mapper<T> for Futures<F>
where
    U: Send + 'static,
    E: Into<BoxError> + Send + 'static,
    Fut: Future<Output = Result<U, E>> + Send + 'static,
    F: FnMut(T) -> Fut + Shareable,
{
    type Out = U;
    type Inner = FutureSource<WithContext<Fut>>;

    #[inline]
    fn start(&mut self, item: T, context: &Context, _: usize, child: Pin<&mut ChildSlot<Self::Inner>>) {
        child.fill(future_source(context, || (self.0)(item)));
    }
}

/// [`Futures`] for futures that cannot fail.
#[inline]
pub fn infallible<T, Fut: Future<Output: Send + 'static> + Send + 'static>(
    mut f: impl FnMut(T) -> Fut + Shareable,
) -> impl Mapper<T, Out = Fut::Output> {
    Futures(move |item| AlwaysOk(f(item)))
}

/// A closure that returns a collection or an iterator.
#[derive(Clone)]
pub struct Iterables<F>(pub F);

impl<T, I: IntoIterator<Item: Send + 'static, IntoIter: Send + 'static>, F: FnMut(T) -> I + Shareable> Mapper<T>
    for Iterables<F>
{
    type Out = I::Item;
    type Inner = IterSource<I::IntoIter>;

    #[inline]
    fn start(&mut self, item: T, _: &Context, _: usize, child: Pin<&mut ChildSlot<Self::Inner>>) {
        child.fill(IterSource::new((self.0)(item)));
    }
}
