//! The side inputs of one operator. Only those that were woken are polled.

use super::streak::Streak;
use crate::error::Result;
use crate::operator::flatten::wake_set::{Indices, WakeSet};
use crate::protocol::{BoxSource, Source, Turn};
use slab::Slab;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Poll, Waker};
use tokio::task::coop::has_budget_remaining;

/// Names a side input, and nothing once that has ended.
#[derive(Clone, Copy, PartialEq)]
pub struct SideId {
    /// Counts from 0 for the inputs that are added at the start.
    pub index: usize,
    serial: u64,
}

pub struct Sides<V> {
    sides: Slab<Side<V>>,
    wakers: Vec<Waker>,
    wake_set: WakeSet,
    woken: VecDeque<Indices>,
    runnable: VecDeque<SideId>,
    added: u64,
    /// Whether an input has been woken after a wait. From then on there is no synchronous order to keep.
    is_asynchronous: bool,
}

struct Side<V> {
    source: BoxSource<V>,
    serial: u64,
    queued: bool,
    paused: bool,
    /// Whether a request for an item is outstanding, which may be seen through while the consumer is busy.
    asked: bool,
    has_waited: bool,
    streak: Streak,
}

impl<V> Default for Sides<V> {
    fn default() -> Self {
        let (sides, wakers, wake_set, woken, runnable) = Default::default();
        Self { sides, wakers, wake_set, woken, runnable, added: 0, is_asynchronous: false }
    }
}

impl<V: Send + 'static> Sides<V> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sides.is_empty()
    }

    #[inline]
    pub fn has_runnable(&self) -> bool {
        !self.runnable.is_empty()
    }

    /// Whether an input is queued or has been woken.
    #[inline]
    pub(super) fn need_attention(&self) -> bool {
        self.has_runnable() || !self.is_empty() && self.wake_set.has_news()
    }

    pub(super) fn add_first(&mut self, source: BoxSource<V>, asked: bool) {
        self.add(source, asked);
        self.runnable.rotate_right(1);
    }

    pub fn add(&mut self, source: BoxSource<V>, asked: bool) {
        self.added += 1;
        let (queued, paused, has_waited, streak) = Default::default();
        let index = self.sides.insert(Side { source, serial: self.added, queued, paused, asked, has_waited, streak });
        if index == self.wakers.len() {
            self.wakers.push(self.wake_set.next_waker());
        }
        self.queue(index);
    }

    pub fn cancel_all(&mut self) {
        self.sides.retain(|_, _| false);
        self.runnable.clear();
    }

    pub fn take_and_cancel_others(&mut self, id: SideId) -> BoxSource<V> {
        let side = self.sides.remove(id.index);
        self.cancel_all();
        side.source
    }

    /// A paused input is not read, but its work in flight goes on.
    pub fn set_paused(&mut self, index: usize, paused: bool) {
        if self.sides.get_mut(index).is_some_and(|side| std::mem::replace(&mut side.paused, paused) && !paused) {
            self.queue(index);
        }
    }

    fn queue(&mut self, index: usize) {
        if let Some(side) = self.sides.get_mut(index).filter(|side| !side.queued) {
            side.queued = true;
            self.is_asynchronous |= side.has_waited;
            self.runnable.push_back(SideId { index, serial: side.serial });
        }
    }

    /// Queues the inputs that were woken, and tells whether any are queued.
    #[inline]
    pub fn collect_woken(&mut self, turn: Turn<'_>) -> bool {
        if !self.is_empty() {
            self.wake_set.collect(turn.waker(), &mut self.woken);
        }
        while let Some(mut indices) = self.woken.pop_front() {
            while !indices.is_empty() {
                self.queue(indices.first());
                indices.remove_first();
            }
        }
        self.has_runnable()
    }

    /// The next signal of the first queued input, which stays first until it would wait or must give way. Without
    /// `unasked`, it stops at an input that has no request outstanding.
    pub fn next_signal(&mut self, unasked: bool, turn: Turn<'_>) -> Option<(SideId, Option<Result<V>>)> {
        while let Some(&id) = self.runnable.front().filter(|_| turn.budget() > 0) {
            if let Some(side) = self.sides.get_mut(id.index).filter(|side| side.serial == id.serial) {
                if side.streak.is_long() || side.streak.has_many_answers() {
                    side.streak = Streak::default();
                    self.runnable.rotate_left(1);
                    continue;
                }
                let (source, own_turn) = (Pin::new(&mut side.source), turn.with_waker(&self.wakers[id.index]));
                if side.paused {
                    source.poll_progress(own_turn);
                    turn.spend(if has_budget_remaining() { 0 } else { usize::MAX });
                } else if !unasked && !side.asked {
                    return None;
                } else if let Poll::Ready(signal) = source.poll_next(own_turn) {
                    side.asked = false;
                    side.streak.signals += 1;
                    if !matches!(signal, Some(Ok(_))) {
                        self.sides.remove(id.index);
                        self.runnable.pop_front();
                    }
                    turn.spend(1);
                    return Some((id, signal));
                } else if turn.budget() == 0 || !has_budget_remaining() {
                    side.asked = true;
                    side.streak.turns += 1;
                    turn.spend(usize::MAX);
                    // It may have more to give, so it keeps its place for now. Later its own wake-up queues it.
                    if !side.streak.is_long() {
                        return None;
                    }
                } else {
                    (side.asked, side.has_waited) = (true, true);
                }
                (side.queued, side.streak) = (false, Streak::default());
                turn.spend(1);
            }
            self.runnable.pop_front();
        }
        None
    }

    /// The rule has emitted something for this input's last signal.
    #[inline]
    pub(super) fn note_answer(&mut self, id: SideId) {
        if self.is_asynchronous
            && let Some(side) = self.sides.get_mut(id.index)
        {
            side.streak.answers += 1;
        }
    }

    /// For the queued inputs that cannot be read just now.
    pub fn poll_progress(&mut self, turn: Turn<'_>) {
        for id in &self.runnable {
            if let Some(side) = self.sides.get_mut(id.index) {
                Pin::new(&mut side.source).poll_progress(turn.with_waker(&self.wakers[id.index]));
            }
        }
    }
}
