//! Exchanges over the network, through reqwest.

mod builder;
mod connector;
mod download;
mod pool;
mod read_ahead;
mod redirect;
mod upload;

pub use builder::TransportBuilder;
pub use download::{discard, read_some};

use super::error::{Problem, causes, has_io_cause};
use super::request::Target;
use super::{ClientRequest, ClientResponse};
use crate::error::{ErrorKind, Result};
use crate::scheduler::runtime;
use builder::Options;
use connector::{Connector, Route};
use futures_util::future::{Either, select};
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Method};
use pool::Pool;
use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Sleep;
use upload::Upload;

struct Transport {
    connector: Arc<Connector>,
    pool: Arc<Pool>,
    options: Options,
    default_headers: HeaderMap,
}

/// Why one attempt got no response.
enum Failure {
    /// The server closed the connection instead of answering, as it may do with one that it thought idle.
    Closed(Problem),
    Other(Problem),
    /// The request's body failed.
    Body(crate::Error),
}

impl Transport {
    async fn exchange(self: Arc<Self>, mut request: ClientRequest) -> Result<ClientResponse> {
        // A redirect may turn a POST into a GET, but trying again would start with the POST.
        let method = request.target.method.clone();
        let named = |request: ClientRequest| Target { method: method.clone(), url: request.target.url };
        let mut redirects = 0;
        loop {
            let permit = match self.pool.acquire(&request.target.url).await {
                Ok(permit) => permit,
                Err(problem) => return Err(problem.of_request(&named(request))),
            };
            let (response, route) = match self.send(&request).await {
                Ok(answered) => answered,
                Err(Failure::Body(error)) => return Err(error),
                Err(Failure::Closed(problem) | Failure::Other(problem)) => {
                    return Err(problem.of_request(&named(request)));
                }
            };
            let next =
                self.options.follow_redirects.then(|| redirect::next(&request, &response, &self.default_headers));
            let limit = request.max_in_memory_size;
            let response = download::start(response, named(request), (permit, route), self.options.read_timeout, limit);
            let Some(next) = next.flatten() else { return Ok(response) };
            Box::pin(discard(response.chunks.into_stream())).await;
            redirects += 1;
            if redirects > redirect::LIMIT {
                let problem =
                    Problem::new(ErrorKind::Request, format!("was redirected more than {} times", redirect::LIMIT));
                return Err(problem.of_request(&named(next)));
            }
            request = next;
        }
    }

    async fn send(&self, request: &ClientRequest) -> Result<(reqwest::Response, Route), Failure> {
        let can_resend = request.method().is_idempotent() && request.payload.bytes().is_some();
        match self.attempt(self.connector.pooled(), request).await {
            Err(Failure::Closed(_)) if can_resend => {
                Box::pin(async { self.attempt(self.connector.fresh().await, request).await }).await
            }
            outcome => outcome,
        }
    }

    async fn attempt(&self, route: Route, request: &ClientRequest) -> Result<(reqwest::Response, Route), Failure> {
        let (mut response, upload) = start(&route, request).map_err(Failure::Body)?;
        let limit = self.options.response_timeout;
        let mut wait = limit;
        let outcome = loop {
            let timed = pin!(route.enter(|| tokio::time::timeout(wait, &mut response)));
            match (route.drive(timed).await, upload.as_ref().and_then(|upload| limit.checked_sub(upload.stalled_for())))
            {
                (Err(_), Some(left)) => wait = left,
                (outcome, _) => break outcome.ok(),
            }
        };
        match (outcome, upload.as_ref().and_then(Upload::failure)) {
            (_, Some(error)) => Err(Failure::Body(error)),
            (Some(Ok(response)), None) => {
                upload.into_iter().for_each(Upload::leave_to_the_connection);
                Ok((response, route))
            }
            (Some(Err(error)), None) => Err(classify(error)),
            (None, None) => {
                let what = format!("got no response within {limit:?}, the limit set by `response_timeout`");
                Err(Failure::Other(Problem::new(ErrorKind::Timeout, what)))
            }
        }
    }
}

fn start(
    route: &Route,
    request: &ClientRequest,
) -> Result<(impl Future<Output = reqwest::Result<reqwest::Response>> + Unpin + use<>, Option<Upload>)> {
    let (body, upload) = Upload::start(request)?;
    let mut outgoing = reqwest::Request::new(request.method().clone(), request.url().clone());
    (*outgoing.headers_mut(), *outgoing.body_mut()) = (framed_headers(request), Some(body));
    Ok((route.enter(|| route.http.execute(outgoing)), upload))
}

/// Left to itself, hyper omits a length of zero, which some servers demand of a POST, and drops the streamed body of
/// a GET. It removes `Transfer-Encoding` again for HTTP/2.
fn framed_headers(request: &ClientRequest) -> HeaderMap {
    let mut headers = request.headers.clone();
    let is_for_bodies = matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
    match request.payload.bytes() {
        Some(bytes) if bytes.is_empty() && !is_for_bodies => headers.remove(CONTENT_LENGTH),
        Some(bytes) => headers.insert(CONTENT_LENGTH, bytes.len().into()),
        None if headers.contains_key(CONTENT_LENGTH) => None,
        None => headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked")),
    };
    headers
}

#[cold]
fn classify(error: reqwest::Error) -> Failure {
    let (kind, what) = match (error.is_connect(), error.is_timeout()) {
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

/// A timeout on the real clock, which is the one that sockets live by, and for which the caller needs no runtime.
async fn within<F: Future>(limit: Duration, future: F) -> Option<F::Output> {
    match select(pin!(future), pin!(real_sleep(limit))).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}

fn real_sleep(wait: Duration) -> Sleep {
    let _entered = runtime::library().enter();
    tokio::time::sleep(wait)
}
