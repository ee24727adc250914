use crate::error::Error;
use crate::operator::sequence;
use crate::protocol::{Flux, IntoFlux, Publisher, Shareable};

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
        self.lift(sequence::sequel::on_error_resume(fallback))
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
        self.lift(sequence::retry(times))
    }
}
