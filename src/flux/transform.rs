use crate::error::BoxError;
use crate::operator::step::transform;
use crate::protocol::{Flux, Publisher, Shareable};

/// # Transforming
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Erases the recipe's type, for signatures, branches and recursion. It does nothing to a plain `Flux<T>`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers: Flux<i32> = Flux::range(1, 2).map(|n| n * 10).boxed();
    /// assert_eq!(numbers.collect_list().block()?, [10, 20]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn boxed(self) -> Flux<T> {
        Flux::new(self.0.into_boxed())
    }

    /// Replaces each item with `f(item)`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).map(|n| n * 2).collect_list().block()?, [2, 4, 6]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map<U: Send + 'static>(self, f: impl FnMut(T) -> U + Shareable) -> Flux<U, impl Publisher<U>> {
        self.lift(transform::map(f))
    }

    /// Like [`map`](Self::map), and fails with the first error that `f` returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::from_iter(["1", "x"]).try_map(str::parse::<i32>);
    /// assert!(numbers.block_last().unwrap_err().downcast_ref::<std::num::ParseIntError>().is_some());
    /// ```
    #[inline]
    pub fn try_map<U: Send + 'static, E: Into<BoxError>>(
        self,
        f: impl FnMut(T) -> Result<U, E> + Shareable,
    ) -> Flux<U, impl Publisher<U>> {
        self.lift(transform::try_map(f))
    }
}
