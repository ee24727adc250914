use super::request::Target;
use super::{ClientResponse, uri};
use crate::error::{Error, ErrorKind, Result};
use crate::web::codec::{Media, json_value};
use bytes::Bytes;
use encoding_rs::UTF_8;
use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, Method, StatusCode};
use serde::de::DeserializeOwned;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// A response with an error status, inside an [`Error`] of kind [`ErrorKind::Status`].
///
/// ```no_run
/// # use monoflux::{Mono, ResponseError, WebClient};
/// # let client = WebClient::create("http://localhost:8080")?;
/// let name = client.get("/name").retrieve().body_to_mono::<String>().on_error_resume(|error| {
///     match error.downcast_ref::<ResponseError>() {
///         Some(response) if response.status() == 404 => Mono::empty(),
///         _ => Mono::error(error),
///     }
/// });
/// # monoflux::ok(())
/// ```
#[derive(Clone)]
pub struct ResponseError {
    request: Option<Arc<Target>>,
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl ResponseError {
    pub(super) fn of(response: ClientResponse, body: Bytes) -> Error {
        let ClientResponse { request, status, headers, .. } = response;
        Error::of_kind(ErrorKind::Status, Self { request, status, headers, body })
    }

    /// The request's method. `None` only for a response that was made up outside any client.
    pub fn method(&self) -> Option<&Method> {
        Some(&self.request.as_ref()?.method)
    }

    /// The URL that answered, without its query.
    pub fn url(&self) -> Option<String> {
        Some(uri::redacted(&self.request.as_ref()?.url))
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The response's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// As much of the body's first 64 KiB as came within two seconds, and no more than `max_in_memory_size`.
    pub fn body_bytes(&self) -> &Bytes {
        &self.body
    }

    /// [`body_bytes`](Self::body_bytes) as text, in the charset that the response declares, or in UTF-8 if that is
    /// missing or unknown.
    pub fn body_text(&self) -> String {
        Media::of(&self.headers).encoding.unwrap_or(UTF_8).decode(&self.body).0.into_owned()
    }

    /// [`body_bytes`](Self::body_bytes) as JSON; `None` if it is empty or `null`.
    pub fn body_as<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        json_value(&self.body, Media::of(&self.headers).encoding?)
    }

    /// The wait that `Retry-After` asks for. A date is measured from the response's own `Date`, if it has one.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = |name| self.headers.get(name)?.to_str().ok();
        let date = |name| httpdate::parse_http_date(text(name)?).ok();
        let seconds = text(RETRY_AFTER)?.parse().ok().map(Duration::from_secs);
        let now = || date(DATE).unwrap_or_else(SystemTime::now);
        seconds.or_else(|| Some(date(RETRY_AFTER)?.duration_since(now()).unwrap_or_default()))
    }
}

/// Leaves out the headers and the body, which may echo a secret.
impl fmt::Display for ResponseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default();
        let request = self.request.as_ref().map_or("the server".into(), ToString::to_string);
        write!(f, "{request} answered {}{reason}", self.status.as_u16())
    }
}

impl fmt::Debug for ResponseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ResponseError({self})")
    }
}

impl std::error::Error for ResponseError {}
