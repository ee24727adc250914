use crate::error::Result;
use crate::operator::combine::many::{self, Inputs};
use crate::operator::combine::{Merge, merge_priority, race};
use crate::operator::flatten::delay_errors;
use crate::operator::sequence::List;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::cmp::Ordering;

fn boxed<T: Send + 'static>(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Vec<Flux<T>> {
    sources.into_iter().map(|source| source.into_flux().boxed()).collect()
}

fn results<T: Send + 'static>(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Vec<Flux<Result<T>>> {
    boxed(sources.into_iter().map(|source| source.into_flux().results()))
}

/// Puts errors first, so that they hold back no item.
fn errors_first<T>(
    mut compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> impl FnMut(&Result<T>, &Result<T>) -> Ordering + Shareable {
    move |a, b| match (a, b) {
        (Ok(a), Ok(b)) => compare(a, b),
        _ => a.is_ok().cmp(&b.is_ok()),
    }
}

/// # From many sources
///
/// These take sources of one type; `boxed()` makes them so. Where errors are delayed, two or more become one of kind
/// [`Multiple`](crate::ErrorKind::Multiple).
impl<T: Send + 'static> Flux<T> {
    /// Emits the items of `sources`, one source after the other.
    ///
    /// ```text
    /// -1-2|
    ///     -3|
    /// concat
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::concat([Flux::range(1, 2), Flux::range(3, 1)]).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn concat(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Flux::new(List(boxed(sources).into_iter().map(|source| source.0).collect())).boxed()
    }

    /// Like [`concat`](Self::concat), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::concat_delay_error([Flux::error("one"), Flux::just(2)]).on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("concatDelayError"))]
    pub fn concat_delay_error(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Flux::concat(results(sources)).lift(delay_errors()).boxed()
    }

    /// Subscribes to all of `sources` at once, and emits their items as they come. The first error cancels the rest.
    ///
    /// ```text
    /// -1---3-|
    /// ---2-----4|
    /// merge
    /// -1-2-3---4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let after = |ms| Mono::delay(Duration::from_millis(ms)).then_return(ms);
    /// assert_eq!(Flux::merge([after(20), after(10)]).collect_list().await?, [10, 20]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("select_all"))]
    pub fn merge<Q: IntoFlux<Item = T>, I: IntoIterator<Item = Q>>(
        sources: I,
    ) -> Flux<T, impl Publisher<T> + use<T, Q, I>> {
        Flux::new(Merge::<_, _, false>::of(sources.into_iter().map(Q::into_flux)))
    }

    /// Like [`merge`](Self::merge), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::merge_delay_error([Flux::error("one"), Flux::just(2)]).on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("mergeDelayError"))]
    pub fn merge_delay_error(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Flux::merge(results(sources)).lift(delay_errors()).boxed()
    }

    /// Subscribes to all of `sources` at once, and emits their items in list order, reading each up to 32 ahead.
    ///
    /// ```text
    /// ----1|
    /// -2|
    /// merge_sequential
    /// ----(1 2|)
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let after = |ms| Mono::delay(Duration::from_millis(ms)).then_return(ms);
    /// assert_eq!(Flux::merge_sequential([after(20), after(10)]).collect_list().await?, [20, 10]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergeSequential"))]
    pub fn merge_sequential(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Flux::new(Merge::<_, _, true>::of(boxed(sources))).boxed()
    }

    /// Like [`merge_sequential`](Self::merge_sequential), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sources = [Flux::error("one"), Flux::just(2)];
    /// assert_eq!(Flux::merge_sequential_delay_error(sources).on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("mergeSequentialDelayError"))]
    pub fn merge_sequential_delay_error(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Flux::merge_sequential(results(sources)).lift(delay_errors()).boxed()
    }

    /// Merges sorted sources into one sorted stream: whenever each that is running has an item, it emits the least.
    ///
    /// ```text
    /// -1-----4|
    /// ---2-3|
    /// merge_comparing
    /// ---1---(2 3 4|)
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::merge_comparing([Flux::from_iter([1, 4]), Flux::from_iter([2, 3])]).collect_list().block()?, [1, 2, 3, 4]);
    /// # ok(())
    /// ```
    #[doc(alias("mergeComparing", "mergeOrdered", "kmerge"))]
    pub fn merge_comparing(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self
    where
        T: Ord,
    {
        Self::merge_comparing_by(sources, T::cmp)
    }

    /// Like [`merge_comparing`](Self::merge_comparing), in the order of `compare`. The earlier source wins a tie.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sources = [Flux::from_iter([4, 1]), Flux::from_iter([3, 2])];
    /// assert_eq!(Flux::merge_comparing_by(sources, |a, b| b.cmp(a)).collect_list().block()?, [4, 3, 2, 1]);
    /// # ok(())
    /// ```
    pub fn merge_comparing_by(
        sources: impl IntoIterator<Item: IntoFlux<Item = T>>,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Self {
        many::merge_comparing(Inputs::of(sources), compare)
    }

    /// Like [`merge_comparing_by`](Self::merge_comparing_by), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sources = [Flux::error("one"), Flux::just(2)];
    /// assert_eq!(Flux::merge_comparing_delay_error(sources, Ord::cmp).on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("mergeComparingDelayError"))]
    pub fn merge_comparing_delay_error(
        sources: impl IntoIterator<Item: IntoFlux<Item = T>>,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Self {
        Flux::merge_comparing_by(results(sources), errors_first(compare)).lift(delay_errors()).boxed()
    }

    /// Of the items that are ready when the consumer asks, emits the least. It waits for no slow source.
    ///
    /// ```text
    /// -(3 5)----|
    /// -4-----1--|
    /// merge_priority
    /// -(3 4 5)-1|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let sources = [Flux::just(3), Flux::just(2), Mono::delay(Duration::from_millis(10)).flux().boxed()];
    /// assert_eq!(Flux::merge_priority(sources).collect_list().await?, [2, 3, 0]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergePriority"))]
    pub fn merge_priority(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self
    where
        T: Ord,
    {
        Self::merge_priority_by(sources, T::cmp)
    }

    /// Like [`merge_priority`](Self::merge_priority), in the order of `compare`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::merge_priority_by([Flux::just(1), Flux::just(2)], |a, b| b.cmp(a)).collect_list().block()?, [2, 1]);
    /// # ok(())
    /// ```
    pub fn merge_priority_by(
        sources: impl IntoIterator<Item: IntoFlux<Item = T>>,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Self {
        merge_priority(Inputs::of(results(sources)), compare)
    }

    /// Like [`merge_priority_by`](Self::merge_priority_by), but errors wait for the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sources = [Flux::error("one"), Flux::just(2)];
    /// assert_eq!(Flux::merge_priority_delay_error(sources, Ord::cmp).on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    #[doc(alias("mergePriorityDelayError"))]
    pub fn merge_priority_delay_error(
        sources: impl IntoIterator<Item: IntoFlux<Item = T>>,
        compare: impl FnMut(&T, &T) -> Ordering + Shareable,
    ) -> Self {
        Flux::merge_priority_by(results(sources), errors_first(compare)).lift(delay_errors()).boxed()
    }

    /// Mirrors the first of `sources` to emit, complete or fail, and cancels the others.
    ///
    /// ```text
    /// ---1-2|
    /// -a-----b|
    /// first_with_signal
    /// -a-----b|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::first_with_signal([Flux::never(), Flux::just(2)]).collect_list().block()?, [2]);
    /// # ok(())
    /// ```
    #[doc(alias("firstWithSignal", "amb", "race"))]
    pub fn first_with_signal(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        race::first_with_signal(Inputs::of(sources))
    }

    /// Mirrors the first of `sources` to emit an item, and cancels the others. If none does, it fails with
    /// `NoSuchElement`, whose source holds their errors.
    ///
    /// ```text
    /// -X
    /// ---a-b|
    /// first_with_value
    /// ---a-b|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::first_with_value([Flux::error("down"), Flux::empty(), Flux::just(3)]).collect_list().block()?, [3]);
    /// # ok(())
    /// ```
    #[doc(alias("firstWithValue", "select_ok"))]
    pub fn first_with_value(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        race::first_with_value(Inputs::of(results(sources)))
    }
}

impl<T: Send + 'static> Flux<Vec<T>> {
    /// Emits lists of one item from each source, until one runs out. It reads each up to 32 items ahead.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::zip_all([Flux::range(1, 2), Flux::range(10, 5)]).collect_list().block()?, [[1, 10], [2, 11]]);
    /// # ok(())
    /// ```
    pub fn zip_all(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        many::zip_all(Inputs::of(sources))
    }

    /// Like [`combine_latest`](Flux::combine_latest), for any number of sources of one type.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::combine_latest_all([Flux::range(1, 1), Flux::range(10, 2)]).collect_list().block()?, [[1, 10], [1, 11]]);
    /// # ok(())
    /// ```
    pub fn combine_latest_all(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self
    where
        T: Clone,
    {
        many::combine_latest_all(Inputs::of(sources))
    }
}

impl<A: Clone + Send + 'static, B: Clone + Send + 'static> Flux<(A, B)> {
    /// On each item of either source, once both have had one, emits the latest of each. It completes when both have,
    /// or as soon as one completes empty.
    ///
    /// ```text
    /// -1-----2--|
    /// ---a-b----|
    /// combine_latest
    /// ---1a-1b-2b|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::combine_latest(Flux::just(1), Flux::from_iter(['a', 'b'])).collect_list().block()?, [(1, 'a'), (1, 'b')]);
    /// # ok(())
    /// ```
    #[doc(alias("combineLatest"))]
    pub fn combine_latest(a: impl IntoFlux<Item = A>, b: impl IntoFlux<Item = B>) -> Self {
        let sides = [a.into_flux().map(|a| (Some(a), None)).boxed(), b.into_flux().map(|b| (None, Some(b))).boxed()];
        Flux::combine_latest_all(sides).filter_map(|mut latest| latest[0].0.take().zip(latest[1].1.take())).boxed()
    }
}
