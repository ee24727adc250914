//! Reading a body in batches, beside its connection and whether or not its consumer is asking.
//!
//! A short body then arrives whole and frees its connection, even if its consumer first makes other calls. Also, hyper
//! hands over one chunk at a time: taken from another thread, each would cost two threads a wake-up.

use super::connector::Route;
use super::multiplex::StreamSlot;
use super::pool::Permit;
use super::upload::Upload;
use crate::error::ErrorKind;
use crate::sync::Mutex;
use crate::web::client::error::{Problem, causes, has_io_cause};
use bytes::Bytes;
use futures_channel::mpsc;
use futures_util::{Stream, StreamExt};
use hyper::body::Body as _;
use std::future::poll_fn;
use std::io::ErrorKind::{InvalidData, InvalidInput};
use std::mem::take;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at};

/// A batch is full at this size. One is being filled, one waits and one is being consumed.
const BATCH: usize = 64 << 10;

/// What a chunk counts for at least, since even an empty one takes room.
const OVERHEAD: usize = 64;

/// A body counts as long-lived once it has been paused for this long, or open for this long with no end in sight.
const LONG: Duration = Duration::from_secs(1);

type Next = Option<Result<Bytes, Problem>>;

/// What an exchange holds until its body has arrived or is dropped.
pub struct InFlight {
    pub permit: Permit,
    pub _slot: Option<StreamSlot>,
    pub _upload: Option<Upload>,
}

type SharedInFlight = Arc<Mutex<Option<InFlight>>>;

#[derive(Default)]
pub struct ReadAhead {
    batch: std::vec::IntoIter<Next>,
    /// `None` if the whole body came with the headers.
    reader: Option<Reader>,
}

struct Reader {
    batches: mpsc::Receiver<Vec<Next>>,
    task: JoinHandle<()>,
    in_flight: SharedInFlight,
}

impl ReadAhead {
    /// `will_end` tells whether the body is known to be finite.
    pub fn start(
        mut body: reqwest::Body,
        in_flight: InFlight,
        route: &Route,
        will_end: impl Fn() -> bool + Send + 'static,
    ) -> Self {
        let mut first = Batch::default();
        // A reqwest client with timeouts of its own starts timers here.
        route.enter(|| first.fill(&mut body, &mut Context::from_waker(Waker::noop())));
        let reader = (!first.has_ended).then(|| {
            let ((sender, batches), in_flight) = (mpsc::channel(0), Arc::new(Mutex::new(Some(in_flight))));
            Reader { batches, task: route.runtime().spawn(read(body, sender, in_flight.clone(), will_end)), in_flight }
        });
        Self { batch: first.chunks.into_iter(), reader }
    }

    pub fn is_in_flight(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.in_flight.lock().is_some())
    }

    /// Lets another request start, although this body may still be read.
    pub fn release(&self) {
        if let Some(reader) = &self.reader {
            release(&reader.in_flight);
        }
    }
}

impl Stream for ReadAhead {
    type Item = Result<Bytes, Problem>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Next> {
        let Self { batch, reader } = self.get_mut();
        if let Some(reader) = reader.as_mut().filter(|_| batch.len() == 0) {
            let stopped =
                || vec![Some(Err(Problem::new(ErrorKind::Truncated, "broke off: its event loop was shut down")))];
            *batch = ready!(reader.batches.poll_next_unpin(cx)).unwrap_or_else(stopped).into_iter();
        }
        Poll::Ready(batch.next().flatten())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.task.abort();
        release(&self.in_flight);
    }
}

/// Cancelling an upload runs the user's cleanups, so that happens after the lock is let go.
fn release(in_flight: &SharedInFlight) {
    let _released = in_flight.lock().take();
}

#[derive(Default)]
struct Batch {
    chunks: Vec<Next>,
    size: usize,
    has_ended: bool,
}

impl Batch {
    fn is_full(&self) -> bool {
        self.size >= BATCH
    }

    fn fill(&mut self, body: &mut reqwest::Body, cx: &mut Context<'_>) {
        while !self.has_ended {
            let next = match body.is_end_stream() {
                true => None,
                false if self.is_full() => return,
                false => match Pin::new(&mut *body).poll_frame(cx) {
                    // Trailers count as an empty chunk.
                    Poll::Ready(next) => next.map(|frame| Ok(frame.map_err(classify)?.into_data().unwrap_or_default())),
                    Poll::Pending => return,
                },
            };
            match &next {
                Some(Ok(chunk)) => self.size += Bytes::len(chunk) + OVERHEAD,
                _ => self.has_ended = true,
            }
            self.chunks.push(next);
        }
    }
}

/// Hands a batch over as soon as there is room for it, so no chunk waits for another.
async fn read(
    mut body: reqwest::Body,
    mut sender: mpsc::Sender<Vec<Next>>,
    in_flight: SharedInFlight,
    will_end: impl Fn() -> bool,
) {
    let (mut batch, mut has_moved) = (Batch::default(), false);
    let mut checks = Some(interval_at(Instant::now() + LONG, LONG));
    poll_fn(move |cx| {
        while checks.as_mut().is_some_and(|checks| checks.poll_tick(cx).is_ready()) {
            let is_paused = !take(&mut has_moved) && batch.is_full();
            if (is_paused || !will_end())
                && in_flight.lock().as_mut().is_none_or(|in_flight| in_flight.permit.try_make_long_lived())
            {
                checks = None;
            }
        }
        loop {
            batch.fill(&mut body, cx);
            if batch.has_ended {
                release(&in_flight);
                checks = None;
            }
            if batch.chunks.is_empty() {
                return Poll::Pending;
            }
            let sent = ready!(sender.poll_ready(cx)).and_then(|()| sender.start_send(take(&mut batch.chunks)));
            if sent.is_err() || batch.has_ended {
                return Poll::Ready(());
            }
            (batch.size, has_moved) = (0, true);
        }
    })
    .await;
}

#[cold]
fn classify(error: reqwest::Error) -> Problem {
    let is_from_connection = causes(&error).any(|cause| cause.is::<hyper::Error>());
    if error.is_timeout() {
        Problem::caused_by(ErrorKind::Timeout, "timed out", error)
    } else if !is_from_connection && has_io_cause(&error, &[InvalidData, InvalidInput]) {
        Problem::caused_by(ErrorKind::Decode, "cannot be decompressed", error)
    } else {
        Problem::caused_by(ErrorKind::Truncated, "broke off", error)
    }
}
