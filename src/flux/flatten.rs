use crate::operator::flatten::{
    ConcatMap, Expand, FlatMap, Iterables, Publishers, delay_errors, switch_map, with_results,
};
use crate::operator::hold::ReadsAhead;
use crate::operator::positive;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable, Signal};
use std::convert::identity;

/// # Flattening
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Turns each item into a `Flux` or a `Mono`, and runs those one at a time, in order. It reads nothing ahead.
    ///
    /// ```text
    /// -1-2---------
    /// concat_map(n => --n--n|)
    /// ---1--1--2--2
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).concat_map(|n| Flux::from_iter([n, n * 10])).collect_list().block()?, [1, 10, 2, 20]);
    /// # ok(())
    /// ```
    #[doc(alias("concatMap"))]
    #[inline]
    pub fn concat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(ConcatMap(Publishers(f)))
    }

    /// Turns each item into a `Flux` or a `Mono`, runs up to 256 of those at once, and emits their items as they come.
    /// After [`group_by`](Self::group_by) it runs as many as there are live keys.
    ///
    /// Inners keep running while the consumer is busy, each up to 32 items ahead. The first error cancels the rest,
    /// and follows the items that were already waiting.
    ///
    /// ```text
    /// -1-2------
    /// flat_map(n => --n---n|)
    /// ---1-2-1-2
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let replies = Flux::from_iter([30, 10]).flat_map(|ms| Mono::delay(Duration::from_millis(ms)).map(move |_| ms));
    /// assert_eq!(replies.collect_list().await?, [10, 30]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("flatMap", "mergeMap", "flat_map_unordered"))]
    #[inline]
    pub fn flat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(FlatMap::<_, false>::with_default_concurrency(Publishers(f)))
    }

    /// Like [`flat_map`](Self::flat_map), with at most `concurrency` inners at once.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let replies = Flux::from_iter([30, 20, 5]).flat_map_concurrent(2, |ms| Mono::delay(Duration::from_millis(ms)).map(move |_| ms));
    /// assert_eq!(replies.collect_list().await?, [20, 5, 30]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[inline]
    #[track_caller]
    pub fn flat_map_concurrent<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(FlatMap::<_, false>::new(Publishers(f), positive("concurrency", concurrency)))
    }

    /// Like [`flat_map_concurrent`](Self::flat_map_concurrent), but errors wait until everything has ended. Two or more
    /// become one of kind [`Multiple`](crate::ErrorKind::Multiple), which keeps the first 1,000.
    ///
    /// ```text
    /// -1-2---|
    /// flat_map_delay_error: 1 fails at once, 2 does not
    /// -----2-X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let calls = Flux::range(1, 2).flat_map_delay_error(8, |n| if n == 1 { Mono::error("one") } else { Mono::just(n) });
    /// assert_eq!(calls.on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("flatMapDelayError"))]
    #[track_caller]
    pub fn flat_map_delay_error<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        let inners = FlatMap::<_, false>::new(with_results(f), positive("concurrency", concurrency));
        self.results().lift(inners).lift(delay_errors())
    }

    /// Like [`flat_map`](Self::flat_map) over every signal, so that an error or the completion becomes an inner too.
    ///
    /// ```
    /// # use monoflux::*;
    /// let report = Flux::just(1).flat_map_signals(|signal| match signal {
    ///     Signal::Next(_) => Mono::just("item"),
    ///     _ => Mono::just("end"),
    /// });
    /// assert_eq!(report.collect_list().block()?, ["item", "end"]);
    /// # ok(())
    /// ```
    pub fn flat_map_signals<Q: IntoFlux>(
        self,
        f: impl FnMut(Signal<T>) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.materialize().flat_map(f)
    }

    /// Like [`flat_map`](Self::flat_map), but emits the inners' items in the order of the upstream's.
    ///
    /// ```text
    /// -1-2-------
    /// flat_map_sequential: 1 takes long, 2 does not
    /// -------(1 2)
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let replies = Flux::from_iter([30, 10]).flat_map_sequential(|ms| Mono::delay(Duration::from_millis(ms)).then_return(ms));
    /// assert_eq!(replies.collect_list().await?, [30, 10]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("flatMapSequential", "concatMapEager"))]
    pub fn flat_map_sequential<Q: IntoFlux>(
        self,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(FlatMap::<_, true>::with_default_concurrency(Publishers(f)))
    }

    /// Like [`flat_map_sequential`](Self::flat_map_sequential), with at most `concurrency` inners whose items have
    /// not all been emitted.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).flat_map_sequential_concurrent(2, Mono::just).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[track_caller]
    pub fn flat_map_sequential_concurrent<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(FlatMap::<_, true>::new(Publishers(f), positive("concurrency", concurrency)))
    }

    /// Like [`flat_map_sequential_concurrent`](Self::flat_map_sequential_concurrent), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let call = |n| if n == 1 { Mono::error("one") } else { Mono::just(n) };
    /// assert_eq!(Flux::range(1, 3).flat_map_sequential_delay_error(8, call).on_error_return(-1).collect_list().block()?, [2, 3, -1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("flatMapSequentialDelayError"))]
    #[track_caller]
    pub fn flat_map_sequential_delay_error<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        let inners = FlatMap::<_, true>::new(with_results(f), positive("concurrency", concurrency));
        self.results().lift(inners).lift(delay_errors())
    }

    /// Replaces each item with the items of a collection or an iterator.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).flat_map_iter(|n| [n, -n]).collect_list().block()?, [1, -1, 2, -2]);
    /// # ok(())
    /// ```
    #[doc(alias("flatMapIterable", "concatMapIterable"))]
    #[inline]
    pub fn flat_map_iter<I: IntoIterator<Item: Send + 'static, IntoIter: Send + 'static>>(
        self,
        f: impl FnMut(T) -> I + Shareable,
    ) -> Flux<I::Item, impl Publisher<I::Item>> {
        self.lift(ConcatMap(Iterables(f)))
    }

    /// Like [`concat_map`](Self::concat_map), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let calls = Flux::range(1, 2).concat_map_delay_error(|n| if n == 1 { Mono::error("one") } else { Mono::just(n) });
    /// assert_eq!(calls.on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("concatMapDelayError"))]
    pub fn concat_map_delay_error<Q: IntoFlux>(
        self,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.results().lift(ConcatMap(with_results(f))).lift(delay_errors())
    }

    /// Turns each item into a `Flux` or a `Mono`, and cancels the one before. It keeps reading its upstream while the
    /// consumer is busy. What an inner had emitted before a hot item replaced it still comes out.
    ///
    /// ```text
    /// -1----2------|
    /// switch_map(n => --n---n|)
    /// ---1----2---2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let searches = Flux::interval(Duration::from_millis(10)).take(3).switch_map(|n| Mono::delay(Duration::from_millis(15)).then_return(n));
    /// assert_eq!(searches.collect_list().await?, [2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("switchMap", "flatMapLatest"))]
    pub fn switch_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.lift(ReadsAhead::AfterEachItem).lift(switch_map(f))
    }

    /// Emits each item and expands it through `children`, recursively and breadth first, one source at a time. It is
    /// the way to follow pages without end.
    ///
    /// ```text
    /// 1 has the children 2 and 3; 2 has 4
    /// expand
    /// -1-2-3-4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let children = |n: &i32| Flux::from_iter([2 * n, 2 * n + 1]).filter(|n| *n < 5);
    /// assert_eq!(Flux::just(1).expand(children).collect_list().block()?, [1, 2, 3, 4]);
    /// # ok(())
    /// ```
    pub fn expand<Q: IntoFlux<Item = T>>(
        self,
        children: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(Expand { children, depth_first: false })
    }

    /// Like [`expand`](Self::expand), depth first.
    ///
    /// ```text
    /// 1 has the children 2 and 3; 2 has 4
    /// expand_deep
    /// -1-2-4-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let children = |n: &i32| Flux::from_iter([2 * n, 2 * n + 1]).filter(|n| *n < 5);
    /// assert_eq!(Flux::just(1).expand_deep(children).collect_list().block()?, [1, 2, 4, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("expandDeep"))]
    pub fn expand_deep<Q: IntoFlux<Item = T>>(
        self,
        children: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(Expand { children, depth_first: true })
    }

    /// [`concat_map`](Self::concat_map) for items that are sources already.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([Flux::just(1), Flux::just(2)]).concat_all().collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("flatten", "concatAll"))]
    pub fn concat_all(self) -> Flux<T::Item, impl Publisher<T::Item>>
    where
        T: IntoFlux,
    {
        self.concat_map(identity)
    }

    /// [`concat_map_delay_error`](Self::concat_map_delay_error) for items that are sources already.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sources = Flux::from_iter([Flux::error("one"), Flux::just(2)]);
    /// assert_eq!(sources.concat_all_delay_error().on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    pub fn concat_all_delay_error(self) -> Flux<T::Item, impl Publisher<T::Item>>
    where
        T: IntoFlux,
    {
        self.concat_map_delay_error(identity)
    }

    /// [`flat_map`](Self::flat_map) for items that are sources already.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::from_iter([Mono::delay(Duration::from_millis(10)).boxed(), Mono::just(2)]).merge_all().collect_list().await?, [2, 0]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("flatten_unordered", "mergeAll"))]
    pub fn merge_all(self) -> Flux<T::Item, impl Publisher<T::Item>>
    where
        T: IntoFlux,
    {
        self.flat_map(identity)
    }

    /// [`flat_map_sequential`](Self::flat_map_sequential) for items that are sources already.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::from_iter([Mono::delay(Duration::from_millis(10)).boxed(), Mono::just(2)]).merge_all_sequential().collect_list().await?, [0, 2]);
    /// # Ok(()) }
    /// ```
    pub fn merge_all_sequential(self) -> Flux<T::Item, impl Publisher<T::Item>>
    where
        T: IntoFlux,
    {
        self.flat_map_sequential(identity)
    }

    /// [`switch_map`](Self::switch_map) for items that are sources already.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([Flux::never(), Flux::just(2)]).switch_on_next().collect_list().block()?, [2]);
    /// # ok(())
    /// ```
    #[doc(alias("switchOnNext", "switchAll"))]
    pub fn switch_on_next(self) -> Flux<T::Item, impl Publisher<T::Item>>
    where
        T: IntoFlux,
    {
        self.switch_map(identity)
    }
}
