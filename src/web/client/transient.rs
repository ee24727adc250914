//! Which failures are worth another try.

use super::{RequestError, ResponseError};
use crate::Retry;
use crate::error::Error;
use http::Method;
use std::time::Duration;

impl Retry {
    /// Retries a [`WebClient`](super::WebClient) call up to `retries` times, with a backoff from 100 ms to one minute.
    ///
    /// It retries only an idempotent request (not POST or PATCH), and only if that could not connect, timed out, got no
    /// response, or got 408, 429, 500, 502, 503 or 504. It waits as long as `Retry-After` says, and gives up if that is
    /// more than [`max_backoff`](Self::max_backoff). A body that breaks off is not retried, so no item comes twice.
    /// The failure may be inside another error, such as anyhow's. Several errors are retried only if each would be.
    ///
    /// Put it right on the call: `retry_when` repeats everything above it, including other requests. To limit each
    /// attempt, use the request's own [`timeout`](super::RequestSpec::timeout): the error of the operator of that name
    /// does not say which request it is about, and is not retried.
    ///
    /// ```no_run
    /// # use monoflux::{Retry, WebClient};
    /// # let client = WebClient::create("http://localhost:8080")?;
    /// let rate = client.get("/rate").retrieve().body_to_mono::<f64>().retry_when(Retry::transient_http(3));
    /// # monoflux::ok(())
    /// ```
    pub fn transient_http(retries: usize) -> Self {
        let may_repeat = |error: &Error| transiently_failed(error).is_some_and(Method::is_idempotent);
        Self::backoff(retries, Duration::from_millis(100))
            .max_backoff(Duration::from_secs(60))
            .filter(move |error| error.failures().into_iter().all(may_repeat))
            .wait_at_least(|error| error.failures().into_iter().filter_map(retry_after).max())
    }
}

/// The method of the request that `error` is about, if the same request may well succeed later.
pub fn transiently_failed(error: &Error) -> Option<&Method> {
    if let Some(response) = error.downcast_ref::<ResponseError>() {
        return response.method().filter(|_| matches!(response.status().as_u16(), 408 | 429 | 500 | 502..=504));
    }
    error.downcast_ref::<RequestError>().filter(|request| request.is_transient()).map(RequestError::method)
}

pub fn retry_after(error: &Error) -> Option<Duration> {
    error.downcast_ref::<ResponseError>()?.retry_after()
}
