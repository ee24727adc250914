//! A response body on its way from the connection to its consumer.

use super::builder::Options;
use super::connector::Route;
use super::read_ahead::{Next, ReadAhead};
use super::{clock, discard};
use crate::error::{ErrorKind, Result};
use crate::plumbing::Flux;
use crate::scheduler::runtime;
use crate::web::client::ClientResponse;
use crate::web::client::error::{Problem, causes, has_io_cause};
use crate::web::client::request::Target;
use bytes::Bytes;
use futures_util::{Stream, stream};
use http::StatusCode;
use hyper::body::Body as _;
use std::io::ErrorKind::{InvalidData, InvalidInput};
use std::mem::take;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Sleep;

/// A body with more chunks than this is worth a task that reads ahead.
const SHORT_BODY_CHUNKS: usize = 4;

pub fn start(
    response: reqwest::Response,
    request: &Arc<Target>,
    (permit, route): (OwnedSemaphorePermit, Route),
    options: &Options,
) -> ClientResponse {
    let (http::response::Parts { status, version, headers, .. }, body) = http::Response::from(response).into_parts();
    let mut response =
        ClientResponse { version, headers, request: Some(request.clone()), ..ClientResponse::new(status) };
    if !body.is_end_stream() {
        let (reader, request) = (Reader::Unread(body), request.clone());
        let is_read_whole = response.is_read_whole.insert(Arc::default()).clone();
        let download = Download {
            reader,
            request,
            status,
            options: *options,
            is_read_whole,
            silence: None,
            route,
            _permit: permit,
        };
        response.chunks = Flux::try_from_stream(download).boxed();
    }
    response
}

/// Dropping it closes the connection, unless the body has ended, or was never asked for and turns out to be short.
struct Download {
    reader: Reader,
    request: Arc<Target>,
    status: StatusCode,
    options: Options,
    is_read_whole: Arc<AtomicBool>,
    /// Runs only while the consumer is waiting.
    silence: Option<Pin<Box<Sleep>>>,
    route: Route,
    _permit: OwnedSemaphorePermit,
}

impl Download {
    /// How long the body may be silent, and the setting that says so.
    fn silence_limit(&self) -> Option<(Duration, &'static str)> {
        let of_whole =
            || self.is_read_whole.load(Relaxed).then_some((self.options.response_timeout, "response_timeout"));
        self.options.read_timeout.map(|limit| (limit, "read_timeout")).or_else(of_whole)
    }
}

impl Stream for Download {
    type Item = Result<Bytes>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let problem = match (this.reader.poll_next(this.route.runtime(), cx), this.silence_limit()) {
            (Poll::Ready(Some(Err(problem))), _) => problem,
            (Poll::Ready(chunk), _) => {
                this.silence = None;
                return Poll::Ready(chunk.and_then(Result::ok).map(Ok));
            }
            (Poll::Pending, None) => return Poll::Pending,
            (Poll::Pending, Some((limit, setting))) => {
                ready!(this.silence.get_or_insert_with(|| Box::pin(clock::sleep(limit))).as_mut().poll(cx));
                Problem::new(ErrorKind::Timeout, format!("was silent for {limit:?}, the limit set by `{setting}`"))
            }
        };
        Poll::Ready(Some(Err(problem.of_body(&this.request, this.status))))
    }
}

enum Reader {
    Unread(reqwest::Body),
    /// With the number of chunks so far.
    Direct(reqwest::Body, usize),
    Ahead(ReadAhead),
}

impl Reader {
    fn poll_next(&mut self, runtime: &Handle, cx: &mut Context<'_>) -> Poll<Next> {
        loop {
            *self = match self {
                Self::Unread(body) => Self::Direct(take(body), 0),
                Self::Direct(body, SHORT_BODY_CHUNKS) => Self::Ahead(ReadAhead::start(chunks_of(take(body)), runtime)),
                Self::Direct(body, count) => {
                    let polled = poll_chunk(body, cx);
                    *count += usize::from(polled.is_ready());
                    return polled;
                }
                Self::Ahead(ahead) => return ahead.poll_next(cx),
            };
        }
    }
}

fn chunks_of(mut body: reqwest::Body) -> impl Stream<Item = Result<Bytes, Problem>> + Unpin {
    stream::poll_fn(move |cx| poll_chunk(&mut body, cx))
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Reader::Unread(body) = &mut self.reader {
            self.route.runtime().spawn(discard(chunks_of(take(body))));
        }
    }
}

/// Trailers count as an empty chunk. A reqwest client with timeouts of its own starts timers here.
fn poll_chunk(body: &mut reqwest::Body, cx: &mut Context<'_>) -> Poll<Next> {
    runtime::with_any(|| Pin::new(body).poll_frame(cx))
        .map_ok(|frame| frame.into_data().unwrap_or_default())
        .map_err(classify)
}

#[cold]
fn classify(error: reqwest::Error) -> Problem {
    let is_from_connection = causes(&error).any(|cause| cause.is::<hyper::Error>());
    if error.is_timeout() {
        Problem::caused_by(ErrorKind::Timeout, "timed out", error)
    } else if !is_from_connection && has_io_cause(&error, &[InvalidData, InvalidInput]) {
        Problem::caused_by(ErrorKind::Decode, "cannot be decompressed", error)
    } else {
        Problem::caused_by(ErrorKind::Truncated, "broke off", error)
    }
}
