//! One stream from any number of producers to any number of subscribers, each of which has a queue of its own.
//!
//! Wakers are woken, and items dropped, only after the lock is released. Items are cloned under it, since they need
//! not be `Sync`.

use super::history::{History, Retention};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::{AtomicBool, AtomicU64, Mutex, Ordering::SeqCst, fence};
use slab::Slab;
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Poll, Waker};

/// Why a sink did not take a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// There is no room for the item.
    Overflow,
    /// Nobody is subscribed, and this kind of sink keeps nothing for later.
    NoSubscriber,
    /// The only subscriber that it could have has left.
    Cancelled,
    /// It has completed or failed.
    Terminated,
}

/// What becomes of an item when a subscriber is `capacity` items behind.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenFull {
    Refuse,
    /// That subscriber misses it. It is refused only if all would.
    Skip,
    /// It takes the place of the oldest.
    Displace,
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub capacity: usize,
    pub when_full: WhenFull,
    /// Whether items wait, up to `capacity`, while nobody is subscribed.
    pub keeps_backlog: bool,
    pub retention: Retention,
}

impl Mode {
    pub fn buffered(capacity: usize) -> Self {
        Self { capacity, when_full: WhenFull::Refuse, keeps_backlog: true, retention: Retention::NONE }
    }

    pub fn direct(capacity: usize, when_full: WhenFull) -> Self {
        Self { capacity, when_full, keeps_backlog: false, retention: Retention::NONE }
    }

    pub fn replaying(retention: Retention) -> Self {
        Self { retention, ..Self::direct(super::BACKLOG, WhenFull::Refuse) }
    }
}

pub struct Hub<T> {
    pub(super) state: Mutex<State<T>>,
    pub(super) mode: Mode,
    /// `None` makes it a unicast hub, which takes one subscriber ever.
    pub(super) clone: Option<fn(&T) -> T>,
    /// `deal` with `clone` compiled into it, which saves an indirect call for each subscriber.
    deal_clones: Option<Deal<T>>,
    /// Set before a producer's last look for room, so that a subscriber that makes room after it wakes the producer.
    pub(super) producer_waits: AtomicBool,
}

type Deal<T> = fn(&Hub<T>, &mut State<T>, T, &mut Vec<T>);

pub(super) struct State<T> {
    pub subscribers: Slab<Queue<T>>,
    pub backlog: VecDeque<T>,
    pub history: History<T>,
    pub end: Option<Result<()>>,
    pub producers: Slab<Option<Waker>>,
    pub ever_subscribed: bool,
    /// Whether nobody can subscribe any more.
    is_unreachable: bool,
    /// How many subscribers have left a waker.
    pub sleepers: usize,
}

pub(super) struct Queue<T> {
    pub items: VecDeque<T>,
    pub waker: Option<Waker>,
    /// How many items it has been given, not counting a replay, and how many of those it has passed on.
    pub given: u64,
    pub consumed: Arc<AtomicU64>,
    pub known_consumed: u64,
}

impl<T> Queue<T> {
    #[inline]
    fn has_room(&mut self, capacity: usize) -> bool {
        if self.given - self.known_consumed >= capacity as u64 {
            self.known_consumed = self.consumed.load(SeqCst);
        }
        self.given - self.known_consumed < capacity as u64
    }
}

impl<T> Hub<T> {
    pub fn unicast(mode: Mode) -> Arc<Self> {
        Self::new(mode, None, None)
    }

    pub fn multicast(mode: Mode) -> Arc<Self>
    where
        T: Clone,
    {
        Self::new(mode, Some(T::clone), Some(|hub, state, item, evicted| hub.deal(state, item, T::clone, evicted)))
    }

    fn new(mode: Mode, clone: Option<fn(&T) -> T>, deal_clones: Option<Deal<T>>) -> Arc<Self> {
        let (subscribers, backlog, producers) = Default::default();
        let state = State {
            subscribers,
            backlog,
            history: History::new(mode.retention),
            end: None,
            producers,
            ever_subscribed: false,
            is_unreachable: false,
            sleepers: 0,
        };
        Arc::new(Self { state: Mutex::new(state), mode, clone, deal_clones, producer_waits: AtomicBool::new(false) })
    }

    pub fn subscriber_count(&self) -> usize {
        self.state.lock().subscribers.len()
    }

    /// Whether it takes no more items, for good.
    pub fn is_closed(&self) -> bool {
        matches!(self.admit(&mut self.state.lock()), Err(Reason::Terminated | Reason::Cancelled))
    }

    /// Whether a subscriber has a signal that it has not come for.
    pub(super) fn has_woken_subscriber(&self) -> bool {
        let state = self.state.lock();
        state.subscribers.iter().any(|(_, queue)| !queue.items.is_empty() || state.end.is_some())
    }

    /// Whether it has ended, and has no backlog left for anyone.
    pub fn is_spent(&self) -> bool {
        let state = self.state.lock();
        state.end.is_some() && state.backlog.is_empty()
    }

    /// Whether subscribers read the history itself, which then never loses an item, instead of their queues.
    #[inline]
    pub(super) fn keeps_all(&self) -> bool {
        self.mode.retention == Retention::ALL
    }

    #[inline]
    fn admit(&self, state: &mut State<T>) -> Result<(), Reason> {
        let Mode { capacity, when_full, keeps_backlog, retention } = self.mode;
        let mut queues = state.subscribers.iter_mut().map(|(_, queue)| queue);
        let has_room = match (state.end.is_some(), queues.len(), when_full) {
            (true, ..) => return Err(Reason::Terminated),
            (_, 0, _) if self.clone.is_none() && state.ever_subscribed => return Err(Reason::Cancelled),
            (_, 0, _) if keeps_backlog => state.backlog.len() < capacity || when_full == WhenFull::Displace,
            (_, 0, _) if retention == Retention::NONE => return Err(Reason::NoSubscriber),
            (_, _, WhenFull::Refuse) => queues.all(|queue| queue.has_room(capacity)),
            (_, _, WhenFull::Skip) => queues.any(|queue| queue.has_room(capacity)),
            (_, _, WhenFull::Displace) => true,
        };
        if has_room { Ok(()) } else { Err(if state.is_unreachable { Reason::Cancelled } else { Reason::Overflow }) }
    }

    #[inline]
    pub fn try_emit(&self, item: T) -> Result<(), (Reason, T)> {
        self.emit_then(item, |_| ())
    }

    /// Emits `item` and completes, with nothing in between.
    pub fn try_emit_last(&self, item: T) -> Result<(), (Reason, T)> {
        self.emit_then(item, |state| state.end = Some(Ok(())))
    }

    #[inline]
    fn emit_then(&self, item: T, then: impl FnOnce(&mut State<T>)) -> Result<(), (Reason, T)> {
        let mut evicted = Vec::new();
        let mut state = self.state.lock();
        if let Err(reason) = self.admit(&mut state) {
            return Err((reason, item));
        }
        match self.deal_clones {
            Some(deal) => deal(self, &mut state, item, &mut evicted),
            None => self.deal(&mut state, item, |_| unreachable!("a unicast hub has one place"), &mut evicted),
        }
        then(&mut state);
        if state.sleepers > 0 {
            let (first, others) = state.take_sleepers();
            drop(state);
            first.into_iter().chain(others).for_each(Waker::wake);
        }
        Ok(())
    }

    /// Each place gets a clone but the last, which gets the item.
    #[inline]
    fn deal(&self, state: &mut State<T>, item: T, copy: impl Fn(&T) -> T, evicted: &mut Vec<T>) {
        let Mode { capacity, when_full, retention, .. } = self.mode;
        let mut last = (state.subscribers.is_empty() && self.mode.keeps_backlog).then_some(&mut state.backlog);

        let mut put = |items: &mut VecDeque<T>, item| {
            items.push_back(item);
            if when_full == WhenFull::Displace && items.len() > capacity {
                evicted.extend(items.pop_front());
            }
        };
        for (_, queue) in state.subscribers.iter_mut().filter(|_| !self.keeps_all()) {
            if when_full != WhenFull::Skip || queue.has_room(capacity) {
                queue.given += 1;
                last.replace(&mut queue.items).into_iter().for_each(|items| put(items, copy(&item)));
            }
        }
        match last {
            Some(items) if retention == Retention::NONE => put(items, item),
            last => {
                last.into_iter().for_each(|items| put(items, copy(&item)));
                state.history.push(item, evicted);
            }
        }
    }

    pub fn try_end(&self, end: Result<()>) -> Result<(), Reason> {
        let mut state = self.state.lock();
        if let Err(reason @ (Reason::Terminated | Reason::Cancelled)) = self.admit(&mut state) {
            return Err(reason);
        }
        state.end = Some(end);
        let (first, others) = state.take_sleepers();
        drop(state);
        first.into_iter().chain(others).for_each(Waker::wake);
        self.wake_producers();
        Ok(())
    }

    pub fn abandon(&self, why: &'static str) {
        let _ = self.try_end(Err(Error::of_kind(ErrorKind::Abandoned, why)));
    }

    /// No subscriber will ever come, so a producer that finds it full is cancelled instead of waiting.
    pub fn mark_unreachable(&self) {
        self.state.lock().is_unreachable = true;
        self.wake_producers();
    }

    /// Waits until an item would not overflow. `ticket` holds the producer's place among those who wait; it must be
    /// given to [`leave`](Self::leave) in the end.
    pub fn poll_room(&self, ticket: &mut Option<usize>, waker: &Waker) -> Poll<Result<(), Reason>> {
        let mut state = self.state.lock();
        let mut admitted = self.admit(&mut state);
        if admitted == Err(Reason::Overflow) {
            let key = *ticket.get_or_insert_with(|| state.producers.insert(None));
            state.producers[key] = Some(waker.clone());
            self.producer_waits.store(true, SeqCst);
            fence(SeqCst);
            admitted = self.admit(&mut state);
        }
        if admitted == Err(Reason::Overflow) { Poll::Pending } else { Poll::Ready(admitted) }
    }

    #[inline]
    pub fn leave(&self, ticket: &mut Option<usize>) {
        if let Some(key) = ticket.take() {
            let _waker = self.state.lock().producers.remove(key);
        }
    }

    pub(super) fn wake_producers(&self) {
        let mut state = self.state.lock();
        self.producer_waits.store(false, SeqCst);
        let wakers: Vec<_> = state.producers.iter_mut().filter_map(|(_, waker)| waker.take()).collect();
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl<T> State<T> {
    /// The first stands apart, so that one subscriber costs no allocation.
    fn take_sleepers(&mut self) -> (Option<Waker>, Vec<Waker>) {
        let count = std::mem::take(&mut self.sleepers);
        let mut wakers = self.subscribers.iter_mut().filter_map(|(_, queue)| queue.waker.take()).take(count);
        (wakers.next(), wakers.collect())
    }
}
