//! A request body on its way from the subscriber's threads to the connection's.

use super::clock;
use crate::Disposable;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Mutex;
use crate::web::client::ClientRequest;
use crate::web::client::request::Payload;
use crate::web::codec::{stated_length, with_length};
use bytes::Bytes;
use futures_util::Stream;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use tokio::time::Sleep;

/// The connection takes a body in pieces of at most this size, which shows that the upload is moving.
pub const PIECE: usize = 256 << 10;

/// A server may answer an upload at once and close, which resets the connection. If hyper is writing at that moment, it
/// reports the reset and never reads the answer. So an upload pauses once, for this long, before it writes in bulk.
pub const PAUSE: Duration = Duration::from_millis(10);

/// The same, after the server has closed the connection on the first attempt.
pub const PAUSE_AFTER_CLOSE: Duration = Duration::from_millis(500);

/// What goes out before the pause. A body of known length has none unless it is large, since it takes few writes.
const BEFORE_PAUSE: usize = 16 << 10;
const LARGE: usize = 1 << 20;

/// Dropping it cancels the body, which hyper holds on to for as long as the server takes nothing.
pub struct Upload {
    state: Arc<Mutex<State>>,
    subscription: Option<Disposable>,
}

struct State {
    /// When the connection last took something. `None` while it waits for the body's source.
    moved: Option<Instant>,
    end: Option<Result<()>>,
}

impl Upload {
    /// Subscribes to the body. A body that fails at once, as a used-up one does, is never sent.
    ///
    /// The subscription runs by itself because users' closures have no place on the threads that serve all connections.
    pub fn start(request: &ClientRequest, pause: Duration) -> Result<(reqwest::Body, Self)> {
        let body = match &request.payload {
            Payload::Streamed(chunks) => stated_length(&request.headers)?.into_iter().fold(chunks.clone(), with_length),
            Payload::Buffered(_) => request.body(),
        };
        let state = Arc::new(Mutex::new(State { moved: Some(Instant::now()), end: None }));
        let (sender, receiver) = mpsc::channel(1);
        // Each callback holds a sender, so the channel closes only after the end is known.
        let finish = {
            let (state, sender) = (state.clone(), sender.clone());
            move |end| {
                state.lock().end = Some(end);
                drop(sender);
            }
        };
        let (fail, context) = (finish.clone(), request.context.clone());
        let subscription = body
            .zip_with_clone(sender)
            .map_async(async |(chunk, sender)| sender.send(chunk).await.is_ok())
            .context_write(move |_| context)
            .subscribe_all(drop, move |error| fail(Err(error)), move || finish(Ok(())));
        let upload = Self { state: state.clone(), subscription: Some(subscription.clone()) };
        let is_small = request.payload.bytes().is_some_and(|bytes| bytes.len() <= LARGE);
        let pause = if is_small { Pause::Over } else { Pause::Ahead { bytes_left: BEFORE_PAUSE, length: pause } };
        let pieces = Pieces { receiver, rest: Bytes::new(), pause, state, subscription };
        upload.failure().map_or(Ok((reqwest::Body::wrap_stream(pieces), upload)), Err)
    }

    /// A server may answer while it is still reading.
    pub fn leave_to_the_connection(mut self) {
        self.subscription = None;
    }

    pub fn failure(&self) -> Option<Error> {
        self.state.lock().end.clone()?.err()
    }

    /// For how long it has been the server's turn.
    pub fn stalled_for(&self) -> Duration {
        self.state.lock().moved.map_or(Duration::ZERO, |moved| moved.elapsed())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.subscription.iter().for_each(Disposable::dispose);
    }
}

struct Pieces {
    receiver: mpsc::Receiver<Bytes>,
    rest: Bytes,
    pause: Pause,
    state: Arc<Mutex<State>>,
    subscription: Disposable,
}

impl Pieces {
    fn poll_piece(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Bytes>>> {
        while self.rest.is_empty() {
            let Some(chunk) = ready!(self.receiver.poll_recv(cx)) else {
                let lost = || Err(Error::of_kind(ErrorKind::Request, "the request body stopped before its end"));
                return Poll::Ready(self.state.lock().end.clone().unwrap_or_else(lost).err().map(Err));
            };
            self.rest = chunk;
        }
        let length = self.rest.len().min(PIECE);
        ready!(self.pause.poll_before(length, cx));
        Poll::Ready(Some(Ok(self.rest.split_to(length))))
    }
}

enum Pause {
    Ahead { bytes_left: usize, length: Duration },
    Running(Pin<Box<Sleep>>),
    Over,
}

impl Pause {
    fn poll_before(&mut self, bytes: usize, cx: &mut Context<'_>) -> Poll<()> {
        match self {
            Self::Ahead { bytes_left, .. } if bytes <= *bytes_left => *bytes_left -= bytes,
            Self::Ahead { length, .. } => *self = Self::Running(Box::pin(clock::sleep(*length))),
            Self::Running(_) | Self::Over => {}
        }
        if let Self::Running(sleep) = self {
            ready!(sleep.as_mut().poll(cx));
            *self = Self::Over;
        }
        Poll::Ready(())
    }
}

impl Stream for Pieces {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let polled = self.poll_piece(cx);
        self.state.lock().moved = polled.is_ready().then(Instant::now);
        polled
    }
}

impl Drop for Pieces {
    fn drop(&mut self) {
        self.state.lock().moved.get_or_insert_with(Instant::now);
        self.subscription.dispose();
    }
}
