//! Moves items from an upstream to a hub, while that has room.

use super::Hub;
use crate::operator::source::publisher;
use crate::protocol::{BoxSource, Flux, Publisher, Sink, Source, Stop, Turn};
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// Emits nothing, and ends with the upstream or with the hub.
pub fn pump<T: Send + 'static>(upstream: Flux<T>, hub: Arc<Hub<T>>) -> impl Publisher<()> {
    publisher(move |scope| Pump { upstream: upstream.0.subscribe(scope), hub, ticket: None })
}

struct Pump<T> {
    upstream: BoxSource<T>,
    hub: Arc<Hub<T>>,
    ticket: Option<usize>,
}

impl<T: Send + 'static> Source for Pump<T> {
    type Item = ();

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, _: &mut impl Sink<()>) -> Poll<Stop> {
        let Self { upstream, hub, ticket } = self.get_mut();
        let mut poll_room = || hub.poll_room(ticket, turn.waker());
        loop {
            match poll_room() {
                Poll::Ready(Ok(())) => {}
                Poll::Ready(Err(_)) => return Poll::Ready(Stop::Complete),
                Poll::Pending => {
                    Pin::new(upstream).poll_progress(turn);
                    return Poll::Pending;
                }
            }
            // With one producer, room that was there stays, so only an end can refuse the item.
            let mut forward =
                |item| if hub.try_emit(item).is_ok() && poll_room().is_ready() { Continue(()) } else { Break(()) };
            if let Some(end) = ready!(Pin::new(&mut *upstream).poll_drain(turn, &mut forward)).into_end() {
                return Poll::Ready(end.into());
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        Pin::new(&mut self.upstream).poll_progress(turn);
    }
}

impl<T> Drop for Pump<T> {
    fn drop(&mut self) {
        self.hub.leave(&mut self.ticket);
    }
}
