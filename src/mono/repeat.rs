use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};

/// # Repeating
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// On completion, subscribes again, `times` more times.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).repeat(2).collect_list().block()?, [1, 1, 1]);
    /// # ok(())
    /// ```
    pub fn repeat(self, times: usize) -> Flux<T, impl Publisher<T>> {
        self.into_flux().repeat(times)
    }

    /// Like [`repeat`](Self::repeat), without a limit.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).repeat_forever().take(2).collect_list().block()?, [1, 1]);
    /// # ok(())
    /// ```
    pub fn repeat_forever(self) -> Flux<T, impl Publisher<T>> {
        self.into_flux().repeat_forever()
    }

    /// On completion, subscribes again if `again` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).repeat_while(|| false).collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn repeat_while(self, again: impl FnMut() -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.into_flux().repeat_while(again)
    }

    /// Subscribes again at each item of a companion; see [`Flux::repeat_when`].
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::just(1).repeat_when(|rounds| rounds.delay_elements(Duration::from_millis(10)).take(1)).collect_list().await?, [1, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("repeatWhen"))]
    pub fn repeat_when<Q: IntoFlux>(
        self,
        companion: impl FnOnce(Flux<u64>) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.into_flux().repeat_when(companion)
    }

    /// While the result is empty, sends 0, 1, 2... through `companion`, and subscribes again at each of its items. It
    /// is empty if the companion completes first.
    ///
    /// ```text
    /// -|
    /// repeat_when_empty(attempts => attempts.delay_elements(3))
    /// -(empty)---(empty)---1|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let polls = std::sync::atomic::AtomicU32::new(0);
    /// let job = Mono::from_fn(move || polls.fetch_add(1, std::sync::atomic::Ordering::Relaxed)).filter(|n| *n == 2);
    /// let done = job.repeat_when_empty(|attempts| attempts.delay_elements(Duration::from_millis(10)));
    /// assert_eq!(done.elapsed().await?, (Duration::from_millis(20), 2));
    /// # Ok(()) }
    /// ```
    #[doc(alias("repeatWhenEmpty"))]
    pub fn repeat_when_empty<Q: IntoFlux>(
        self,
        companion: impl FnOnce(Flux<u64>) -> Q + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.repeat_when(|rounds| companion(rounds.index().map(|(attempt, _)| attempt as u64).boxed())).next().boxed()
    }
}
