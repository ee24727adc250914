use crate::operator::combine::many::{self, Inputs};
use crate::operator::combine::{self, Merge, ZipWith, other, race};
use crate::operator::select::trigger;
use crate::operator::sequence::{Concat, StartWith, continuation};
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};
use std::cmp::Ordering;

/// # Combining
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Goes on with `other` when this completes. On a boxed `Flux` it can be repeated in a loop any number of times.
    ///
    /// ```text
    /// -1-2|
    ///     -3|
    /// concat_with
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).concat_with(Mono::just(3)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("concatWith", "chain"))]
    #[inline]
    pub fn concat_with(self, other: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        Flux::new(Concat(self.0, other.into_flux().0))
    }

    /// [`merge`](Flux::merge) of this and `other`.
    ///
    /// ```text
    /// -1---3|
    /// ---2|
    /// merge_with
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(2).merge_with(Mono::just(9)).collect_list().await?, [9, 0, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergeWith", "select"))]
    pub fn merge_with(self, other: impl IntoFlux<Item = T>) -> Flux<T> {
        Flux::new(Merge::with(self.boxed(), other.into_flux().boxed())).boxed()
    }

    /// Pairs each item with the one at the same position in `other`, and completes when either runs out.
    ///
    /// While it waits for one side it reads up to 32 items from the other. Items without a partner are dropped.
    ///
    /// ```text
    /// -1-2---3|
    /// --a--b|
    /// zip_with
    /// --(1,a)-(2,b)|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).zip_with(Flux::from_iter(['a', 'b'])).collect_list().block()?, [(1, 'a'), (2, 'b')]);
    /// # ok(())
    /// ```
    #[doc(alias("zipWith"))]
    #[inline]
    pub fn zip_with<Q: IntoFlux>(self, other: Q) -> Flux<(T, Q::Item), impl Publisher<(T, Q::Item)>> {
        self.lift(ZipWith(other.into_flux()))
    }

    /// Pairs each item with the one at the same position in a collection or an iterator.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(['a', 'b']).zip_with_iter(1..).collect_list().block()?, [('a', 1), ('b', 2)]);
    /// # ok(())
    /// ```
    #[doc(alias("zipWithIterable"))]
    pub fn zip_with_iter<U: Send + 'static>(
        self,
        other: impl IntoIterator<Item = U, IntoIter: Send + 'static> + Clone + Send + 'static,
    ) -> Flux<(T, U), impl Publisher<(T, U)>> {
        self.zip_with(Flux::from_iter(other))
    }

    /// Emits `values` when this completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).concat_with_values([2, 3]).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("concatWithValues", "endWith"))]
    pub fn concat_with_values(
        self,
        values: impl IntoIterator<Item = T, IntoIter: Send + 'static> + Clone + Send + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        self.concat_with(Flux::from_iter(values))
    }

    /// Emits the items of `first`, and only then subscribes to this.
    ///
    /// ```text
    ///    -2-3|
    /// start_with(-1|)
    /// -1--2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(2, 2).start_with(Mono::just(1)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("startWith"))]
    pub fn start_with(self, first: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        self.lift(StartWith { first: first.into_flux().boxed().0, is_delay: false })
    }

    /// Emits `values`, and only then subscribes to this.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(3).start_with_values([1, 2]).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn start_with_values(
        self,
        values: impl IntoIterator<Item = T, IntoIter: Send + 'static> + Clone + Send + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        self.start_with(Flux::from_iter(values))
    }

    /// [`merge_comparing_by`](Flux::merge_comparing_by) of this and `other`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 4]).merge_comparing_with(Flux::just(2), Ord::cmp).collect_list().block()?, [1, 2, 4]);
    /// # ok(())
    /// ```
    #[doc(alias("mergeComparingWith"))]
    pub fn merge_comparing_with(
        self,
        other: impl IntoFlux<Item = T>,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        many::merge_comparing(Inputs::pair(self, other), compare)
    }

    /// Pairs each item with the latest of `other`. Items before its first are dropped; if it completes without one,
    /// so does this.
    ///
    /// ```text
    /// -1---2-3----4|
    /// ---a-----b---
    /// with_latest_from
    /// -----2a-3a--4b|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).with_latest_from(Flux::from_iter(['a', 'b'])).collect_list().block()?, [(1, 'b'), (2, 'b')]);
    /// # ok(())
    /// ```
    #[doc(alias("withLatestFrom"))]
    pub fn with_latest_from<Q: IntoFlux<Item: Clone>>(
        self,
        other: Q,
    ) -> Flux<(T, Q::Item), impl Publisher<(T, Q::Item)>> {
        self.lift(other::with_latest_from(other.into_flux().boxed()))
    }

    /// [`first_with_signal`](Flux::first_with_signal) of this and `other`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::never().or(Flux::range(1, 2)).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("race", "amb"))]
    pub fn or(self, other: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        race::first_with_signal(Inputs::pair(self, other))
    }

    /// Pairs the items of this and `other` that are alive at the same time. An item lives until the source that
    /// `lifetime` or `other_lifetime` makes of it emits or completes.
    ///
    /// ```text
    /// -1=====----2===
    /// ----a===--b==--
    /// join
    /// ----1a-----2b--
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let pairs = Flux::just(1).join(Flux::from_iter(['a', 'b']), |_| Mono::<()>::never(), |_| Mono::<()>::empty());
    /// assert_eq!(pairs.collect_list().block()?, [(1, 'a'), (1, 'b')]);
    /// # ok(())
    /// ```
    pub fn join<U: Clone + Send + 'static, A: IntoFlux, B: IntoFlux>(
        self,
        other: impl IntoFlux<Item = U>,
        lifetime: impl FnMut(&T) -> A + Shareable,
        other_lifetime: impl FnMut(&U) -> B + Shareable,
    ) -> Flux<(T, U), impl Publisher<(T, U)>>
    where
        T: Clone,
    {
        combine::join(with_lifetimes(self, lifetime), with_lifetimes(other, other_lifetime))
    }

    /// Like [`join`](Self::join), but gives each item once, with a `Flux` of the items of `other` that it meets.
    ///
    /// ```
    /// # use monoflux::*;
    /// let groups = Flux::just(1).group_join(Flux::from_iter(['a', 'b']), |_| Mono::<()>::never(), |_| Mono::<()>::empty());
    /// assert_eq!(groups.flat_map(|(_, met)| met.collect_list()).collect_list().block()?, [['a', 'b']]);
    /// # ok(())
    /// ```
    #[doc(alias("groupJoin"))]
    pub fn group_join<U: Clone + Send + 'static, A: IntoFlux, B: IntoFlux>(
        self,
        other: impl IntoFlux<Item = U>,
        lifetime: impl FnMut(&T) -> A + Shareable,
        other_lifetime: impl FnMut(&U) -> B + Shareable,
    ) -> Flux<(T, Flux<U>), impl Publisher<(T, Flux<U>)>>
    where
        T: Clone,
    {
        combine::group_join(with_lifetimes(self, lifetime), with_lifetimes(other, other_lifetime))
    }

    /// Drops the items, and goes on with `next` on completion.
    ///
    /// ```text
    /// -1-2|
    /// then_many(-a-b|)
    /// -----a-b|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).then_many(Flux::from_iter(['a', 'b'])).collect_list().block()?, ['a', 'b']);
    /// # ok(())
    /// ```
    #[doc(alias("thenMany"))]
    pub fn then_many<Q: IntoFlux>(self, next: Q) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(continuation::then_many(next))
    }

    /// Drops the items, and goes on with a `Mono` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).then_mono(Mono::just("done")).block()?, "done");
    /// # ok(())
    /// ```
    pub fn then_mono<U: Send + 'static>(self, next: Mono<U, impl Publisher<U>>) -> Mono<U, impl Publisher<U>> {
        self.then_many(next).assume_mono()
    }

    /// Runs `next` on completion, drops the items of both, and gives `()` when it has completed too.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::range(1, 2).then_empty(Flux::<i32>::error("late")).block().is_err());
    /// ```
    #[doc(alias("thenEmpty"))]
    pub fn then_empty(self, next: impl IntoFlux) -> Mono<(), impl Publisher<()>> {
        self.then_many(next).then()
    }
}

fn with_lifetimes<T: Send + 'static, Q: IntoFlux>(
    items: impl IntoFlux<Item = T>,
    mut lifetime: impl FnMut(&T) -> Q + Shareable,
) -> Flux<(T, Flux<()>)> {
    let pair = move |item| {
        let end = trigger(lifetime(&item));
        (item, end)
    };
    items.into_flux().map(pair).boxed()
}
