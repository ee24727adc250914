use crate::operator::time::rules::Timed;
use crate::operator::{once_ref, time};
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};
use std::time::{Duration, SystemTime};

impl Mono<u64> {
    /// Gives 0 when `wait` has passed since subscription. `Duration::MAX` means never.
    ///
    /// ```text
    /// delay(3)
    /// ---0|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).await?, 0);
    /// # Ok(()) }
    /// ```
    #[doc(alias("timer", "sleep"))]
    pub fn delay(wait: Duration) -> Mono<u64, impl Publisher<u64>> {
        Mono::new(time::delay(wait))
    }
}

/// # Time
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Cancels and fails if there is no result within `limit`; see [`Flux::timeout`](crate::Flux::timeout).
    ///
    /// ```text
    /// --------1|
    /// timeout(4)
    /// ----X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Mono::delay(Duration::from_secs(9)).timeout(Duration::from_millis(50));
    /// assert_eq!(slow.await.unwrap_err().kind(), ErrorKind::Timeout);
    /// # Ok(()) }
    /// ```
    pub fn timeout(self, limit: Duration) -> Mono<T, impl Publisher<T>> {
        self.into_flux().timeout(limit).assume_mono()
    }

    /// Like [`timeout`](Self::timeout), but goes on with `fallback` instead of failing.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::never().timeout_or(Duration::from_millis(50), Mono::just(9)).await?, 9);
    /// # Ok(()) }
    /// ```
    pub fn timeout_or(self, limit: Duration, fallback: Mono<T, impl Publisher<T>>) -> Mono<T, impl Publisher<T>> {
        self.into_flux().timeout_or(limit, fallback).assume_mono()
    }

    /// Cancels and fails with a `Timeout` error if `limit` emits or completes first.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Mono::<i32>::never().timeout_when(Mono::delay(Duration::from_millis(50)));
    /// assert_eq!(slow.await.unwrap_err().kind(), ErrorKind::Timeout);
    /// # Ok(()) }
    /// ```
    pub fn timeout_when(self, limit: impl IntoFlux) -> Mono<T, impl Publisher<T>> {
        self.into_flux().timeout_first(limit).assume_mono()
    }

    /// Like [`timeout_when`](Self::timeout_when), but goes on with `fallback` instead of failing.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::never().timeout_when_or(Mono::delay(Duration::from_millis(50)), Mono::just(9)).await?, 9);
    /// # Ok(()) }
    /// ```
    pub fn timeout_when_or(
        self,
        limit: impl IntoFlux,
        fallback: Mono<T, impl Publisher<T>>,
    ) -> Mono<T, impl Publisher<T>> {
        self.into_flux().timeout_when_or(limit, |_| Flux::<()>::never(), fallback).assume_mono().boxed()
    }

    /// Cancels and completes empty if there is no result within `span`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::<i32>::never().take_for(Duration::from_millis(50)).optional().await?, None);
    /// # Ok(()) }
    /// ```
    pub fn take_for(self, span: Duration) -> Mono<T, impl Publisher<T>> {
        self.into_flux().take_for(span).next()
    }

    /// Delays the value by `wait`, but not an empty completion or an error.
    ///
    /// ```text
    /// -1|
    /// delay_element(3)
    /// ----1|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::just(1).delay_element(Duration::from_millis(10)).elapsed().await?, (Duration::from_millis(10), 1));
    /// # Ok(()) }
    /// ```
    #[doc(alias("delayElement"))]
    pub fn delay_element(self, wait: Duration) -> Mono<T, impl Publisher<T>> {
        self.into_flux().delay_elements(wait).assume_mono()
    }

    /// Gives the value when the source that `f` makes of it has completed.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::just(10).delay_until(|ms| Mono::delay(Duration::from_millis(*ms))).elapsed().await?, (Duration::from_millis(10), 10));
    /// # Ok(()) }
    /// ```
    #[doc(alias("delayUntil"))]
    pub fn delay_until<Q: IntoFlux>(self, f: impl FnOnce(&T) -> Q + Shareable) -> Mono<T, impl Publisher<T>> {
        self.into_flux().delay_until(once_ref(f)).assume_mono()
    }

    /// Subscribes upstream only when `wait` has passed.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::just(1).delay_subscription(Duration::from_millis(10)).elapsed().await?, (Duration::from_millis(10), 1));
    /// # Ok(()) }
    /// ```
    #[doc(alias("delaySubscription"))]
    pub fn delay_subscription(self, wait: Duration) -> Mono<T, impl Publisher<T>> {
        self.into_flux().delay_subscription(wait).assume_mono()
    }

    /// Subscribes upstream only when `start` emits or completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::just(1).delay_subscription_until(Flux::interval(Duration::from_millis(10))).elapsed().await?, (Duration::from_millis(10), 1));
    /// # Ok(()) }
    /// ```
    pub fn delay_subscription_until(self, start: impl IntoFlux) -> Mono<T, impl Publisher<T>> {
        self.into_flux().delay_subscription_until(start).assume_mono()
    }

    /// Pairs the value with the time since subscription.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).elapsed().await?, (Duration::from_millis(10), 0));
    /// # Ok(()) }
    /// ```
    pub fn elapsed(self) -> Mono<(Duration, T), impl Publisher<(Duration, T)>> {
        self.raw().elapsed().assume_mono()
    }

    /// Pairs the value with the wall-clock time at which it came.
    ///
    /// ```
    /// # use monoflux::*;
    /// let before = std::time::SystemTime::now();
    /// assert!(Mono::just(1).timestamp().block()?.0 >= before);
    /// # ok(())
    /// ```
    pub fn timestamp(self) -> Mono<(SystemTime, T), impl Publisher<(SystemTime, T)>> {
        self.raw().timestamp().assume_mono()
    }

    /// Wraps the value with all that is known of when it came.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).timed().await?.since_subscription, Duration::from_millis(10));
    /// # Ok(()) }
    /// ```
    pub fn timed(self) -> Mono<Timed<T>, impl Publisher<Timed<T>>> {
        self.raw().timed().assume_mono()
    }
}
