use crate::error::BoxError;
use crate::operator::combine::other;
use crate::operator::flatten;
use crate::operator::select::trigger;
use crate::operator::step::filter;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::hash::Hash;

/// # Filtering
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Keeps the items for which `keep` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 5).filter(|n| n % 2 == 1).collect_list().block()?, [1, 3, 5]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn filter(self, keep: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::filter(keep))
    }

    /// Emits the first `count` items, and cancels the upstream at the last of them.
    ///
    /// ```text
    /// -1--2--3--4-
    /// take(2)
    /// -1--2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 100).take(2).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn take(self, count: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::take(count))
    }

    /// Like [`filter`](Self::filter), and fails with the first error that `keep` returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// let big = Flux::from_iter(["1", "20"]).try_filter(|text| text.parse::<i32>().map(|n| n > 9));
    /// assert_eq!(big.collect_list().block()?, ["20"]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn try_filter<E: Into<BoxError> + 'static>(
        self,
        keep: impl FnMut(&T) -> Result<bool, E> + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::try_filter(keep))
    }

    /// Keeps the items for which `keep` first emits `true`, asking about one at a time. Empty counts as `false`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).filter_when(|n| Mono::just(n % 2 == 0)).collect_list().block()?, [2, 4]);
    /// # ok(())
    /// ```
    #[doc(alias("filterWhen"))]
    pub fn filter_when<Q: IntoFlux<Item = bool>>(
        self,
        keep: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(flatten::filter_when(keep))
    }

    /// Drops items that equal an earlier one. It remembers every distinct item, without bound.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 2, 1, 3]).distinct().collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("unique"))]
    pub fn distinct(self) -> Flux<T, impl Publisher<T>>
    where
        T: Clone + Eq + Hash,
    {
        self.distinct_by_key(T::clone)
    }

    /// Like [`distinct`](Self::distinct), comparing keys.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "bb", "c"]).distinct_by_key(|text| text.len()).collect_list().block()?, ["a", "bb"]);
    /// # ok(())
    /// ```
    pub fn distinct_by_key<K: Eq + Hash + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::distinct(key))
    }

    /// Drops items that equal the one before.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 1, 2, 1]).distinct_until_changed().collect_list().block()?, [1, 2, 1]);
    /// # ok(())
    /// ```
    #[doc(alias("distinctUntilChanged", "dedup"))]
    pub fn distinct_until_changed(self) -> Flux<T, impl Publisher<T>>
    where
        T: Clone + PartialEq,
    {
        self.distinct_until_changed_by_key(T::clone)
    }

    /// Like [`distinct_until_changed`](Self::distinct_until_changed), comparing keys.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([10, 11, 20]).distinct_until_changed_by_key(|n| n / 10).collect_list().block()?, [10, 20]);
    /// # ok(())
    /// ```
    pub fn distinct_until_changed_by_key<K: PartialEq + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::distinct_until_changed(key, K::eq))
    }

    /// Drops an item if `same` is true of the last item that was emitted and this one.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([10, 11, 12, 13]).distinct_until_changed_by(|last, n| n - last < 2).collect_list().block()?, [10, 12]);
    /// # ok(())
    /// ```
    pub fn distinct_until_changed_by(self, same: impl FnMut(&T, &T) -> bool + Shareable) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.lift(filter::distinct_until_changed(T::clone, same))
    }

    /// Emits the last `count` items, on completion.
    ///
    /// ```text
    /// -1-2-3-|
    /// take_last(2)
    /// -------(2 3|)
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).take_last(2).collect_list().block()?, [2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("takeLast"))]
    pub fn take_last(self, count: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::take_last(count))
    }

    /// Completes at the first item for which `keep` is false, without it.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 9).take_while(|n| *n < 3).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("takeWhile"))]
    #[inline]
    pub fn take_while(self, keep: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::take_while(keep))
    }

    /// Completes with the first item for which `stop` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 9).take_until(|n| *n == 3).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("takeUntil"))]
    #[inline]
    pub fn take_until(self, stop: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::take_until(stop))
    }

    /// Completes when `other` emits or completes, and fails if it fails.
    ///
    /// ```text
    /// -1-2-3-4-
    /// ------x--
    /// take_until_other
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take_until_other(Mono::delay(Duration::from_millis(25))).collect_list().await?, [0, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("takeUntilOther"))]
    pub fn take_until_other(self, other: impl IntoFlux) -> Flux<T, impl Publisher<T>> {
        self.lift(other::take_until(trigger(other)))
    }

    /// Drops the first `count` items.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).skip(2).collect_list().block()?, [3, 4]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn skip(self, count: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::skip(count))
    }

    /// Drops the last `count` items, by keeping that many back.
    ///
    /// ```text
    /// -1-2-3-4|
    /// skip_last(2)
    /// -----1-2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).skip_last(2).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("skipLast"))]
    pub fn skip_last(self, count: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::skip_last(count))
    }

    /// Starts with the first item for which `skip` is false.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 5, 2]).skip_while(|n| *n < 3).collect_list().block()?, [5, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("skipWhile"))]
    #[inline]
    pub fn skip_while(self, skip: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::skip_to(skip, false))
    }

    /// Starts with the first item for which `start` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).skip_until(|n| *n == 3).collect_list().block()?, [3, 4]);
    /// # ok(())
    /// ```
    #[doc(alias("skipUntil"))]
    #[inline]
    pub fn skip_until(self, start: impl FnMut(&T) -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(filter::skip_to(start, true))
    }

    /// Drops items until `other` emits or completes, and fails if it fails.
    ///
    /// ```text
    /// -1-2-3-4|
    /// ----x----
    /// skip_until_other
    /// -----3-4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(4).skip_until_other(Mono::delay(Duration::from_millis(25))).collect_list().await?, [2, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("skipUntilOther"))]
    pub fn skip_until_other(self, other: impl IntoFlux) -> Flux<T, impl Publisher<T>> {
        self.lift(other::skip_until(trigger(other)))
    }
}
