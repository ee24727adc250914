use crate::operator::constant;
use crate::operator::step::{fold_with, reduce};
use crate::plumbing::{Flux, Mono, Publisher, Shareable};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::Hash;

/// # Reducing
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Combines all items into one value, starting from a clone of `initial`. [`fold_local`](Self::fold_local) can borrow.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).fold(0, |sum, n| sum + n).block()?, 10);
    /// # ok(())
    /// ```
    #[inline]
    pub fn fold<A: Clone + Send + 'static>(
        self,
        initial: A,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> Mono<A, impl Publisher<A>> {
        self.fold_with(constant(initial), combine)
    }

    /// All items, in a `Vec`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).collect_list().block()?, vec![1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("collectList", "toList"))]
    #[inline]
    pub fn collect_list(self) -> Mono<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(reduce::collect_list()).assume_mono()
    }

    /// Drops the items, and emits `()` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).then().map(|()| "done").block()?, "done");
    /// # ok(())
    /// ```
    #[inline]
    pub fn then(self) -> Mono<(), impl Publisher<()>> {
        self.lift(reduce::discard()).assume_mono()
    }

    /// Like [`fold`](Self::fold), with a start that is made for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "b"]).fold_with(String::new, |text, more| text + more).block()?, "ab");
    /// # ok(())
    /// ```
    #[doc(alias("reduceWith"))]
    #[inline]
    pub fn fold_with<A: Send + 'static>(
        self,
        initial: impl FnOnce() -> A + Shareable,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> Mono<A, impl Publisher<A>> {
        self.lift(fold_with(initial, combine)).assume_mono()
    }

    /// Combines all items into one, starting from the first; empty if there is none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([2, 7, 4]).reduce(i32::max).block()?, 7);
    /// # ok(())
    /// ```
    #[inline]
    pub fn reduce(self, combine: impl FnMut(T, T) -> T + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(reduce::reduce(combine)).lift(reduce::flatten_option()).assume_mono()
    }

    /// The number of items.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(5, 3).count().block()?, 3);
    /// # ok(())
    /// ```
    #[inline]
    pub fn count(self) -> Mono<usize, impl Publisher<usize>> {
        self.lift(reduce::count()).assume_mono()
    }

    /// Whether `test` is true of every item. It cancels at the first that fails.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(!Flux::from_iter(1..).all(|n| *n < 9).block()?);
    /// # ok(())
    /// ```
    #[inline]
    pub fn all(self, test: impl FnMut(&T) -> bool + Shareable) -> Mono<bool, impl Publisher<bool>> {
        self.lift(reduce::search(test, false)).assume_mono()
    }

    /// Whether `test` is true of any item. It cancels at the first that passes.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::from_iter(1..).any(|n| *n == 9).block()?);
    /// # ok(())
    /// ```
    #[inline]
    pub fn any(self, test: impl FnMut(&T) -> bool + Shareable) -> Mono<bool, impl Publisher<bool>> {
        self.lift(reduce::search(test, true)).assume_mono()
    }

    /// Whether any item equals `wanted`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::range(1, 3).has_element(2).block()?);
    /// # ok(())
    /// ```
    #[doc(alias("hasElement", "contains"))]
    pub fn has_element(self, wanted: T) -> Mono<bool, impl Publisher<bool>>
    where
        T: PartialEq + Clone,
    {
        self.lift(reduce::has(wanted)).assume_mono()
    }

    /// Whether there is any item. It cancels at the first.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(!Flux::<i32>::empty().has_elements().block()?);
    /// # ok(())
    /// ```
    #[doc(alias("hasElements"))]
    pub fn has_elements(self) -> Mono<bool, impl Publisher<bool>> {
        self.lift(reduce::has_any()).assume_mono()
    }

    /// All items, in any collection that can be extended.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(['o', 'k']).collect::<String>().block()?, "ok");
    /// # ok(())
    /// ```
    #[inline]
    pub fn collect<C: Default + Extend<T> + Send + 'static>(self) -> Mono<C, impl Publisher<C>> {
        self.lift(reduce::collect()).assume_mono()
    }

    /// All items, added one by one to a container that is made for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).collect_with(Vec::new, |list, n| list.insert(0, n)).block()?, [3, 2, 1]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn collect_with<C: Send + 'static>(
        self,
        initial: impl FnOnce() -> C + Shareable,
        add: impl FnMut(&mut C, T) + Shareable,
    ) -> Mono<C, impl Publisher<C>> {
        self.lift(reduce::collect_with(initial, add)).assume_mono()
    }

    /// The last item for each key.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "bb", "c"]).collect_map(|text| text.len()).block()?[&1], "c");
    /// # ok(())
    /// ```
    #[doc(alias("collectMap"))]
    pub fn collect_map<K: Eq + Hash + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Mono<HashMap<K, T>, impl Publisher<HashMap<K, T>>> {
        self.lift(reduce::collect_map(key)).assume_mono()
    }

    /// All items for each key.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "bb", "c"]).collect_multimap(|text| text.len()).block()?[&1], ["a", "c"]);
    /// # ok(())
    /// ```
    #[doc(alias("collectMultimap"))]
    pub fn collect_multimap<K: Eq + Hash + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Mono<HashMap<K, Vec<T>>, impl Publisher<HashMap<K, Vec<T>>>> {
        self.lift(reduce::collect_multimap(key)).assume_mono()
    }

    /// All items, in ascending order.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([2, 3, 1]).collect_sorted_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("collectSortedList"))]
    pub fn collect_sorted_list(self) -> Mono<Vec<T>, impl Publisher<Vec<T>>>
    where
        T: Ord,
    {
        self.collect_sorted_list_by(T::cmp)
    }

    /// All items, in the order of `compare`. Equal items keep their order.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([2, 3, 1]).collect_sorted_list_by(|a, b| b.cmp(a)).block()?, [3, 2, 1]);
    /// # ok(())
    /// ```
    pub fn collect_sorted_list_by(
        self,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Mono<Vec<T>, impl Publisher<Vec<T>>> {
        self.collect_list().lift(reduce::sort(compare))
    }

    /// Calls `f` with each item, and gives `()` on completion.
    ///
    /// The result is a recipe like any other: it can be retried, and `f` runs where `map` would. To lend `f` a writer or
    /// anything else that cannot be cloned, use [`for_each_local`](Self::for_each_local) or
    /// [`try_for_each`](Self::try_for_each).
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::range(1, 2).for_each(move |n| send.send(n).unwrap()).await?;
    /// assert_eq!(Vec::from_iter(seen), [1, 2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("forEach"))]
    #[inline]
    pub fn for_each(self, f: impl FnMut(T) + Shareable) -> Mono<(), impl Publisher<()>> {
        self.lift(reduce::for_each(f)).assume_mono()
    }
}
