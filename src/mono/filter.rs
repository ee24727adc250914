use crate::error::BoxError;
use crate::operator::once_ref;
use crate::operator::step::filter;
use crate::plumbing::{IntoFlux, Mono, Publisher, Shareable};

/// # Filtering
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Completes empty unless `keep` is true of the value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(3).filter(|n| n % 2 == 0).block_optional()?, None);
    /// # ok(())
    /// ```
    #[inline]
    pub fn filter(self, keep: impl FnOnce(&T) -> bool + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::filter(once_ref(keep)))
    }

    /// Like [`filter`](Self::filter), and fails if `keep` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::just("x").try_filter(|text| text.parse::<bool>()).block_optional().is_err());
    /// ```
    pub fn try_filter<E: Into<BoxError> + 'static>(
        self,
        keep: impl FnOnce(&T) -> Result<bool, E> + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::try_filter(once_ref(keep)))
    }

    /// Completes empty unless the source that `keep` makes of the value first emits `true`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(2).filter_when(|n| Mono::just(n % 2 == 0)).block()?, 2);
    /// # ok(())
    /// ```
    #[doc(alias("filterWhen"))]
    pub fn filter_when<Q: IntoFlux<Item = bool>>(
        self,
        keep: impl FnOnce(&T) -> Q + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.into_flux().filter_when(once_ref(keep)).assume_mono()
    }

    /// Drops the value, and keeps the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).ignore_element().block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("ignoreElement"))]
    pub fn ignore_element(self) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::ignore())
    }

    /// Cancels and completes empty if `other` emits or completes first.
    ///
    /// ```text
    /// -----1|
    /// --x
    /// take_until_other
    /// --|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(20)).take_until_other(Mono::delay(Duration::from_millis(10))).optional().await?, None);
    /// # Ok(()) }
    /// ```
    #[doc(alias("takeUntilOther"))]
    pub fn take_until_other(self, other: impl IntoFlux) -> Mono<T, impl Publisher<T>> {
        self.into_flux().take_until_other(other).next()
    }
}
