use crate::error::BoxError;
use crate::operator::once;
use crate::operator::sequence::continuation;
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable, Signal};

/// # Flattening
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Goes on with the `Mono` that `f` makes of the value.
    ///
    /// ```text
    /// --1|
    /// flat_map(n => --n|)
    /// ----1|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(2).flat_map(|n| Mono::just(n * 10)).block()?, 20);
    /// # ok(())
    /// ```
    #[doc(alias("flatMap", "and_then"))]
    #[inline]
    pub fn flat_map<U: Send + 'static, Q: Publisher<U>>(
        self,
        f: impl FnOnce(T) -> Mono<U, Q> + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.flat_map_many(f).assume_mono()
    }

    /// Goes on with the `Flux` that `f` makes of the value.
    ///
    /// ```text
    /// --2|
    /// flat_map_many(n => -n-n|)
    /// ---2-2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(3).flat_map_many(|count| Flux::range(1, count)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("flatMapMany"))]
    #[inline]
    pub fn flat_map_many<Q: IntoFlux>(
        self,
        f: impl FnOnce(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.raw().lift(continuation::flat_map_value(f))
    }

    /// Replaces the value with the output of a future.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(2).map_async(|n| async move { n * 10 }).block()?, 20);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map_async<U: Send + 'static, F>(self, f: impl FnOnce(T) -> F + Shareable) -> Mono<U, impl Publisher<U>>
    where
        F: Future<Output = U> + Send + 'static,
    {
        self.lift(continuation::await_value(f))
    }

    /// Like [`map_async`](Self::map_async), and fails if the future does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("7").try_map_async(|text| async move { text.parse::<i32>() }).block()?, 7);
    /// # ok(())
    /// ```
    #[inline]
    pub fn try_map_async<U: Send + 'static, E: Into<BoxError> + Send + 'static, F>(
        self,
        f: impl FnOnce(T) -> F + Shareable,
    ) -> Mono<U, impl Publisher<U>>
    where
        F: Future<Output = Result<U, E>> + Send + 'static,
    {
        self.lift(continuation::try_await_value(f))
    }

    /// Goes on with the source that `f` makes of the first signal: the value, an empty completion or an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// let report = Mono::<i32>::empty().flat_map_signals(|signal| Mono::just(matches!(signal, Signal::Complete)));
    /// assert_eq!(report.collect_list().block()?, [true]);
    /// # ok(())
    /// ```
    pub fn flat_map_signals<Q: IntoFlux>(
        self,
        f: impl FnOnce(Signal<T>) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.materialize().flat_map_many(f)
    }

    /// Emits the items of the collection or iterator that `f` makes of the value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(vec![1, 2]).flat_map_iter(|list| list).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("flatMapIterable"))]
    pub fn flat_map_iter<I: IntoIterator<Item: Send + 'static, IntoIter: Send + 'static>>(
        self,
        f: impl FnOnce(T) -> I + Shareable,
    ) -> Flux<I::Item, impl Publisher<I::Item>> {
        self.into_flux().flat_map_iter(once(f))
    }

    /// Emits the value and expands it recursively, breadth first; see [`Flux::expand`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let pages = Mono::just(1).expand(|page| Mono::just_or_empty((*page < 3).then_some(page + 1)));
    /// assert_eq!(pages.collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn expand<Q: IntoFlux<Item = T>>(
        self,
        children: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.into_flux().expand(children)
    }

    /// Emits the value and expands it recursively, depth first; see [`Flux::expand_deep`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let children = |n: &i32| Flux::from_iter([2 * n, 2 * n + 1]).filter(|n| *n < 5);
    /// assert_eq!(Mono::just(1).expand_deep(children).collect_list().block()?, [1, 2, 4, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("expandDeep"))]
    pub fn expand_deep<Q: IntoFlux<Item = T>>(
        self,
        children: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.into_flux().expand_deep(children)
    }
}
