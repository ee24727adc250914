//! Chunks as the body of a response.

use super::abort::failing_last;
use crate::error::{Error, Result};
use crate::plumbing::{Context, Flux, Publisher};
use crate::runtime::TaskTracker;
use crate::web::codec::{stated_length, with_length};
use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::task::Poll;
use std::time::Duration;
use tokio::time::timeout;

/// Well below the idle limits of common proxies.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// The format is always UTF-8, but a client that reads it as plain text, as Python's requests does, has to be told.
const EVENT_STREAM_IN_UTF_8: &str = "text/event-stream; charset=utf-8";

pub async fn after_first_chunk(chunks: Flux<Bytes>, content_type: &'static str) -> Response {
    let mut chunks = subscribe(chunks);
    respond(chunks.next().await, chunks, content_type)
}

/// When the headers of an event stream are sent.
pub enum Start {
    AtOnce,
    AfterFirstSignal,
}

pub async fn event_stream(chunks: Flux<Bytes>, start: Start) -> Response {
    let mut chunks = subscribe(chunks);
    let first = match start {
        Start::AtOnce => poll_fn(|cx| Poll::Ready(chunks.poll_next_unpin(cx))).await,
        Start::AfterFirstSignal => Poll::Ready(chunks.next().await),
    };
    // With a blank line after it, the comment would be an event without data to Spring's client.
    let comment = |_| Some(Ok(Bytes::from_static(b":\n")));
    let kept_alive = stream::unfold(chunks, move |mut chunks| async move {
        Some((timeout(KEEP_ALIVE, chunks.next()).await.unwrap_or_else(comment)?, chunks))
    });
    let mut response = match first {
        Poll::Ready(Some(Err(error))) => return error.into_response(),
        Poll::Ready(first) => respond(first, kept_alive, EVENT_STREAM_IN_UTF_8),
        Poll::Pending => with_type(Body::from_stream(failing_last(kept_alive)), EVENT_STREAM_IN_UTF_8),
    };
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // Without this, nginx as a proxy holds events until its buffer is full.
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// Lets the connection that is being served wait for the cleanups of `items`, on whichever thread they run.
pub fn tracked<T: Send + 'static>(items: Flux<T, impl Publisher<T>>) -> Flux<T, impl Publisher<T>> {
    items.context_write(|context| TaskTracker::current().into_iter().fold(context, Context::put_private))
}

/// A panic becomes an error, so that it does not take the connection's other requests with it.
fn subscribe(chunks: Flux<Bytes>) -> impl Stream<Item = Result<Bytes>> + Send + Unpin {
    let chunks = stream::once(std::future::ready(tracked(chunks).boxed())).flat_map(Flux::into_stream);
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
    with_type(body, content_type)
}

fn with_type(body: Body, content_type: &'static str) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static(content_type))], body).into_response()
}

/// hyper trusts a `Content-Length`, which a proxy may have copied from another body. A buffered body gets its real
/// length, and a streamed one is aborted if it has another.
pub fn true_to_its_length(mut response: Response) -> Response {
    let stated = match (stated_length(response.headers()), response.body().size_hint().exact()) {
        // The answer to a HEAD request, or a 304, states the length of a body that it does not have.
        (Ok(None), _) | (_, Some(0)) => return response,
        (Ok(stated), real) if stated == real => return response,
        (Ok(Some(stated @ 1..)), None) => stated,
        _ => {
            response.headers_mut().remove(CONTENT_LENGTH);
            return response;
        }
    };
    response.map(|body| {
        let chunks = with_length(Flux::try_from_stream(body.into_data_stream()).boxed(), stated);
        Body::from_stream(failing_last(chunks.into_stream()))
    })
}
