//! The three services behind the gateway, which speak either version of HTTP and fail at random.

use super::{count, http1, http2};
use crate::{Product, Token};
use fastrand::Rng;
use flate2::{Compression, write::GzEncoder};
use monoflux::BoxError;
use serde_json::json;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;

pub const PRODUCTS: u32 = 20;

/// A body that is larger than the windows and buffers on its way.
pub static ARCHIVE: LazyLock<String> = LazyLock::new(|| product_lines(40_000));

fn product_lines(count: u32) -> String {
    (0..count).map(|number| serde_json::to_string(&product(number)).unwrap() + "\n").collect()
}

pub fn product(number: u32) -> Product {
    Product { name: format!("tea/café {number}"), list_price: 1000 + number }
}

/// It has several digits, so that a cut one would still be a number.
pub fn live_price(number: u32) -> u32 {
    77_000 + number
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Unavailable,
    Reset,
    Truncate,
    Stall,
    Trickle,
}

#[derive(Clone, Default)]
pub struct Shared {
    misbehaves: Arc<AtomicBool>,
    /// Each stalled answer holds a clone.
    #[expect(clippy::redundant_allocation, reason = "a clone of this struct must not count as a stall")]
    stalls: Arc<Arc<()>>,
}

impl Shared {
    pub fn draw_fault(&self, version: &str, path: &str, rng: &mut Rng) -> Option<Fault> {
        use Fault::*;
        // Each call to the gateway asks for many prices, so these fail less often.
        let is_faulty =
            self.misbehaves.load(Relaxed) && rng.u8(..if path.starts_with("/prices/") { 20 } else { 4 }) == 0;
        let fault = rng.choice([Unavailable, Reset, Truncate, Stall, Trickle]).filter(|_| is_faulty);
        count(format!("backend {version}: {}", fault.map_or("Healthy".into(), |fault| format!("{fault:?}"))));
        fault
    }

    /// Counts as a stalled answer until it is dropped.
    pub fn stall(&self) -> Arc<()> {
        Arc::clone(&*self.stalls)
    }
}

/// How much of an answer of this length is sent before a fault.
pub fn cut(length: usize, rng: &mut Rng) -> usize {
    if rng.u8(..4) == 0 { 0 } else { rng.usize(..length) }
}

/// The size of the pieces in which an answer of this length trickles.
pub fn trickle_size(length: usize, rng: &mut Rng) -> usize {
    rng.usize(1..8).max(length / 1000)
}

pub struct Backends {
    /// Bound but not listening, which keeps the ports ours while a service is down.
    ports: [TcpSocket; 3],
    services: [JoinSet<()>; 3],
    shared: Shared,
    rng: Rng,
}

impl Backends {
    pub fn start() -> Self {
        let ports = [(); 3].map(|()| bound(([127, 0, 0, 1], 0).into()));
        let mut backends =
            Self { ports, services: Default::default(), shared: Shared::default(), rng: Rng::with_seed(1) };
        (0..3).for_each(|index| backends.listen(index));
        backends
    }

    pub fn urls(&self) -> [String; 3] {
        self.ports.each_ref().map(|port| format!("http://{}", port.local_addr().unwrap()))
    }

    pub fn stalled(&self) -> usize {
        Arc::strong_count(&*self.shared.stalls) - 1
    }

    pub async fn misbehave_until(&mut self, end: Instant) {
        self.shared.misbehaves.store(true, Relaxed);
        while Instant::now() < end {
            sleep(Duration::from_millis(self.rng.u64(..3000)).min(end.saturating_duration_since(Instant::now()))).await;
            let (index, downtime) = (self.rng.usize(..3), self.rng.u64(..500));
            self.restart(index, Duration::from_millis(downtime)).await;
            count("backend: Restart");
        }
        self.shared.misbehaves.store(false, Relaxed);
    }

    pub async fn close_connections(&mut self) {
        for index in 0..3 {
            self.restart(index, Duration::ZERO).await;
        }
    }

    async fn restart(&mut self, index: usize, downtime: Duration) {
        self.services[index].shutdown().await;
        sleep(downtime).await;
        self.listen(index);
    }

    fn listen(&mut self, index: usize) {
        let listener = bound(self.ports[index].local_addr().unwrap()).listen(1024).unwrap();
        self.services[index].spawn(accept(listener, self.shared.clone(), self.rng.fork()));
    }
}

fn bound(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).and(socket.bind(address)).unwrap();
    socket
}

async fn accept(listener: TcpListener, shared: Shared, mut rng: Rng) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        connections.spawn(serve(socket, shared.clone(), rng.fork()));
        while connections.try_join_next().is_some() {}
    }
}

/// HTTP/2 starts with `PRI`, which no request of the gateway over HTTP/1.1 does.
async fn serve(socket: TcpStream, shared: Shared, rng: Rng) -> Result<(), BoxError> {
    let mut start = [0; 2];
    socket.set_nodelay(true).and(socket.peek(&mut start).await)?;
    if &start == b"PR" { http2::serve(socket, shared, rng).await } else { Ok(http1::serve(socket, shared, rng).await?) }
}

/// The right answer to a request.
pub struct Answer {
    pub content_type: &'static str,
    pub is_gzip: bool,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn to(path: &str, is_authorized: bool, rng: &mut Rng) -> Self {
        const JSON: &str = "application/json";
        const NDJSON: &str = "application/x-ndjson";
        let (content_type, body) = match path {
            "/token" => (JSON, json!(Token { value: "soak".into(), expires_in: 1 }).to_string()),
            _ if !is_authorized => (JSON, "\"a token is needed\"".into()),
            "/products" if rng.bool() => (JSON, json!(Vec::from_iter((0..PRODUCTS).map(product))).to_string()),
            "/products" => (NDJSON, product_lines(PRODUCTS)),
            "/archive" => (NDJSON, ARCHIVE.clone()),
            path => {
                let number = path.strip_prefix("/prices/tea%2Fcaf%C3%A9%20").and_then(|number| number.parse().ok());
                (JSON, number.map_or(0, live_price).to_string())
            }
        };
        let (mut body, is_gzip) = (body.into_bytes(), rng.u8(..8) == 0);
        if is_gzip {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
            body = gzip.write_all(&body).and(gzip.finish()).unwrap();
        }
        Self { content_type, is_gzip, body }
    }
}
