use crate::operator::flatten::{CONCURRENCY, ConcatMap, FlatMap, Publishers};
use crate::operator::positive;
use crate::protocol::{Flux, IntoFlux, Publisher, Shareable};

/// # Flattening
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Turns each item into a `Flux` or a `Mono`, and runs those one at a time, in order. It reads nothing ahead.
    ///
    /// ```text
    /// -1-2---------
    /// concat_map(n => --n--n|)
    /// ---1--1--2--2
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).concat_map(|n| Flux::from_iter([n, n * 10])).collect_list().block()?, [1, 10, 2, 20]);
    /// # ok(())
    /// ```
    #[doc(alias("concatMap"))]
    #[inline]
    pub fn concat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(ConcatMap(Publishers(f)))
    }

    /// Turns each item into a `Flux` or a `Mono`, runs up to 256 of those at once, and emits their items as they come.
    ///
    /// Inners keep running while the consumer is busy, each up to 32 items ahead. The first error cancels the rest,
    /// and follows the items that were already waiting.
    ///
    /// ```text
    /// -1-2------
    /// flat_map(n => --n---n|)
    /// ---1-2-1-2
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let replies = Flux::from_iter([30, 10]).flat_map(|ms| Mono::delay(Duration::from_millis(ms)).map(move |_| ms));
    /// assert_eq!(replies.collect_list().await?, [10, 30]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("flatMap", "mergeMap", "flat_map_unordered"))]
    #[inline]
    pub fn flat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.flat_map_concurrent(CONCURRENCY, f)
    }

    /// Like [`flat_map`](Self::flat_map), with at most `concurrency` inners at once.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let replies = Flux::from_iter([30, 20, 5]).flat_map_concurrent(2, |ms| Mono::delay(Duration::from_millis(ms)).map(move |_| ms));
    /// assert_eq!(replies.collect_list().await?, [20, 5, 30]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[inline]
    #[track_caller]
    pub fn flat_map_concurrent<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(FlatMap::<_, false> { mapper: Publishers(f), concurrency: positive("concurrency", concurrency) })
    }
}
