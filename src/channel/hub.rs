//! One stream from any number of producers to any number of subscribers, each of which has a queue of its own.
//!
//! Wakers are woken, and items dropped, only after the lock is released. Items are cloned under it, since they need
//! not be `Sync`.

use super::history::{History, Retention};
use super::waiters::{Ticket, Waiters};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Origin, SignalQueue, Stamp};
use crate::sync::{AtomicBool, AtomicU64, Mutex, MutexGuard, Ordering::SeqCst, fence};
use slab::Slab;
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
    /// Whether what it retains at its end is kept, however old it gets.
    pub keeps_result: bool,
}

impl Mode {
    pub fn buffered(capacity: usize) -> Self {
        Self {
            capacity,
            when_full: WhenFull::Refuse,
            keeps_backlog: true,
            retention: Retention::NONE,
            keeps_result: false,
        }
    }

    pub fn direct(capacity: usize, when_full: WhenFull) -> Self {
        Self { capacity, when_full, keeps_backlog: false, retention: Retention::NONE, keeps_result: false }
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
}

type Deal<T> = fn(&Hub<T>, &mut State<T>, T, Option<Stamp>, &mut Vec<T>);

pub(super) struct State<T> {
    pub subscribers: Slab<Queue<T>>,
    pub backlog: SignalQueue<T>,
    pub history: History<T>,
    pub end: Option<Result<()>>,
    pub waiters: Waiters,
    /// How many there have ever been.
    pub subscriptions: u64,
    /// Whether nobody can subscribe any more.
    is_unreachable: bool,
    /// How many subscribers have left a waker.
    pub sleepers: usize,
    /// How many subscribers need stamps.
    pub stamped: usize,
    /// How many producers are waking subscribers, whose order matters, for a signal that those can already see.
    pub waking: usize,
    /// The subscribers that have seen it, and wait until all have been woken.
    pub woken_early: Vec<Waker>,
}

pub(super) struct Queue<T> {
    pub signals: SignalQueue<T>,
    pub waker: Option<Waker>,
    /// Its number among the subscriptions, in whose order a signal goes to them.
    serial: u64,
    /// Present if it needs stamps. Where all items are kept, it reads this many from the history, and the rest here.
    pub stamped_from: Option<usize>,
    /// How many items it has been given, not counting a replay, and how many of those it was last known to have passed on.
    given: u64,
    known_consumed: u64,
    progress: Arc<Progress>,
}

/// What a subscriber and the producers tell each other without the lock.
#[derive(Default)]
pub(super) struct Progress {
    pub consumed: AtomicU64,
    /// Set before a producer's last look for room, so that a subscriber that makes room after it serves the producers.
    pub is_awaited: AtomicBool,
}

impl<T> Queue<T> {
    pub fn new(signals: SignalQueue<T>, serial: u64, progress: Arc<Progress>) -> Self {
        Self {
            given: signals.len() as u64,
            signals,
            waker: None,
            serial,
            stamped_from: None,
            known_consumed: 0,
            progress,
        }
    }

    #[inline]
    fn has_room(&mut self, capacity: usize, will_wait: bool) -> bool {
        if self.given - self.known_consumed < capacity as u64 {
            return true;
        }
        self.known_consumed = self.progress.consumed.load(SeqCst);
        if will_wait && self.given - self.known_consumed >= capacity as u64 {
            self.progress.is_awaited.swap(true, SeqCst);
            fence(SeqCst);
            self.known_consumed = self.progress.consumed.load(SeqCst);
        }
        self.given - self.known_consumed < capacity as u64
    }

    #[inline]
    fn stamp(&self, stamp: Option<Stamp>) -> Option<Stamp> {
        Some(stamp.filter(|_| self.stamped_from.is_some())?.branch(self.serial))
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
        let deal: Deal<T> = |hub, state, item, stamp, evicted| hub.deal(state, item, stamp, T::clone, evicted);
        Self::new(mode, Some(T::clone), Some(deal))
    }

    fn new(mode: Mode, clone: Option<fn(&T) -> T>, deal_clones: Option<Deal<T>>) -> Arc<Self> {
        let state = State {
            subscribers: Slab::new(),
            backlog: SignalQueue::default(),
            history: History::new(mode.retention),
            end: None,
            waiters: Waiters::default(),
            subscriptions: 0,
            is_unreachable: false,
            sleepers: 0,
            stamped: 0,
            waking: 0,
            woken_early: Vec::new(),
        };
        Arc::new(Self { state: Mutex::new(state), mode, clone, deal_clones })
    }

    pub fn subscriber_count(&self) -> usize {
        self.state.lock().subscribers.len()
    }

    /// Whether it takes no more items, for good.
    pub fn is_closed(&self) -> bool {
        matches!(self.find_room(&mut self.state.lock(), false), Err(Reason::Terminated | Reason::Cancelled))
    }

    /// Whether a subscriber has a signal that it has not come for.
    pub fn has_woken_subscriber(&self) -> bool {
        self.state.lock().subscribers.iter().any(|(_, queue)| queue.signals.has_signal())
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

    /// Whether there is room for an item beside those that have a permit. If not and a producer `will_wait`, the
    /// subscriber that is in its way is told.
    #[inline]
    fn find_room(&self, state: &mut State<T>, will_wait: bool) -> Result<(), Reason> {
        let Mode { capacity, when_full, keeps_backlog, retention, .. } = self.mode;
        let capacity = capacity.saturating_sub(state.waiters.permits);
        let mut queues = state.subscribers.iter_mut().map(|(_, queue)| queue);
        let has_room = match (state.end.is_some(), queues.len(), when_full) {
            (true, ..) => return Err(Reason::Terminated),
            (_, 0, _) if self.clone.is_none() && state.subscriptions > 0 => return Err(Reason::Cancelled),
            (_, 0, _) if keeps_backlog => state.backlog.len() < capacity || when_full == WhenFull::Displace,
            (_, 0, _) if retention == Retention::NONE => return Err(Reason::NoSubscriber),
            (_, _, WhenFull::Refuse) => queues.all(|queue| queue.has_room(capacity, will_wait)),
            (_, _, WhenFull::Skip) => queues.any(|queue| queue.has_room(capacity, will_wait)),
            (_, _, WhenFull::Displace) => true,
        };
        if has_room { Ok(()) } else { Err(if state.is_unreachable { Reason::Cancelled } else { Reason::Overflow }) }
    }

    #[inline]
    pub fn try_emit(&self, item: T) -> Result<(), (Reason, T)> {
        self.emit(item, &mut Ticket::default(), |_| Some(Stamp::now(Origin::Sent)), false)
    }

    /// Emits `item` and completes, with nothing in between.
    pub fn try_emit_last(&self, item: T) -> Result<(), (Reason, T)> {
        self.emit(item, &mut Ticket::default(), |_| Some(Stamp::now(Origin::Sent)), true)
    }

    /// Emits `item` if `ticket` is a permit, or if there is room that no producer waits for. If a subscriber needs a
    /// stamp, `stamp` is called with the number of subscribers.
    #[inline]
    pub fn emit(
        &self,
        item: T,
        ticket: &mut Ticket,
        stamp: impl FnOnce(usize) -> Option<Stamp>,
        is_last: bool,
    ) -> Result<(), (Reason, T)> {
        let mut evicted = Vec::new();
        let mut state = self.state.lock();
        if state.waiters.has_permit(ticket) {
            state.waiters.leave(ticket);
        } else if !state.waiters.is_empty() {
            return Err((Reason::Overflow, item));
        }
        if let Err(reason) = self.find_room(&mut state, false) {
            return Err((reason, item));
        }
        let stamp = if state.stamped > 0 { stamp(state.subscribers.len()) } else { None };
        match self.deal_clones {
            Some(deal) => deal(self, &mut state, item, stamp, &mut evicted),
            None => self.deal(&mut state, item, stamp, |_| unreachable!("a unicast hub has one place"), &mut evicted),
        }
        if is_last {
            state.finish(Ok(()), stamp);
        }
        if state.sleepers > 0 {
            self.wake_subscribers(state, |_| true);
        }
        Ok(())
    }

    /// Each place gets a clone but the last, which gets the item.
    #[inline]
    fn deal(&self, state: &mut State<T>, item: T, stamp: Option<Stamp>, copy: impl Fn(&T) -> T, evicted: &mut Vec<T>) {
        let Mode { capacity, when_full, retention, .. } = self.mode;
        let mut last = (state.subscribers.is_empty() && self.mode.keeps_backlog).then_some(&mut state.backlog);
        let mut put = |signals: &mut SignalQueue<T>, item| {
            signals.back().push_back(item);
            if when_full == WhenFull::Displace && signals.len() > capacity {
                evicted.extend(signals.pop());
            }
        };
        for (_, queue) in &mut state.subscribers {
            let gets_it = match self.keeps_all() {
                true => queue.stamped_from.is_some(),
                false => when_full != WhenFull::Skip || queue.has_room(capacity, false),
            };
            if gets_it {
                queue.given += u64::from(!self.keeps_all());
                if queue.stamped_from.is_some() {
                    queue.signals.stamp_from(queue.signals.len(), queue.stamp(stamp));
                }
                if let Some(signals) = last.replace(&mut queue.signals) {
                    put(signals, copy(&item));
                }
            }
        }
        match last {
            Some(signals) if retention == Retention::NONE => put(signals, item),
            last => {
                if let Some(signals) = last {
                    put(signals, copy(&item));
                }
                state.history.push(item, evicted);
            }
        }
    }

    pub fn try_end(&self, end: Result<()>) -> Result<(), Reason> {
        self.end(end, |_| Some(Stamp::now(Origin::Sent)))
    }

    /// `stamp` is as for `emit`.
    pub fn end(&self, end: Result<()>, stamp: impl FnOnce(usize) -> Option<Stamp>) -> Result<(), Reason> {
        let mut evicted = Vec::new();
        let mut state = self.state.lock();
        if let Err(reason @ (Reason::Terminated | Reason::Cancelled)) = self.find_room(&mut state, false) {
            return Err(reason);
        }
        let stamp = if state.stamped > 0 { stamp(state.subscribers.len()) } else { None };
        state.history.trim(&mut evicted);
        state.finish(end, stamp);
        self.wake_subscribers(state, |_| true);
        self.serve_producers();
        Ok(())
    }

    pub fn abandon(&self, why: &'static str) {
        let _ = self.try_end(Err(Error::of_kind(ErrorKind::Abandoned, why)));
    }

    /// No subscriber will ever come, so a producer that finds it full is cancelled instead of waiting.
    pub fn mark_unreachable(&self) {
        self.state.lock().is_unreachable = true;
        self.serve_producers();
    }

    /// Waits in line until an item would not overflow. `ticket` must be given to `emit` or `leave` in the end.
    pub fn poll_room(&self, ticket: &mut Ticket, waker: &Waker) -> Poll<Result<(), Reason>> {
        let mut state = self.state.lock();
        if state.waiters.has_permit(ticket) {
            return Poll::Ready(Ok(()));
        }
        let found = if state.waiters.is_empty() { self.find_room(&mut state, true) } else { Err(Reason::Overflow) };
        if found != Err(Reason::Overflow) {
            return Poll::Ready(found);
        }
        let _previous = state.waiters.join(ticket, waker);
        drop(state);
        Poll::Pending
    }

    #[inline]
    pub fn leave(&self, ticket: &mut Ticket) {
        if ticket.has_waited() {
            let _waker = self.state.lock().waiters.leave(ticket);
            self.serve_producers();
        }
    }

    /// Gives the room that there is to the producers that have waited longest. If it has closed, all hear of that.
    pub(super) fn serve_producers(&self) {
        let mut state = self.state.lock();
        let mut served = Vec::new();
        while !state.waiters.is_empty() && self.find_room(&mut state, true) != Err(Reason::Overflow) {
            served.extend(state.waiters.grant_first());
        }
        drop(state);
        served.into_iter().for_each(Waker::wake);
    }

    /// Wakes the waiting subscribers, or only those that need stamps, since something may be on its way.
    pub fn alert_subscribers(&self, only_stamped: bool) {
        self.wake_subscribers(self.state.lock(), |queue| !only_stamped || queue.stamped_from.is_some());
    }

    #[inline(never)]
    fn wake_subscribers(&self, mut state: MutexGuard<'_, State<T>>, is_due: impl Fn(&Queue<T>) -> bool) {
        let sleepers = state.sleepers;
        let due = state.subscribers.iter_mut().filter(|(_, queue)| is_due(queue));
        let mut wakers = due.filter_map(|(_, queue)| queue.waker.take()).take(sleepers);
        // The first stands apart, so that one subscriber costs no allocation.
        let (first, others): (_, Vec<_>) = (wakers.next(), wakers.collect());
        state.sleepers -= usize::from(first.is_some()) + others.len();
        let is_ordered = state.stamped > 1 && first.is_some();
        state.waking += usize::from(is_ordered);
        drop(state);
        first.into_iter().chain(others).for_each(Waker::wake);
        if is_ordered {
            let mut state = self.state.lock();
            state.waking -= 1;
            let woken_early = if state.waking == 0 { std::mem::take(&mut state.woken_early) } else { Vec::new() };
            drop(state);
            woken_early.into_iter().for_each(Waker::wake);
        }
    }
}

impl<T> State<T> {
    fn finish(&mut self, end: Result<()>, stamp: Option<Stamp>) {
        for (_, queue) in &mut self.subscribers {
            queue.signals.finish(end.clone(), queue.stamp(stamp));
        }
        self.end = Some(end);
    }
}
