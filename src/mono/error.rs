use crate::error::{BoxError, Error};
use crate::plumbing::{Mono, Publisher, Shareable};
use crate::retry::Retry;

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

    /// Like [`retry`](Self::retry), without a limit.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let failing = Mono::<i32>::error("down").retry_forever();
    /// assert_eq!(failing.block_timeout(Duration::from_millis(5)).unwrap_err().kind(), ErrorKind::Timeout);
    /// ```
    pub fn retry_forever(self) -> Mono<T, impl Publisher<T>> {
        self.raw().retry_forever().assume_mono()
    }

    /// On an error, subscribes again if and when `retry` says so; see [`Retry`].
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let failing = Mono::<i32>::error("down").retry_when(Retry::fixed_delay(3, Duration::from_millis(100)));
    /// assert_eq!(failing.await.unwrap_err().to_string(), "gave up after 3 retries: down");
    /// # Ok(()) }
    /// ```
    #[doc(alias("retryWhen"))]
    pub fn retry_when(self, retry: Retry) -> Mono<T, impl Publisher<T>> {
        self.raw().retry_when(retry).assume_mono()
    }

    /// Replaces an error with what `f` makes of it.
    ///
    /// ```
    /// # use monoflux::*;
    /// let failing = Mono::<i32>::error("refused").on_error_map(|error| format!("no price: {error}"));
    /// assert_eq!(failing.block().unwrap_err().to_string(), "no price: refused");
    /// ```
    #[doc(alias("onErrorMap", "map_err"))]
    pub fn on_error_map<E: Into<BoxError> + 'static>(
        self,
        f: impl FnOnce(Error) -> E + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_map(f).assume_mono()
    }

    /// Like [`on_error_resume`](Self::on_error_resume), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let slow = Mono::never().timeout(Duration::from_millis(1));
    /// assert_eq!(slow.on_error_resume_if(|error| error.kind() == ErrorKind::Timeout, |_| Mono::just(0)).block()?, 0);
    /// # ok(())
    /// ```
    pub fn on_error_resume_if<Q: Publisher<T>>(
        self,
        matches: impl FnOnce(&Error) -> bool + Shareable,
        fallback: impl FnOnce(Error) -> Mono<T, Q> + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_resume_if(matches, fallback).assume_mono()
    }

    /// Like [`on_error_resume`](Self::on_error_resume), for the errors that are, or were caused by, an `E`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let number = Mono::just("x").try_map(str::parse::<i32>);
    /// assert_eq!(number.on_error_resume_as(|_: &std::num::ParseIntError| Mono::just(0)).block()?, 0);
    /// # ok(())
    /// ```
    pub fn on_error_resume_as<E: std::error::Error + 'static, Q: Publisher<T>>(
        self,
        fallback: impl FnOnce(&E) -> Mono<T, Q> + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_resume_as(fallback).assume_mono()
    }

    /// On an error, gives `value`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::error("down").on_error_return(0).block()?, 0);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorReturn"))]
    pub fn on_error_return(self, value: T) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.raw().on_error_return(value).assume_mono()
    }

    /// Like [`on_error_return`](Self::on_error_return), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::error("down").on_error_return_if(|error| error.kind() == ErrorKind::Timeout, 0).block().is_err());
    /// ```
    pub fn on_error_return_if(
        self,
        matches: impl FnOnce(&Error) -> bool + Shareable,
        value: T,
    ) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.raw().on_error_return_if(matches, value).assume_mono()
    }

    /// On an error, completes empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::error("down").on_error_complete().block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorComplete"))]
    pub fn on_error_complete(self) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_complete().assume_mono()
    }

    /// Like [`on_error_complete`](Self::on_error_complete), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let slow = Mono::<i32>::never().timeout(Duration::from_millis(1));
    /// assert_eq!(slow.on_error_complete_if(|error| error.kind() == ErrorKind::Timeout).block_optional()?, None);
    /// # ok(())
    /// ```
    pub fn on_error_complete_if(self, matches: impl FnOnce(&Error) -> bool + Shareable) -> Mono<T, impl Publisher<T>> {
        self.raw().on_error_complete_if(matches).assume_mono()
    }
}
