//! The queue from which rails take their work.

use super::Spinner;
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::Shareable;
use crate::sync::Mutex;
use futures_util::{Sink, Stream};
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

const ITEMS_PER_RAIL: usize = 256;

/// A rail takes more items at once while a batch takes less than this, so that cheap items share a lock and dear ones
/// never wait behind each other.
const BATCH_TIME: Duration = Duration::from_micros(100);
const MAX_BATCH: usize = 64;

/// With `in_turn` each rail gets every so many items, and otherwise an item goes to the first rail that is free.
pub fn rail_queue<T>(rails: usize, in_turn: bool) -> (RailWriter<T>, Vec<RailReader<T>>) {
    let state = State {
        items: (0..if in_turn { rails } else { 1 }).map(|_| Some(VecDeque::new())).collect(),
        next: 0,
        end: None,
        writer: None,
        waiting: vec![None; rails],
        any_waiting: false,
        rails_left: rails,
    };
    let capacity = rails.saturating_mul(ITEMS_PER_RAIL) / state.items.len();
    let queue = Arc::new(Queue { state: Mutex::new(state), capacity });
    let reader = |index| RailReader {
        queue: queue.clone(),
        index,
        batch: 1,
        took_at: None,
        ran_dry_at: None,
        spinner: Spinner::default(),
    };
    let readers = (0..rails).map(reader).collect();
    (RailWriter(queue), readers)
}

struct Queue<T> {
    state: Mutex<State<T>>,
    /// Of each list in `items`.
    capacity: usize,
}

struct State<T> {
    /// One list for all rails, or one for each, until that has ended.
    items: Vec<Option<VecDeque<T>>>,
    /// The list that gets the next item.
    next: usize,
    end: Option<Result<()>>,
    writer: Option<Waker>,
    waiting: Vec<Option<Waker>>,
    any_waiting: bool,
    rails_left: usize,
}

impl<T> State<T> {
    fn items_of(&mut self, rail: usize) -> &mut VecDeque<T> {
        let list = rail % self.items.len();
        self.items[list].as_mut().expect("a list lasts as long as its rails")
    }

    fn is_dry(&mut self, rail: usize) -> bool {
        self.items_of(rail).is_empty() && self.end.is_none()
    }

    /// Moves `next` on to a list that has room, if any has.
    fn find_room(&mut self, capacity: usize) -> bool {
        let mut lists = (self.next..self.items.len()).chain(0..self.next);
        let found = lists.find(|&list| self.items[list].as_ref().is_some_and(|items| items.len() < capacity));
        found.map(|list| self.next = list).is_some()
    }
}

impl<T> Queue<T> {
    /// The first end counts. The rails finish what the source made before it.
    fn end(&self, end: impl FnOnce() -> Result<()>) {
        self.change_and_wake_rails(|state| _ = state.end.get_or_insert_with(end));
    }

    fn change_and_wake_rails(&self, change: impl FnOnce(&mut State<T>)) {
        let mut state = self.state.lock();
        change(&mut state);
        if std::mem::take(&mut state.any_waiting) {
            let wakers: Vec<_> = state.waiting.iter_mut().filter_map(Option::take).collect();
            drop(state);
            wakers.into_iter().for_each(Waker::wake);
        }
    }
}

#[derive(Debug)]
pub struct NoRailLeft;

impl std::fmt::Display for NoRailLeft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("every rail has ended")
    }
}

impl std::error::Error for NoRailLeft {}

pub struct RailWriter<T>(Arc<Queue<T>>);

impl<T: Send + 'static> RailWriter<T> {
    /// Ends the rails with an error, after the items before it.
    pub fn failer(&self) -> impl Fn(&Error) + Shareable + use<T> {
        let queue = self.0.clone();
        move |error| queue.end(|| Err(error.clone()))
    }
}

impl<T> Sink<T> for RailWriter<T> {
    type Error = NoRailLeft;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), NoRailLeft>> {
        let mut state = self.0.state.lock();
        match (state.rails_left, state.find_room(self.0.capacity)) {
            (0, _) => Poll::Ready(Err(NoRailLeft)),
            (_, true) => Poll::Ready(Ok(())),
            (_, false) => {
                state.writer = Some(cx.waker().clone());
                Poll::Pending
            }
        }
    }

    fn start_send(self: Pin<&mut Self>, item: T) -> Result<(), NoRailLeft> {
        self.0.change_and_wake_rails(|state| {
            // The rail for which there was room may have ended since.
            let list = if state.find_room(usize::MAX) { state.items[state.next].as_mut() } else { None };
            list.into_iter().zip([item]).for_each(|(items, item)| items.push_back(item));
            state.next = (state.next + 1) % state.items.len();
        });
        Ok(())
    }

    /// This is when the source waits, and the last rail may end meanwhile.
    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), NoRailLeft>> {
        let mut state = self.0.state.lock();
        state.writer = Some(cx.waker().clone());
        Poll::Ready(if state.rails_left == 0 { Err(NoRailLeft) } else { Ok(()) })
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), NoRailLeft>> {
        self.0.end(|| Ok(()));
        Poll::Ready(Ok(()))
    }
}

impl<T> Drop for RailWriter<T> {
    fn drop(&mut self) {
        self.0.end(|| Err(Error::of_kind(ErrorKind::Abandoned, "the source of this rail was lost")));
    }
}

/// Gives batches of items.
pub struct RailReader<T> {
    queue: Arc<Queue<T>>,
    index: usize,
    batch: usize,
    took_at: Option<Instant>,
    ran_dry_at: Option<Instant>,
    spinner: Spinner,
}

impl<T> Stream for RailReader<T> {
    type Item = Result<Vec<T>>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { queue, index, batch, took_at, ran_dry_at, spinner } = self.get_mut();
        let now = Instant::now();
        match took_at.take().map(|at| now - at) {
            Some(took) if took < BATCH_TIME / 2 => *batch = (*batch * 2).min(MAX_BATCH),
            Some(took) if took > BATCH_TIME => *batch = 1,
            _ => {}
        }
        let mut state = queue.state.lock();
        // A source that wakes a rail for every item is slower than the rails, and so would never stop doing so.
        if state.is_dry(*index) && ran_dry_at.replace(now).is_some_and(|last| now - last < BATCH_TIME) {
            drop(state);
            spinner.wait_for(true, || !queue.state.lock().is_dry(*index));
            state = queue.state.lock();
        }
        if state.is_dry(*index) {
            (state.waiting[*index], state.any_waiting) = (Some(cx.waker().clone()), true);
            return Poll::Pending;
        }
        let rails_of_list = state.waiting.len() / state.items.len();
        let list = state.items_of(*index);
        if list.is_empty() {
            return Poll::Ready(state.end.clone().and_then(Result::err).map(Err));
        }
        let count = list.len().div_ceil(rails_of_list).min(*batch);
        let items: Vec<T> = list.drain(..count).collect();
        let has_room = list.len() <= queue.capacity / 2 && list.len() + count > queue.capacity / 2;
        let writer = state.writer.take_if(|_| has_room);
        drop(state);
        writer.into_iter().for_each(Waker::wake);
        *took_at = Some(now);
        Poll::Ready(Some(Ok(items)))
    }
}

impl<T> Drop for RailReader<T> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.rails_left -= 1;
        let is_last = state.rails_left == 0;
        let _unread = if state.items.len() > 1 { state.items[self.index].take() } else { None };
        let writer = state.writer.take_if(|_| is_last);
        drop(state);
        writer.into_iter().for_each(Waker::wake);
    }
}
