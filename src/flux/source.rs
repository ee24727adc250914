use crate::error::{BoxError, Error};
use crate::operator::source::{self, Integer, IterSource, leaf, one_shot, stream_once};
use crate::operator::step::transform::{self, SynchronousSink};
use crate::plumbing::{Boxed, Flux, IntoFlux, Publisher, Shareable};
use crate::sync::Mutex;
use futures_util::{Stream, StreamExt};
use std::convert::Infallible;

/// # Sources
impl<T: Send + 'static> Flux<T> {
    /// Emits one item, a clone for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(7).collect_list().block()?, [7]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn just(item: T) -> Self
    where
        T: Clone, // `Flux::once_iter` takes items that are not
    {
        Self::new(Boxed::just(item))
    }

    /// Completes without an item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::<String>::empty().collect_list().block()?.is_empty());
    /// # ok(())
    /// ```
    #[inline]
    pub fn empty() -> Self {
        Self::new(Boxed::empty())
    }

    /// Fails with `error`, which may be any error or a message.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::<i32>::error("boom").block_last().unwrap_err().to_string(), "boom");
    /// ```
    #[doc(alias("throw"))]
    pub fn error(error: impl Into<BoxError> + 'static) -> Self {
        Self::new(Boxed::failed(Error::new(error)))
    }

    /// Never emits and never ends.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let outcome = Flux::<i32>::never().block_first_timeout(Duration::from_millis(1));
    /// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
    /// ```
    #[doc(alias("pending"))]
    pub fn never() -> Self {
        Self::new(Boxed::never())
    }

    /// Emits `count` consecutive integers, the first of which is `start`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(5, 3).collect_list().block()?, [5, 6, 7]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is negative, or the last value does not fit the type.
    #[inline]
    #[track_caller]
    pub fn range(start: T, count: T) -> Flux<T, impl Publisher<T>>
    where
        T: Integer,
    {
        Flux::new(source::range(start, count))
    }

    /// Emits the items of a collection or an iterator, which is cloned for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "b"]).collect_list().block()?, ["a", "b"]);
    /// # ok(())
    /// ```
    #[doc(alias("fromIterable", "fromArray", "iter"))]
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "`FromIterator` could be neither lazy nor fused")]
    pub fn from_iter(
        items: impl IntoIterator<Item = T, IntoIter: Send + 'static> + Clone + Send + 'static, // else use `once_iter`
    ) -> Flux<T, impl Publisher<T>> {
        let items = Mutex::new(items);
        Flux::new(leaf(move |_| IterSource::new(items.into_inner())))
    }

    /// Like [`from_iter`](Self::from_iter) for items that cannot be cloned. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// struct Row(i32);
    /// let rows = Flux::once_iter(vec![Row(1), Row(2)]).map(|row| row.0);
    /// assert_eq!(rows.clone().collect_list().block()?, [1, 2]);
    /// assert_eq!(rows.block_last().unwrap_err().kind(), ErrorKind::AlreadyConsumed);
    /// # ok(())
    /// ```
    #[inline]
    pub fn once_iter(
        items: impl IntoIterator<Item = T, IntoIter: Send + 'static> + Send + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        Flux::new(one_shot(items, IterSource::new))
    }

    /// Emits the items of a futures stream. A second subscriber gets an error; see [`defer`](Self::defer).
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_stream(futures::stream::iter([1, 2])).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn from_stream(stream: impl Stream<Item = T> + Send + 'static) -> Flux<T, impl Publisher<T>> {
        Self::try_from_stream(stream.map(Ok::<T, Infallible>))
    }

    /// Like [`from_stream`](Self::from_stream) for a stream of results, whose first error ends the `Flux`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::try_from_stream(futures::stream::iter([Ok(1), Err("lost"), Ok(3)]));
    /// assert_eq!(numbers.block_last().unwrap_err().to_string(), "lost");
    /// ```
    pub fn try_from_stream<E: Into<BoxError> + 'static>(
        stream: impl Stream<Item = Result<T, E>> + Send + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        Flux::new(stream_once(stream))
    }

    /// Calls `make` for each subscriber, and subscribes to what it returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::defer(|| Flux::from_stream(futures::stream::iter([1, 2])));
    /// assert_eq!(numbers.clone().concat_with(numbers).collect_list().block()?, [1, 2, 1, 2]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn defer<Q: IntoFlux<Item = T>>(make: impl Fn() -> Q + Send + Sync + 'static) -> Flux<T, impl Publisher<T>> {
        Self::defer_contextual(move |_| make())
    }

    /// Emits the items of the iterator that `make` returns for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter_with(|| "a b".split(' ').map(String::from)).collect_list().block()?, ["a", "b"]);
    /// # ok(())
    /// ```
    #[doc(alias("fromStream"))]
    pub fn from_iter_with<I>(make: impl Fn() -> I + Send + Sync + 'static) -> Flux<T, impl Publisher<T>>
    where
        I: IntoIterator<Item = T, IntoIter: Send + 'static>,
    {
        let make = source::LazyArc::new(make);
        Flux::new(leaf(move |_| IterSource::new(make.into_handle()())))
    }

    /// Fails with the error that `make` returns for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::<i32>::error_with(|| "boom").block_last().unwrap_err().to_string(), "boom");
    /// ```
    pub fn error_with<E: Into<BoxError> + 'static>(
        make: impl Fn() -> E + Send + Sync + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        Self::defer(move || Self::error(make()))
    }

    /// Calls `step` whenever an item is wanted, until it ends the stream. Each subscriber gets a clone of `step`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let mut n = 1;
    /// let powers = Flux::generate(move |sink| {
    ///     sink.next(n);
    ///     n *= 2;
    /// });
    /// assert_eq!(powers.take(4).collect_list().block()?, [1, 2, 4, 8]);
    /// # ok(())
    /// ```
    #[doc(alias("unfold", "repeat_with"))]
    pub fn generate(mut step: impl FnMut(&mut SynchronousSink<T>) + Shareable) -> Flux<T, impl Publisher<T>> {
        Self::generate_with_state(|| (), move |(), sink| step(sink))
    }

    /// Like [`generate`](Self::generate), with state that is made for each subscriber and dropped at the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let countdown = Flux::generate_with_state(|| 3, |n, sink| {
    ///     if *n == 0 { sink.complete() } else { sink.next(*n) }
    ///     *n -= 1;
    /// });
    /// assert_eq!(countdown.collect_list().block()?, [3, 2, 1]);
    /// # ok(())
    /// ```
    pub fn generate_with_state<S: Send + 'static>(
        state: impl FnOnce() -> S + Shareable,
        mut step: impl FnMut(&mut S, &mut SynchronousSink<T>) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        Flux::from_iter(std::iter::repeat(())).lift(transform::handle(move || {
            let mut state = state();
            move |(), sink: &mut SynchronousSink<T>| step(&mut state, sink)
        }))
    }
}
