use crate::error::{BoxError, Error};
use crate::operator::sequence::{continuation, policy};
use crate::operator::step::transform;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use crate::retry::Retry;

/// # Errors
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// On an error, goes on with what `fallback` returns.
    ///
    /// ```text
    /// -1-X
    /// on_error_resume(_ => -9|)
    /// -1--9|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::just(1).concat_with(Flux::error("down")).on_error_resume(|_| Flux::just(9));
    /// assert_eq!(numbers.collect_list().block()?, [1, 9]);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorResume", "catchError", "or_else"))]
    #[inline]
    pub fn on_error_resume<Q: IntoFlux<Item = T>>(
        self,
        fallback: impl FnOnce(Error) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(continuation::on_error_resume(fallback))
    }

    /// On an error, subscribes again at once, up to `times` times; then the last error passes.
    ///
    /// A one-shot source cannot be retried: the result is an `AlreadyConsumed` error whose source is the first failure.
    ///
    /// ```text
    /// -1-X
    /// retry(1)
    /// -1--1-X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let failing = Flux::just(1).concat_with(Flux::error("down"));
    /// assert_eq!(failing.retry(2).on_error_resume(|_| Flux::empty()).collect_list().block()?, [1, 1, 1]);
    /// # ok(())
    /// ```
    pub fn retry(self, times: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(policy::resubscribe_times(Some(times), true))
    }

    /// Like [`retry`](Self::retry), without a limit.
    ///
    /// ```
    /// # use monoflux::*;
    /// let failing = Flux::just(1).concat_with(Flux::error("down"));
    /// assert_eq!(failing.retry_forever().take(3).collect_list().block()?, [1, 1, 1]);
    /// # ok(())
    /// ```
    pub fn retry_forever(self) -> Flux<T, impl Publisher<T>> {
        self.lift(policy::resubscribe_times(None, true))
    }

    /// On an error, subscribes again if and when `retry` says so.
    ///
    /// ```text
    /// -1-X
    /// retry_when(Retry::backoff(2, 2))
    /// -1----1------1-X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let failing = Flux::<i32>::error("down").retry_when(Retry::backoff(5, Duration::from_millis(100)));
    /// let error = failing.then().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::RetryExhausted);
    /// assert!(error.to_string().ends_with("down"));
    /// # Ok(()) }
    /// ```
    #[doc(alias("retryWhen"))]
    pub fn retry_when(self, retry: Retry) -> Flux<T, impl Publisher<T>> {
        self.lift(retry.into_operator())
    }

    /// Replaces an error with what `f` makes of it.
    ///
    /// ```
    /// # use monoflux::*;
    /// let failing = Flux::<i32>::error("refused").on_error_map(|error| format!("no prices: {error}"));
    /// assert_eq!(failing.block_last().unwrap_err().to_string(), "no prices: refused");
    /// ```
    #[doc(alias("onErrorMap", "map_err"))]
    pub fn on_error_map<E: Into<BoxError> + 'static>(
        self,
        f: impl FnOnce(Error) -> E + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(transform::map_error(f))
    }

    /// Like [`on_error_resume`](Self::on_error_resume), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let slow = Flux::never().timeout(Duration::from_millis(1));
    /// assert_eq!(slow.on_error_resume_if(|error| error.kind() == ErrorKind::Timeout, |_| Flux::just(0)).collect_list().block()?, [0]);
    /// # ok(())
    /// ```
    pub fn on_error_resume_if<Q: IntoFlux<Item = T>>(
        self,
        matches: impl FnOnce(&Error) -> bool + Shareable,
        fallback: impl FnOnce(Error) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(continuation::on_error_resume_if(matches, fallback))
    }

    /// Like [`on_error_resume`](Self::on_error_resume), for the errors that are, or were caused by, an `E`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::just("x").try_map(str::parse::<i32>);
    /// assert_eq!(numbers.on_error_resume_as(|_: &std::num::ParseIntError| Flux::just(0)).collect_list().block()?, [0]);
    /// # ok(())
    /// ```
    pub fn on_error_resume_as<E: std::error::Error + 'static, Q: IntoFlux<Item = T>>(
        self,
        fallback: impl FnOnce(&E) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(continuation::on_error_resume_as(fallback))
    }

    /// On an error, emits `item` and completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::error("down").on_error_return(0).collect_list().block()?, [0]);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorReturn"))]
    pub fn on_error_return(self, item: T) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.on_error_return_if(continuation::any_error, item)
    }

    /// Like [`on_error_return`](Self::on_error_return), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::error("down").on_error_return_if(|error| error.kind() == ErrorKind::Timeout, 0).block_last().is_err());
    /// ```
    pub fn on_error_return_if(
        self,
        matches: impl FnOnce(&Error) -> bool + Shareable,
        item: T,
    ) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.lift(continuation::on_error_use(matches, Flux::just(item)))
    }

    /// On an error, completes instead.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).concat_with(Flux::error("down")).on_error_complete().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    #[doc(alias("onErrorComplete"))]
    pub fn on_error_complete(self) -> Flux<T, impl Publisher<T>> {
        self.on_error_complete_if(continuation::any_error)
    }

    /// Like [`on_error_complete`](Self::on_error_complete), for the errors that `matches` is true of.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let until_quiet = Flux::just(1).concat_with(Flux::never()).timeout(Duration::from_millis(50));
    /// assert_eq!(until_quiet.on_error_complete_if(|error| error.kind() == ErrorKind::Timeout).collect_list().await?, [1]);
    /// # Ok(()) }
    /// ```
    pub fn on_error_complete_if(self, matches: impl FnOnce(&Error) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(continuation::on_error_use(matches, Flux::empty()))
    }
}
