//! How many HTTP/2 streams share a connection, and how much each may receive ahead.
//!
//! A reqwest client has one HTTP/2 connection to an origin. It neither tells the server's limit on streams nor opens a
//! second connection there, so the streams are counted here and spread over several clients.

use crate::sync::{AtomicBool, Mutex, Ordering::Relaxed};
use http::Version;
use std::sync::Arc;

/// Far below the 100 that RFC 9113 asks servers to allow.
pub const STREAMS_PER_CONNECTION: usize = 16;

/// What a server may send on one stream ahead of its consumer.
pub const STREAM_WINDOW: u32 = 256 << 10;

/// The largest that the protocol allows, so that paused streams can never use it up and hold the others back.
pub const CONNECTION_WINDOW: u32 = i32::MAX as u32;

// h2 charges up to 255 bytes for each small frame that waits to be read, and closes the connection once the charges pass
// half its window. Even frames of one byte, on streams that are all paused, must stay below that.
const _: () = assert!(STREAMS_PER_CONNECTION as u32 * STREAM_WINDOW * 255 <= CONNECTION_WINDOW / 2);

/// The exchanges in progress with one origin.
#[derive(Default)]
pub struct Streams {
    /// Whether the last response came over HTTP/1, where reqwest opens connections as it needs them.
    is_http1: AtomicBool,
    /// For each client, a value that each of its exchanges holds a clone of.
    clients: Mutex<Vec<Arc<()>>>,
}

/// The place of one exchange.
pub struct StreamSlot {
    /// The index of the client to send through.
    pub client: usize,
    counted: Option<Arc<()>>,
    origin: Arc<Streams>,
}

impl Streams {
    /// A place on the first client that has fewer than `limit` exchanges.
    pub fn reserve(self: Arc<Self>, limit: usize) -> StreamSlot {
        if self.is_http1.load(Relaxed) {
            return StreamSlot { client: 0, counted: None, origin: self };
        }
        let mut clients = self.clients.lock();
        let client = clients.iter().position(|count| Arc::strong_count(count) <= limit).unwrap_or_else(|| {
            clients.push(Arc::default());
            clients.len() - 1
        });
        StreamSlot { client, counted: Some(clients[client].clone()), origin: self.clone() }
    }
}

impl StreamSlot {
    /// Whether other exchanges may be on the same connection.
    pub fn is_shared(&self) -> bool {
        // One clone is this slot's, and one is in the list.
        !self.origin.is_http1.load(Relaxed) && self.counted.as_ref().is_some_and(|count| Arc::strong_count(count) > 2)
    }

    pub fn record_version(&self, version: Version) {
        self.origin.is_http1.store(version < Version::HTTP_2, Relaxed);
    }
}
