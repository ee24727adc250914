//! `Flux` and `Mono`, without their operators.

use super::{Boxed, IntoFlux, Lift, Operator, Publisher};
use std::fmt;
use std::marker::PhantomData;

/// A recipe for zero or more items, which ends by completing or with an [`Error`](crate::Error).
///
/// Nothing runs until it is subscribed to, and each subscription starts afresh. Operators return a fused
/// `Flux<T, impl Publisher<T>>` that compiles to a loop; [`boxed`](Self::boxed) gives the plain `Flux<T>` for
/// signatures, branches and recursion.
///
/// ```
/// use monoflux::Flux;
///
/// fn squares(count: i32) -> Flux<i32> {
///     Flux::range(1, count).map(|n| n * n).boxed()
/// }
/// assert_eq!(squares(3).collect_list().block()?, [1, 4, 9]);
/// # monoflux::ok(())
/// ```
#[must_use = "a Flux does nothing until it is subscribed to: end it with `subscribe`, or await `for_each` or `then`"]
pub struct Flux<T, P = Boxed<T>>(pub(crate) P, PhantomData<fn() -> T>);

/// A recipe for at most one value, or an [`Error`](crate::Error).
///
/// It is cold and fused like a [`Flux`], and can be `.await`ed.
///
/// ```
/// use monoflux::Mono;
///
/// # #[tokio::main] async fn main() -> monoflux::Result<()> {
/// let greeting = Mono::just("world").map(|name| format!("hello, {name}"));
/// assert_eq!(greeting.await?, "hello, world");
/// # Ok(()) }
/// ```
#[must_use = "a Mono does nothing until it is subscribed to: end it with `.await`, `block` or `subscribe`"]
pub struct Mono<T, P = Boxed<T>>(pub(crate) P, PhantomData<fn() -> T>);

macro_rules! recipe {
    ($name:ident) => {
        impl<T, P> $name<T, P> {
            #[inline]
            pub(crate) fn new(publisher: P) -> Self {
                Self(publisher, PhantomData)
            }

            #[inline]
            pub(crate) fn lift<O: Operator<T>>(self, operator: O) -> $name<O::Out, Lift<P, O, T>> {
                $name::new(Lift::new(self.0, operator))
            }
        }

        impl<T, P: Clone> Clone for $name<T, P> {
            #[inline]
            fn clone(&self) -> Self {
                Self::new(self.0.clone())
            }
        }

        impl<T, P> fmt::Debug for $name<T, P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($name), std::any::type_name::<T>())
            }
        }
    };
}
recipe!(Flux);
recipe!(Mono);

impl<T, P> Flux<T, P> {
    /// For a recipe that is known to complete right after its first item.
    #[inline]
    pub(crate) fn assume_mono(self) -> Mono<T, P> {
        Mono::new(self.0)
    }
}

impl<T, P> Mono<T, P> {
    /// The same recipe, to borrow an operator of `Flux` that drains its upstream without pausing.
    #[inline]
    pub(crate) fn raw(self) -> Flux<T, P> {
        Flux::new(self.0)
    }
}

impl<T: Send + 'static, P: Publisher<T>> IntoFlux for Flux<T, P> {
    type Item = T;
    type Publisher = P;

    #[inline]
    fn into_flux(self) -> Self {
        self
    }
}
