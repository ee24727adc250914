//! Chunks as the body of a response.

use super::abort::failing_last;
use crate::error::{Error, Result};
use crate::plumbing::Flux;
use crate::web::codec::EVENT_STREAM;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::task::Poll;
use std::time::Duration;
use tokio::time::timeout;

/// Well below the idle limits of common proxies.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub async fn after_first_chunk(chunks: Flux<Bytes>, content_type: &'static str) -> Response {
    let mut chunks = subscribe(chunks);
    respond(chunks.next().await, chunks, content_type)
}

pub async fn event_stream(chunks: Flux<Bytes>) -> Response {
    let comment = || Some(Ok(Bytes::from_static(b":\n\n")));
    let mut chunks = subscribe(chunks);
    let first = match poll_fn(|cx| Poll::Ready(chunks.poll_next_unpin(cx))).await {
        Poll::Ready(first) => first,
        // Some proxies and clients hold the headers back until the body starts.
        Poll::Pending => comment(),
    };
    let kept_alive = stream::unfold(chunks, move |mut chunks| async move {
        Some((timeout(KEEP_ALIVE, chunks.next()).await.unwrap_or_else(|_| comment())?, chunks))
    });
    let mut response = respond(first, kept_alive, EVENT_STREAM);
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // Without this, nginx as a proxy holds events until its buffer is full.
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// A panic becomes an error, so that it does not take the connection's other requests with it.
fn subscribe(chunks: Flux<Bytes>) -> impl Stream<Item = Result<Bytes>> + Send + Unpin {
    let chunks = stream::once(std::future::ready(chunks)).flat_map(Flux::into_stream);
    AssertUnwindSafe(chunks).catch_unwind().map(|next| next.unwrap_or_else(|panic| Err(Error::from_panic(panic))))
}

fn respond(
    first: Option<Result<Bytes>>,
    rest: impl Stream<Item = Result<Bytes>> + Send + 'static,
    content_type: &'static str,
) -> Response {
    let body = match first {
        None => Body::empty(),
        Some(Err(error)) => return error.into_response(),
        Some(first) => Body::from_stream(failing_last(stream::iter([first]).chain(rest))),
    };
    ([(CONTENT_TYPE, HeaderValue::from_static(content_type))], body).into_response()
}
