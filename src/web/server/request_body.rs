//! A request's body under `HttpServer`, which must keep coming.

use super::stall::StallTimer;
use crate::error::{BoxError, Error, ErrorKind};
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

struct RequestBody {
    incoming: Incoming,
    stall: StallTimer,
    is_unread: Arc<AtomicBool>,
}

/// `incoming`, failing once the handler has waited for it as long as `limit`. `is_unread` holds until its end is read.
pub fn watched(incoming: Incoming, limit: Duration, is_unread: &Arc<AtomicBool>) -> axum::body::Body {
    is_unread.store(!incoming.is_end_stream(), Relaxed);
    if incoming.is_end_stream() {
        return axum::body::Body::empty();
    }
    axum::body::Body::new(RequestBody { incoming, stall: StallTimer::new(limit), is_unread: is_unread.clone() })
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { incoming, stall, is_unread } = self.get_mut();
        let polled = Pin::new(&mut *incoming).poll_frame(cx);
        let Some(frame) = ready!(stall.check(polled, cx)) else {
            let why = format!("the request body was silent for {:?}, the limit set by `read_timeout`", stall.limit);
            return Poll::Ready(Some(Err(Error::of_kind(ErrorKind::Timeout, why).into())));
        };
        if frame.is_none() || incoming.is_end_stream() {
            is_unread.store(false, Relaxed);
        }
        Poll::Ready(frame.map(|frame| Ok(frame?)))
    }

    fn is_end_stream(&self) -> bool {
        self.incoming.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.incoming.size_hint()
    }
}
