//! Reading the start of a body that is not worth waiting for.

use super::clock;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use std::pin::pin;
use std::time::Duration;

/// Beyond these, a new connection is cheaper than reading a body that nobody wants.
const DISCARD_LIMIT: usize = 256 << 10;
const DISCARD_PATIENCE: Duration = Duration::from_millis(100);

/// As much of the first `limit` bytes as comes within `patience` and before any error.
pub async fn read_some<E>(chunks: impl Stream<Item = Result<Bytes, E>>, limit: usize, patience: Duration) -> Bytes {
    let (mut chunks, mut start) = (pin!(chunks), Vec::new());
    let read = async {
        while start.len() < limit
            && let Some(Ok(chunk)) = chunks.next().await
        {
            start.extend_from_slice(&chunk[..chunk.len().min(limit - start.len())]);
        }
    };
    clock::timeout(patience, read).await.ok();
    start.into()
}

/// Reads a short body to its end, which lets HTTP/1 use the connection again.
pub async fn discard<E>(chunks: impl Stream<Item = Result<Bytes, E>>) {
    read_some(chunks, DISCARD_LIMIT, DISCARD_PATIENCE).await;
}
