//! One request through reqwest, up to the response's headers.

use super::builder::Options;
use super::connector::Route;
use super::multiplex::StreamSlot;
use super::upload::{PIECE, Upload};
use super::{adopted, coding};
use crate::error::{Error, ErrorKind};
use crate::web::client::ClientRequest;
use crate::web::client::error::{Problem, causes, has_io_cause};
use crate::web::client::request::Target;
use crate::web::codec::stated_length;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Method};
use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
use std::pin::pin;
use std::time::Duration;

/// A response whose body is still to come.
pub struct Answer {
    pub response: reqwest::Response,
    pub route: Route,
    /// The upload that the server has turned down, to be cancelled once all of the response is here.
    pub upload: Option<Upload>,
}

/// Why an attempt got no response.
pub enum Failure {
    /// The server closed the connection instead of answering, as it may do with one that it thought idle.
    Closed(Problem),
    /// An HTTP/2 server says that it has not acted on the request.
    Refused(Problem),
    Other(Problem),
    /// The request's body failed.
    Body(Error),
}

impl Failure {
    pub fn of_request(self, request: &Target) -> Error {
        match self {
            Self::Closed(problem) | Self::Refused(problem) | Self::Other(problem) => problem.of_request(request),
            Self::Body(error) => error,
        }
    }
}

pub async fn attempt(
    route: Route,
    request: &ClientRequest,
    options: &Options,
    pause: Duration,
) -> Result<Answer, Failure> {
    let (response, mut upload) = start(&route, request, options, pause).map_err(Failure::Body)?;
    let limit = options.response_timeout;
    let outcome = route.drive(pin!(unless_stalled(response, limit, upload.as_ref()))).await;
    match (outcome, upload.as_ref().and_then(Upload::failure)) {
        (_, Some(error)) => Err(Failure::Body(error)),
        (Some(Ok(response)), None) => {
            if let Some(slot) = &route.slot {
                slot.record_version(response.version());
            }
            if route.is_adopted {
                adopted::check_origin(request.url(), response.url()).map_err(Failure::Other)?;
            }
            if let Some(upload) = upload.take_if(|_| response.status().is_success()) {
                upload.leave_to_the_connection();
            }
            Ok(Answer { response, route, upload })
        }
        (Some(Err(error)), None) => Err(classify(error)),
        (None, None) => {
            let mut what = format!("got no response within {limit:?}, the limit set by `response_timeout`");
            if route.slot.as_ref().is_some_and(StreamSlot::is_shared) {
                what += "; if the server allows few HTTP/2 streams, lower `max_streams_per_connection`";
            }
            Err(Failure::Other(Problem::new(ErrorKind::Timeout, what)))
        }
    }
}

fn start(
    route: &Route,
    request: &ClientRequest,
    options: &Options,
    pause: Duration,
) -> Result<(impl Future<Output = reqwest::Result<reqwest::Response>> + Unpin + use<>, Option<Upload>), Error> {
    let (body, upload) = match request.payload.bytes().filter(|bytes| bytes.len() <= PIECE) {
        Some(small) if route.is_adopted => (reqwest::Body::wrap(adopted::SentOnce(small.clone())), None),
        Some(small) => (small.clone().into(), None),
        None => Upload::start(request, pause).map(|(body, upload)| (body, Some(upload)))?,
    };
    let mut outgoing = reqwest::Request::new(request.method().clone(), request.url().clone());
    (*outgoing.headers_mut(), *outgoing.body_mut()) = (framed_headers(request), Some(body));
    if options.decompress {
        coding::offer(outgoing.headers_mut());
    }
    Ok((route.enter(|| route.http.execute(outgoing)), upload))
}

/// `None` once it has been the server's turn for as long as `limit`.
async fn unless_stalled<F: Future + Unpin>(
    mut response: F,
    limit: Duration,
    upload: Option<&Upload>,
) -> Option<F::Output> {
    let mut wait = limit;
    loop {
        if let Ok(outcome) = tokio::time::timeout(wait, &mut response).await {
            return Some(outcome);
        }
        wait = limit.checked_sub(upload?.stalled_for())?;
    }
}

/// Left to itself, hyper omits a length of zero, which some servers demand of a POST, and drops the streamed body of
/// a GET. It removes `Transfer-Encoding` again for HTTP/2.
fn framed_headers(request: &ClientRequest) -> HeaderMap {
    let mut headers = request.headers.clone();
    let is_for_bodies = matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
    // A proxy may have copied this from its caller, and it would overrule the length.
    headers.remove(TRANSFER_ENCODING);
    match request.payload.bytes() {
        Some(bytes) if bytes.is_empty() && !is_for_bodies => headers.remove(CONTENT_LENGTH),
        Some(bytes) => headers.insert(CONTENT_LENGTH, bytes.len().into()),
        // With a length of zero the request would be complete before its body could be checked.
        None if matches!(stated_length(&headers), Ok(Some(1..))) => None,
        None => {
            headers.remove(CONTENT_LENGTH);
            headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"))
        }
    };
    headers
}

#[cold]
fn classify(error: reqwest::Error) -> Failure {
    if causes(&error).any(|cause| cause.downcast_ref().is_some_and(is_refusal)) {
        return Failure::Refused(Problem::caused_by(ErrorKind::Request, "was refused", error));
    }
    let (kind, what) = match (error.is_connect(), error.is_timeout()) {
        _ if error.is_builder() => (ErrorKind::InvalidInput, "cannot be sent"),
        (true, true) => (ErrorKind::Timeout, "could not connect within the limit set by `connect_timeout`"),
        (true, false) => (ErrorKind::Connect, "could not connect"),
        (false, true) => (ErrorKind::Timeout, "timed out"),
        (false, false) => (ErrorKind::Request, "failed"),
    };
    let hung_up = |cause: &hyper::Error| cause.is_incomplete_message() || cause.is_canceled();
    let was_closed = kind == ErrorKind::Request
        && (causes(&error).any(|cause| cause.downcast_ref().is_some_and(hung_up))
            || has_io_cause(&error, &[ConnectionReset, ConnectionAborted, BrokenPipe, UnexpectedEof]));
    let problem = Problem::caused_by(kind, what, error);
    if was_closed { Failure::Closed(problem) } else { Failure::Other(problem) }
}

/// RFC 9113, section 8.7: a request that was refused, or that came after a GOAWAY, is safe to send again.
fn is_refusal(error: &h2::Error) -> bool {
    let reason = if error.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
    error.is_remote() && error.reason() == Some(reason)
}
