use crate::error::{Error, ErrorKind};
use crate::operator::flatten;
use crate::operator::select::trigger;
use crate::operator::sequence::{StartWith, continuation};
use crate::operator::time::rules::{self, Timed};
use crate::operator::time::{self, Timeout};
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};
use std::time::{Duration, SystemTime};

impl Flux<u64> {
    /// Emits 0, 1, 2... one `period` apart, the first a `period` after subscription.
    ///
    /// A consumer that falls behind gets its next tick at once and the following a full period later: no burst, and
    /// no overflow.
    ///
    /// ```text
    /// interval(3)
    /// ---0--1--2--
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(3).collect_list().await?, [0, 1, 2]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn interval(period: Duration) -> Flux<u64, impl Publisher<u64>> {
        Flux::new(time::interval(period, period))
    }

    /// Like [`interval`](Self::interval), with the first tick after `first`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval_after(Duration::ZERO, Duration::from_millis(10)).take_for(Duration::from_millis(25)).collect_list().await?, [0, 1, 2]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn interval_after(first: Duration, period: Duration) -> Flux<u64, impl Publisher<u64>> {
        Flux::new(time::interval(first, period))
    }
}

/// # Time
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Fails with [`ErrorKind::Timeout`](crate::ErrorKind::Timeout) if the upstream keeps it waiting for `limit`.
    ///
    /// Only time spent waiting for the upstream counts, or the gap between two arrivals from a hot source, so a slow
    /// consumer causes no timeout. A blocking call cannot be interrupted, but behind a scheduler the error does not
    /// wait for it; there the first item is asked for at subscription.
    ///
    /// ```text
    /// -1--2--------3
    /// timeout(4)
    /// -1--2---X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let stalled = Flux::just(1).concat_with(Flux::never()).timeout(Duration::from_millis(50));
    /// assert_eq!(stalled.then().await.unwrap_err().kind(), ErrorKind::Timeout);
    /// # Ok(()) }
    /// ```
    pub fn timeout(self, limit: Duration) -> Flux<T, impl Publisher<T>> {
        self.lift(Timeout { limit, error: None })
    }

    /// Like [`timeout`](Self::timeout), but goes on with `fallback` instead of failing.
    ///
    /// ```text
    /// -1--------2
    /// timeout_or(4, -9|)
    /// -1----9|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::just(1).concat_with(Flux::never()).timeout_or(Duration::from_millis(50), Flux::just(9)).collect_list().await?, [1, 9]);
    /// # Ok(()) }
    /// ```
    pub fn timeout_or(self, limit: Duration, fallback: impl IntoFlux<Item = T>) -> Flux<T, impl Publisher<T>> {
        let own = Timeout { limit, error: None }.expired();
        self.lift(Timeout { limit, error: Some(own.clone()) })
            .lift(continuation::on_error_use(continuation::just_this(own), fallback))
    }

    /// Fails with a `Timeout` error if `limit` emits or completes before the first item. Later items have no limit.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval_after(Duration::from_millis(5), Duration::from_millis(100)).take(2);
    /// assert_eq!(ticks.timeout_first(Mono::delay(Duration::from_millis(10))).collect_list().await?, [0, 1]);
    /// # Ok(()) }
    /// ```
    pub fn timeout_first(self, limit: impl IntoFlux) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::timeout_when(trigger(limit), |_| None, outrun())).boxed()
    }

    /// Like [`timeout_first`](Self::timeout_first), with a limit for each later item that `next` makes of the one
    /// before. That limit starts when the consumer asks.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).timeout_when(Mono::delay(Duration::from_millis(99)), |n| Mono::delay(Duration::from_millis(30 - 15 * n)));
    /// assert_eq!(ticks.on_error_complete().collect_list().await?, [0, 1, 2]);
    /// # Ok(()) }
    /// ```
    pub fn timeout_when<Q: IntoFlux>(
        self,
        first: impl IntoFlux,
        next: impl FnMut(&T) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        self.timeout_with_error(first, next, outrun())
    }

    /// Like [`timeout_when`](Self::timeout_when), but goes on with `fallback` instead of failing.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let silent = Flux::never().timeout_when_or(Mono::delay(Duration::from_millis(9)), |_| Mono::delay(Duration::from_millis(9)), Flux::just(0));
    /// assert_eq!(silent.collect_list().await?, [0]);
    /// # Ok(()) }
    /// ```
    pub fn timeout_when_or<Q: IntoFlux>(
        self,
        first: impl IntoFlux,
        next: impl FnMut(&T) -> Q + Shareable,
        fallback: impl IntoFlux<Item = T>,
    ) -> Flux<T, impl Publisher<T>> {
        let own = outrun();
        self.timeout_with_error(first, next, own.clone())
            .lift(continuation::on_error_use(continuation::just_this(own), fallback))
    }

    fn timeout_with_error<Q: IntoFlux>(
        self,
        first: impl IntoFlux,
        mut next: impl FnMut(&T) -> Q + Shareable,
        error: Error,
    ) -> Flux<T> {
        self.lift(rules::timeout_when(trigger(first), move |item| Some(trigger(next(item))), error)).boxed()
    }

    /// Completes when `span` has passed since subscription.
    ///
    /// ```text
    /// -1-2-3-4-
    /// take_for(6)
    /// -1-2-3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take_for(Duration::from_millis(25)).collect_list().await?, [0, 1]);
    /// # Ok(()) }
    /// ```
    pub fn take_for(self, span: Duration) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::take_for(span))
    }

    /// Drops the items that come within `span` of subscription.
    ///
    /// ```text
    /// -1-2-3-4|
    /// skip_for(4)
    /// -----3-4|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).take(4).skip_for(Duration::from_millis(25)).collect_list().await?, [2, 3]);
    /// # Ok(()) }
    /// ```
    pub fn skip_for(self, span: Duration) -> Flux<T, impl Publisher<T>> {
        self.lift(rules::skip_for(span))
    }

    /// Takes one item at a time, and waits `wait` before emitting it.
    ///
    /// ```text
    /// (1 2 3)|
    /// delay_elements(2)
    /// --1--2--3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::range(1, 9).delay_elements(Duration::from_millis(10)).take_for(Duration::from_millis(25)).collect_list().await?, [1, 2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("delayElements"))]
    pub fn delay_elements(self, wait: Duration) -> Flux<T, impl Publisher<T>> {
        self.delay_until(move |_| Mono::delay(wait)).boxed()
    }

    /// Takes one item at a time, and emits it when the source that `f` makes of it has completed.
    ///
    /// ```text
    /// (1 2)|
    /// delay_until(n => --x-x|)
    /// -----1-----2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let paced = Flux::from_iter([10, 50]).delay_until(|ms| Mono::delay(Duration::from_millis(*ms)));
    /// assert_eq!(paced.take_for(Duration::from_millis(25)).collect_list().await?, [10]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("delayUntil"))]
    pub fn delay_until<Q: IntoFlux>(self, f: impl FnMut(&T) -> Q + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(flatten::delay_until(f))
    }

    /// Shifts each item by `shift`, keeping the gaps, and the end too if an item is still waiting. It holds up to
    /// 65,536 items, and beyond that slows its upstream.
    ///
    /// ```text
    /// -1-2---3|
    /// delay_sequence(3)
    /// ----1-2---3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::range(1, 3).delay_sequence(Duration::from_millis(10)).take_for(Duration::from_millis(15)).collect_list().await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("delaySequence"))]
    pub fn delay_sequence(self, shift: Duration) -> Flux<T, impl Publisher<T>> {
        self.results().lift(rules::delay_sequence(shift))
    }

    /// Subscribes upstream only when `wait` has passed.
    ///
    /// ```text
    ///    -1-2|
    /// delay_subscription(3)
    /// ----1-2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert!(Flux::just(1).delay_subscription(Duration::from_millis(10)).take_for(Duration::from_millis(5)).collect_list().await?.is_empty());
    /// # Ok(()) }
    /// ```
    #[doc(alias("delaySubscription"))]
    pub fn delay_subscription(self, wait: Duration) -> Flux<T, impl Publisher<T>> {
        self.delay_subscription_until(Mono::delay(wait))
    }

    /// Subscribes upstream only when `start` emits or completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::just(1).delay_subscription_until(Flux::interval(Duration::from_millis(10))).collect_list().await?, [1]);
    /// # Ok(()) }
    /// ```
    pub fn delay_subscription_until(self, start: impl IntoFlux) -> Flux<T, impl Publisher<T>> {
        self.lift(StartWith { first: trigger(start).then_many(Flux::empty()).boxed().0, is_delay: true })
    }

    /// Pairs each item with the time since the one before, or for the first since subscription.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::interval(Duration::from_millis(10)).elapsed().skip(1).next().await?, (Duration::from_millis(10), 1));
    /// # Ok(()) }
    /// ```
    #[doc(alias("timeInterval"))]
    pub fn elapsed(self) -> Flux<(Duration, T), impl Publisher<(Duration, T)>> {
        self.lift(rules::elapsed())
    }

    /// Pairs each item with the wall-clock time at which it came.
    ///
    /// ```
    /// # use monoflux::*;
    /// let before = std::time::SystemTime::now();
    /// assert!(Flux::just(1).timestamp().block_first()?.0 >= before);
    /// # ok(())
    /// ```
    pub fn timestamp(self) -> Flux<(SystemTime, T), impl Publisher<(SystemTime, T)>> {
        self.lift(rules::timestamp())
    }

    /// Wraps each item with all that is known of when it came.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let second = Flux::interval(Duration::from_millis(10)).timed().skip(1).next().await?;
    /// assert_eq!((second.value, second.elapsed, second.since_subscription), (1, Duration::from_millis(10), Duration::from_millis(20)));
    /// # Ok(()) }
    /// ```
    pub fn timed(self) -> Flux<Timed<T>, impl Publisher<Timed<T>>> {
        self.lift(rules::timed(std::convert::identity))
    }
}

fn outrun() -> Error {
    Error::of_kind(ErrorKind::Timeout, "no item or completion came before the limit that another source set")
}
