//! The three services behind the gateway, on raw sockets so that they can fail in any way.

use super::count;
use crate::{Product, Token};
use fastrand::Rng;
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;

pub const PRODUCTS: u32 = 20;

pub fn product(number: u32) -> Product {
    Product { name: format!("tea/café {number}"), list_price: 1000 + number }
}

/// It has several digits, so that a cut one would still be a number.
pub fn live_price(number: u32) -> u32 {
    77_000 + number
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    Unavailable,
    Reset,
    Truncate,
    Stall,
    Trickle,
}

#[derive(Clone, Default)]
struct Shared {
    misbehaves: Arc<AtomicBool>,
    /// Each stalled answer holds a clone.
    #[expect(clippy::redundant_allocation, reason = "a clone of this struct must not count as a stall")]
    stalls: Arc<Arc<()>>,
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

async fn serve(socket: TcpStream, shared: Shared, mut rng: Rng) -> io::Result<()> {
    use Fault::*;
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    while let Some(head) = read_head(&mut socket).await {
        let response = response_to(&head, &mut rng);
        // Each call to the gateway asks for many prices, so these fail less often.
        let is_faulty =
            shared.misbehaves.load(Relaxed) && rng.u8(..if head.contains("/prices/") { 20 } else { 4 }) == 0;
        let fault = rng.choice([Unavailable, Reset, Truncate, Stall, Trickle]).filter(|_| is_faulty);
        count(fault.map_or("backend: Healthy".into(), |fault| format!("backend: {fault:?}")));
        let start = &response[..if rng.u8(..4) == 0 { 0 } else { rng.usize(..response.len()) }];
        match fault {
            None => socket.write_all(&response).await?,
            Some(Unavailable) => socket.write_all(b"HTTP/1.1 503 X\r\ncontent-length: 4\r\n\r\nbusy").await?,
            Some(Reset) => return socket.write_all(start).await.and(socket.get_ref().set_zero_linger()),
            Some(Truncate) => return socket.write_all(start).await,
            Some(Stall) => {
                socket.write_all(start).await?;
                // It outlives a restart, as the connection to a host that has lost power does.
                let stalled = Arc::clone(&*shared.stalls);
                tokio::spawn(async move { drop((socket.fill_buf().await, stalled)) });
                break;
            }
            Some(Trickle) => {
                for piece in response.chunks(rng.usize(1..8)) {
                    socket.write_all(piece).await?;
                    sleep(Duration::from_millis(1)).await;
                }
            }
        }
    }
    Ok(())
}

/// No request of the gateway has a body.
async fn read_head(socket: &mut BufReader<TcpStream>) -> Option<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        socket.read_line(&mut head).await.ok().filter(|&read| read > 0)?;
    }
    Some(head)
}

/// The right answer, with a length or in chunks, compressed or not.
fn response_to(head: &str, rng: &mut Rng) -> Vec<u8> {
    let products = (0..PRODUCTS).map(|number| json!(product(number)));
    let (format, body) = match head.split(' ').nth(1).unwrap() {
        "/token" => ("json", json!(Token { value: "soak".into(), expires_in: 1 }).to_string()),
        _ if !head.contains("authorization: Bearer soak\r\n") => ("json", "\"a token is needed\"".into()),
        "/products" if rng.bool() => ("json", json!(Vec::from_iter(products)).to_string()),
        "/products" => ("x-ndjson", products.map(|product| format!("{product}\n")).collect()),
        path => {
            let number = path.strip_prefix("/prices/tea%2Fcaf%C3%A9%20").and_then(|number| number.parse().ok());
            ("json", number.map_or(0, live_price).to_string())
        }
    };
    let mut head = format!("HTTP/1.1 200 OK\r\ncontent-type: application/{format}\r\n");
    let mut body = body.into_bytes();
    if rng.u8(..8) == 0 {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        body = gzip.write_all(&body).and(gzip.finish()).unwrap();
        head += "content-encoding: gzip\r\n";
    }
    if rng.bool() {
        return [format!("{head}content-length: {}\r\n\r\n", body.len()).into_bytes(), body].concat();
    }
    let chunk = |bytes: &[u8]| [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
    let chunks = body.chunks(rng.usize(1..200)).chain([&[][..]]).flat_map(chunk);
    format!("{head}transfer-encoding: chunked\r\n\r\n").bytes().chain(chunks).collect()
}
