use crate::operator::batch::overlapping::{self, openings, periodic_openings};
use crate::operator::batch::tumbling::{Limits, Place, by_key, by_limits, by_match};
use crate::operator::batch::{self, Cut, Group, Window, windows};
use crate::operator::select::pulses;
use crate::operator::{nonzero, positive};
use crate::plumbing::{Flux, IntoFlux, Operator, Publisher, Shareable};
use std::hash::Hash;
use std::time::Duration;

/// The items that share a key: a `Flux` with a [`key`](Flux::key).
pub type GroupedFlux<K, T> = Flux<T, Group<K, T>>;

impl<K, T> GroupedFlux<K, T> {
    /// The key that all items of this group share.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).group_by(|n| n % 2).map(|group| *group.key()).collect_list().block()?, [1, 0]);
    /// # ok(())
    /// ```
    pub fn key(&self) -> &K {
        &self.0.key
    }
}

/// # Windows and groups
///
/// Windows are cut like the buffers of the same name, but each is a `Flux` that is emitted when it opens. A window or
/// a group can be subscribed to once, on any thread, and gets the upstream's error too. One that is dropped loses its
/// items. The upstream is cancelled when the outer `Flux` and all open windows are.
///
/// The upstream is read about 64 items ahead for each open window, and is slowed by a subscriber that is 256 behind
/// unless another is waiting. Items for windows that are not being read are held, up to 1,048,576 in all; if then
/// none is taken for 5 seconds, or 60 if they have a subscriber, the stream fails with `Overflow`.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    fn cut(self, cuts: impl Operator<T, Out = Cut<(), T>>) -> Flux<Flux<T>> {
        windows(self.lift(cuts), |(), window| window)
    }

    /// Splits into a group for each key, emitted at its first item. A key whose group was cancelled gets a new one,
    /// which begins with the items that the old one had not read. A slow group slows the source.
    ///
    /// ```text
    /// -1-2-3-4|
    /// group_by(n % 2)
    /// -1---3--|
    ///   -2---4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let sums = Flux::range(1, 4).group_by(|n| n % 2).flat_map(|group| group.fold(0, |sum, n| sum + n));
    /// assert_eq!(sums.collect_sorted_list().block()?, [4, 6]);
    /// # ok(())
    /// ```
    #[doc(alias("groupBy"))]
    pub fn group_by<K: Eq + Hash + Shareable>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Flux<GroupedFlux<K, T>, impl Publisher<GroupedFlux<K, T>>> {
        batch::group_by(self, key)
    }

    /// Splits into windows of `size` items; the last may be shorter.
    ///
    /// ```text
    /// -1-2-3-4-5|
    /// window(2)
    /// -1-2|
    ///     -3-4|
    ///         -5|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 5).window(2).concat_map(Flux::count).collect_list().block()?, [2, 2, 1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` is zero.
    #[doc(alias("windowCount"))]
    #[track_caller]
    pub fn window(self, size: usize) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_limits::<T, Window>(Limits::size(positive("size", size))))
    }

    /// Opens a window of `size` at every `skip`th item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).window_sliding(2, 1).concat_map(Flux::count).collect_list().block()?, [2, 2, 1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` or `skip` is zero.
    #[track_caller]
    pub fn window_sliding(self, size: usize, skip: usize) -> Flux<Flux<T>, impl Publisher<Flux<T>>>
    where
        T: Clone,
    {
        self.cut(overlapping::sliding::<T, Window>(positive("size", size), positive("skip", skip)))
    }

    /// Opens a new window at once and then every `period`, even if it stays empty.
    ///
    /// ```text
    /// -1-2--------3|
    /// window_time(5)
    /// -1-2-|
    ///      -----|
    ///           --3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(25)).take(1).window_time(Duration::from_millis(10)).concat_map(Flux::count).collect_list().await?, [0, 0, 1]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[doc(alias("windowTime"))]
    #[track_caller]
    pub fn window_time(self, period: Duration) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_limits::<T, Window>(Limits::period(nonzero("period", period))))
    }

    /// Opens a window at once and then every `shift`, and closes each after `span`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let recent = Flux::interval(Duration::from_millis(10)).take(4).window_time_sliding(Duration::from_millis(35), Duration::from_millis(25));
    /// assert_eq!(recent.flat_map_sequential(Flux::count).collect_list().await?, [3, 2]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `span` or `shift` is zero.
    #[track_caller]
    pub fn window_time_sliding(self, span: Duration, shift: Duration) -> Flux<Flux<T>, impl Publisher<Flux<T>>>
    where
        T: Clone,
    {
        self.cut(overlapping::between::<T, Window>(periodic_openings(span, shift)))
    }

    /// Opens a new window at once and at each item of `boundary`, whose completion completes this.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let windows = Flux::interval(Duration::from_millis(10)).take(4).window_boundary(Flux::interval(Duration::from_millis(35)));
    /// assert_eq!(windows.concat_map(Flux::count).collect_list().await?, [3, 1]);
    /// # Ok(()) }
    /// ```
    pub fn window_boundary(self, boundary: impl IntoFlux) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_limits::<T, Window>(Limits::boundary(pulses(boundary))))
    }

    /// Opens a new window at once, and whenever the last has `size` items or has been open for `wait`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let trickle = Flux::range(1, 3).concat_with(Flux::never());
    /// assert_eq!(trickle.window_timeout(2, Duration::from_millis(10)).concat_map(Flux::count).take(3).collect_list().await?, [2, 1, 0]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `size` or `wait` is zero.
    #[doc(alias("windowTimeout"))]
    #[track_caller]
    pub fn window_timeout(self, size: usize, wait: Duration) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_limits::<T, Window>(Limits::size_or_age(positive("size", size), nonzero("wait", wait), true)))
    }

    /// Closes a window with each item for which `is_last` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).window_until(|n| *n == 2).concat_map(Flux::count).collect_list().block()?, [2, 1]);
    /// # ok(())
    /// ```
    #[doc(alias("windowUntil"))]
    pub fn window_until(self, is_last: impl FnMut(&T) -> bool + Shareable) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_match::<T, Window>(is_last, true, Place::Last))
    }

    /// Opens a new window with each item for which `is_first` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).window_before(|n| *n == 2).concat_map(Flux::count).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn window_before(self, is_first: impl FnMut(&T) -> bool + Shareable) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_match::<T, Window>(is_first, true, Place::First))
    }

    /// Closes a window, even an empty one, at each item for which `keep` is false, and drops that item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 0, 0, 2]).window_while(|n| *n != 0).concat_map(Flux::count).collect_list().block()?, [1, 0, 1]);
    /// # ok(())
    /// ```
    #[doc(alias("windowWhile"))]
    pub fn window_while(self, keep: impl FnMut(&T) -> bool + Shareable) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_match::<T, Window>(keep, false, Place::Separator))
    }

    /// Opens a window at each item of `open`, and closes it when the source that `close` makes of that item emits or
    /// completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let windows = Flux::interval(Duration::from_millis(10)).window_when(Mono::delay(Duration::from_millis(15)), |_| Mono::delay(Duration::from_millis(20)));
    /// assert_eq!(windows.concat_all().collect_list().await?, [1, 2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("windowWhen", "windowToggle"))]
    pub fn window_when<O: IntoFlux, C: IntoFlux>(
        self,
        open: O,
        close: impl FnMut(O::Item) -> C + Shareable,
    ) -> Flux<Flux<T>, impl Publisher<Flux<T>>>
    where
        T: Clone,
    {
        self.cut(overlapping::between::<T, Window>(openings(open, close)))
    }

    /// Splits into runs of equal items.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([1, 1, 2]).window_until_changed().concat_map(Flux::count).collect_list().block()?, [2, 1]);
    /// # ok(())
    /// ```
    #[doc(alias("windowUntilChanged"))]
    pub fn window_until_changed(self) -> Flux<Flux<T>, impl Publisher<Flux<T>>>
    where
        T: Clone + PartialEq,
    {
        self.window_until_changed_by_key(T::clone)
    }

    /// Splits into runs of items with equal keys.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([10, 11, 20]).window_until_changed_by_key(|n| n / 10).concat_map(Flux::count).collect_list().block()?, [2, 1]);
    /// # ok(())
    /// ```
    pub fn window_until_changed_by_key<K: PartialEq + Send + 'static>(
        self,
        key: impl FnMut(&T) -> K + Shareable,
    ) -> Flux<Flux<T>, impl Publisher<Flux<T>>> {
        self.cut(by_key::<T, Window, K>(key))
    }
}
