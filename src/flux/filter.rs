use crate::operator::step::filter;
use crate::protocol::{Flux, Mono, Publisher, Shareable};

/// # Filtering
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Keeps the items for which `keep` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 5).filter(|n| n % 2 == 1).collect_list().block()?, [1, 3, 5]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn filter(self, keep: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::filter(keep))
    }

    /// Emits the first `count` items, and cancels the upstream at the last of them.
    ///
    /// ```text
    /// -1--2--3--4-
    /// take(2)
    /// -1--2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 100).take(2).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn take(self, count: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::take(count))
    }

    /// The first item; empty if there is none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(4, 9).next().block()?, 4);
    /// # ok(())
    /// ```
    #[doc(alias("first"))]
    #[inline]
    pub fn next(self) -> Mono<T, impl Publisher<T>> {
        self.take(1).assume_mono()
    }
}
