use crate::operator::select::pulses;
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};

/// # Combining
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Emits the value, if any, and then the items of `other`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).concat_with(Flux::range(2, 2)).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("concatWith"))]
    pub fn concat_with(self, other: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        self.into_flux().concat_with(other)
    }

    /// Runs this and `other` at once, and emits their items as they come.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).merge_with(Mono::just(9)).collect_list().await?, [9, 0]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("mergeWith"))]
    pub fn merge_with(self, other: impl IntoFlux<Item = T>) -> Flux<T> {
        self.into_flux().merge_with(other)
    }

    /// Runs this and `other` at once, and gives both values. If either is empty or fails, the other is cancelled.
    ///
    /// ```text
    /// --1|
    /// -----a|
    /// zip_with
    /// -----(1,a)|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).zip_with(Mono::just('a')).block()?, (1, 'a'));
    /// # ok(())
    /// ```
    #[doc(alias("zipWith", "join", "try_join"))]
    #[inline]
    pub fn zip_with<U: Send + 'static>(
        self,
        other: Mono<U, impl Publisher<U>>,
    ) -> Mono<(T, U), impl Publisher<(T, U)>> {
        self.into_flux().zip_with(other).assume_mono()
    }

    /// Pairs the value with that of the `Mono` that `f` makes of it; empty if either is.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("abc").zip_when(|text| Mono::just(text.len())).block()?, ("abc", 3));
    /// # ok(())
    /// ```
    #[doc(alias("zipWhen"))]
    pub fn zip_when<U: Send + 'static, Q: Publisher<U>>(
        self,
        f: impl FnOnce(&T) -> Mono<U, Q> + Shareable,
    ) -> Mono<(T, U), impl Publisher<(T, U)>> {
        let pair = |value| {
            let other = f(&value);
            Mono::once(value).zip_with(other)
        };
        self.flat_map(pair).boxed()
    }

    /// Runs this and `other` at once, and gives `()` when both have completed.
    ///
    /// ```
    /// # use monoflux::*;
    /// Mono::just(1).and(Flux::range(1, 3)).block()?;
    /// assert!(Mono::just(1).and(Flux::<i32>::error("down")).block().is_err());
    /// # ok(())
    /// ```
    pub fn and(self, other: impl IntoFlux) -> Mono<(), impl Publisher<()>> {
        self.then().merge_with(pulses(other)).then()
    }

    /// Runs this and `other` at once, mirrors the first to signal anything, and cancels the other.
    ///
    /// ```text
    /// -----1|
    /// --2|
    /// or
    /// --2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::never().or(Mono::just(2)).block()?, 2);
    /// # ok(())
    /// ```
    #[doc(alias("race", "select"))]
    pub fn or(self, other: Mono<T, impl Publisher<T>>) -> Mono<T, impl Publisher<T>> {
        self.into_flux().or(other).assume_mono()
    }

    /// Drops the value, and goes on with `next` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().then_mono(Mono::just("done")).block()?, "done");
    /// # ok(())
    /// ```
    #[inline]
    pub fn then_mono<U: Send + 'static>(self, next: Mono<U, impl Publisher<U>>) -> Mono<U, impl Publisher<U>> {
        self.raw().then_mono(next)
    }

    /// Drops the value, and gives `value` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().then_return("done").block()?, "done");
    /// # ok(())
    /// ```
    #[doc(alias("thenReturn"))]
    #[inline]
    pub fn then_return<U: Clone + Send + 'static>(self, value: U) -> Mono<U, impl Publisher<U>> {
        self.then_mono(Mono::just(value))
    }

    /// Runs `next` on completion, drops the items of both, and gives `()` when it has completed too.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::just(1).then_empty(Flux::<i32>::error("late")).block().is_err());
    /// ```
    #[doc(alias("thenEmpty"))]
    pub fn then_empty(self, next: impl IntoFlux) -> Mono<(), impl Publisher<()>> {
        self.raw().then_empty(next)
    }

    /// Drops the value, and goes on with `next` on completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just("ready").then_many(Flux::range(1, 2)).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("thenMany"))]
    pub fn then_many<Q: IntoFlux>(self, next: Q) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        self.raw().then_many(next)
    }
}
