use crate::operator::step::reduce;
use crate::protocol::{Flux, Mono, Publisher, Shareable};

/// # Reducing
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Combines all items into one value, starting from a clone of `initial`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).fold(0, |sum, n| sum + n).block()?, 10);
    /// # ok(())
    /// ```
    #[inline]
    pub fn fold<A: Clone + Send + 'static>(
        self,
        initial: A,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> Mono<A, impl Publisher<A>> {
        self.lift(reduce::fold(initial, combine)).assume_mono()
    }

    /// All items, in a `Vec`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).collect_list().block()?, vec![1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("collectList", "toList"))]
    #[inline]
    pub fn collect_list(self) -> Mono<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(reduce::collect()).assume_mono()
    }

    /// Drops the items, and emits `()` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).then().map(|()| "done").block()?, "done");
    /// # ok(())
    /// ```
    #[inline]
    pub fn then(self) -> Mono<(), impl Publisher<()>> {
        self.lift(reduce::discard()).assume_mono()
    }
}
