use crate::operator::combine::{Merge, ZipWith};
use crate::operator::sequence::Concat;
use crate::protocol::{Flux, IntoFlux, Publisher};

impl<T: Send + 'static> Flux<T> {
    /// Subscribes to all of `sources` at once, and emits their items as they come. The first error cancels the rest.
    ///
    /// ```text
    /// -1---3-|
    /// ---2-----4|
    /// merge
    /// -1-2-3---4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let after = |ms| Mono::delay(Duration::from_millis(ms)).map(move |_| ms);
    /// assert_eq!(Flux::merge([after(20), after(10)]).collect_list().await?, [10, 20]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("select_all"))]
    pub fn merge<Q: IntoFlux<Item = T>, I: IntoIterator<Item = Q>>(
        sources: I,
    ) -> Flux<T, impl Publisher<T> + use<T, Q, I>> {
        Flux::new(Merge::<_, _, false>::of(sources.into_iter().map(Q::into_flux)))
    }
}

/// # Combining
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Goes on with `other` when this completes. On a boxed `Flux` it can be repeated in a loop any number of times.
    ///
    /// ```text
    /// -1-2|
    ///     -3|
    /// concat_with
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).concat_with(Mono::just(3)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("concatWith", "chain"))]
    #[inline]
    pub fn concat_with(self, other: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        Flux::new(Concat(self.0, other.into_flux().0))
    }

    /// [`merge`](Flux::merge) of this and `other`.
    ///
    /// ```text
    /// -1---3|
    /// ---2|
    /// merge_with
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(2).merge_with(Mono::just(9)).collect_list().await?, [9, 0, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergeWith", "select"))]
    pub fn merge_with(self, other: impl IntoFlux<Item = T>) -> Flux<T> {
        Flux::new(Merge::with(self.boxed(), other.into_flux().boxed())).boxed()
    }

    /// Pairs each item with the one at the same position in `other`, and completes when either runs out.
    ///
    /// While it waits for one side it reads up to 32 items from the other. Items without a partner are dropped.
    ///
    /// ```text
    /// -1-2---3|
    /// --a--b|
    /// zip_with
    /// --(1,a)-(2,b)|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).zip_with(Flux::from_iter(['a', 'b'])).collect_list().block()?, [(1, 'a'), (2, 'b')]);
    /// # ok(())
    /// ```
    #[doc(alias("zipWith"))]
    #[inline]
    pub fn zip_with<Q: IntoFlux>(self, other: Q) -> Flux<(T, Q::Item), impl Publisher<(T, Q::Item)>> {
        self.lift(ZipWith(other.into_flux()))
    }
}
