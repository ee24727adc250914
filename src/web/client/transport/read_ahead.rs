//! Reading a long body in batches, beside its connection.
//!
//! hyper hands over one chunk at a time. Taken from another thread, each would cost two threads a wake-up, which for a
//! stream of small chunks is more than decoding them.

use crate::scheduler::runtime;
use bytes::Bytes;
use futures::channel::mpsc;
use futures::{Stream, StreamExt};
use std::future::poll_fn;
use std::task::{Context, Poll, ready};
use tokio::task::JoinHandle;

/// A batch is full at this size. One is being filled, one waits and one is being consumed.
const BATCH: usize = 64 << 10;

/// What a chunk counts for at least, since even an empty one takes room.
const OVERHEAD: usize = 64;

type Next = Option<reqwest::Result<Bytes>>;

pub struct ReadAhead {
    batch: std::vec::IntoIter<Next>,
    batches: mpsc::Receiver<Vec<Next>>,
    reader: JoinHandle<()>,
}

impl ReadAhead {
    pub fn start(chunks: impl Stream<Item = reqwest::Result<Bytes>> + Send + Unpin + 'static) -> Self {
        let (sender, batches) = mpsc::channel(0);
        Self { batch: Vec::new().into_iter(), batches, reader: runtime::library().spawn(read(chunks, sender)) }
    }

    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Next> {
        if self.batch.len() == 0 {
            self.batch =
                ready!(self.batches.poll_next_unpin(cx)).expect("only a panic stops the reader early").into_iter();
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
async fn read(mut chunks: impl Stream<Item = reqwest::Result<Bytes>> + Unpin, mut sender: mpsc::Sender<Vec<Next>>) {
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
