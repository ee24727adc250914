//! The streams of an HTTP/2 connection: where they run, and when a client has left them waiting for too long.

use crate::plumbing::Mono;
use crate::runtime::TaskTracker;
use bytes::Bytes;
use futures_util::future::select;
use hyper::body::{Body, Frame, SizeHint};
use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

/// What a client may send on one stream ahead of its handler.
pub const STREAM_WINDOW: u32 = 64 << 10;

/// Far more than hyper's 200 streams can fill, so that paused handlers hold no others back.
///
/// It is also what bounds the memory for small frames. h2 charges up to 255 bytes for each that waits to be read, and
/// closes the connection once the charges pass half this window: that takes 16 paused streams of one-byte frames.
pub const CONNECTION_WINDOW: u32 = 512 << 20;

/// hyper takes a frame of any size at once. Taking a body in pieces shows whether the client is reading.
const PIECE: usize = 64 << 10;

tokio::task_local! {
    /// When the stream's response gave hyper a piece, until hyper asks for the next.
    static OFFERED_AT: Cell<Option<Instant>>;
}

/// Runs each stream as a subscription, which stays on the connection's thread.
#[derive(Clone)]
pub struct Streams {
    open: watch::Sender<usize>,
    tasks: TaskTracker,
    write_timeout: Duration,
}

impl Streams {
    pub fn new(tasks: TaskTracker, write_timeout: Duration) -> Self {
        Self { open: watch::Sender::new(0), tasks, write_timeout }
    }

    /// Completes once there has been no stream for as long as `limit`.
    pub async fn idle_for(&self, limit: Duration) {
        let mut open = self.open.subscribe();
        while open.wait_for(|&count| count == 0).await.is_ok() && timeout(limit, open.changed()).await.is_ok() {}
    }
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Streams {
    fn execute(&self, stream: F) {
        let (open, token, limit) = (Open::new(&self.open), self.tasks.token(), self.write_timeout);
        let stream = OFFERED_AT.scope(Cell::new(None), async move {
            let _held = (open, token);
            // Dropping a stream resets it.
            select(pin!(stream), pin!(stalled_for(limit))).await;
        });
        Mono::from_future(self.tasks.scope(stream)).subscribe(drop);
    }
}

/// Counts a stream, even if its handler panics.
struct Open(watch::Sender<usize>);

impl Open {
    fn new(count: &watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count.clone())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

async fn stalled_for(limit: Duration) {
    while let Some(left) = limit.checked_sub(OFFERED_AT.with(Cell::get).map_or(Duration::ZERO, |at| at.elapsed())) {
        sleep(left).await;
    }
    tracing::debug!(target: "monoflux", ?limit, "a stream is reset, since its client took nothing for `write_timeout`");
}

/// A response's body, which tells its stream while the client takes nothing.
pub fn watched(body: axum::body::Body) -> axum::body::Body {
    if body.is_end_stream() { body } else { axum::body::Body::new(ResponseBody { body, rest: Bytes::new() }) }
}

struct ResponseBody {
    body: axum::body::Body,
    rest: Bytes,
}

type Next = Option<Result<Frame<Bytes>, axum::Error>>;

impl ResponseBody {
    fn poll_piece(&mut self, cx: &mut Context<'_>) -> Poll<Next> {
        if self.rest.is_empty() {
            match ready!(Pin::new(&mut self.body).poll_frame(cx)?).map(Frame::into_data) {
                Some(Ok(data)) => self.rest = data,
                other => return Poll::Ready(other.and_then(Result::err).map(Ok)),
            }
        }
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(self.rest.len().min(PIECE))))))
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Next> {
        let polled = self.get_mut().poll_piece(cx);
        OFFERED_AT.with(|at| at.set(polled.is_ready().then(Instant::now)));
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    /// hyper asks before it takes the first piece, so nothing is left over then.
    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
