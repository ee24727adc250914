//! The queue between a stream and one of its windows or groups.

use crate::error::Result;
use crate::operator::source::OneShot;
use crate::operator::thread::Local;
use crate::protocol::{Publisher, Scope, Sink, Source, Stop, Turn};
use crate::sync::{AtomicBool, AtomicUsize, AtomicWaker, Mutex, Ordering::*};
use std::collections::VecDeque;
use std::mem::{replace, swap, take};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};

/// A lane whose subscriber has this many items waiting is full.
const FULL: usize = 256;
const ITEMS_PER_TAKE: usize = 128;

/// What all lanes of a stream tell the task that fills them.
#[derive(Default)]
pub struct Traffic {
    pub held_items: AtomicUsize,
    pub starving: AtomicUsize,
    pub full: AtomicUsize,
    /// Open lanes that someone may still read.
    pub wanted: AtomicUsize,
    /// Until it is set, the driver need not look at each item's lane.
    pub any_cancelled: AtomicBool,
    pub driver: AtomicWaker,
}

pub struct Lane<T> {
    state: Mutex<State<T>>,
    /// Whether the subscriber has left. A lane that was dropped without one does not count.
    cancelled: AtomicBool,
    traffic: Arc<Traffic>,
}

struct State<T> {
    items: VecDeque<T>,
    end: Option<Result<()>>,
    /// Present while the subscriber waits.
    waker: Option<Waker>,
    subscribed: bool,
    dropped: bool,
}

impl<T> State<T> {
    /// This lane's share of each count in [`Traffic`].
    fn counts(&self) -> [usize; 4] {
        let is_open = self.end.is_none() && !self.dropped;
        let is_full = self.subscribed && self.items.len() >= FULL;
        [self.items.len(), self.waker.is_some().into(), is_full.into(), is_open.into()]
    }
}

impl<T: Send + 'static> Lane<T> {
    pub fn open(traffic: Arc<Traffic>) -> (Arc<Self>, LaneItems<T>) {
        traffic.wanted.fetch_add(1, AcqRel);
        let state = State { items: VecDeque::new(), end: None, waker: None, subscribed: false, dropped: false };
        let lane = Arc::new(Self { state: Mutex::new(state), cancelled: AtomicBool::new(false), traffic });
        (lane.clone(), LaneItems(OneShot::new(Reader { lane, taken: VecDeque::new() })))
    }
}

/// The recipe of a lane's items.
pub struct LaneItems<T>(OneShot<Reader<T>>);

impl<T> Clone for LaneItems<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Publisher<T> for LaneItems<T> {
    type Source = Local<Reader<T>>;

    fn subscribe(self, _: &mut Scope<'_>) -> Self::Source {
        self.0.start(|reader| {
            reader.lane.change(|state| state.subscribed = true);
            reader
        })
    }
}

impl<T> Lane<T> {
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Hands over `items`, and the end if it has come.
    pub fn deliver(&self, items: &mut Vec<T>, end: Option<Result<()>>) {
        let waker = self.change(|state| {
            match state.dropped {
                true => {}
                false if state.items.is_empty() => *items = replace(&mut state.items, take(items).into()).into(),
                false => state.items.extend(items.drain(..)),
            }
            state.end = end;
            state.waker.take()
        });
        items.clear();
        waker.into_iter().for_each(Waker::wake);
    }

    /// Changes the state, and keeps the traffic's counts in step with it.
    fn change<R>(&self, change: impl FnOnce(&mut State<T>) -> R) -> R {
        let mut state = self.state.lock();
        let before = state.counts();
        let result = change(&mut state);
        let Traffic { held_items, starving, full, wanted, .. } = &*self.traffic;
        for ((total, before), after) in [held_items, starving, full, wanted].into_iter().zip(before).zip(state.counts())
        {
            if before != after {
                total.fetch_add(after.wrapping_sub(before), AcqRel);
            }
        }
        result
    }
}

pub struct Reader<T> {
    lane: Arc<Lane<T>>,
    taken: VecDeque<T>,
}

impl<T> Unpin for Reader<T> {}

impl<T> Reader<T> {
    /// Ready with `None` when there are items.
    fn poll_take(&mut self, turn: Turn<'_>) -> Poll<Option<Result<()>>> {
        let Self { lane, taken } = self;
        ready!(turn.poll_step());
        let (end, was_starving) = lane.change(|state| {
            match state.items.len() {
                ..=ITEMS_PER_TAKE => swap(taken, &mut state.items),
                _ => taken.extend(state.items.drain(..ITEMS_PER_TAKE)),
            }
            let waker = (taken.is_empty() && state.end.is_none()).then(|| turn.waker().clone());
            (state.end.clone(), replace(&mut state.waker, waker).is_some())
        });
        // The driver is often this very task, which would spin if it heard the same news again.
        if !was_starving {
            lane.traffic.driver.wake();
        }
        turn.spend(taken.len());
        if taken.is_empty() && end.is_none() { Poll::Pending } else { Poll::Ready(end.filter(|_| taken.is_empty())) }
    }
}

impl<T: Send + 'static> Source for Reader<T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let this = self.get_mut();
        loop {
            if this.taken.is_empty()
                && let Some(end) = ready!(this.poll_take(turn))
            {
                return Poll::Ready(end.into());
            }
            while let Some(item) = this.taken.pop_front() {
                if sink(item).is_break() {
                    return Poll::Ready(Stop::Paused);
                }
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        let _unread = self.lane.change(|state| {
            state.dropped = true;
            if state.subscribed && state.end.is_none() {
                self.lane.cancelled.store(true, Relaxed);
                self.lane.traffic.any_cancelled.store(true, Release);
            }
            (state.waker.take(), take(&mut state.items))
        });
        self.lane.traffic.driver.wake();
    }
}
