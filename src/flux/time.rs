use crate::operator::time::{self, Timeout};
use crate::protocol::{Flux, Publisher};
use std::time::Duration;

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
}

/// # Time
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Fails with [`ErrorKind::Timeout`](crate::ErrorKind::Timeout) if the upstream keeps it waiting for `limit`.
    ///
    /// Only time spent waiting for the upstream counts, so a slow consumer causes no timeout. A blocking call cannot
    /// be interrupted, but behind a scheduler the error does not wait for it; there the first item is asked for at
    /// subscription.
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
        self.lift(Timeout(limit))
    }
}
