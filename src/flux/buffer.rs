use crate::operator::batch::Buffer;
use crate::operator::batch::overlapping::{self, openings, periodic_openings};
use crate::operator::batch::tumbling::{Limits, Place, by_key, by_limits, by_match};
use crate::operator::select::pulses;
use crate::operator::{nonzero, positive};
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::time::Duration;

/// # Buffers
///
/// A buffer is never empty. Completion emits the open ones; an error drops them. A slow consumer slows the upstream;
/// only `buffer_time` and `buffer_timeout` gather one list ahead.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Gathers items into lists of `size`; the last may be shorter.
    ///
    /// ```text
    /// -1-2-3-4-5|
    /// buffer(2)
    /// ---[1 2]-[3 4]-[5]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 5).buffer(2).collect_list().block()?, [vec![1, 2], vec![3, 4], vec![5]]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` is zero.
    #[doc(alias("chunks", "bufferCount", "batch"))]
    #[track_caller]
    pub fn buffer(self, size: usize) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_limits::<T, Buffer<T>>(Limits::size(positive("size", size))))
    }

    /// Gathers all items into one list, unless there are none.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).buffer_all().collect_list().block()?, [[1, 2, 3]]);
    /// # ok(())
    /// ```
    pub fn buffer_all(self) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.buffer(usize::MAX)
    }

    /// Starts a list of `size` at every `skip`th item, so lists may overlap or leave gaps.
    ///
    /// ```text
    /// -1-2-3|
    /// buffer_sliding(2, 1)
    /// ---[1 2]-[2 3]-[3]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).buffer_sliding(2, 1).collect_list().block()?, [vec![1, 2], vec![2, 3], vec![3]]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` or `skip` is zero.
    #[track_caller]
    pub fn buffer_sliding(self, size: usize, skip: usize) -> Flux<Vec<T>, impl Publisher<Vec<T>>>
    where
        T: Clone,
    {
        self.lift(overlapping::sliding::<T, Buffer<T>>(positive("size", size), positive("skip", skip)))
    }

    /// Emits what has gathered every `period`. A list has no size limit.
    ///
    /// ```text
    /// -1-2---3------4|
    /// buffer_time(5)
    /// -----[1 2]-[3]-[4]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(4).buffer_time(Duration::from_millis(25)).collect_list().await?, [[0, 1], [2, 3]]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[doc(alias("bufferTime"))]
    #[track_caller]
    pub fn buffer_time(self, period: Duration) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_limits::<T, Buffer<T>>(Limits::period(nonzero("period", period))))
    }

    /// Starts a list at once and then every `shift`, and emits each when it has been open for `span`.
    ///
    /// ```text
    /// -1-2-3-4|
    /// buffer_time_sliding(6, 4)
    /// ------[1 2 3]-[3 4]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let recent = Flux::interval(Duration::from_millis(10)).take(4).buffer_time_sliding(Duration::from_millis(35), Duration::from_millis(25));
    /// assert_eq!(recent.collect_list().await?, [vec![0, 1, 2], vec![2, 3]]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `span` or `shift` is zero.
    #[track_caller]
    pub fn buffer_time_sliding(self, span: Duration, shift: Duration) -> Flux<Vec<T>, impl Publisher<Vec<T>>>
    where
        T: Clone,
    {
        self.lift(overlapping::between::<T, Buffer<T>>(periodic_openings(span, shift)))
    }

    /// Emits what has gathered at each item of `boundary`, whose completion completes this.
    ///
    /// ```text
    /// -1-2---3-4|
    /// -----x-----
    /// buffer_boundary
    /// -----[1 2]-[3 4]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(4).buffer_boundary(Flux::interval(Duration::from_millis(25))).collect_list().await?, [[0, 1], [2, 3]]);
    /// # Ok(()) }
    /// ```
    pub fn buffer_boundary(self, boundary: impl IntoFlux) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_limits::<T, Buffer<T>>(Limits::boundary(pulses(boundary))))
    }

    /// Emits a list when it has `size` items, or `wait` after its first.
    ///
    /// ```text
    /// -1-2-3-------4|
    /// buffer_timeout(2, 4)
    /// ---[1 2]-[3]--[4]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let trickle = Flux::range(1, 3).concat_with(Flux::never());
    /// assert_eq!(trickle.buffer_timeout(2, Duration::from_millis(10)).take(2).collect_list().await?, [vec![1, 2], vec![3]]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` or `wait` is zero.
    #[doc(alias("bufferTimeout", "chunks_timeout"))]
    #[track_caller]
    pub fn buffer_timeout(self, size: usize, wait: Duration) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_limits::<T, Buffer<T>>(Limits::size_or_age(positive("size", size), nonzero("wait", wait), false)))
    }

    /// Ends a list with each item for which `is_last` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).buffer_until(|n| *n == 2).collect_list().block()?, [vec![1, 2], vec![3]]);
    /// # ok(())
    /// ```
    #[doc(alias("bufferUntil"))]
    pub fn buffer_until(self, is_last: impl FnMut(&T) -> bool + Shareable) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_match::<T, Buffer<T>>(is_last, true, Place::Last))
    }

    /// Starts a new list with each item for which `is_first` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).buffer_before(|n| *n == 2).collect_list().block()?, [vec![1], vec![2, 3]]);
    /// # ok(())
    /// ```
    pub fn buffer_before(self, is_first: impl FnMut(&T) -> bool + Shareable) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_match::<T, Buffer<T>>(is_first, true, Place::First))
    }

    /// Ends a list at each item for which `keep` is false, and drops that item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).buffer_while(|n| *n != 2).collect_list().block()?, [[1], [3]]);
    /// # ok(())
    /// ```
    #[doc(alias("bufferWhile", "split"))]
    pub fn buffer_while(self, keep: impl FnMut(&T) -> bool + Shareable) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_match::<T, Buffer<T>>(keep, false, Place::Separator))
    }

    /// Starts a list at each item of `open`, and emits it when the source that `close` makes of that item emits or
    /// completes. It completes when the upstream has, or when `open` has and no list is open.
    ///
    /// ```text
    /// -1-2-3-4-5|
    /// --o====-o==
    /// buffer_when
    /// ------[2 3]-[5]|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let lists = Flux::interval(Duration::from_millis(10)).buffer_when(Mono::delay(Duration::from_millis(15)), |_| Mono::delay(Duration::from_millis(20)));
    /// assert_eq!(lists.collect_list().await?, [[1, 2]]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("bufferWhen", "bufferToggle"))]
    pub fn buffer_when<O: IntoFlux, C: IntoFlux>(
        self,
        open: O,
        close: impl FnMut(O::Item) -> C + Shareable,
    ) -> Flux<Vec<T>, impl Publisher<Vec<T>>>
    where
        T: Clone,
    {
        self.lift(overlapping::between::<T, Buffer<T>>(openings(open, close)))
    }

    /// Gathers runs of equal items.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 1, 2]).buffer_until_changed().collect_list().block()?, [vec![1, 1], vec![2]]);
    /// # ok(())
    /// ```
    #[doc(alias("bufferUntilChanged"))]
    pub fn buffer_until_changed(self) -> Flux<Vec<T>, impl Publisher<Vec<T>>>
    where
        T: Clone + PartialEq,
    {
        self.buffer_until_changed_by_key(T::clone)
    }

    /// Gathers runs of items with equal keys.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([10, 11, 20]).buffer_until_changed_by_key(|n| n / 10).collect_list().block()?, [vec![10, 11], vec![20]]);
    /// # ok(())
    /// ```
    #[doc(alias("chunk_by"))]
    pub fn buffer_until_changed_by_key<K: PartialEq + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Flux<Vec<T>, impl Publisher<Vec<T>>> {
        self.lift(by_key::<T, Buffer<T>, K>(key))
    }
}
