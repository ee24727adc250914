//! One subscriber of a hub.

use super::hub::{Hub, Queue, WhenFull};
use crate::error::{Error, ErrorKind, Result};
use crate::operator::source::publisher;
use crate::protocol::{BoxSource, Flux, Sink, Source, Stop, Turn};
use crate::sync::{AtomicU64, Ordering::*, fence};
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

const HISTORY_ITEMS_PER_TAKE: usize = 64;

impl<T: Send + 'static> Hub<T> {
    pub fn flux(self: &Arc<Self>) -> Flux<T> {
        let hub = self.clone();
        Flux::new(publisher(move |_| hub.subscribe().map_or_else(BoxSource::failed, BoxSource::new))).boxed()
    }

    /// Registers at once, before the first poll.
    pub fn subscribe(self: &Arc<Self>) -> Result<Reader<T>> {
        let (consumed, mut evicted) = (Arc::new(AtomicU64::new(0)), Vec::new());
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.ever_subscribed, true) && self.clone.is_none() {
            return Err(Error::of_kind(ErrorKind::AlreadyConsumed, "a unicast sink takes only one subscriber"));
        }
        state.history.trim(&mut evicted);
        let replay =
            self.clone.filter(|_| !self.keeps_all()).map(|clone| state.history.items.iter().map(clone).collect());
        let taken: VecDeque<T> = replay.unwrap_or_default();
        let items = std::mem::take(&mut state.backlog);
        let queue =
            Queue { given: items.len() as u64, items, waker: None, consumed: consumed.clone(), known_consumed: 0 };
        let key = state.subscribers.insert(queue);
        Ok(Reader { hub: self.clone(), key, uncounted: taken.len(), taken, position: 0, consumed })
    }
}

pub struct Reader<T> {
    hub: Arc<Hub<T>>,
    key: usize,
    /// Out of the queue, but still counted against the capacity until they are passed on.
    taken: VecDeque<T>,
    /// How many of `taken` are a replay, which takes no room.
    uncounted: usize,
    /// Items passed on or, where all are kept, taken from the history.
    position: u64,
    consumed: Arc<AtomicU64>,
}

impl<T> Unpin for Reader<T> {}

impl<T> Reader<T> {
    /// Ready with `None` when there are items.
    fn poll_take(&mut self, turn: Turn<'_>) -> Poll<Option<Result<()>>> {
        let state = &mut *self.hub.state.lock();
        let queue = &mut state.subscribers[self.key];
        match self.hub.clone {
            Some(clone) if self.hub.keeps_all() => {
                self.taken.extend(
                    state.history.items.range(self.position as usize..).take(HISTORY_ITEMS_PER_TAKE).map(clone),
                );
                self.uncounted = self.taken.len();
                self.position += self.taken.len() as u64;
            }
            // An item stays in the queue for as long as a newer one could displace it.
            _ if self.hub.mode.when_full == WhenFull::Displace => self.taken.extend(queue.items.pop_front()),
            _ => std::mem::swap(&mut self.taken, &mut queue.items),
        }
        if self.taken.is_empty() && state.end.is_none() {
            state.sleepers += usize::from(queue.waker.replace(turn.waker().clone()).is_none());
            return Poll::Pending;
        }
        Poll::Ready(state.end.clone().filter(|_| self.taken.is_empty()))
    }

    #[inline]
    fn make_room(&mut self) {
        if let Some(fewer) = self.uncounted.checked_sub(1) {
            self.uncounted = fewer;
        } else {
            self.position += 1;
            self.consumed.store(self.position, Release);
        }
    }

    /// Either a waiting producer sees the room that was made, or this sees that it waits.
    #[inline]
    fn announce_room(&self) {
        fence(SeqCst);
        if self.hub.producer_waits.load(Relaxed) {
            self.hub.wake_producers();
        }
    }
}

impl<T: Send + 'static> Source for Reader<T> {
    type Item = T;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        loop {
            ready!(turn.poll_step());
            if self.taken.is_empty()
                && let Some(end) = ready!(self.poll_take(turn))
            {
                return Poll::Ready(end.into());
            }
            let item = self.taken.pop_front().expect("`poll_take` found one");
            self.make_room();
            // Within a batch, a producer that is missed by a hair is seen at the next item or at the pause.
            if self.taken.is_empty() || self.hub.producer_waits.load(Relaxed) {
                self.announce_room();
            }
            if sink(item).is_break() {
                self.announce_room();
                return Poll::Ready(Stop::Paused);
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        let mut state = self.hub.state.lock();
        let mut queue = state.subscribers.remove(self.key);
        state.sleepers -= usize::from(queue.waker.is_some());
        if state.subscribers.is_empty() {
            state.subscribers.shrink_to_fit();
            // What the last subscriber did not get to waits for the next, as after a `retry`.
            if self.hub.mode.keeps_backlog && self.hub.clone.is_some() {
                state.backlog.extend(self.taken.drain(..).chain(queue.items.drain(..)));
            }
        }
        drop(state);
        self.hub.wake_producers();
    }
}
