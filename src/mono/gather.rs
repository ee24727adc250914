use crate::error::{Error, Result};
use crate::flux::Zip;
use crate::operator::select::pulses;
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};

/// A `Mono`, fused or boxed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Mono`", note = "`next()` gives a `Flux`'s first item")]
pub trait AnyMono: IntoFlux {}
impl<T: Send + 'static, P: Publisher<T>> AnyMono for Mono<T, P> {}

/// A tuple of 2 to 8 `Mono`s; see [`Mono::zip`].
pub trait ZipMonos: Zip {
    #[doc(hidden)]
    fn zip_delay_error(self) -> Flux<Self::Item>;
}

/// Always emits exactly once.
pub fn outcome<M: AnyMono>(mono: M) -> Flux<Result<Option<M::Item>>> {
    mono.into_flux().assume_mono().optional().into_flux().results().boxed()
}

/// # From many sources
///
/// The sources run at once. Where errors are delayed, two or more become one of kind
/// [`Multiple`](crate::ErrorKind::Multiple).
impl<T: Send + 'static> Mono<T> {
    /// Gives the values of 2 to 8 `Mono`s as a tuple. If one is empty or fails, the others are cancelled.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::zip((Mono::just(1), Mono::just('a'), Mono::just(true))).block()?, (1, 'a', true));
    /// # ok(())
    /// ```
    #[doc(alias("try_join"))]
    #[inline]
    pub fn zip(monos: impl ZipMonos<Item = T>) -> Mono<T, impl Publisher<T>> {
        monos.zip().assume_mono()
    }

    /// Like [`zip`](Self::zip), but waits for all of them, whatever becomes of the others.
    ///
    /// ```
    /// # use monoflux::*;
    /// let both = Mono::zip_delay_error((Mono::<i32>::error("one"), Mono::<char>::error("two")));
    /// assert_eq!(both.block().unwrap_err().errors().len(), 2);
    /// ```
    #[doc(alias("zipDelayError"))]
    pub fn zip_delay_error(monos: impl ZipMonos<Item = T>) -> Self {
        monos.zip_delay_error().assume_mono()
    }

    /// Mirrors the first of `monos` to give a value, complete or fail, and cancels the others.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::first_with_signal([Mono::never(), Mono::just(2)]).block()?, 2);
    /// # ok(())
    /// ```
    #[doc(alias("firstWithSignal"))]
    pub fn first_with_signal(monos: impl IntoIterator<Item: AnyMono<Item = T>>) -> Self {
        Flux::first_with_signal(monos).assume_mono()
    }

    /// Gives the first value of any of `monos`, and cancels the others; see [`Flux::first_with_value`].
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::first_with_value([Mono::error("down"), Mono::empty(), Mono::just(3)]).block()?, 3);
    /// # ok(())
    /// ```
    #[doc(alias("firstWithValue", "select_ok"))]
    pub fn first_with_value(monos: impl IntoIterator<Item: AnyMono<Item = T>>) -> Self {
        Flux::first_with_value(monos).assume_mono()
    }
}

impl<T: Send + 'static> Mono<Vec<T>> {
    /// Gives the values of any number of `Mono`s as a list, which is empty if there are none. If one is empty or
    /// fails, so is or does the result, and the others are cancelled.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::zip_all((1..=3).map(Mono::just)).block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("try_join_all"))]
    pub fn zip_all(monos: impl IntoIterator<Item: AnyMono<Item = T>>) -> Self {
        Self::zip_singles(monos)
    }

    /// Like [`zip_all`](Self::zip_all), but waits for all of them, whatever becomes of the others.
    ///
    /// ```
    /// # use monoflux::*;
    /// let all = Mono::zip_all_delay_error([Mono::error("one"), Mono::just(2), Mono::error("three")]);
    /// assert_eq!(all.block().unwrap_err().errors().len(), 2);
    /// ```
    pub fn zip_all_delay_error(monos: impl IntoIterator<Item: AnyMono<Item = T>>) -> Self {
        let values = Mono::zip_singles(monos.into_iter().map(outcome)).try_map(|outcomes| {
            Error::all_of(outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect())?;
            crate::ok(outcomes.into_iter().flatten().collect::<Option<Vec<T>>>())
        });
        values.filter_map(|values| values).boxed()
    }

    fn zip_singles(singles: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        let mut singles = singles.into_iter().peekable();
        if singles.peek().is_none() { Mono::from_fn(Vec::new).boxed() } else { Flux::zip_all(singles).assume_mono() }
    }
}

impl Mono<()> {
    /// Drops the items of `sources`, and gives `()` when all have completed. The first error cancels the others.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let both = Mono::when([Mono::delay(Duration::from_millis(10)), Mono::delay(Duration::from_millis(20))]);
    /// assert_eq!(both.elapsed().await?, (Duration::from_millis(20), ()));
    /// # Ok(()) }
    /// ```
    #[doc(alias("join_all"))]
    pub fn when(sources: impl IntoIterator<Item: IntoFlux>) -> Self {
        Flux::merge(sources.into_iter().map(pulses)).then().boxed()
    }

    /// Like [`when`](Self::when), but errors wait until all have ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let both = Mono::when_delay_error([Mono::<i32>::error("one"), Mono::error("two")]);
    /// assert_eq!(both.block().unwrap_err().kind(), ErrorKind::Multiple);
    /// ```
    #[doc(alias("whenDelayError"))]
    pub fn when_delay_error(sources: impl IntoIterator<Item: IntoFlux>) -> Self {
        Flux::merge_delay_error(sources.into_iter().map(pulses)).then().boxed()
    }
}

impl Mono<bool> {
    /// Whether `a` and `b` emit equal items in the same order. It cancels both at the first difference.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::sequence_equal(Flux::range(1, 2), Flux::from_iter([1, 2])).block()?);
    /// # ok(())
    /// ```
    #[doc(alias("sequenceEqual"))]
    pub fn sequence_equal<T: PartialEq + Send + 'static>(
        a: impl IntoFlux<Item = T>,
        b: impl IntoFlux<Item = T>,
    ) -> Mono<bool, impl Publisher<bool>> {
        Self::sequence_equal_by(a, b, T::eq)
    }

    /// Like [`sequence_equal`](Self::sequence_equal), where `same` says which items are equal.
    ///
    /// ```
    /// # use monoflux::*;
    /// let same = Mono::sequence_equal_by(Flux::just("a"), Flux::just("A"), |a, b| a.eq_ignore_ascii_case(b));
    /// assert!(same.block()?);
    /// # ok(())
    /// ```
    pub fn sequence_equal_by<T: Send + 'static>(
        a: impl IntoFlux<Item = T>,
        b: impl IntoFlux<Item = T>,
        mut same: impl FnMut(&T, &T) -> bool + Shareable,
    ) -> Mono<bool, impl Publisher<bool>> {
        let ended = |items: Flux<T>| items.map(Some).concat_with(Mono::from_fn(|| None));
        ended(a.into_flux().boxed()).zip_with(ended(b.into_flux().boxed())).all(move |pair| match pair {
            (Some(a), Some(b)) => same(a, b),
            (a, b) => a.is_none() && b.is_none(),
        })
    }
}
