//! One subscriber of a hub.

use super::hub::{Hub, Progress, Queue, State, WhenFull};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Consumer, Hint, Note, Origin, PollContext, Scope, SignalQueue, Source, Stamp, Stop};
use crate::sync::{Ordering::*, fence};
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// How many items of an unbounded replay are cloned under one lock.
const HISTORY_ITEMS_PER_TAKE: usize = 64;

impl<T> Hub<T> {
    /// Registers at once, before the first poll. Unless it `needs_stamps`, the reader gets none until it asks.
    pub fn subscribe(self: &Arc<Self>, needs_stamps: bool) -> Result<HubReader<T>> {
        let (progress, mut evicted) = (Arc::new(Progress::default()), Vec::new());
        let mut guard = self.state.lock();
        let state = &mut *guard;
        if state.subscriptions > 0 && self.clone.is_none() {
            return Err(Error::of_kind(ErrorKind::AlreadyConsumed, "a unicast sink takes only one subscriber"));
        }
        if state.end.is_none() || !self.mode.keeps_result {
            state.history.trim(&mut evicted);
        }
        let replay =
            self.clone.filter(|_| !self.keeps_all()).map(|clone| state.history.items.iter().map(clone).collect());
        let replay: VecDeque<T> = replay.unwrap_or_default();
        let mut signals = std::mem::take(&mut state.backlog);
        if let Some(end) = &state.end {
            signals.finish(end.clone(), None);
        }
        let key = state.subscribers.insert(Queue::new(signals, state.subscriptions, progress.clone()));
        state.subscriptions += 1;
        let stamping = needs_stamps.then(|| self.begin_stamping(state, key, replay.len(), 0));
        let has_waiters = !state.waiters.is_empty();
        drop(guard);
        // Producers that waited for the backlog now wait for this subscriber.
        if has_waiters {
            self.serve_producers();
        }
        let (uncounted, taken) = (replay.len(), replay.into());
        let (consumed, replayed, has_held_back) = Default::default();
        Ok(HubReader {
            hub: self.clone(),
            key,
            taken,
            uncounted,
            consumed,
            replayed,
            progress,
            stamping,
            has_held_back,
        })
    }

    /// For a subscriber that holds `taken` items, and has had `replayed` from the history.
    fn begin_stamping(&self, state: &mut State<T>, key: usize, taken: usize, replayed: usize) -> Box<Stamping> {
        let queue = &mut state.subscribers[key];
        let history = if self.keeps_all() { state.history.items.len() } else { 0 };
        queue.stamped_from = Some(history);
        state.stamped += 1;
        let earlier_items = taken + queue.signals.len() + history - replayed;
        Box::new(Stamping { since: Stamp::now(Origin::Sent), earlier_items })
    }
}

pub struct HubReader<T> {
    hub: Arc<Hub<T>>,
    key: usize,
    /// Out of the queue, but still counted against the capacity until they are passed on.
    taken: SignalQueue<T>,
    /// How many of `taken` are a replay, which takes no room.
    uncounted: usize,
    consumed: u64,
    /// Where all items are kept, how many have been taken from the history.
    replayed: usize,
    progress: Arc<Progress>,
    stamping: Option<Box<Stamping>>,
    /// Whether a producer has had to wait for this reader since that last had to wait for an item.
    has_held_back: bool,
}

struct Stamping {
    /// The items that were there when it began count as having arrived then, and as older than any stamped one.
    since: Stamp,
    earlier_items: usize,
}

impl<T> Unpin for HubReader<T> {}

impl<T> HubReader<T> {
    /// Tells `scope` of this source, and stamps the signals from now on if it needs that.
    pub fn join(&mut self, scope: &Scope<'_>) {
        scope.add_hot_sources(1);
        if self.stamping.is_none() && scope.context().needs_stamps() {
            self.begin_stamping();
        }
    }

    pub fn is_stamped(&self) -> bool {
        self.stamping.is_some()
    }

    #[cold]
    fn begin_stamping(&mut self) {
        let state = &mut *self.hub.state.lock();
        self.stamping = Some(self.hub.begin_stamping(state, self.key, self.taken.len(), self.replayed));
    }

    #[inline]
    pub fn follow_hints(&mut self, cx: PollContext<'_>) {
        if self.stamping.is_none() && cx.has_hint(Hint::NeedsStamps) {
            self.begin_stamping();
        }
        if self.stamping.is_some() {
            cx.note(Note::Hot);
        }
    }

    /// Whether it has a signal, or one has been sent to it.
    pub fn has_signal(&self) -> bool {
        self.taken.has_signal() || {
            let state = self.hub.state.lock();
            let queue = &state.subscribers[self.key];
            queue.signals.has_signal() || !self.unreplayed(queue, state.history.items.len()).is_empty()
        }
    }

    fn unreplayed(&self, queue: &Queue<T>, history: usize) -> std::ops::Range<usize> {
        if self.hub.keeps_all() { self.replayed..queue.stamped_from.unwrap_or(history) } else { 0..0 }
    }

    /// Ready when `taken` has a signal.
    fn poll_take(&mut self, cx: PollContext<'_>) -> Poll<()> {
        let mut guard = self.hub.state.lock();
        let state = &mut *guard;
        let unreplayed = self.unreplayed(&state.subscribers[self.key], state.history.items.len());
        let queue = &mut state.subscribers[self.key];
        if let Some(stamp) = queue.signals.front_stamp().filter(|_| state.waking > 0 && cx.keeps_order()) {
            // An earlier subscriber may not have been told of its copy yet, so nothing may pass.
            state.woken_early.push(cx.waker().clone());
            cx.report(stamp);
            cx.note(Note::Delayed);
            return Poll::Pending;
        }
        self.taken.clear();
        match self.hub.clone {
            Some(clone) if !unreplayed.is_empty() => {
                self.taken.back().extend(state.history.items.range(unreplayed).take(HISTORY_ITEMS_PER_TAKE).map(clone));
                self.replayed += self.taken.len();
            }
            // An item stays in the queue for as long as a newer one could displace it.
            _ if self.hub.mode.when_full == WhenFull::Displace && !queue.signals.is_empty() => {
                let stamp = queue.signals.front_stamp();
                self.taken.push(queue.signals.pop().expect("it is not empty"), stamp);
            }
            _ => std::mem::swap(&mut self.taken, &mut queue.signals),
        }
        if self.hub.keeps_all() {
            self.uncounted = self.taken.len();
        }
        if self.taken.has_signal() {
            return Poll::Ready(());
        }
        let previous = queue.waker.replace(cx.waker().clone());
        state.sleepers += usize::from(previous.is_none());
        drop(guard);
        Poll::Pending
    }

    /// Whether the first signal may pass, which then has its stamp set.
    #[inline(never)]
    fn admit(&mut self, cx: PollContext<'_>) -> bool {
        let Some(stamping) = &mut self.stamping else { return true };
        match self.taken.front_stamp() {
            Some(stamp) => return cx.admit(stamp),
            None if stamping.earlier_items > 0 => cx.set_stamp(cx.stamp().or(Some(stamping.since))),
            None if self.taken.is_empty() => {}
            None => cx.set_stamp(None),
        }
        stamping.earlier_items = stamping.earlier_items.saturating_sub(1);
        true
    }

    #[inline]
    fn make_room(&mut self) {
        if let Some(fewer) = self.uncounted.checked_sub(1) {
            self.uncounted = fewer;
        } else {
            self.consumed += 1;
            self.progress.consumed.store(self.consumed, Release);
        }
    }

    /// Either a waiting producer sees the room that was made, or this sees that it waits.
    #[inline]
    fn announce_room(&mut self) {
        fence(SeqCst);
        if self.progress.is_awaited.load(Relaxed) && self.progress.is_awaited.swap(false, SeqCst) {
            self.has_held_back = true;
            self.hub.serve_producers();
        }
    }
}

impl<T: Send + 'static> Source for HubReader<T> {
    type Item = T;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        self.follow_hints(cx);
        let polled = loop {
            if cx.poll_hot_step().is_pending() {
                break Poll::Pending;
            }
            if !self.taken.has_signal() && self.poll_take(cx).is_pending() {
                // The silence since the last item is not the producer's doing.
                if std::mem::take(&mut self.has_held_back) {
                    cx.set_stamp(None);
                }
                return Poll::Pending;
            }
            if self.stamping.is_some() && !self.admit(cx) {
                break Poll::Pending;
            }
            let Some(item) = self.taken.pop() else {
                return Poll::Ready(self.taken.end().cloned().expect("it has a signal").into());
            };
            self.make_room();
            // Within a batch, a producer that is missed by a hair is seen at the next item or at the pause.
            if self.taken.is_empty() || self.progress.is_awaited.load(Relaxed) {
                self.announce_room();
            }
            if consumer(item).is_break() {
                break Poll::Ready(Stop::Paused);
            }
        };
        self.announce_room();
        polled
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.follow_hints(cx);
        if !self.taken.has_signal() {
            if cx.has_hint(Hint::SeeksEnd) {
                cx.note_overlap();
            }
            // Taking an item here would keep a newer one from displacing it.
            let may_displace = self.hub.mode.when_full == WhenFull::Displace;
            if may_displace && !self.hub.state.lock().subscribers[self.key].signals.is_empty() {
                return Poll::Pending;
            }
            ready!(self.poll_take(cx));
        }
        self.taken.poll_end(cx)
    }
}

impl<T> Drop for HubReader<T> {
    fn drop(&mut self) {
        let mut state = self.hub.state.lock();
        let mut queue = state.subscribers.remove(self.key);
        state.sleepers -= usize::from(queue.waker.is_some());
        state.stamped -= usize::from(queue.stamped_from.is_some());
        if state.subscribers.is_empty() {
            state.subscribers.shrink_to_fit();
            // What the last subscriber did not get to waits for the next, as after a `retry`.
            if self.hub.mode.keeps_backlog && self.hub.clone.is_some() {
                state.backlog.back().extend(std::iter::from_fn(|| self.taken.pop().or_else(|| queue.signals.pop())));
            }
        }
        drop(state);
        self.hub.serve_producers();
    }
}
