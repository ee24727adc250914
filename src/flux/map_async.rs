use crate::error::BoxError;
use crate::operator::flatten::{ConcatMap, FlatMap, Futures, infallible};
use crate::operator::generator::{self, Upstream};
use crate::operator::positive;
use crate::operator::step::transform;
use crate::plumbing::{Flux, Publisher, Shareable};
use futures_util::Stream;

/// # Async closures
///
/// The closure keeps its state from item to item, as that of `map` does. Its futures cannot borrow from it:
/// [`zip_with_clone`](Self::zip_with_clone) gives each a client of its own, and the body of
/// [`transform_async`](Self::transform_async) can change state across an `.await`.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Pairs each item with a clone of `value`, which a future can then own.
    ///
    /// ```
    /// # use monoflux::*;
    /// let client = std::sync::Arc::new("user");
    /// let names = Flux::range(1, 2).zip_with_clone(client).map_async(async |(id, client)| format!("{client} {id}"));
    /// assert_eq!(names.collect_list().block()?, ["user 1", "user 2"]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn zip_with_clone<C: Shareable>(self, value: C) -> Flux<(T, C), impl Publisher<(T, C)>> {
        self.lift(transform::zip_with_clone(value))
    }

    /// Replaces the items with those of async code that reads them in a loop. [`operator!`](crate::operator!) writes
    /// `body` with `yield`; any closure that makes a stream of results will do.
    ///
    /// Each subscription runs a clone of `body`, with its [`Context`](crate::Context) and on the thread where `map`
    /// would run. An item is read when the body asks for it, and work in flight upstream goes on while the body waits for
    /// something else. The upstream is cancelled when the body ends.
    ///
    /// ```text
    /// -1-1-2-1-3-|
    /// transform_async: yields the new ones, and then their number
    /// -1---2---3-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let new = Flux::from_iter([1, 1, 2, 1, 3]).transform_async(operator!(|numbers| {
    ///     let mut seen = std::collections::HashSet::new();
    ///     while let Some(n) = numbers.try_next().await? {
    ///         if seen.insert(n) {
    ///             yield n;
    ///         }
    ///     }
    ///     yield seen.len();
    /// }));
    /// assert_eq!(new.collect_list().block()?, [1, 2, 3, 3]);
    /// # ok(())
    /// ```
    pub fn transform_async<U: Send + 'static, E: Into<BoxError> + 'static, S>(
        self,
        body: impl FnOnce(Upstream<T>) -> S + Shareable,
    ) -> Flux<U>
    where
        S: Stream<Item = Result<U, E>> + Send + 'static,
    {
        Flux::new(generator::transform_async(self.0, body)).boxed()
    }

    /// Replaces each item with the output of a future, one at a time.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).map_async(|n| async move { n * 2 }).collect_list().block()?, [2, 4, 6]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map_async<U: Send + 'static, F>(self, f: impl FnMut(T) -> F + Shareable) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = U> + Send + 'static,
    {
        self.lift(ConcatMap(infallible(f)))
    }

    /// Like [`map_async`](Self::map_async), with up to `concurrency` futures at once and the results in order.
    ///
    /// ```text
    /// -1-2------
    /// map_async_ordered: 1 takes long, 2 does not
    /// -------12-
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slept = Flux::from_iter([30, 10]).map_async_ordered(2, |ms| async move {
    ///     tokio::time::sleep(Duration::from_millis(ms)).await;
    ///     ms
    /// });
    /// assert_eq!(slept.collect_list().await?, [30, 10]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("buffered"))]
    #[inline]
    #[track_caller]
    pub fn map_async_ordered<U: Send + 'static, F>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> F + Shareable,
    ) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = U> + Send + 'static,
    {
        self.lift(FlatMap::<_, true>::new(infallible(f), positive("concurrency", concurrency)))
    }

    /// Like [`map_async`](Self::map_async), with up to `concurrency` futures at once and the results as they come.
    ///
    /// ```text
    /// -1-2------
    /// map_async_unordered: 1 takes long, 2 does not
    /// ----2--1--
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slept = Flux::from_iter([30, 10]).map_async_unordered(2, |ms| async move {
    ///     tokio::time::sleep(Duration::from_millis(ms)).await;
    ///     ms
    /// });
    /// assert_eq!(slept.collect_list().await?, [10, 30]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("buffer_unordered"))]
    #[inline]
    #[track_caller]
    pub fn map_async_unordered<U: Send + 'static, F>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> F + Shareable,
    ) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = U> + Send + 'static,
    {
        self.lift(FlatMap::<_, false>::new(infallible(f), positive("concurrency", concurrency)))
    }

    /// Like [`map_async`](Self::map_async), and fails with the first error that a future gives.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::from_iter(["1", "2"]).try_map_async(|text| async move { text.parse::<i32>() });
    /// assert_eq!(numbers.collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("and_then"))]
    #[inline]
    pub fn try_map_async<U: Send + 'static, E: Into<BoxError> + Send + 'static, F>(
        self,
        f: impl FnMut(T) -> F + Shareable,
    ) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = Result<U, E>> + Send + 'static,
    {
        self.lift(ConcatMap(Futures(f)))
    }

    /// Like [`map_async_ordered`](Self::map_async_ordered); the first error cancels the other futures.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::from_iter(["1", "2"]).try_map_async_ordered(8, |text| async move { text.parse::<i32>() });
    /// assert_eq!(numbers.collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("try_buffered"))]
    #[inline]
    #[track_caller]
    pub fn try_map_async_ordered<U: Send + 'static, E: Into<BoxError> + Send + 'static, F>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> F + Shareable,
    ) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = Result<U, E>> + Send + 'static,
    {
        self.lift(FlatMap::<_, true>::new(Futures(f), positive("concurrency", concurrency)))
    }

    /// Like [`map_async_unordered`](Self::map_async_unordered); the first error cancels the other futures.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::from_iter(["1", "x"]).try_map_async_unordered(8, |text| async move { text.parse::<i32>() });
    /// assert!(numbers.block_last().is_err());
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[doc(alias("try_buffer_unordered"))]
    #[inline]
    #[track_caller]
    pub fn try_map_async_unordered<U: Send + 'static, E: Into<BoxError> + Send + 'static, F>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> F + Shareable,
    ) -> Flux<U, impl Publisher<U>>
    where
        F: Future<Output = Result<U, E>> + Send + 'static,
    {
        self.lift(FlatMap::<_, false>::new(Futures(f), positive("concurrency", concurrency)))
    }
}
