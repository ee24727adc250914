use crate::error::BoxError;
use crate::operator::resource::Outcome;
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};

/// # Resources
///
/// The value comes after the release.
impl<T: Send + 'static> Mono<T> {
    /// Acquires a resource for each subscriber and releases it at the end; see [`Flux::using`].
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::using(|| String::from("abc"), |text| Mono::just(text.len()), drop).block()?, 3);
    /// # ok(())
    /// ```
    pub fn using<R: Send + 'static, Q: Publisher<T>>(
        acquire: impl Fn() -> R + Send + Sync + 'static,
        consume: impl FnOnce(&R) -> Mono<T, Q> + Shareable,
        release: impl FnOnce(R) + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        Flux::using(acquire, consume, release).assume_mono()
    }

    /// Like [`using`](Self::using), and fails if `acquire` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::try_using(|| std::fs::File::open("/no/such/file"), |_| Mono::just(0), drop).block().is_err());
    /// ```
    pub fn try_using<R: Send + 'static, E: Into<BoxError> + 'static, Q: Publisher<T>>(
        acquire: impl Fn() -> Result<R, E> + Send + Sync + 'static,
        consume: impl FnOnce(&R) -> Mono<T, Q> + Shareable,
        release: impl FnOnce(R) + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        Flux::try_using(acquire, consume, release).assume_mono()
    }

    /// Acquires and releases asynchronously, also on cancel; see [`Flux::using_when`].
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let rows = Mono::using_when(Mono::just("db"), |_| Mono::just(3), |_| Mono::delay(Duration::from_millis(10)));
    /// assert_eq!(rows.elapsed().await?, (Duration::from_millis(10), 3));
    /// # Ok(()) }
    /// ```
    #[doc(alias("usingWhen"))]
    pub fn using_when<R: Send + 'static, Q: Publisher<T>, C: IntoFlux>(
        acquire: impl IntoFlux<Item = R>,
        consume: impl FnOnce(&R) -> Mono<T, Q> + Shareable,
        release: impl FnOnce(R) -> C + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        Self::using_when_outcome(acquire, consume, |resource, _| release(resource))
    }

    /// Like [`using_when`](Self::using_when), with a release that is told how the use ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let commit = |_, outcome| match outcome {
    ///     Outcome::Complete => Mono::<()>::error("commit failed"),
    ///     _ => Mono::empty(),
    /// };
    /// assert!(Mono::using_when_outcome(Mono::just("tx"), |_| Mono::just(3), commit).block().is_err());
    /// ```
    pub fn using_when_outcome<R: Send + 'static, Q: Publisher<T>, C: IntoFlux>(
        acquire: impl IntoFlux<Item = R>,
        consume: impl FnOnce(&R) -> Mono<T, Q> + Shareable,
        release: impl FnOnce(R, Outcome) -> C + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        Flux::using_when_outcome(acquire, consume, release).last_if_any()
    }
}
