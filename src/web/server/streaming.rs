//! Chunks as the body of a response.

use crate::error::{Error, Result};
use crate::protocol::Flux;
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
use tokio::sync::watch;
use tokio::time::timeout;

/// Well below the idle limits of common proxies.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// How long an error waits for the chunks before it to be written.
const FLUSH_PATIENCE: Duration = Duration::from_secs(60);

/// The same, if no chunk has ever been let go of: the body is probably being collected in memory.
const COLLECTOR_PATIENCE: Duration = Duration::from_secs(1);

/// The pause between those chunks and the abort. A connection that has copied them into its buffer writes that out
/// meanwhile, and an HTTP/2 client such as curl discards data that reaches it together with the reset.
const LINGER: Duration = Duration::from_millis(100);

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

/// A chunk that shows when the connection has let go of it.
struct Tracked {
    bytes: Bytes,
    _unwritten: watch::Receiver<()>,
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// hyper drops what it has not written yet when a body fails, so an error waits for the chunks before it.
fn failing_last(chunks: impl Stream<Item = Result<Bytes>> + Send) -> impl Stream<Item = Result<Bytes>> + Send {
    let (unwritten, mut sent) = (watch::Sender::new(()), 0);
    chunks.then(move |chunk| {
        sent += usize::from(chunk.is_ok());
        let (unwritten, sent) = (unwritten.clone(), sent);
        async move {
            if let Err(error) = &chunk {
                tracing::error!(target: "monoflux", %error, "a response failed after it had begun, and is aborted");
                flushed(&unwritten, sent).await;
            }
            chunk.map(|bytes| Bytes::from_owner(Tracked { bytes, _unwritten: unwritten.subscribe() }))
        }
    })
}

async fn flushed(unwritten: &watch::Sender<()>, sent: usize) {
    if timeout(COLLECTOR_PATIENCE, unwritten.closed()).await.is_err() && unwritten.receiver_count() < sent {
        timeout(FLUSH_PATIENCE, unwritten.closed()).await.ok();
    }
    tokio::time::sleep(LINGER).await;
}
