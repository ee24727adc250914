use crate::error::Error;
use crate::protocol::{Mono, Publisher, Shareable};

/// # Errors
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// On an error, goes on with what `fallback` returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::error("down").on_error_resume(|_| Mono::just(9)).block()?, 9);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorResume", "catchError", "or_else"))]
    #[inline]
    pub fn on_error_resume<Q: Publisher<T>>(
        self,
        fallback: impl FnOnce(Error) -> Mono<T, Q> + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_resume(fallback).assume_mono()
    }

    /// On an error, subscribes again at once, up to `times` times; see [`Flux::retry`](crate::Flux::retry).
    ///
    /// ```
    /// # use monoflux::*;
    /// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    ///
    /// let calls = AtomicU32::new(0);
    /// let flaky = Mono::try_from_fn(move || if calls.fetch_add(1, Relaxed) < 2 { Err("down") } else { Ok("up") });
    /// assert_eq!(flaky.retry(2).block()?, "up");
    /// # ok(())
    /// ```
    pub fn retry(self, times: usize) -> Mono<T, impl Publisher<T>> {
        self.raw().retry(times).assume_mono()
    }
}
