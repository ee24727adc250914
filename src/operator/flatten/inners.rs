//! The running inners of a `flat_map` or a `merge`, and the items read ahead from them.

use super::PREFETCH;
use super::wake_set::WakeSet;
use crate::error::Error;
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
    runnable: VecDeque<usize>,
    /// If `ORDERED`, each occupied slot; otherwise the slot of each buffered item.
    order: VecDeque<usize>,
    woken: WakeSet,
    last_preempted: Option<usize>,
    turns_in_a_row: u8,
}

struct Slot<I: Source> {
    source: Pin<Box<Option<I>>>,
    waker: Waker,
    buffer: VecDeque<I::Item>,
}

impl<I: Source, const ORDERED: bool> Inners<I, ORDERED> {
    pub fn new() -> Self {
        let (slots, free, runnable, order, woken) = Default::default();
        Self { slots, free, runnable, order, woken, last_preempted: None, turns_in_a_row: 0 }
    }

    /// The inners that are running or have items left.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    #[inline]
    fn occupy(&mut self, inner: I) -> usize {
        let index = self.free.pop().unwrap_or_else(|| self.grow());
        self.slots[index].source.set(Some(inner));
        if ORDERED {
            self.order.push_back(index);
        }
        index
    }

    #[cold]
    fn grow(&mut self) -> usize {
        self.slots.push(Slot { source: Box::pin(None), waker: self.woken.next_waker(), buffer: VecDeque::new() });
        self.slots.len() - 1
    }

    /// Adds an inner without polling it.
    pub fn enqueue(&mut self, inner: I) {
        let index = self.occupy(inner);
        self.runnable.push_back(index);
    }

    /// Adds an inner and polls it.
    #[inline(always)]
    pub fn start<const EMIT: bool>(
        &mut self,
        inner: I,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        let index = self.occupy(inner);
        self.poll_slot::<EMIT>(index, turn, sink)
    }

    /// Queues the inners that were woken, and tells whether there are any.
    pub fn collect_woken(&mut self, turn: Turn<'_>) -> bool {
        if self.len() > 0 {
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
        while let Some(&index) = self.runnable.front() {
            if turn.budget() == 0 {
                return Break(Halt::Yielded);
            }
            self.runnable.pop_front();
            self.poll_slot::<EMIT>(index, turn, sink)?;
            turn.spend(1);
        }
        Continue(())
    }

    #[inline(always)]
    fn poll_slot<const EMIT: bool>(
        &mut self,
        index: usize,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        let slot = &mut self.slots[index];
        let Some(source) = slot.source.as_mut().as_pin_mut() else { return Continue(()) };
        let own_turn = turn.with_waker(&slot.waker);
        let polled = if EMIT && (!ORDERED || self.order.front() == Some(&index)) {
            source.poll_drain(own_turn, sink)
        } else {
            let before = slot.buffer.len();
            let polled = read_ahead(source, own_turn, &mut slot.buffer);
            if !ORDERED {
                self.order.extend(std::iter::repeat_n(index, slot.buffer.len() - before));
            }
            polled
        };
        match polled {
            Poll::Ready(Stop::Complete) => {
                slot.source.set(None);
                self.turns_in_a_row = 0;
                if !ORDERED && (EMIT || slot.buffer.is_empty()) {
                    self.free.push(index);
                }
                if ORDERED && EMIT { self.flush(turn, sink) } else { Continue(()) }
            }
            Poll::Ready(Stop::Paused) => {
                if !self.runnable.is_empty() {
                    turn.note_overlap();
                }
                self.runnable.push_front(index);
                Break(Halt::Paused)
            }
            Poll::Ready(Stop::Failed(error)) => Break(Halt::Failed(error)),
            Poll::Pending if turn.budget() == 0 => self.preempt(index),
            // Past tokio's own budget every inner would be polled in vain, and again in the next turn.
            Poll::Pending if !tokio::task::coop::has_budget_remaining() => Break(Halt::Yielded),
            Poll::Pending => {
                turn.note_overlap();
                Continue(())
            }
        }
    }

    #[cold]
    fn preempt(&mut self, index: usize) -> ControlFlow<Halt> {
        let again = self.last_preempted.replace(index) == Some(index);
        self.turns_in_a_row = if again { self.turns_in_a_row.saturating_add(1) } else { 0 };
        // Otherwise it is queued by its own wake-up, behind the others.
        if self.turns_in_a_row < TURNS_IN_A_ROW {
            self.runnable.push_front(index);
        }
        Break(Halt::Yielded)
    }

    /// Emits the buffered items whose turn has come.
    #[inline]
    pub fn flush(&mut self, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> ControlFlow<Halt> {
        while let Some(&index) = self.order.front() {
            let slot = &mut self.slots[index];
            if slot.buffer.len() == PREFETCH {
                self.runnable.push_back(index);
            }
            let item = slot.buffer.pop_front();
            let exhausted = slot.buffer.is_empty() && slot.source.is_none();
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
        if ORDERED && let Some(first_running) = self.order.iter().position(|&index| self.slots[index].source.is_some())
        {
            self.order.truncate(first_running + 1);
        }
        self.slots.iter_mut().for_each(|slot| slot.source.set(None));
    }
}

/// Fills `buffer`. A full buffer counts as waiting; `flush` queues the inner again when it makes room.
#[inline]
fn read_ahead<I: Source>(mut source: Pin<&mut I>, turn: Turn<'_>, buffer: &mut VecDeque<I::Item>) -> Poll<Stop> {
    if buffer.len() < PREFETCH {
        match source.as_mut().poll_drain(turn, &mut until_full(buffer)) {
            Poll::Ready(Stop::Paused) => {}
            polled => return polled,
        }
    }
    source.poll_progress(turn);
    Poll::Pending
}

#[inline]
fn until_full<T>(buffer: &mut VecDeque<T>) -> impl Sink<T> {
    |item| {
        buffer.push_back(item);
        if buffer.len() < PREFETCH { Continue(()) } else { Break(()) }
    }
}
