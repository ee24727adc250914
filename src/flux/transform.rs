use crate::error::{BoxError, Result};
use crate::operator::flatten::first_and_rest;
use crate::operator::sequence::continuation;
use crate::operator::step::transform::{self, SynchronousSink};
use crate::operator::{constant, once};
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable, Signal};
use std::cmp::Ordering;
use std::convert::identity;

/// # Transforming
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Erases the recipe's type, for signatures, branches and recursion. It does nothing to a plain `Flux<T>`.
    ///
    /// A recursive call that is the last step of a pipeline may go to any depth. Other nesting fails with
    /// [`TooDeep`](crate::ErrorKind::TooDeep) beyond 32,768 levels.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers: Flux<i32> = Flux::range(1, 2).map(|n| n * 10).boxed();
    /// assert_eq!(numbers.collect_list().block()?, [10, 20]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn boxed(self) -> Flux<T> {
        Flux::new(self.0.into_boxed())
    }

    /// Replaces each item with `f(item)`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).map(|n| n * 2).collect_list().block()?, [2, 4, 6]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map<U: Send + 'static>(
        self,
        f: impl FnMut(T) -> U + Shareable,
        // The compiler's errors quote lines of a signature, hence the hints within this one and the next.
    ) -> Flux<U, impl Publisher<U>> /* `.boxed()` makes it a plain `Flux<U>` */ {
        self.lift(transform::map(f))
    }

    /// Like [`map`](Self::map), and fails with the first error that `f` returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::from_iter(["1", "x"]).try_map(str::parse::<i32>);
    /// assert!(numbers.block_last().unwrap_err().downcast_ref::<std::num::ParseIntError>().is_some());
    /// ```
    #[inline]
    pub fn try_map<
        U: Send + 'static,
        E: Into<BoxError> + 'static, /* after a `?`, end with `monoflux::ok(value)` */
    >(
        self,
        f: impl FnMut(T) -> Result<U, E> + Shareable,
    ) -> Flux<U, impl Publisher<U>> {
        self.lift(transform::try_map(f))
    }

    /// Replaces each item with what `f` gives, and drops it for `None`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["1", "x", "3"]).filter_map(|text| text.parse::<i32>().ok()).collect_list().block()?, [1, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("mapNotNull"))]
    #[inline]
    pub fn filter_map<U: Send + 'static>(
        self,
        f: impl FnMut(T) -> Option<U> + Shareable,
    ) -> Flux<U, impl Publisher<U>> {
        self.lift(transform::filter_map(f))
    }

    /// Lets `f` answer each item with at most one item, and perhaps an end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let small = Flux::range(1, 9).handle(|n, sink| if n < 3 { sink.next(n * 10) } else { sink.complete() });
    /// assert_eq!(small.collect_list().block()?, [10, 20]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn handle<U: Send + 'static>(
        self,
        f: impl FnMut(T, &mut SynchronousSink<U>) + Shareable,
    ) -> Flux<U, impl Publisher<U>> {
        self.lift(transform::handle_each(f))
    }

    /// Pairs each item with its position, from 0.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(['a', 'b']).index().collect_list().block()?, [(0, 'a'), (1, 'b')]);
    /// # ok(())
    /// ```
    #[doc(alias("enumerate"))]
    #[inline]
    pub fn index(self) -> Flux<(usize, T), impl Publisher<(usize, T)>> {
        self.lift(transform::index())
    }

    /// Emits the first item, and then each running total.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).scan(|sum, n| sum + n).collect_list().block()?, [1, 3, 6]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn scan(self, combine: impl FnMut(T, T) -> T + Shareable) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.lift(transform::scan(combine))
    }

    /// Emits `initial` at once, and then each running total.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).scan_from(10, |sum, n| sum + n).collect_list().block()?, [10, 11, 13, 16]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn scan_from<A: Clone + Send + 'static>(
        self,
        initial: A,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> Flux<A, impl Publisher<A>> {
        self.scan_with(constant(initial), combine)
    }

    /// Like [`scan_from`](Self::scan_from), with a start that is made for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter(["a", "b"]).scan_with(String::new, |text, more| text + more).collect_list().block()?, ["", "a", "ab"]);
    /// # ok(())
    /// ```
    #[doc(alias("scanWith"))]
    #[inline]
    pub fn scan_with<A: Clone + Send + 'static>(
        self,
        initial: impl FnOnce() -> A + Shareable,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> Flux<A, impl Publisher<A>> {
        self.lift(transform::scan_with(initial, combine))
    }

    /// Emits each signal as an item, the end included, and then completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(matches!(Flux::just(1).materialize().collect_list().block()?[..], [Signal::Next(1), Signal::Complete]));
    /// # ok(())
    /// ```
    pub fn materialize(self) -> Flux<Signal<T>, impl Publisher<Signal<T>>> {
        self.lift(transform::materialize())
    }

    /// Turns an error into a last item.
    pub(crate) fn results(self) -> Flux<Result<T>, impl Publisher<Result<T>>> {
        self.lift(transform::results())
    }

    /// Holds all items until completion, and emits them in ascending order.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([2, 3, 1]).sort().collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn sort(self) -> Flux<T, impl Publisher<T>>
    where
        T: Ord,
    {
        self.sort_by(T::cmp)
    }

    /// Like [`sort`](Self::sort), in the order of `compare`. Equal items keep their order.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([2, 3, 1]).sort_by(|a, b| b.cmp(a)).collect_list().block()?, [3, 2, 1]);
    /// # ok(())
    /// ```
    pub fn sort_by(self, compare: impl FnMut(&T, &T) -> Ordering + Shareable) -> Flux<T, impl Publisher<T>> {
        self.collect_sorted_list_by(compare).flat_map_iter(identity)
    }

    /// Calls `f` with this `Flux`, to keep a chain going.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).apply(Flux::count).block()?, 3);
    /// # ok(())
    /// ```
    #[doc(alias("as", "pipe"))]
    pub fn apply<R>(self, f: impl FnOnce(Self) -> R) -> R {
        f(self)
    }

    /// Applies a reusable run of operators, now.
    ///
    /// ```
    /// # use monoflux::*;
    /// let evens = |numbers: Flux<i32>| numbers.filter(|n| n % 2 == 0);
    /// assert_eq!(Flux::range(1, 4).transform(evens).collect_list().block()?, [2, 4]);
    /// # ok(())
    /// ```
    #[doc(alias("compose"))]
    pub fn transform<Q: IntoFlux>(self, f: impl FnOnce(Flux<T>) -> Q) -> Flux<Q::Item, Q::Publisher> {
        f(self.boxed()).into_flux()
    }

    /// Applies a run of operators anew for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// let calls = std::sync::atomic::AtomicUsize::new(1);
    /// let growing = Flux::range(1, 9)
    ///     .transform_deferred(move |all| all.take(calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed)));
    /// assert_eq!(growing.repeat(1).collect_list().block()?, [1, 1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("transformDeferred"))]
    pub fn transform_deferred<Q: IntoFlux>(
        self,
        f: impl Fn(Flux<T>) -> Q + Send + Sync + 'static,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.transform_deferred_contextual(move |upstream, _| f(upstream)).boxed()
    }

    /// Waits for the first signal, and goes on with what `choose` makes of it and of the whole stream, that signal
    /// included. The stream that `choose` gets can be subscribed to once.
    ///
    /// ```
    /// # use monoflux::*;
    /// let scaled = Flux::range(2, 3).switch_on_first(|first, all| match first {
    ///     Signal::Next(factor) => all.map(move |n| n * factor).boxed(),
    ///     _ => all,
    /// });
    /// assert_eq!(scaled.collect_list().block()?, [4, 6, 8]);
    /// # ok(())
    /// ```
    #[doc(alias("switchOnFirst"))]
    pub fn switch_on_first<Q: IntoFlux>(
        self,
        choose: impl FnOnce(Signal<T>, Flux<T>) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>>
    where
        T: Clone,
    {
        let resume = |(first, rest): (Signal<T>, Flux<T>)| {
            choose(first.clone(), Flux::just(first).dematerialize().concat_with(rest).boxed())
        };
        first_and_rest(self.boxed()).concat_map(once(resume)).boxed()
    }

    /// Emits `item` if the upstream completes without any.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::empty().default_if_empty(7).collect_list().block()?, [7]);
    /// # ok(())
    /// ```
    #[doc(alias("defaultIfEmpty"))]
    pub fn default_if_empty(self, item: T) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.lift(continuation::default_if_empty(item))
    }

    /// Goes on with `fallback` if the upstream completes without an item.
    ///
    /// ```text
    /// --|
    /// switch_if_empty(-1-2|)
    /// ---1-2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::empty().switch_if_empty(Flux::range(1, 2)).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("switchIfEmpty"))]
    pub fn switch_if_empty(self, fallback: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        self.switch_if_empty_with(constant(fallback))
    }

    /// Like [`switch_if_empty`](Self::switch_if_empty), with a fallback that is only built when it is needed.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).switch_if_empty_with(|| -> Flux<i32> { unreachable!() }).collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn switch_if_empty_with<Q: IntoFlux<Item = T>>(
        self,
        fallback: impl FnOnce() -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(continuation::switch_if_empty(fallback))
    }
}

impl<T: Send + 'static, P: Publisher<Signal<T>>> Flux<Signal<T>, P> {
    /// Undoes [`materialize`](Flux::materialize).
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([Signal::Next(1), Signal::Complete, Signal::Next(2)]).dematerialize().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn dematerialize(self) -> Flux<T, impl Publisher<T>> {
        self.lift(transform::dematerialize())
    }
}
