use crate::operator::time;
use crate::protocol::{IntoFlux, Mono, Publisher};
use std::time::Duration;

impl Mono<u64> {
    /// Gives 0 when `wait` has passed since subscription. `Duration::MAX` means never.
    ///
    /// ```text
    /// delay(3)
    /// ---0|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Mono::delay(Duration::from_millis(10)).await?, 0);
    /// # Ok(()) }
    /// ```
    #[doc(alias("timer", "sleep"))]
    pub fn delay(wait: Duration) -> Mono<u64, impl Publisher<u64>> {
        Mono::new(time::delay(wait))
    }
}

/// # Time
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Cancels and fails if there is no result within `limit`; see [`Flux::timeout`](crate::Flux::timeout).
    ///
    /// ```text
    /// --------1|
    /// timeout(4)
    /// ----X
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let slow = Mono::delay(Duration::from_secs(9)).timeout(Duration::from_millis(50));
    /// assert_eq!(slow.await.unwrap_err().kind(), ErrorKind::Timeout);
    /// # Ok(()) }
    /// ```
    pub fn timeout(self, limit: Duration) -> Mono<T, impl Publisher<T>> {
        self.into_flux().timeout(limit).assume_mono()
    }
}
