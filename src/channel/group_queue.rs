//! The queue between a stream and one of its windows or groups.

use crate::error::Result;
use crate::plumbing::{Consumer, Hint, Note, PollContext, Scope, SignalQueue, Source, Stop};
use crate::sync::{AtomicBool, AtomicUsize, AtomicWaker, Mutex, Ordering::*};
use std::mem::{replace, swap, take};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};

/// A group whose subscriber has this many items waiting slows the source.
pub const FULL_GROUP: usize = 256;

/// The most items that a reader takes out of the count at once. More would take fewer locks, and loosen that bound.
const ITEMS_PER_TAKE: usize = 128;

/// What all the groups of a stream tell the task that fills them.
#[derive(Default)]
pub struct Traffic {
    pub held_items: AtomicUsize,
    /// Groups whose subscriber waits for an item.
    pub starving: AtomicUsize,
    /// The items of the full groups, without those whose subscriber is waiting for another group.
    pub items_of_full: AtomicUsize,
    /// Open groups that someone may still read.
    pub wanted: AtomicUsize,
    /// Groups that have a subscriber, and have items left.
    pub unfinished: AtomicUsize,
    /// Counts the items that full groups have passed on.
    pub reads_of_full: AtomicUsize,
    pub needs_stamps: AtomicBool,
    pub has_failed: AtomicBool,
    pub driver: AtomicWaker,
    /// The groups whose subscriber has left, if their items are to be handed on.
    pub(super) cancelled: Option<Mutex<Vec<usize>>>,
    pub(super) any_cancelled: AtomicBool,
}

pub struct GroupQueue<T> {
    state: Mutex<State<T>>,
    index: usize,
    /// Counts the groups of the stream, in the order of their opening.
    pub serial: u64,
    traffic: Arc<Traffic>,
}

struct State<T> {
    signals: SignalQueue<T>,
    /// Present while the subscriber waits.
    waker: Option<Waker>,
    /// Present while the subscriber is not asking, and would hear of the end.
    watcher: Option<Waker>,
    reader: ReaderState,
    reader_has_items: bool,
    is_subscribed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum ReaderState {
    /// It has not asked for an item yet.
    Idle,
    Reading,
    /// It goes on only after another input has, which may be another group.
    WaitsForOther,
    /// It has left, and its items wait for the key's next group.
    Cancelled,
    Dropped,
}

impl<T> State<T> {
    /// This group's share of each count in [`Traffic`].
    #[inline]
    fn counts(&self) -> [usize; 5] {
        use ReaderState::*;
        let items = self.signals.len();
        let is_wanted = self.signals.end().is_none() && !matches!(self.reader, Cancelled | Dropped);
        let of_full = if self.reader == Reading && items >= FULL_GROUP { items } else { 0 };
        let is_read = self.reader != Dropped && (self.reader != Idle || self.is_subscribed);
        let is_unfinished = is_read && (items > 0 || self.reader_has_items);
        [items, self.waker.is_some().into(), of_full, is_wanted.into(), is_unfinished.into()]
    }
}

impl<T> GroupQueue<T> {
    pub fn open(
        index: usize,
        serial: u64,
        signals: SignalQueue<T>,
        traffic: Arc<Traffic>,
    ) -> (Arc<Self>, GroupReader<T>) {
        let state = State {
            signals: SignalQueue::default(),
            waker: None,
            watcher: None,
            reader: ReaderState::Dropped,
            reader_has_items: false,
            is_subscribed: false,
        };
        let queue = Arc::new(Self { state: Mutex::new(state), index, serial, traffic });
        queue.change(|state| (state.signals, state.reader) = (signals, ReaderState::Idle));
        let reader = GroupReader {
            queue: queue.clone(),
            taken: SignalQueue::default(),
            known_state: ReaderState::Idle,
            is_subscribed: false,
            needs_stamps: false,
            waives_order: false,
            is_stamped: false,
            was_full: false,
            has_emitted: false,
        };
        (queue, reader)
    }

    /// Has `add` add signals, unless nobody will ever read them.
    #[inline]
    pub fn deliver(&self, add: impl FnOnce(&mut SignalQueue<T>)) {
        let mut add = Some(add);
        let waker = self.change(|state| {
            if let Some(add) = add.take_if(|_| state.reader != ReaderState::Dropped) {
                add(&mut state.signals);
            }
            let watcher = state.watcher.take_if(|_| state.signals.end().is_some());
            state.waker.take().or(watcher)
        });
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// What a cancelled group has left.
    pub fn take_unread(&self) -> SignalQueue<T> {
        self.change(|state| {
            state.reader = ReaderState::Dropped;
            take(&mut state.signals)
        })
    }

    /// Changes the state, and keeps the traffic's counts in step with it.
    #[inline]
    fn change<R>(&self, change: impl FnOnce(&mut State<T>) -> R) -> R {
        let mut state = self.state.lock();
        let before = state.counts();
        let result = change(&mut state);
        let Traffic { held_items, starving, items_of_full, wanted, unfinished, .. } = &*self.traffic;
        let totals = [held_items, starving, items_of_full, wanted, unfinished];
        for ((total, before), after) in totals.into_iter().zip(before).zip(state.counts()) {
            if before != after {
                total.fetch_add(after.wrapping_sub(before), AcqRel);
            }
        }
        result
    }
}

pub struct GroupReader<T> {
    queue: Arc<GroupQueue<T>>,
    taken: SignalQueue<T>,
    known_state: ReaderState,
    is_subscribed: bool,
    needs_stamps: bool,
    waives_order: bool,
    is_stamped: bool,
    was_full: bool,
    has_emitted: bool,
}

impl<T> Unpin for GroupReader<T> {}

impl<T> GroupReader<T> {
    pub fn subscribe(mut self, scope: &mut Scope<'_>) -> Self {
        scope.add_hot_sources(1);
        self.is_subscribed = true;
        self.queue.change(|state| state.is_subscribed = true);
        self.needs_stamps = scope.context().needs_stamps();
        self
    }

    #[inline]
    fn follow_hints(&mut self, cx: PollContext<'_>) {
        let needs_stamps = !self.waives_order && (self.needs_stamps || cx.has_hint(Hint::NeedsStamps));
        if needs_stamps && !replace(&mut self.is_stamped, true) {
            self.queue.traffic.needs_stamps.store(true, Release);
        }
        // The end has a stamp whenever anything else asks for them.
        if self.is_stamped || cx.has_hint(Hint::NeedsStamps) {
            cx.note(Note::Hot);
        }
    }

    /// Ready when `taken` has a signal. Otherwise the source is read for it.
    fn poll_take(&mut self, cx: PollContext<'_>) -> Poll<()> {
        let Self { queue, taken, was_full, known_state, .. } = self;
        *known_state = ReaderState::Reading;
        let (previous, has_changed) = queue.change(|state| {
            let before = state.counts();
            if !taken.has_signal() {
                *was_full = state.signals.len() >= FULL_GROUP;
                taken.clear();
                match state.signals.len() {
                    ..=ITEMS_PER_TAKE => {
                        swap(taken, &mut state.signals);
                        // The writer goes by the end that it finds here.
                        taken.end().into_iter().for_each(|end| state.signals.finish(end.clone(), None));
                    }
                    _ => state.signals.move_front(ITEMS_PER_TAKE, taken),
                }
            }
            (state.reader, state.reader_has_items) = (ReaderState::Reading, !taken.is_empty());
            let previous = replace(&mut state.waker, (!taken.has_signal()).then(|| cx.waker().clone()));
            let after = state.counts();
            (previous, after[1] > before[1] || after[2] < before[2] || after[4] < before[4] || *was_full)
        });
        drop(previous);
        // The driver is often this very task, which would spin if it heard the same news again.
        if has_changed {
            queue.traffic.driver.wake();
        }
        if taken.has_signal() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl<T: Send + 'static> Source for GroupReader<T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let this = self.get_mut();
        this.follow_hints(cx);
        loop {
            if !this.taken.has_signal() || this.known_state != ReaderState::Reading {
                ready!(cx.poll_hot_step());
                ready!(this.poll_take(cx));
            }
            if this.was_full {
                this.queue.traffic.reads_of_full.fetch_add(1, Relaxed);
            }
            let Self { taken, has_emitted, .. } = this;
            let mut emit = |item| {
                *has_emitted = true;
                consumer(item)
            };
            if let Some(polled) = taken.poll_drain(cx, &mut emit) {
                return polled;
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.get_mut();
        this.follow_hints(cx);
        if this.queue.traffic.has_failed.load(Acquire) {
            cx.note(Note::Failing);
        }
        if !cx.has_hint(Hint::WantsNotes) {
            this.look_without_asking(cx);
        }
        this.taken.poll_end(cx)
    }

    fn waive_order(&mut self) {
        self.waives_order = true;
    }
}

impl<T> GroupReader<T> {
    /// Takes the end if nothing else is left, and is woken for the next signal without having the source read for it.
    fn look_without_asking(&mut self, cx: PollContext<'_>) {
        let reader = match self.known_state {
            ReaderState::Reading if cx.has_hint(Hint::WaitsForOther) => ReaderState::WaitsForOther,
            reader => reader,
        };
        let Self { queue, taken, .. } = self;
        let (_previous, has_changed) = queue.change(|state| {
            let before = state.counts();
            if let Some(end) = state.signals.end().filter(|_| !taken.has_signal() && state.signals.is_empty()) {
                taken.finish(end.clone(), state.signals.front_stamp());
            }
            (state.reader, state.reader_has_items) = (reader, !taken.is_empty());
            let previous = replace(&mut state.watcher, (!taken.has_signal()).then(|| cx.waker().clone()));
            (previous, before != state.counts())
        });
        self.known_state = reader;
        if cx.has_hint(Hint::SeeksEnd) {
            cx.note_overlap();
        }
        if has_changed {
            queue.traffic.driver.wake();
        }
    }
}

impl<T> Drop for GroupReader<T> {
    fn drop(&mut self) {
        let Self { queue, taken, .. } = self;
        let hands_on = queue.traffic.cancelled.as_ref().filter(|_| self.is_subscribed);
        let _unread = queue.change(|state| {
            state.signals.move_front(usize::MAX, taken);
            if let Some(end) = state.signals.end() {
                taken.finish(end.clone(), state.signals.front_stamp());
            }
            // Otherwise a subscriber that never takes an item would be given the same group for ever.
            let refused = if self.has_emitted { None } else { taken.pop() };
            (state.reader, state.reader_has_items) = (ReaderState::Dropped, false);
            if hands_on.is_some() {
                swap(taken, &mut state.signals);
                state.reader = ReaderState::Cancelled;
            }
            (state.waker.take(), state.watcher.take(), refused)
        });
        if let Some(cancelled) = hands_on {
            cancelled.lock().push(queue.index);
            queue.traffic.any_cancelled.store(true, Release);
        }
        queue.traffic.driver.wake();
    }
}
