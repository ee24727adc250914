//! Failures of an exchange, before and after the response's headers.

use super::request::Target;
use super::uri;
use crate::error::{BoxError, Error, ErrorKind};
use http::{Method, StatusCode};
use std::error::Error as StdError;
use std::{fmt, io, iter};

/// A request that got no response, inside an [`Error`] of kind `Connect`, `Request`, `Timeout` or `Limit`, or
/// `InvalidInput` if reqwest would not send it.
#[derive(Debug)]
pub struct RequestError {
    request: Target,
    what: String,
    is_transient: bool,
}

/// A response whose body broke off, inside an [`Error`] of kind `Truncated`, `Timeout` or `Decode`.
#[derive(Debug)]
pub struct BodyError {
    request: Target,
    status: StatusCode,
    what: String,
}

/// What happened to a request, as the end of a sentence about it.
#[derive(Debug)]
pub struct Problem {
    kind: ErrorKind,
    what: String,
    cause: Option<BoxError>,
}

impl Problem {
    pub fn new(kind: ErrorKind, what: impl Into<String>) -> Self {
        Self { kind, what: what.into(), cause: None }
    }

    /// reqwest's own text says little, and holds the URL with its query; the cause is at the end of its chain.
    pub fn caused_by(kind: ErrorKind, what: &str, error: reqwest::Error) -> Self {
        let error = error.without_url();
        Self { kind, what: format!("{what}: {}", root_cause(&error)), cause: Some(error.into()) }
    }

    pub fn of_request(self, request: &Target) -> Error {
        let Self { kind, what, cause } = self;
        // Without a cause it is a limit of our own. `InvalidData` is how TLS refuses a certificate.
        let is_from_network = cause.as_deref().is_some_and(|cause| !has_io_cause(cause, &[io::ErrorKind::InvalidData]));
        let is_transient = kind == ErrorKind::Timeout || is_from_network && kind != ErrorKind::InvalidInput;
        Error::summarizing(kind, RequestError { request: request.clone(), what, is_transient }, cause)
    }

    pub fn of_body(self, request: &Target, status: StatusCode) -> Error {
        Error::summarizing(self.kind, BodyError { request: request.clone(), status, what: self.what }, self.cause)
    }
}

/// `error` and its sources. An `io::Error` leaves what it wraps out of its own chain.
pub(super) fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    })
}

pub(super) fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    causes(error).last().unwrap_or(error)
}

pub(super) fn has_io_cause(error: &(dyn StdError + 'static), kinds: &[io::ErrorKind]) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|cause| kinds.contains(&cause.kind()))
}

impl RequestError {
    /// The request's method.
    pub fn method(&self) -> &Method {
        &self.request.method
    }

    /// The request's URL, without its query.
    pub fn url(&self) -> String {
        uri::redacted(&self.request.url)
    }

    /// Whether the same request may well succeed later.
    pub(super) fn is_transient(&self) -> bool {
        self.is_transient
    }
}

impl BodyError {
    /// The response's status, which may well be 200.
    pub fn status(&self) -> StatusCode {
        self.status
    }
}

impl fmt::Display for RequestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.request, self.what)
    }
}

impl fmt::Display for BodyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} answered {}, but its body {}", self.request, self.status.as_u16(), self.what)
    }
}

impl StdError for RequestError {}

impl StdError for BodyError {}
