use super::request::Request;
use super::transport;
use crate::error::{Error, ErrorKind};
use crate::web::codec::Media;
use bytes::Bytes;
use futures::StreamExt;
use http::{HeaderMap, StatusCode};
use std::fmt;
use std::time::Duration;

/// An error body is for diagnosis, so one that is endless or stalls is cut short.
const BODY_LIMIT: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(2);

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
    request: String,
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl ResponseError {
    pub(super) async fn read(response: reqwest::Response, request: Request) -> Error {
        let (status, headers, label) = (response.status(), response.headers().clone(), request.label());
        let mut chunks = transport::chunks(response, request).timeout(BODY_PATIENCE).into_stream();
        let (mut body, started) = (Vec::new(), tokio::time::Instant::now());
        while body.len() < BODY_LIMIT
            && started.elapsed() < BODY_PATIENCE
            && let Some(Ok(chunk)) = chunks.next().await
        {
            body.extend_from_slice(&chunk[..chunk.len().min(BODY_LIMIT - body.len())]);
        }
        Error::of_kind(ErrorKind::Status, Self { request: label, status, headers, body: body.into() })
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The response's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The body as text: as much of its first 64 KiB as came within about two seconds.
    pub fn body_text(&self) -> String {
        Media::of(&self.headers).encoding.decode(&self.body).0.into_owned()
    }
}

/// Leaves out the headers and the body, which may echo a secret.
impl fmt::Display for ResponseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default();
        write!(f, "{} answered {}{reason}", self.request, self.status.as_u16())
    }
}

impl fmt::Debug for ResponseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ResponseError({self})")
    }
}

impl std::error::Error for ResponseError {}
