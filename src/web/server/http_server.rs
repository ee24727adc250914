//! An axum router on the threads of a `Scheduler`.

use super::connection::serve;
use super::phase::{Phase, before, enter};
use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::SubscribeOn;
use crate::plumbing::Mono;
use crate::scheduler::{Scheduler, Target, runtime};
use axum::Router;
use axum::serve::Listener;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// Serves an axum router over HTTP/1.1 and cleartext HTTP/2 on event loops, as Reactor Netty does.
///
/// Each connection stays on one thread, under the stall detector. Handlers can extract `ConnectInfo<SocketAddr>`.
/// `axum::serve` on a runtime of your own serves the same handlers.
///
/// ```
/// # use axum::{Router, routing::get};
/// # use monoflux::{Flux, HttpServer};
/// # use std::time::Duration;
/// let app = Router::new().route("/numbers", get(|| Flux::range(1, 3).into_json()));
/// let server = HttpServer::new(app).bind("127.0.0.1:0")?;
/// println!("listening on {}", server.local_addr());
/// server.shutdown(Duration::from_secs(5)).block()?;
/// # monoflux::ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `bind` to start serving"]
pub struct HttpServer {
    router: Router,
    scheduler: Option<Scheduler>,
}

/// A server that is listening. Dropping it closes the port and every connection.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct RunningServer {
    address: SocketAddr,
    /// The listener and each connection hold a receiver.
    phase: watch::Sender<Phase>,
}

impl HttpServer {
    /// A server for `router`, on one thread per core: `http-1`, `http-2` and so on.
    pub fn new(router: Router) -> Self {
        Self { router, scheduler: None }
    }

    /// Serves on the threads of `scheduler` instead.
    #[doc(alias("runOn"))]
    pub fn run_on(self, scheduler: impl Into<Scheduler>) -> Self {
        Self { scheduler: Some(scheduler.into()), ..self }
    }

    /// Starts listening, and returns at once. It needs no runtime. A stall is reported with the line of this call.
    #[track_caller]
    pub fn bind(self, address: impl ToSocketAddrs) -> Result<RunningServer> {
        let addresses: Vec<_> = address.to_socket_addrs()?.collect();
        let listener = listen(&addresses).map_err(|error| {
            Error::caused_by(ErrorKind::InvalidInput, format!("cannot listen on {addresses:?}"), error)
        })?;
        let threads = Target::here(self.scheduler.map_or_else(|| Scheduler::event_loop("http").build(), Ok)?);
        let server = RunningServer { address: listener.local_addr()?, phase: watch::Sender::new(Phase::Serving) };
        runtime::library().spawn(accept(listener, self.router.with_state(()), threads, server.phase.subscribe()));
        Ok(server)
    }
}

impl RunningServer {
    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// When subscribed to, stops accepting, gives the requests in progress `grace` to end, and closes what is left,
    /// such as endless streams. It completes when the last connection is gone.
    pub fn shutdown(&self, grace: Duration) -> Mono<()> {
        let (draining, stopped) = (enter(&self.phase, Phase::Draining), enter(&self.phase, Phase::Stopped));
        draining.timeout(grace).on_error_resume(|_| stopped).boxed()
    }

    /// Completes when the server has been shut down or dropped. `server.on_stop().block()` serves until then.
    pub fn on_stop(&self) -> Mono<()> {
        enter(&self.phase, Phase::Serving)
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        self.phase.send_replace(Phase::Stopped);
    }
}

fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let listener = std::net::TcpListener::bind(addresses)?;
    listener.set_nonblocking(true)?;
    let _entered = runtime::library().enter();
    TcpListener::from_std(listener)
}

async fn accept(mut listener: TcpListener, router: Router, threads: Target, mut phase: watch::Receiver<Phase>) {
    while let Some((socket, peer)) = before(Phase::Draining, &mut phase, Listener::accept(&mut listener)).await {
        let (router, phase) = (router.clone(), phase.clone());
        // The socket moves to the thread that serves it, which then needs no other to be woken.
        let socket = socket.into_std();
        let connection = Mono::from_future(async move {
            if let Err(error) = serve(socket, peer, router, phase).await {
                tracing::debug!(target: "monoflux", %error, %peer, "a connection ended with an error");
            }
        });
        connection.lift(SubscribeOn(threads.clone())).subscribe(drop);
    }
    // The port must be free by the time that `phase` goes.
    drop(listener);
}
