//! One connection to an `HttpServer`.

use super::phase::{Phase, before};
use crate::error::Result;
use crate::plumbing::Mono;
use axum::Router;
use axum::extract::ConnectInfo;
use futures_util::future::{Either, pending, select};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::sync::{Notify, watch};

/// How long a client may take to send the head of its next request.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn serve(
    socket: io::Result<std::net::TcpStream>,
    peer: SocketAddr,
    router: Router,
    mut phase: watch::Receiver<Phase>,
) -> Result<()> {
    let socket = TcpStream::from_std(socket?)?;
    socket.set_nodelay(true)?;
    let requested = Notify::new();
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: http::Request<_>| {
        requested.notify_one();
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut http = auto::Builder::new(OnThisLoop);
    http.http1().timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT);
    let mut connection = pin!(http.serve_connection_with_upgrades(TokioIo::new(socket), service));
    match before(Phase::Draining, &mut phase, select(connection.as_mut(), pin!(unused(&requested)))).await {
        Some(Either::Left((end, _))) => return Ok(end?),
        Some(Either::Right(_)) => return Ok(()),
        None => {}
    }
    connection.as_mut().graceful_shutdown();
    Ok(before(Phase::Stopped, &mut phase, connection).await.unwrap_or(Ok(()))?)
}

/// Completes if the first request is late. hyper's own timer starts only once the first bytes have shown HTTP/1.
async fn unused(requested: &Notify) {
    if tokio::time::timeout(HEAD_TIMEOUT, requested.notified()).await.is_ok() {
        pending().await
    }
}

/// Runs the streams of an HTTP/2 connection as subscriptions, which stay on the connection's thread.
#[derive(Clone)]
struct OnThisLoop;

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for OnThisLoop {
    fn execute(&self, stream: F) {
        Mono::from_future(stream).subscribe(drop);
    }
}
