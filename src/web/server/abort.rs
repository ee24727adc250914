//! Failing a response that has begun, without losing the chunks before the error.

use crate::error::Result;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::timeout;

/// How long an error waits for the chunks before it to be written.
const FLUSH_PATIENCE: Duration = Duration::from_secs(60);

/// The same, if no chunk has ever been let go of: the body is probably being collected in memory.
const COLLECTOR_PATIENCE: Duration = Duration::from_secs(1);

/// The pause between those chunks and the abort. A connection that has copied them into its buffer writes that out
/// meanwhile, and an HTTP/2 client such as curl discards data that reaches it together with the reset.
const LINGER: Duration = Duration::from_millis(100);

/// A chunk that shows when the connection has let go of it.
struct Tracked {
    bytes: Bytes,
    _unwritten: watch::Receiver<()>,
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// hyper drops what it has not written yet when a body fails, so an error waits for the chunks before it.
pub fn failing_last(chunks: impl Stream<Item = Result<Bytes>> + Send) -> impl Stream<Item = Result<Bytes>> + Send {
    let (unwritten, mut sent) = (watch::Sender::new(()), 0);
    chunks.then(move |chunk| {
        sent += usize::from(chunk.is_ok());
        let (unwritten, sent) = (unwritten.clone(), sent);
        async move {
            if let Err(error) = &chunk {
                tracing::error!(target: "monoflux", error = %format_args!("{error:#}"), "a response failed after it had begun, and is aborted");
                flushed(&unwritten, sent).await;
            }
            chunk.map(|bytes| Bytes::from_owner(Tracked { bytes, _unwritten: unwritten.subscribe() }))
        }
    })
}

async fn flushed(unwritten: &watch::Sender<()>, sent: usize) {
    if timeout(COLLECTOR_PATIENCE, unwritten.closed()).await.is_err() && unwritten.receiver_count() < sent {
        timeout(FLUSH_PATIENCE, unwritten.closed()).await.ok();
    }
    tokio::time::sleep(LINGER).await;
}
