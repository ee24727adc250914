//! A response body on its way from the connection to its consumer.

use super::attempt::Answer;
use super::builder::Options;
use super::connector::Route;
use super::pool::Permit;
use super::read_ahead::{InFlight, ReadAhead};
use super::{clock, discard};
use crate::error::{ErrorKind, Result};
use crate::plumbing::Flux;
use crate::web::client::ClientResponse;
use crate::web::client::error::Problem;
use crate::web::client::request::Target;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http::header::TRANSFER_ENCODING;
use http::{HeaderMap, StatusCode, Version};
use hyper::body::Body as _;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::time::Sleep;

pub fn start(answer: Answer, permit: Permit, request: &Arc<Target>, options: &Options) -> ClientResponse {
    let Answer { response, mut route, upload } = answer;
    let (http::response::Parts { status, version, headers, .. }, body) = http::Response::from(response).into_parts();
    let has_length = body.size_hint().exact().is_some();
    let is_framed = has_length || version >= Version::HTTP_2 || is_chunked(&headers);
    let mut response =
        ClientResponse { version, headers, is_framed, request: Some(request.clone()), ..ClientResponse::new(status) };
    if !body.is_end_stream() {
        let is_read_whole = response.is_read_whole.insert(Arc::default()).clone();
        let will_end = {
            let is_read_whole = is_read_whole.clone();
            move || has_length || is_read_whole.load(Relaxed)
        };
        let in_flight = InFlight { permit, _slot: route.slot.take(), _upload: upload };
        let download = Download {
            chunks: ReadAhead::start(body, in_flight, &route, will_end),
            was_polled: false,
            request: request.clone(),
            status,
            options: *options,
            is_read_whole,
            silence: None,
            route,
        };
        response.chunks = Flux::try_from_stream(download).boxed();
    }
    response
}

fn is_chunked(headers: &HeaderMap) -> bool {
    let last = headers.get_all(TRANSFER_ENCODING).iter().next_back();
    let coding = last.and_then(|line| line.as_bytes().rsplit(|&byte| byte == b',').next());
    coding.is_some_and(|coding| coding.trim_ascii().eq_ignore_ascii_case(b"chunked"))
}

/// Dropping it closes the connection, unless the body has arrived, or was never asked for and turns out to be short.
struct Download {
    chunks: ReadAhead,
    was_polled: bool,
    request: Arc<Target>,
    status: StatusCode,
    options: Options,
    is_read_whole: Arc<AtomicBool>,
    /// Runs only while the consumer is waiting.
    silence: Option<Pin<Box<Sleep>>>,
    route: Route,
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
        this.was_polled = true;
        let problem = match (this.chunks.poll_next_unpin(cx), this.silence_limit()) {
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

impl Drop for Download {
    fn drop(&mut self) {
        if !self.was_polled && self.chunks.is_in_flight() {
            self.chunks.release();
            self.route.runtime().spawn(discard(std::mem::take(&mut self.chunks)));
        }
    }
}
