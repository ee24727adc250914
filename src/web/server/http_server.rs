//! An axum router on the threads of a `Scheduler`.

use super::connection::{Connection, Timeouts};
use super::shutdown::{Phase, Shutdown};
use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::SubscribeOn;
use crate::plumbing::Mono;
use crate::runtime::{self, Scheduler, Target, TaskTracker};
use axum::Router;
use axum::serve::Listener;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket};

/// Connections that may wait to be accepted. The system may allow fewer; on Linux that is `net.core.somaxconn`.
const BACKLOG: u32 = 4096;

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
    timeouts: Timeouts,
}

/// A server that is listening. Dropping it closes the port and every connection.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct RunningServer {
    address: SocketAddr,
    shutdown: Shutdown,
    /// The listener and the connections.
    tasks: TaskTracker,
}

impl HttpServer {
    /// A server for `router`, on one thread per core: `http-1`, `http-2` and so on.
    pub fn new(router: Router) -> Self {
        Self { router, scheduler: None, timeouts: Timeouts::default() }
    }

    /// Serves on the threads of `scheduler` instead.
    #[doc(alias("runOn"))]
    pub fn run_on(self, scheduler: impl Into<Scheduler>) -> Self {
        Self { scheduler: Some(scheduler.into()), ..self }
    }

    /// How long a connection may be without a request, or take over a request's head; 30 seconds by default. It is
    /// then closed.
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.idle = limit;
        self
    }

    /// How long a request's body may stay silent while its handler waits for it; 60 seconds by default. The body then
    /// fails, which for a `Flux` or `Mono` argument is answered with 408.
    pub fn read_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.read = limit;
        self
    }

    /// How long a client may take nothing of what is waiting to be sent to it; 60 seconds by default. Its connection,
    /// or its stream under HTTP/2, is then reset, which cancels the response. It also applies to a WebSocket.
    pub fn write_timeout(mut self, limit: Duration) -> Self {
        self.timeouts.write = limit;
        self
    }

    /// Starts listening, and returns at once. It needs no runtime. A stall is reported with the line of this call.
    #[track_caller]
    pub fn bind(self, address: impl ToSocketAddrs) -> Result<RunningServer> {
        let addresses: Vec<_> = address.to_socket_addrs()?.collect();
        let listener = listen(&addresses).map_err(|error| {
            Error::caused_by(ErrorKind::InvalidInput, format!("cannot listen on {addresses:?}"), error)
        })?;
        let threads = Target::here(self.scheduler.map_or_else(|| Scheduler::event_loop("http").build(), Ok)?);
        let (address, shutdown, tasks) = (listener.local_addr()?, Shutdown::default(), TaskTracker::default());
        let server = RunningServer { address, shutdown: shutdown.clone(), tasks: tasks.clone() };
        let (router, timeouts, listening) = (self.router.with_state(()), self.timeouts, tasks.token());
        runtime::library().spawn(async move {
            Acceptor { router, timeouts, threads, shutdown, tasks }.run(listener).await;
            drop(listening);
        });
        Ok(server)
    }
}

impl RunningServer {
    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// When subscribed to, stops accepting, tells the handlers through [`Shutdown`], gives the requests in progress and
    /// upgraded connections `grace` to end, and closes what is left, such as endless streams.
    ///
    /// It completes when the last connection is gone, and the releases of its handlers' `using_when` have finished or
    /// have had 30 seconds.
    pub fn shutdown(&self, grace: Duration) -> Mono<()> {
        let stopped = self.enter(Phase::Stopped);
        self.enter(Phase::Draining).timeout(grace).on_error_resume(|_| stopped).boxed()
    }

    /// Completes when the server has been shut down or dropped. `server.on_stop().block()` serves until then.
    pub fn on_stop(&self) -> Mono<()> {
        self.enter(Phase::Serving)
    }

    /// Moves on to `phase`, and waits for the listener and all connections to end.
    fn enter(&self, phase: Phase) -> Mono<()> {
        let wait = move |(shutdown, tasks): (Shutdown, TaskTracker)| async move {
            shutdown.enter(phase);
            tasks.wait().await;
        };
        Mono::just((self.shutdown.clone(), self.tasks.clone())).map_async(wait).boxed()
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        self.shutdown.enter(Phase::Stopped);
    }
}

/// Listens on the first of `addresses` that will do.
fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let _entered = runtime::library().enter();
    let listen_on = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // This lets a restarted server have its port at once. On Windows it would let others take a port in use.
        socket.set_reuseaddr(cfg!(not(windows)))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    for &address in addresses {
        outcome = outcome.or_else(|_| listen_on(address));
    }
    outcome
}

struct Acceptor {
    router: Router,
    timeouts: Timeouts,
    threads: Target,
    shutdown: Shutdown,
    tasks: TaskTracker,
}

impl Acceptor {
    async fn run(self, mut listener: TcpListener) {
        while let Some((socket, peer)) = self.shutdown.before(Phase::Draining, Listener::accept(&mut listener)).await {
            // The socket moves to the thread that serves it, which then needs no other to be woken.
            let serving =
                Connection::new(peer, self.timeouts, &self.shutdown).run(socket.into_std(), self.router.clone());
            let token = self.tasks.token();
            let connection = Mono::from_future(async move {
                serving.await;
                drop(token);
            });
            connection.lift(SubscribeOn(self.threads.clone())).subscribe(drop);
        }
    }
}
