use crate::operator::select::{pulses, trigger};
use crate::operator::time::rules;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::time::Duration;

/// # Sampling
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Every `period`, emits the latest item if there is a new one; completion emits it too. It reads its upstream as
    /// fast as that goes. A slow consumer gets every sample of a hot source, and the newest of a cold one.
    ///
    /// ```text
    /// -1-2---3-4-5|
    /// sample(5)
    /// -----2----4-5|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(4).sample(Duration::from_millis(25)).collect_list().await?, [1, 3]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[doc(alias("throttleLast", "sampleTime"))]
    #[track_caller]
    pub fn sample(self, period: Duration) -> Flux<T, impl Publisher<T>> {
        self.sample_when(Flux::interval(period))
    }

    /// Like [`sample`](Self::sample), at each item of `sampler`, whose completion completes this.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).sample_when(Mono::delay(Duration::from_millis(35))).collect_list().await?, [2]);
    /// # Ok(()) }
    /// ```
    pub fn sample_when(self, sampler: impl IntoFlux) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::sample(pulses(sampler)))
    }

    /// Emits an item, and drops those that come within `span` of it.
    ///
    /// ```text
    /// -1-2-3-4-5|
    /// sample_first(5)
    /// -1-----4--|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(5).sample_first(Duration::from_millis(25)).collect_list().await?, [0, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("sampleFirst", "throttle", "throttleFirst"))]
    pub fn sample_first(self, span: Duration) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::sample_first(span))
    }

    /// Emits an item, and drops those that come before the source that `silence` makes of it emits or completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(5).sample_first_when(|_| Mono::delay(Duration::from_millis(25))).collect_list().await?, [0, 3]);
    /// # Ok(()) }
    /// ```
    pub fn sample_first_when<Q: IntoFlux>(
        self,
        mut silence: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::sample_first_when(move |item| trigger(silence(item)))).boxed()
    }

    /// Emits an item when the source that `quiet` makes of it emits or completes, unless a newer item comes first.
    /// Completion emits the last item at once.
    ///
    /// ```text
    /// -1-2------3-4|
    /// sample_timeout(_ => ---x)
    /// ------2-----4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let typed = Flux::from_iter([5, 5, 50, 5]).delay_until(|ms| Mono::delay(Duration::from_millis(*ms))).index().map(|(key, _)| key);
    /// assert_eq!(typed.sample_timeout(|_| Mono::delay(Duration::from_millis(20))).collect_list().await?, [1, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("sampleTimeout", "debounce", "debounceTime", "throttleWithTimeout"))]
    pub fn sample_timeout<Q: IntoFlux>(self, mut quiet: impl FnMut(&T) -> Q + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::sample_timeout(move |item| trigger(quiet(item)))).boxed()
    }
}
