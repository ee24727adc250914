//! Reading a long body in batches, beside its connection.
//!
//! hyper hands over one chunk at a time. Taken from another thread, each would cost two threads a wake-up, which for a
//! stream of small chunks is more than decoding them.

use crate::error::ErrorKind;
use crate::web::client::error::Problem;
use bytes::Bytes;
use futures_channel::mpsc;
use futures_util::{Stream, StreamExt};
use std::future::poll_fn;
use std::task::{Context, Poll, ready};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

/// A batch is full at this size. One is being filled, one waits and one is being consumed.
const BATCH: usize = 64 << 10;

/// What a chunk counts for at least, since even an empty one takes room.
const OVERHEAD: usize = 64;

pub type Next = Option<Result<Bytes, Problem>>;

pub struct ReadAhead {
    batch: std::vec::IntoIter<Next>,
    batches: mpsc::Receiver<Vec<Next>>,
    reader: JoinHandle<()>,
}

impl ReadAhead {
    pub fn start(
        chunks: impl Stream<Item = Result<Bytes, Problem>> + Send + Unpin + 'static,
        runtime: &Handle,
    ) -> Self {
        let (sender, batches) = mpsc::channel(0);
        Self { batch: Vec::new().into_iter(), batches, reader: runtime.spawn(read(chunks, sender)) }
    }

    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Next> {
        if self.batch.len() == 0 {
            let stopped =
                || vec![Some(Err(Problem::new(ErrorKind::Truncated, "broke off: its event loop was shut down")))];
            self.batch = ready!(self.batches.poll_next_unpin(cx)).unwrap_or_else(stopped).into_iter();
        }
        Poll::Ready(self.batch.next().expect("no batch is empty"))
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

/// Hands a batch over as soon as there is room for it, so no chunk waits for another.
async fn read(mut chunks: impl Stream<Item = Result<Bytes, Problem>> + Unpin, mut sender: mpsc::Sender<Vec<Next>>) {
    let (mut batch, mut size, mut has_ended) = (Vec::new(), 0, false);
    poll_fn(|cx| {
        loop {
            while size < BATCH
                && !has_ended
                && let Poll::Ready(next) = chunks.poll_next_unpin(cx)
            {
                match &next {
                    Some(Ok(chunk)) => size += chunk.len() + OVERHEAD,
                    _ => has_ended = true,
                }
                batch.push(next);
            }
            if batch.is_empty() {
                return Poll::Pending;
            }
            let sent = ready!(sender.poll_ready(cx)).and_then(|()| sender.start_send(std::mem::take(&mut batch)));
            if sent.is_err() || has_ended {
                return Poll::Ready(());
            }
            size = 0;
        }
    })
    .await;
}
