//! One exchange through reqwest.

use super::WebClient;
use super::request::Request;
use crate::error::{Error, ErrorKind, Result};
use crate::protocol::Flux;
use crate::scheduler::runtime;
use bytes::Bytes;
use futures::TryStreamExt;
use http::header::CONTENT_TYPE;
use std::error::Error as _;
use std::future::poll_fn;
use std::pin::pin;

/// Sends `request` and waits for the headers.
pub async fn send(client: &WebClient, request: &Request) -> Result<reqwest::Response> {
    let mut builder = client.0.http.request(request.method.clone(), request.url.clone());
    if let Some(json) = &request.json {
        builder = builder.header(CONTENT_TYPE, "application/json").body(json.clone());
    }
    let limit = client.0.response_timeout;
    match on_library_runtime(async { tokio::time::timeout(limit, builder.send()).await }).await {
        Ok(Ok(response)) => Ok(response),
        Ok(Err(error)) if error.is_timeout() => Err(failure(ErrorKind::Timeout, &request.label(), "timed out", error)),
        Ok(Err(error)) if error.is_connect() => {
            Err(failure(ErrorKind::Connect, &request.label(), "could not connect", error))
        }
        Ok(Err(error)) => Err(failure(ErrorKind::Request, &request.label(), "failed", error)),
        Err(_) => {
            let why =
                format!("{} got no response within {limit:?}, the limit set by `response_timeout`", request.label());
            Err(Error::of_kind(ErrorKind::Timeout, why))
        }
    }
}

/// hyper runs a connection on the runtime that is current when it opens. The caller's may be gone, or idle, by the
/// time that another caller takes the connection from the pool.
async fn on_library_runtime<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| {
        let _entered = runtime::library().enter();
        future.as_mut().poll(cx)
    })
    .await
}

pub fn chunks(response: reqwest::Response, request: Request) -> Flux<Bytes> {
    let cut = move |error| failure(ErrorKind::Truncated, &request.label(), "lost its response body", error);
    Flux::try_from_stream(response.bytes_stream().map_err(cut)).boxed()
}

/// reqwest's own text says little, and holds the URL with its query; the cause is at the end of its chain.
fn failure(kind: ErrorKind, label: &str, what: &str, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = std::iter::successors(error.source(), |&error| error.source()).last();
    let message = format!("{label} {what}{}", cause.map(|cause| format!(" ({cause})")).unwrap_or_default());
    Error::caused_by(kind, message, error)
}
