//! Cold recipes, and how an operator is put on top of one.

use super::{BoxSource, Boxed, Flux, Scope, Source};
use std::marker::PhantomData;

/// `Clone + Send + Sync + 'static`: what a closure or a value needs to be part of a recipe.
///
/// Each subscription works on its own clone. Put what cannot be cloned in an `Arc`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` must be `Clone + Send + Sync`, with all that it captures",
    label = "each subscription gets a clone of this, on any thread",
    note = "put a value that is not `Clone` in an `Arc`; use `Arc` for `Rc`, and `Mutex` for `RefCell` or `Cell`"
)]
pub trait Shareable: Clone + Send + Sync + 'static {}
#[diagnostic::do_not_recommend]
impl<T: Clone + Send + Sync + 'static> Shareable for T {}

/// The recipe inside a [`Flux`] or a [`Mono`](crate::Mono).
///
/// Name it to take or return a fused pipeline, as in `Flux<T, impl Publisher<T>>`. Only this crate implements it.
pub trait Publisher<T>: Shareable {
    #[doc(hidden)]
    type Source: Source<Item = T>;

    /// Whether at most one item follows, so that it can cross threads in one slot.
    #[doc(hidden)]
    const SINGLE: bool = false;

    #[doc(hidden)]
    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source;

    /// Gives the segment the scheduler that subscribing would, for an operator that subscribes later. A recipe that cannot
    /// know it yet says so with `place_later`.
    #[doc(hidden)]
    fn announce(&self, scope: &mut Scope<'_>);

    /// Whether its signals are known without running any code, so that it needs no runtime.
    #[doc(hidden)]
    fn is_constant(&self) -> bool {
        false
    }

    /// Subscribes for the box that holds this recipe.
    #[doc(hidden)]
    #[inline]
    fn subscribe_boxed(self, scope: &mut Scope<'_>) -> Subscribed<T> {
        Subscribed::Source(self.subscribe(scope).into_boxed())
    }

    #[doc(hidden)]
    fn into_boxed(self) -> Boxed<T>
    where
        T: Send + 'static,
    {
        Boxed::new(self)
    }
}

/// The result of [`Publisher::subscribe_boxed`].
pub enum Subscribed<T> {
    Source(BoxSource<T>),
    /// The box is to subscribe to this, in a loop, so that a recursion through `defer` does not nest.
    Instead(Boxed<T>),
}

/// A [`Flux`] or a [`Mono`](crate::Mono), fused or boxed: what an operator takes as another input.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Flux` or a `Mono`",
    note = "for a plain value use `map`, for a future `map_async`, for a collection `flat_map_iter`",
    note = "`Flux::from_stream` and `Mono::from_future` make one of a stream or a future"
)]
pub trait IntoFlux: Shareable {
    /// The type of the items.
    type Item: Send + 'static;

    /// The recipe of the resulting `Flux`.
    type Publisher: Publisher<Self::Item>;

    /// The same signals, as a `Flux`.
    fn into_flux(self) -> Flux<Self::Item, Self::Publisher>;
}

/// An operator. Its type never mentions its upstream's, which keeps compile time linear in a chain's length.
///
/// For the same reason a method of `Flux<T, P>` must not write a closure, whose type would mention `P`, unless it
/// boxes its result. Closures come from free functions.
pub trait Operator<T>: Shareable {
    type Out: Send + 'static;
    type Source<S: Source<Item = T>>: Source<Item = Self::Out>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source>;

    /// See [`Publisher::announce`]. Returns whether this operator chose the scheduler.
    fn announce(&self, _: &mut Scope<'_>) -> bool {
        false
    }
}

/// An operator on its upstream.
pub struct Lift<P, O, T>(P, O, PhantomData<fn(T)>);

impl<P, O, T> Lift<P, O, T> {
    #[inline]
    pub fn new(upstream: P, operator: O) -> Self {
        Self(upstream, operator, PhantomData)
    }
}

impl<P: Clone, O: Clone, T> Clone for Lift<P, O, T> {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.0.clone(), self.1.clone())
    }
}

impl<T: 'static, P: Publisher<T>, O: Operator<T>> Publisher<O::Out> for Lift<P, O, T> {
    type Source = O::Source<P::Source>;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        self.1.subscribe(self.0, scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        if !self.1.announce(scope) {
            self.0.announce(scope);
        }
    }
}
