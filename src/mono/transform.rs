use crate::error::{BoxError, ErrorKind};
use crate::operator::sequence::continuation;
use crate::operator::step::transform::SynchronousSink;
use crate::operator::step::{reduce, transform};
use crate::operator::{constant, once};
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable, Signal};

/// # Transforming
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Erases the recipe's type, for signatures, branches and recursion. It does nothing to a plain `Mono<T>`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let answer: Mono<i32> = Mono::just(21).map(|n| n * 2).boxed();
    /// assert_eq!(answer.block()?, 42);
    /// # ok(())
    /// ```
    #[inline]
    pub fn boxed(self) -> Mono<T> {
        Mono::new(self.0.into_boxed())
    }

    /// The same signals, as a `Flux`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).flux().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn flux(self) -> Flux<T, impl Publisher<T>> {
        self.into_flux()
    }

    /// Replaces the value with `f(value)`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("abc").map(str::len).block()?, 3);
    /// # ok(())
    /// ```
    #[inline]
    pub fn map<U: Send + 'static>(
        self,
        f: impl FnOnce(T) -> U + Shareable,
        // The compiler's errors quote lines of a signature, hence the hints within this one and the next.
    ) -> Mono<U, impl Publisher<U>> /* `.boxed()` makes it a plain `Mono<U>` */ {
        self.lift(transform::map(once(f)))
    }

    /// Like [`map`](Self::map), and fails if `f` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::just("x").try_map(str::parse::<i32>).block().is_err());
    /// ```
    #[inline]
    pub fn try_map<
        U: Send + 'static,
        E: Into<BoxError> + 'static, /* after a `?`, end with `monoflux::ok(value)` */
    >(
        self,
        f: impl FnOnce(T) -> Result<U, E> + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.lift(transform::try_map(once(f)))
    }

    /// Gives `Some(value)`, or `None` instead of completing empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::<i32>::empty().optional().await?, None);
    /// # Ok(()) }
    /// ```
    #[inline]
    pub fn optional(self) -> Mono<Option<T>, impl Publisher<Option<T>>> {
        self.lift(reduce::last())
    }

    /// Drops the value, and gives `()` on completion, even if there was none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().then().map(|()| "done").block()?, "done");
    /// # ok(())
    /// ```
    #[inline]
    pub fn then(self) -> Mono<(), impl Publisher<()>> {
        self.lift(reduce::discard())
    }

    /// The same as [`optional`](Self::optional), under Reactor's name.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).single_optional().block()?, Some(1));
    /// # ok(())
    /// ```
    #[doc(alias("singleOptional"))]
    pub fn single_optional(self) -> Mono<Option<T>, impl Publisher<Option<T>>> {
        self.optional()
    }

    /// Fails with `NoSuchElement` instead of completing empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().single().block_optional().unwrap_err().kind(), ErrorKind::NoSuchElement);
    /// ```
    pub fn single(self) -> Mono<T, impl Publisher<T>> {
        self.lift(continuation::fail_if_empty(ErrorKind::NoSuchElement, "the source completed without a value"))
    }

    /// Whether there is a value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::just(1).has_element().block()?);
    /// # ok(())
    /// ```
    #[doc(alias("hasElement"))]
    pub fn has_element(self) -> Mono<bool, impl Publisher<bool>> {
        self.into_flux().has_elements()
    }

    /// Replaces the value with what `f` gives, and is empty for `None`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("x").filter_map(|text| text.parse::<i32>().ok()).block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("mapNotNull"))]
    #[inline]
    pub fn filter_map<U: Send + 'static>(
        self,
        f: impl FnOnce(T) -> Option<U> + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.lift(transform::filter_map(once(f)))
    }

    /// Lets `f` answer the value with another, with none or with an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// let checked = Mono::just(-1).handle(|n, sink| if n < 0 { sink.error("negative") } else { sink.next(n) });
    /// assert!(checked.block().is_err());
    /// ```
    pub fn handle<U: Send + 'static>(
        self,
        f: impl FnOnce(T, &mut SynchronousSink<U>) + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.into_flux().lift(transform::handle_once(f)).assume_mono()
    }

    /// Gives the first signal as a value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(matches!(Mono::<i32>::empty().materialize().block()?, Signal::Complete));
    /// # ok(())
    /// ```
    pub fn materialize(self) -> Mono<Signal<T>, impl Publisher<Signal<T>>> {
        self.into_flux().materialize().next()
    }

    /// Calls `f` with this `Mono`, to keep a chain going.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).apply(Mono::flux).collect_list().block()?, [1]);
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
    /// let guarded = |call: Mono<i32>| call.retry(2).on_error_return(0);
    /// assert_eq!(Mono::error("down").transform(guarded).block()?, 0);
    /// # ok(())
    /// ```
    pub fn transform<U, Q: Publisher<U>>(self, f: impl FnOnce(Mono<T>) -> Mono<U, Q>) -> Mono<U, Q> {
        f(self.boxed())
    }

    /// Applies a run of operators anew for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let took = Mono::delay(Duration::from_millis(10)).transform_deferred(|call| {
    ///     let start = tokio::time::Instant::now();
    ///     call.map(move |_| start.elapsed())
    /// });
    /// assert_eq!(took.repeat(1).collect_list().await?, [Duration::from_millis(10); 2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("transformDeferred"))]
    pub fn transform_deferred<U: Send + 'static, Q: Publisher<U>>(
        self,
        f: impl Fn(Mono<T>) -> Mono<U, Q> + Send + Sync + 'static,
    ) -> Mono<U, impl Publisher<U>> {
        self.transform_deferred_contextual(move |upstream, _| f(upstream)).boxed()
    }

    /// Gives `value` instead of completing empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::empty().default_if_empty(7).block()?, 7);
    /// # ok(())
    /// ```
    #[doc(alias("defaultIfEmpty", "unwrap_or"))]
    pub fn default_if_empty(self, value: T) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.lift(continuation::default_if_empty(value))
    }

    /// Goes on with `fallback` instead of completing empty.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::empty().switch_if_empty(Mono::just(7)).block()?, 7);
    /// # ok(())
    /// ```
    #[doc(alias("switchIfEmpty"))]
    pub fn switch_if_empty(self, fallback: Mono<T, impl Publisher<T>>) -> Mono<T, impl Publisher<T>> {
        self.switch_if_empty_with(constant(fallback))
    }

    /// Like [`switch_if_empty`](Self::switch_if_empty), with a fallback that is only built when it is needed.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).switch_if_empty_with(|| -> Mono<i32> { unreachable!() }).block()?, 1);
    /// # ok(())
    /// ```
    pub fn switch_if_empty_with<Q: Publisher<T>>(
        self,
        fallback: impl FnOnce() -> Mono<T, Q> + Shareable,
    ) -> Mono<T, impl Publisher<T>> {
        self.lift(continuation::switch_if_empty(fallback))
    }
}

impl<T: Send + 'static, P: Publisher<Signal<T>>> Mono<Signal<T>, P> {
    /// Undoes [`materialize`](Mono::materialize).
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(Signal::Next(1)).dematerialize().block()?, 1);
    /// # ok(())
    /// ```
    pub fn dematerialize(self) -> Mono<T, impl Publisher<T>> {
        self.into_flux().dematerialize().assume_mono()
    }
}
