use crate::error::BoxError;
use crate::operator::once;
use crate::operator::step::{reduce, transform};
use crate::protocol::{Flux, IntoFlux, Mono, Publisher, Shareable};

/// # Transforming
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Erases the recipe's type, for signatures, branches and recursion. It does nothing to a plain `Mono<T>`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let answer: Mono<i32> = Mono::just(21).map(|n| n * 2).boxed();
    /// assert_eq!(answer.block()?, 42);
    /// # ok(())
    /// ```
    #[inline]
    pub fn boxed(self) -> Mono<T> {
        Mono::new(self.0.into_boxed())
    }

    /// The same signals, as a `Flux`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).flux().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn flux(self) -> Flux<T, impl Publisher<T>> {
        self.into_flux()
    }

    /// Replaces the value with `f(value)`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("abc").map(str::len).block()?, 3);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map<U: Send + 'static>(self, f: impl FnOnce(T) -> U + Shareable) -> Mono<U, impl Publisher<U>> {
        self.lift(transform::map(once(f)))
    }

    /// Like [`map`](Self::map), and fails if `f` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::just("x").try_map(str::parse::<i32>).block().is_err());
    /// ```
    #[inline]
    pub fn try_map<U: Send + 'static, E: Into<BoxError>>(
        self,
        f: impl FnOnce(T) -> Result<U, E> + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.lift(transform::try_map(once(f)))
    }

    /// Gives `Some(value)`, or `None` instead of completing empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::<i32>::empty().optional().await?, None);
    /// # Ok(()) }
    /// ```
    #[inline]
    pub fn optional(self) -> Mono<Option<T>, impl Publisher<Option<T>>> {
        self.lift(reduce::last())
    }

    /// Drops the value, and gives `()` on completion, even if there was none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().then().map(|()| "done").block()?, "done");
    /// # ok(())
    /// ```
    #[inline]
    pub fn then(self) -> Mono<(), impl Publisher<()>> {
        self.lift(reduce::discard())
    }
}
