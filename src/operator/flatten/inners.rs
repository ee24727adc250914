//! The running inners of a `flat_map` or a `merge`, and the items read ahead from them.

use super::PREFETCH;
use super::wake_set::{Indices, WakeSet};
use crate::error::Error;
use crate::operator::thread::Local;
use crate::operator::thread::Seat;
use crate::protocol::{Sink, Source, Stop, Turn};
use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, Waker};

/// How many whole turns an inner that never waits may take before the others get one. Until then, synchronous inners
/// come out one after the other, as in Reactor.
const TURNS_IN_A_ROW: u8 = 8;

/// Why the inners cannot be polled further just now.
pub enum Halt {
    Paused,
    Yielded,
    Failed(Error),
}

/// With `ORDERED`, items come out in the order in which their inners started.
///
/// The methods take `EMIT`: whether the consumer is asking, or the items must be buffered.
pub struct Inners<I: Source, const ORDERED: bool> {
    /// Reused with their boxes and wakers, so that a steady stream of inners allocates nothing.
    slots: Vec<Slot<I>>,
    free: Vec<usize>,
    runnable: VecDeque<Indices>,
    /// If `ORDERED`, each occupied slot; otherwise the slot of each buffered item.
    order: VecDeque<usize>,
    woken: WakeSet,
    /// The inner that was interrupted with more to give. It goes first.
    current: Option<usize>,
    last_preempted: Option<usize>,
    turns_in_a_row: u8,
}

struct Slot<I: Source> {
    source: Pin<Box<Seat<I>>>,
    waker: Waker,
    buffer: VecDeque<I::Item>,
}

impl<I: Source, const ORDERED: bool> Inners<I, ORDERED> {
    pub fn new() -> Self {
        let (slots, free, runnable, order, woken) = Default::default();
        Self { slots, free, runnable, order, woken, current: None, last_preempted: None, turns_in_a_row: 0 }
    }

    /// The inners that are running or have items left.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// The slot for the next inner. It stays on the free list, where a short inner leaves it.
    #[inline(always)]
    fn next_slot(&mut self) -> usize {
        let index = self.free.last().copied().unwrap_or_else(|| self.grow());
        if ORDERED {
            self.order.push_back(index);
        }
        index
    }

    #[cold]
    fn grow(&mut self) -> usize {
        let index = self.slots.len();
        self.slots.push(Slot {
            source: Box::pin(Seat::vacant()),
            waker: self.woken.next_waker(),
            buffer: VecDeque::new(),
        });
        self.free.push(index);
        index
    }

    /// Adds an inner without polling it.
    pub fn enqueue(&mut self, inner: Local<I>) {
        let index = self.next_slot();
        self.slots[index].source.set(Seat::holding(inner));
        self.free.pop();
        self.runnable.push_back(Indices::only(index));
    }

    /// Has `fill` seat a new inner, and polls it.
    #[inline(always)]
    pub fn start<const EMIT: bool>(
        &mut self,
        fill: impl FnOnce(Pin<&mut Seat<I>>),
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        let index = self.next_slot();
        match self.poll_slot::<EMIT>(index, fill, turn, sink) {
            Some(Poll::Ready(Stop::Complete)) if EMIT && !ORDERED => Continue(()),
            polled => {
                self.free.pop();
                self.last_preempted = None;
                self.follow_up::<EMIT>(index, polled, turn, sink)
            }
        }
    }

    /// Queues the inners that were woken, and tells whether there are any.
    pub fn collect_woken(&mut self, turn: Turn<'_>) -> bool {
        if self.len() > 0 {
            turn.note_overlap();
            self.woken.collect(turn.waker(), &mut self.runnable);
        }
        !self.runnable.is_empty()
    }

    #[inline]
    pub fn poll_runnable<const EMIT: bool>(
        &mut self,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        while let Some(mut indices) = self.current.take().map(Indices::only).or_else(|| self.runnable.pop_front()) {
            while let Some(index) = indices.pop() {
                let polled = self.poll_slot::<EMIT>(index, |_| (), turn, sink);
                if let Break(halt) = self.follow_up::<EMIT>(index, polled, turn, sink) {
                    if !indices.is_empty() {
                        self.runnable.push_front(indices);
                    }
                    return Break(halt);
                }
            }
            turn.spend(1);
            if turn.budget() == 0 {
                return Break(Halt::Yielded);
            }
        }
        Continue(())
    }

    #[inline(always)]
    fn poll_slot<const EMIT: bool>(
        &mut self,
        index: usize,
        prepare: impl FnOnce(Pin<&mut Seat<I>>),
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> Option<Poll<Stop>> {
        let slot = &mut self.slots[index];
        let (mut seat, turn) = (slot.source.as_mut(), turn.with_waker(&slot.waker));
        prepare(seat.as_mut());
        if EMIT && (!ORDERED || self.order.front() == Some(&index)) {
            return seat.drain(turn, sink);
        }
        let before = slot.buffer.len();
        let polled = read_ahead(seat, turn, &mut slot.buffer);
        if !ORDERED {
            self.order.extend(std::iter::repeat_n(index, slot.buffer.len() - before));
        }
        polled
    }

    #[inline(always)]
    fn follow_up<const EMIT: bool>(
        &mut self,
        index: usize,
        polled: Option<Poll<Stop>>,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        match polled {
            None => Continue(()),
            Some(Poll::Ready(Stop::Complete)) if ORDERED && EMIT => self.flush(turn, sink),
            Some(Poll::Ready(Stop::Complete)) => {
                if !ORDERED && (EMIT || self.slots[index].buffer.is_empty()) {
                    self.free.push(index);
                }
                Continue(())
            }
            Some(Poll::Ready(Stop::Paused)) => {
                if self.len() > 1 {
                    turn.note_overlap();
                }
                self.current = Some(index);
                Break(Halt::Paused)
            }
            Some(Poll::Ready(Stop::Failed(error))) => Break(Halt::Failed(error)),
            Some(Poll::Pending) if turn.budget() == 0 => self.preempt(index),
            // Past tokio's own budget every inner would be polled in vain, and again in the next turn.
            Some(Poll::Pending) if !tokio::task::coop::has_budget_remaining() => Break(Halt::Yielded),
            Some(Poll::Pending) => Continue(()),
        }
    }

    #[cold]
    fn preempt(&mut self, index: usize) -> ControlFlow<Halt> {
        let again = self.last_preempted.replace(index) == Some(index);
        self.turns_in_a_row = if again { self.turns_in_a_row + 1 } else { 0 };
        // Otherwise it is queued by its own wake-up, behind the others.
        if self.turns_in_a_row < TURNS_IN_A_ROW {
            self.current = Some(index);
        } else {
            self.last_preempted = None;
        }
        Break(Halt::Yielded)
    }

    /// Emits the buffered items whose turn has come.
    #[inline]
    pub fn flush(&mut self, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> ControlFlow<Halt> {
        while let Some(&index) = self.order.front() {
            let slot = &mut self.slots[index];
            if slot.buffer.len() == PREFETCH {
                self.runnable.push_back(Indices::only(index));
            }
            let item = slot.buffer.pop_front();
            let exhausted = slot.buffer.is_empty() && slot.source.is_vacant();
            if exhausted {
                self.free.push(index);
            }
            if exhausted || !ORDERED {
                self.order.pop_front();
            }
            match item.map(&mut *sink) {
                Some(Break(())) => {
                    turn.note_overlap();
                    return Break(Halt::Paused);
                }
                None if !exhausted => break,
                _ => {}
            }
        }
        Continue(())
    }

    /// Drops every running inner. Buffered items stay, except those that would come out ahead of a lost one.
    pub fn cancel(&mut self) {
        if ORDERED
            && let Some(first_running) = self.order.iter().position(|&index| !self.slots[index].source.is_vacant())
        {
            self.order.truncate(first_running + 1);
        }
        self.slots.iter_mut().for_each(|slot| slot.source.set(Seat::vacant()));
    }
}

/// Fills `buffer`. A full buffer counts as waiting; `flush` queues the inner again when it makes room.
#[inline]
fn read_ahead<I: Source>(
    mut seat: Pin<&mut Seat<I>>,
    turn: Turn<'_>,
    buffer: &mut VecDeque<I::Item>,
) -> Option<Poll<Stop>> {
    if buffer.len() < PREFETCH {
        match seat.as_mut().drain(turn, &mut until_full(buffer))? {
            Poll::Ready(Stop::Paused) => {}
            polled => return Some(polled),
        }
    }
    seat.poll_progress(turn);
    Some(Poll::Pending)
}

#[inline]
fn until_full<T>(buffer: &mut VecDeque<T>) -> impl Sink<T> {
    |item| {
        buffer.push_back(item);
        if buffer.len() < PREFETCH { Continue(()) } else { Break(()) }
    }
}
