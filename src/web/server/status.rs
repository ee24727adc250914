//! Errors as responses.

use super::ErrorHandlers;
use crate::error::{BoxError, Error, ErrorKind};
use axum::response::{AppendHeaders, IntoResponse, Response};
use http::header::CONTENT_TYPE;
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::{Map, Value};
use std::fmt;

/// An error that chooses the status of a response, with a reason that the client may see.
///
/// ```
/// # use monoflux::{Mono, ResponseStatusError, http::StatusCode};
/// # #[tokio::main] async fn main() {
/// let user = Mono::<String>::error(ResponseStatusError::new(StatusCode::NOT_FOUND, "no such user"));
/// assert_eq!(user.into_json().await.status(), 404);
/// # }
/// ```
pub struct ResponseStatusError {
    status: StatusCode,
    reason: String,
    headers: Vec<(HeaderName, HeaderValue)>,
    members: Map<String, Value>,
    cause: Option<Error>,
}

impl ResponseStatusError {
    /// An error that is answered with `status` and `reason`.
    pub fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), headers: Vec::new(), members: Map::new(), cause: None }
    }

    /// Keeps the error that led to this one. The client does not see it.
    #[must_use]
    pub fn with_cause(self, cause: impl Into<BoxError> + 'static) -> Self {
        Self { cause: Some(Error::new(cause)), ..self }
    }

    /// Adds a header to the response.
    ///
    /// ```
    /// # use axum::response::IntoResponse;
    /// # use monoflux::{ResponseStatusError, http::{StatusCode, header::RETRY_AFTER}};
    /// let busy = ResponseStatusError::new(StatusCode::TOO_MANY_REQUESTS, "slow down").with_header(RETRY_AFTER, 7.into());
    /// assert_eq!(busy.into_response().headers()["retry-after"], "7");
    /// ```
    #[must_use]
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.push((name, value));
        self
    }

    /// Adds a member to the problem document, or replaces a standard one such as `title`. Its `status` is always the
    /// response's.
    ///
    /// ```
    /// # use axum::response::IntoResponse;
    /// # use monoflux::{ResponseStatusError, http::StatusCode};
    /// # #[tokio::main] async fn main() -> Result<(), monoflux::BoxError> {
    /// let refusal = ResponseStatusError::new(StatusCode::CONFLICT, "not enough funds").with_member("balance", 30);
    /// let body = axum::body::to_bytes(refusal.into_response().into_body(), 1024).await?;
    /// assert_eq!(serde_json::from_slice::<serde_json::Value>(&body)?["balance"], 30);
    /// # Ok(()) }
    /// ```
    #[doc(alias("setProperty"))]
    #[must_use]
    pub fn with_member(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.members.insert(name.into(), value.into());
        self
    }

    /// The status of the response.
    pub fn status(&self) -> StatusCode {
        self.status
    }
}

impl fmt::Display for ResponseStatusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.status, self.reason)
    }
}

/// Leaves out the headers and the members, which may hold secrets.
impl fmt::Debug for ResponseStatusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, reason, cause, .. } = self;
        let mut fields = f.debug_struct("ResponseStatusError");
        fields.field("status", status).field("reason", reason).field("cause", cause).finish_non_exhaustive()
    }
}

impl std::error::Error for ResponseStatusError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_ref()?)
    }
}

impl From<ResponseStatusError> for Error {
    fn from(error: ResponseStatusError) -> Self {
        Self::new(error)
    }
}

impl IntoResponse for ResponseStatusError {
    fn into_response(self) -> Response {
        Error::from(self).into_response()
    }
}

/// A problem document (RFC 9457). Only a [`ResponseStatusError`] shows its reason, be it part of this error or what
/// [`ErrorHandlers`] make of it.
///
/// Otherwise a timeout is 504, a full scheduler 503, a service that cannot be reached, answers with an error or
/// sends a broken body 502, and the rest 500. Exhausted retries count as their last failure, and several errors as the
/// first. From 500 up, the error is logged through `tracing`.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let handled = ErrorHandlers::handle(&self);
        let chosen = handled.as_ref().or_else(|| self.downcast_ref());
        let status = chosen.map_or_else(|| status_of(self.underlying().kind()), ResponseStatusError::status);
        if status.is_server_error() {
            let error = format!("{self:#}");
            tracing::error!(target: "monoflux", %error, status = status.as_u16(), "a handler failed");
        }
        let mut problem = Map::new();
        problem.extend(status.canonical_reason().map(|title| ("title".into(), title.into())));
        if let Some(chosen) = chosen {
            problem.insert("detail".into(), chosen.reason.clone().into());
            problem.extend(chosen.members.clone());
        }
        problem.insert("status".into(), status.as_u16().into());
        let headers = AppendHeaders(chosen.into_iter().flat_map(|chosen| chosen.headers.iter().cloned()));
        (status, [(CONTENT_TYPE, "application/problem+json")], headers, Value::from(problem).to_string())
            .into_response()
    }
}

fn status_of(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
        ErrorKind::Rejected => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Connect | ErrorKind::Request | ErrorKind::Status => StatusCode::BAD_GATEWAY,
        // The extractors give the faults of a request's own body a status, so these are another service's.
        ErrorKind::ContentType | ErrorKind::Decode | ErrorKind::Truncated => StatusCode::BAD_GATEWAY,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
