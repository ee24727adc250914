use crate::protocol::{Flux, IntoFlux, Mono, Publisher};

/// # Combining
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Emits the value, if any, and then the items of `other`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).concat_with(Flux::range(2, 2)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("concatWith"))]
    pub fn concat_with(self, other: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        self.into_flux().concat_with(other)
    }

    /// Runs this and `other` at once, and emits their items as they come.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).merge_with(Mono::just(9)).collect_list().await?, [9, 0]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergeWith"))]
    pub fn merge_with(self, other: impl IntoFlux<Item = T>) -> Flux<T> {
        self.into_flux().merge_with(other)
    }

    /// Runs this and `other` at once, and gives both values. If either is empty or fails, the other is cancelled.
    ///
    /// ```text
    /// --1|
    /// -----a|
    /// zip_with
    /// -----(1,a)|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).zip_with(Mono::just('a')).block()?, (1, 'a'));
    /// # ok(())
    /// ```
    #[doc(alias("zipWith", "join", "try_join"))]
    #[inline]
    pub fn zip_with<U: Send + 'static>(
        self,
        other: Mono<U, impl Publisher<U>>,
    ) -> Mono<(T, U), impl Publisher<(T, U)>> {
        self.into_flux().zip_with(other).assume_mono()
    }
}
