use crate::operator::hot::OverflowStrategy;
use crate::operator::hot::backpressure::{buffer, buffer_with_ttl, limit_rate};
use crate::operator::{nonzero, positive};
use crate::plumbing::{Flux, Publisher, Shareable};
use std::time::Duration;

/// # Backpressure
///
/// Normally a slow consumer slows its source. The `on_backpressure_*` operators read their upstream at its own pace
/// instead, even while the consumer is busy. An item passes if the consumer keeps up; they differ in what
/// becomes of the others. The end follows the items that are waiting.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Queues items without bound.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Flux::interval(Duration::from_millis(1)).take(3).on_backpressure_buffer_unbounded().delay_elements(Duration::from_millis(10));
    /// assert_eq!(slow.collect_list().await?, [0, 1, 2]);
    /// # Ok(()) }
    /// ```
    pub fn on_backpressure_buffer_unbounded(self) -> Flux<T, impl Publisher<T>> {
        self.on_backpressure_buffer(usize::MAX)
    }

    /// Queues up to `capacity` items. One more cancels the upstream, and an `Overflow` error follows the queue.
    ///
    /// ```text
    /// -1-2-3-4
    /// on_backpressure_buffer(1), and a consumer that is busy with 1
    /// -1------2-X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Flux::interval(Duration::from_millis(1)).on_backpressure_buffer(2).delay_elements(Duration::from_millis(10));
    /// assert_eq!(slow.on_error_return(99).collect_list().await?, [0, 1, 2, 99]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `capacity` is zero.
    #[doc(alias("onBackpressureBuffer"))]
    #[track_caller]
    pub fn on_backpressure_buffer(self, capacity: usize) -> Flux<T, impl Publisher<T>> {
        self.on_backpressure_buffer_with(capacity, OverflowStrategy::Error, drop)
    }

    /// Queues up to `capacity` items, and then follows `strategy`. `on_overflow` gets each item that is lost.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let recent = Flux::interval(Duration::from_millis(1)).take(5).on_backpressure_buffer_with(2, OverflowStrategy::DropOldest, drop);
    /// assert_eq!(recent.delay_elements(Duration::from_millis(10)).collect_list().await?, [0, 3, 4]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `capacity` is zero.
    #[track_caller]
    pub fn on_backpressure_buffer_with(
        self,
        capacity: usize,
        strategy: OverflowStrategy,
        on_overflow: impl FnMut(T) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(buffer(positive("capacity", capacity), strategy, on_overflow))
    }

    /// Queues up to `capacity` items for up to `ttl` each. `on_evict` gets those that are too old, or too many.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let fresh = Flux::interval(Duration::from_millis(4)).take(3).on_backpressure_buffer_ttl(Duration::from_millis(5), 8, drop);
    /// assert_eq!(fresh.delay_elements(Duration::from_millis(10)).collect_list().await?, [0, 2]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `ttl` or `capacity` is zero.
    #[track_caller]
    pub fn on_backpressure_buffer_ttl(
        self,
        ttl: Duration,
        capacity: usize,
        on_evict: impl FnMut(T) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.lift(buffer_with_ttl(nonzero("ttl", ttl), positive("capacity", capacity), on_evict))
            .map(|(_, item)| item)
            .boxed()
    }

    /// Drops them.
    ///
    /// ```text
    /// -1-2-3-4|
    /// on_backpressure_drop, and a consumer that is busy with 1
    /// -1-----4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Flux::interval(Duration::from_millis(4)).take(4).on_backpressure_drop().delay_elements(Duration::from_millis(10));
    /// assert_eq!(slow.collect_list().await?, [0, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("onBackpressureDrop"))]
    pub fn on_backpressure_drop(self) -> Flux<T, impl Publisher<T>> {
        self.on_backpressure_drop_with(drop)
    }

    /// Gives them to `on_drop`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (send, dropped) = std::sync::mpsc::channel();
    /// let ticks = Flux::interval(Duration::from_millis(4)).take(4).on_backpressure_drop_with(move |n| send.send(n).unwrap());
    /// ticks.delay_elements(Duration::from_millis(10)).then().await?;
    /// assert_eq!(Vec::from_iter(dropped), [1, 2]);
    /// # Ok(()) }
    /// ```
    pub fn on_backpressure_drop_with(self, on_drop: impl FnMut(T) + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(buffer(0, OverflowStrategy::DropLatest, on_drop))
    }

    /// Cancels the upstream and fails with `Overflow` at the first of them.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Flux::interval(Duration::from_millis(1)).on_backpressure_error().delay_elements(Duration::from_millis(10));
    /// assert_eq!(slow.then().await.unwrap_err().kind(), ErrorKind::Overflow);
    /// # Ok(()) }
    /// ```
    #[doc(alias("onBackpressureError"))]
    pub fn on_backpressure_error(self) -> Flux<T, impl Publisher<T>> {
        self.lift(buffer(0, OverflowStrategy::Error, drop))
    }

    /// Keeps the newest of them.
    ///
    /// ```text
    /// -1-2-3---|
    /// on_backpressure_latest, and a consumer that is busy with 1
    /// -1-----3-|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Flux::interval(Duration::from_millis(1)).take(5).on_backpressure_latest().delay_elements(Duration::from_millis(10));
    /// assert_eq!(slow.collect_list().await?, [0, 4]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("onBackpressureLatest", "conflate"))]
    pub fn on_backpressure_latest(self) -> Flux<T, impl Publisher<T>> {
        self.lift(buffer(1, OverflowStrategy::DropOldest, drop))
    }

    /// Reads at most `prefetch` items ahead while the consumer is busy, and then slows the upstream. Nothing is lost.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let pages = Flux::range(1, 3).delay_elements(Duration::from_millis(10)).limit_rate(2).delay_elements(Duration::from_millis(10));
    /// assert_eq!(pages.then().elapsed().await?.0, Duration::from_millis(40));
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `prefetch` is zero.
    #[doc(alias("limitRate", "prefetch"))]
    #[track_caller]
    pub fn limit_rate(self, prefetch: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(limit_rate(positive("prefetch", prefetch)))
    }
}
