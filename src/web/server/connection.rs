//! One connection to an `HttpServer`.

use super::http2::{self, Streams};
use super::request_body;
use super::shutdown::{Phase, Shutdown};
use super::socket::Socket;
use super::streaming::true_to_its_length;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::TaskTracker;
use crate::sync::Mutex;
use axum::Router;
use axum::extract::ConnectInfo;
use axum::response::Response;
use futures_util::TryFutureExt;
use futures_util::future::{Either, select};
use http::{Request, Version};
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;

/// How long the cleanups of a closed connection's handlers are waited for.
const CLEANUP_PATIENCE: Duration = Duration::from_secs(30);

/// hyper adds its limit to the current time, which `Duration::MAX` would overflow.
const FOR_EVER: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub idle: Duration,
    pub read: Duration,
    pub write: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { idle: Duration::from_secs(30), read: Duration::from_secs(60), write: Duration::from_secs(60) }
    }
}

pub struct Connection {
    peer: SocketAddr,
    timeouts: Timeouts,
    shutdown: Shutdown,
    /// The connection's streams, and the resources that its handlers have not released yet.
    tasks: TaskTracker,
    /// That of the last request.
    version: Mutex<Option<Version>>,
    has_unread_body: Arc<AtomicBool>,
}

impl Connection {
    pub fn new(peer: SocketAddr, timeouts: Timeouts, shutdown: &Shutdown) -> Self {
        let (tasks, version, has_unread_body) = Default::default();
        Self { peer, timeouts, shutdown: shutdown.for_connection(), tasks, version, has_unread_body }
    }

    pub async fn run(self, stream: io::Result<std::net::TcpStream>, router: Router) {
        if let Err(error) = self.tasks.scope(self.serve_and_close(stream, router)).await {
            tracing::debug!(target: "monoflux", %error, peer = %self.peer, "a connection ended with an error");
        }
        if timeout(CLEANUP_PATIENCE, self.tasks.wait()).await.is_err() {
            tracing::debug!(target: "monoflux", peer = %self.peer, "a handler's resource outlives its connection");
        }
    }

    async fn serve_and_close(&self, stream: io::Result<std::net::TcpStream>, router: Router) -> Result<()> {
        let socket = Socket::new(TcpStream::from_std(stream?)?)?;
        let outcome = self.serve(&socket, router).await;
        // HTTP/1.0 has no chunks, so there a body ends with the connection.
        if outcome.is_err() && *self.version.lock() == Some(Version::HTTP_10) {
            socket.reset();
        } else {
            self.shutdown.before(Phase::Stopped, socket.close(self.has_unread_body.load(Relaxed))).await;
        }
        outcome
    }

    async fn serve(&self, socket: &Socket, router: Router) -> Result<()> {
        let router = TowerToHyperService::new(router);
        let service = service_fn(|request| self.answer(request, &router));
        let streams = Streams::new(self.tasks.clone(), self.timeouts.write);
        let mut http = auto::Builder::new(streams.clone());
        http.http1().timer(TokioTimer::new()).header_read_timeout(self.timeouts.idle.min(FOR_EVER));
        http.http2()
            .initial_stream_window_size(http2::STREAM_WINDOW)
            .initial_connection_window_size(http2::CONNECTION_WINDOW);
        let io = TokioIo::new(socket.io(self.timeouts.write));
        let mut connection = pin!(http.serve_connection_with_upgrades(io, service));

        let idle = pin!(self.idle(&streams));
        let patience = match self.shutdown.before(Phase::Draining, select(connection.as_mut(), idle)).await {
            Some(Either::Left((end, _))) => return Ok(end?),
            Some(Either::Right(_)) if self.version.lock().is_none() => return Ok(()),
            // The end of a response may still be on its way, and a request may cross our GOAWAY.
            Some(Either::Right(_)) => self.timeouts.write,
            None => Duration::MAX,
        };
        connection.as_mut().graceful_shutdown();
        match self.shutdown.before(Phase::Stopped, select(connection, pin!(streams.idle_for(patience)))).await {
            Some(Either::Left((end, _))) => Ok(end?),
            _ => Err(Error::of_kind(ErrorKind::Timeout, "it did not end in time, and was cut")),
        }
    }

    fn answer(
        &self,
        request: Request<Incoming>,
        router: &TowerToHyperService<Router>,
    ) -> impl Future<Output = Result<Response, Infallible>> + use<> {
        let version = *self.version.lock().insert(request.version());
        let mut request = request.map(|body| request_body::watched(body, self.timeouts.read, &self.has_unread_body));
        request.extensions_mut().insert(ConnectInfo(self.peer));
        request.extensions_mut().insert(self.shutdown.clone());
        router.call(request).map_ok(move |response| match true_to_its_length(response) {
            response if version == Version::HTTP_2 => response.map(http2::watched),
            response => response,
        })
    }

    /// Completes if the first request is late, or the next one over HTTP/2. For the next over HTTP/1, hyper has a timer.
    async fn idle(&self, streams: &Streams) {
        let mut idle = pin!(streams.idle_for(self.timeouts.idle));
        let is_http1 = || self.version.lock().is_some_and(|version| version < Version::HTTP_2);
        poll_fn(|cx| if is_http1() { Poll::Pending } else { idle.as_mut().poll(cx) }).await;
    }
}
