//! The queue between a stream and one of its windows or groups.

use crate::error::Result;
use crate::operator::source::one_shot;
use crate::protocol::{Flux, Sink, Source, Stop, Turn};
use crate::sync::{AtomicBool, AtomicUsize, AtomicWaker, Mutex, Ordering::*};
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};

/// A lane whose subscriber has this many items waiting is full.
const FULL: usize = 256;
const ITEMS_PER_TAKE: usize = 32;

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
    pub fn open(traffic: Arc<Traffic>) -> (Arc<Self>, Flux<T>) {
        traffic.wanted.fetch_add(1, AcqRel);
        let state = State { items: VecDeque::new(), end: None, waker: None, subscribed: false, dropped: false };
        let lane = Arc::new(Self { state: Mutex::new(state), cancelled: AtomicBool::new(false), traffic });
        let items = one_shot(Reader { lane: lane.clone(), taken: VecDeque::new() }, |reader: Reader<T>| {
            reader.lane.change(|state| state.subscribed = true);
            reader
        });
        (lane, Flux::new(items).boxed())
    }
}

impl<T> Lane<T> {
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Hands over `items`, and the end if it has come.
    pub fn deliver(&self, items: &mut VecDeque<T>, end: Option<Result<()>>) {
        let waker = self.change(|state| {
            match state.dropped {
                true => {}
                false if state.items.is_empty() => std::mem::swap(&mut state.items, items),
                false => state.items.append(items),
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

struct Reader<T> {
    lane: Arc<Lane<T>>,
    taken: VecDeque<T>,
}

impl<T> Unpin for Reader<T> {}

impl<T: Send + 'static> Source for Reader<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let Self { lane, taken } = self.get_mut();
        loop {
            if taken.is_empty() {
                ready!(turn.poll_step());
                let (end, was_starving) = lane.change(|state| {
                    match state.items.len() {
                        ..=ITEMS_PER_TAKE => std::mem::swap(taken, &mut state.items),
                        _ => taken.extend(state.items.drain(..ITEMS_PER_TAKE)),
                    }
                    let waker = (taken.is_empty() && state.end.is_none()).then(|| turn.waker().clone());
                    (state.end.clone(), std::mem::replace(&mut state.waker, waker).is_some())
                });
                // The driver is often this very task, which would spin if it heard the same news again.
                if !was_starving {
                    lane.traffic.driver.wake();
                }
                if taken.is_empty() {
                    return end.map_or(Poll::Pending, |end| Poll::Ready(end.into()));
                }
                turn.spend(taken.len());
            }
            while let Some(item) = taken.pop_front() {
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
            (state.waker.take(), std::mem::take(&mut state.items))
        });
        self.lane.traffic.driver.wake();
    }
}
