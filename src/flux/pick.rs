use crate::error::ErrorKind;
use crate::operator::sequence::continuation::fail_if_empty;
use crate::operator::step::{filter, reduce};
use crate::plumbing::{Flux, Mono, Publisher};

const EMPTY: &str = "the source completed without an item";

/// # Picking one item
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// The first item; empty if there is none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(4, 9).next().block()?, 4);
    /// # ok(())
    /// ```
    #[doc(alias("first"))]
    #[inline]
    pub fn next(self) -> Mono<T, impl Publisher<T>> {
        self.take(1).assume_mono()
    }

    pub(crate) fn last_if_any(self) -> Mono<T, impl Publisher<T>> {
        self.lift(reduce::last()).lift(reduce::flatten_option()).assume_mono()
    }

    /// The last item; a `NoSuchElement` error if there is none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).last().block()?, 3);
    /// # ok(())
    /// ```
    pub fn last(self) -> Mono<T, impl Publisher<T>> {
        self.last_if_any().single()
    }

    /// The last item, or `default` if there is none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::empty().last_or(7).block()?, 7);
    /// # ok(())
    /// ```
    pub fn last_or(self, default: T) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.last_if_any().default_if_empty(default)
    }

    /// The item at `index`, from 0; an `IndexOutOfBounds` error if the stream is shorter.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(10, 9).element_at(2).block()?, 12);
    /// # ok(())
    /// ```
    #[doc(alias("elementAt", "nth"))]
    pub fn element_at(self, index: usize) -> Mono<T, impl Publisher<T>> {
        self.skip(index).next().lift(fail_if_empty(ErrorKind::IndexOutOfBounds, "the source completed before `index`"))
    }

    /// The item at `index`, from 0, or `default` if the stream is shorter.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(10, 2).element_at_or(5, 0).block()?, 0);
    /// # ok(())
    /// ```
    pub fn element_at_or(self, index: usize, default: T) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.skip(index).next().default_if_empty(default)
    }

    /// The only item; `NoSuchElement` if there is none, and `TooManyElements` at a second.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).single().block().unwrap_err().kind(), ErrorKind::TooManyElements);
    /// ```
    pub fn single(self) -> Mono<T, impl Publisher<T>> {
        self.single_or_empty().lift(fail_if_empty(ErrorKind::NoSuchElement, EMPTY))
    }

    /// Like [`single`](Self::single), with `default` if there is no item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::empty().single_or(7).block()?, 7);
    /// # ok(())
    /// ```
    pub fn single_or(self, default: T) -> Mono<T, impl Publisher<T>>
    where
        T: Clone,
    {
        self.single_or_empty().default_if_empty(default)
    }

    /// Like [`single`](Self::single), but empty if there is no item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::<i32>::empty().single_or_empty().block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("singleOrEmpty"))]
    pub fn single_or_empty(self) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::at_most_one()).assume_mono()
    }

    /// Drops all items, and keeps the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).ignore_elements().block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("ignoreElements"))]
    pub fn ignore_elements(self) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::ignore()).assume_mono()
    }
}
