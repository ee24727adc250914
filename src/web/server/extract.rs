//! Request bodies as a `Flux` or a `Mono`.

use super::ResponseStatusError;
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Flux, Mono};
use crate::web::codec::{Body, DEFAULT_LIMIT, Media};
use axum::body::HttpBody;
use axum::extract::{FromRequest, OptionalFromRequest, Request};
use futures_util::TryStreamExt;
use http::StatusCode;
use http::header::CONTENT_ENCODING;
use serde::de::DeserializeOwned;
use std::error::Error as _;

/// The most bytes in a request body that is extracted as a `Mono`, or in one element of a `Flux`; 16 MiB by default.
///
/// Set it with `router.layer(Extension(MaxInMemorySize(bytes)))`. axum's `DefaultBodyLimit` does not apply.
#[derive(Clone, Copy, Debug)]
pub struct MaxInMemorySize(pub usize);

/// The elements of a JSON array or the lines of NDJSON, read as the handler asks for them. It can be subscribed to once.
///
/// A body that is malformed or cut fails with an error that is answered with 400, one that stalls with 408, and an
/// element over [`MaxInMemorySize`] with 413. A body that is not declared as JSON is refused with 415.
///
/// ```
/// # use axum::{Router, routing::post};
/// # use monoflux::Flux;
/// let app: Router = Router::new().route("/sum", post(|numbers: Flux<f64>| numbers.fold(0.0, |a, b| a + b).into_json()));
/// ```
impl<T: DeserializeOwned + Send + 'static, S: Sync> FromRequest<S> for Flux<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        Ok(json_body(request)?.json_items().on_error_resume(|error| Flux::error(clients_fault(error))).boxed())
    }
}

/// The body as one JSON value, with the errors of a `Flux` body. It is required: an empty body or `null` fails with an
/// error that is answered with 400.
impl<T: DeserializeOwned + Send + 'static, S: Sync> FromRequest<S> for Mono<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let missing = || Mono::error(ResponseStatusError::new(StatusCode::BAD_REQUEST, "the request body is missing"));
        Ok(json_value(request)?.switch_if_empty(Mono::defer(missing)).boxed())
    }
}

/// A body that may be left out. It is `None` if the request declares none, and an empty `Mono` if it turns out to be
/// empty or `null`.
impl<T: DeserializeOwned + Send + 'static, S: Sync> OptionalFromRequest<S> for Mono<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Option<Self>> {
        (!request.body().is_end_stream()).then(|| json_value(request)).transpose()
    }
}

fn json_value<T: DeserializeOwned + Send + 'static>(request: Request) -> Result<Mono<T>> {
    Ok(json_body(request)?.json_value().on_error_resume(|error| Mono::error(clients_fault(error))).boxed())
}

fn json_body(request: Request) -> Result<Body> {
    let (head, body) = request.into_parts();
    let media = Media::of(&head.headers);
    // Unlike a client, a server must not take `text/plain` for JSON: a form on any web page can send that.
    if !media.declares_json() && !body.is_end_stream() {
        return Err(clients_fault(media.mismatch("`application/json` or `application/x-ndjson`")));
    }
    if head.headers.get(CONTENT_ENCODING).is_some_and(|coding| !coding.as_bytes().eq_ignore_ascii_case(b"identity")) {
        return Err(clients_fault(Error::of_kind(ErrorKind::ContentType, "a compressed request body is not accepted")));
    }
    let chunks = Flux::try_from_stream(body.into_data_stream().map_err(broken_off)).boxed();
    let limit = head.extensions.get().map_or(DEFAULT_LIMIT, |&MaxInMemorySize(limit)| limit);
    Ok(Body { chunks, media, limit, is_framed: true })
}

fn broken_off(error: axum::Error) -> Error {
    // Only the server's `read_timeout` fails a body with an `Error` of ours. Layers may have wrapped it.
    let stall = std::iter::successors(error.source(), |&cause| cause.source()).find_map(|cause| cause.downcast_ref());
    let stall: Option<Error> = stall.cloned();
    stall.unwrap_or_else(|| Error::caused_by(ErrorKind::Truncated, "the request body broke off", error))
}

/// Marks the error, since the same kinds from a call to another service are not the client's fault.
fn clients_fault(error: Error) -> Error {
    let status = match error.kind() {
        ErrorKind::Decode | ErrorKind::Truncated => StatusCode::BAD_REQUEST,
        ErrorKind::Timeout => StatusCode::REQUEST_TIMEOUT,
        ErrorKind::Limit => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::ContentType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        _ => return error,
    };
    Error::summarizing(error.kind(), ResponseStatusError::new(status, error.to_string()), Some(error.into()))
}
