//! The running inners of a `flat_map` or a `merge`, and the items read ahead from them.

use super::PREFETCH;
use super::wake_set::{Indices, WakeSet};
use crate::error::Error;
use crate::operator::thread::{Local, Seat};
use crate::protocol::{Sink, Source, Stop, Turn};
use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, Waker};

/// How many whole turns an inner that never waits may take before the others get one. Until then, synchronous inners
/// come out one after the other, as in Reactor.
const TURNS_IN_A_ROW: u8 = 8;

/// An inner whose buffer was full is read again when this many items are left in it, as in Reactor.
const REFILL_AT: usize = PREFETCH / 4;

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
    /// In groups, so that the hot loops find the next index in a register. They are reused in the order in which they
    /// were freed, so that inners that are woken together are mostly polled in the order in which they started.
    free: VecDeque<Indices>,
    occupied: usize,
    runnable: VecDeque<Indices>,
    /// If `ORDERED`, each occupied slot; otherwise the slot of each buffered item.
    order: VecDeque<usize>,
    woken: WakeSet,
    /// The inner that was interrupted with more to give. It goes first.
    current: Option<usize>,
    /// The inner that last ran out of budget, and how often in a row.
    preempted: Option<(usize, u8)>,
}

struct Slot<I: Source> {
    seat: Pin<Box<Seat<I>>>,
    waker: Waker,
    buffer: VecDeque<I::Item>,
}

/// What became of a slot when it was polled.
enum Polled {
    /// Its inner completed and left nothing behind.
    Freed,
    Other(Option<Poll<Stop>>),
}

impl<I: Source, const ORDERED: bool> Inners<I, ORDERED> {
    #[inline]
    pub fn new() -> Self {
        let (slots, free, runnable, order, woken) = Default::default();
        Self { slots, free, occupied: 0, runnable, order, woken, current: None, preempted: None }
    }

    /// The inners that are running or have items left.
    #[inline]
    pub fn len(&self) -> usize {
        self.occupied
    }

    #[cold]
    fn grow(&mut self) -> usize {
        self.slots.push(Slot {
            seat: Box::pin(Seat::vacant()),
            waker: self.woken.next_waker(),
            buffer: VecDeque::new(),
        });
        self.slots.len() - 1
    }

    #[inline(always)]
    fn occupy(&mut self, index: usize) {
        self.occupied += 1;
        if ORDERED {
            self.order.push_back(index);
        }
    }

    #[inline(always)]
    fn release(&mut self, indices: Indices) {
        self.occupied -= indices.len();
        if !indices.is_empty() && !self.free.back_mut().is_some_and(|last| last.absorb(indices)) {
            self.free.push_back(indices);
        }
    }

    /// Adds an inner without polling it.
    pub fn enqueue(&mut self, inner: Local<I>) {
        let index = self.grow();
        self.slots[index].seat.set(Seat::holding(inner));
        self.occupy(index);
        self.runnable.push_back(Indices::only(index));
    }

    /// Has `fill` seat new inners, and polls each, until `limit` are running or it has none left.
    #[inline(always)]
    pub fn start_up_to<const EMIT: bool>(
        &mut self,
        limit: usize,
        mut fill: impl FnMut(Pin<&mut Seat<I>>) -> bool,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        let mut free = Indices::NONE;
        let mut flow = Continue(());
        'starting: while flow.is_continue() && self.occupied < limit {
            if free.is_empty() {
                free = self.free.pop_front().unwrap_or_else(|| Indices::only(self.grow()));
            }
            let index = free.first();
            let is_head = !ORDERED || self.order.is_empty();
            let slot = &mut self.slots[index];
            let (mut seat, own_turn) = (slot.seat.as_mut(), turn.with_waker(&slot.waker));
            // An inner that completes at once leaves its slot to the next, without any bookkeeping.
            let polled = loop {
                if !fill(seat.as_mut()) {
                    break 'starting;
                }
                match poll_seat::<_, EMIT, ORDERED>(
                    seat.as_mut(),
                    &mut slot.buffer,
                    index,
                    is_head,
                    &mut self.order,
                    own_turn,
                    sink,
                ) {
                    Polled::Freed => {}
                    Polled::Other(polled) => break polled,
                }
            };
            free.remove_first();
            self.occupy(index);
            flow = self.follow_up(index, polled, true, turn);
        }
        if !free.is_empty() {
            self.free.push_front(free);
        }
        flow
    }

    /// Queues the inners that were woken, and tells whether there are any.
    #[inline]
    pub fn collect_woken(&mut self, turn: Turn<'_>) -> bool {
        if self.occupied > 0 {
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
            let mut freed = indices.none_nearby();
            let mut flow = Continue(());
            while flow.is_continue() && !indices.is_empty() {
                let index = indices.first();
                indices.remove_first();
                let is_head = !ORDERED || self.order.front() == Some(&index);
                let Slot { seat, waker, buffer } = &mut self.slots[index];
                match poll_seat::<_, EMIT, ORDERED>(
                    seat.as_mut(),
                    buffer,
                    index,
                    is_head,
                    &mut self.order,
                    turn.with_waker(waker),
                    sink,
                ) {
                    Polled::Freed if ORDERED => flow = self.flush(turn, sink),
                    Polled::Freed => freed.insert(index),
                    Polled::Other(polled) => flow = self.follow_up(index, polled, false, turn),
                }
            }
            self.release(freed);
            if !indices.is_empty() {
                self.runnable.push_front(indices);
            }
            flow?;
            turn.spend(1);
            // Past tokio's own budget the other inners would be polled in vain, and again in the next turn.
            if turn.budget() == 0 || !tokio::task::coop::has_budget_remaining() {
                return Break(Halt::Yielded);
            }
        }
        Continue(())
    }

    #[inline(always)]
    fn follow_up(
        &mut self,
        index: usize,
        polled: Option<Poll<Stop>>,
        is_new: bool,
        turn: Turn<'_>,
    ) -> ControlFlow<Halt> {
        match polled {
            None | Some(Poll::Ready(Stop::Complete)) => Continue(()),
            Some(Poll::Ready(Stop::Paused)) => {
                if self.occupied > 1 {
                    turn.note_overlap();
                }
                self.current = Some(index);
                Break(Halt::Paused)
            }
            Some(Poll::Ready(Stop::Failed(error))) => Break(Halt::Failed(error)),
            Some(Poll::Pending) if turn.budget() == 0 => self.preempt(index, is_new),

            Some(Poll::Pending) => Continue(()),
        }
    }

    #[cold]
    fn preempt(&mut self, index: usize, is_new: bool) -> ControlFlow<Halt> {
        let earlier = self.preempted.filter(|&(last, _)| last == index && !is_new).map_or(0, |(_, turns)| turns);
        // Past its share it is queued by its own wake-up, behind the others.
        self.preempted = (earlier < TURNS_IN_A_ROW).then_some((index, earlier + 1));
        self.current = self.preempted.map(|_| index);
        Break(Halt::Yielded)
    }

    /// Emits the buffered items whose turn has come.
    #[inline]
    pub fn flush(&mut self, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> ControlFlow<Halt> {
        while let Some(&index) = self.order.front() {
            let slot = &mut self.slots[index];
            if slot.buffer.len() == REFILL_AT {
                self.runnable.push_back(Indices::only(index));
            }
            let item = slot.buffer.pop_front();
            let exhausted = slot.buffer.is_empty() && slot.seat.is_vacant();
            if exhausted {
                self.release(Indices::only(index));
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
        if ORDERED && let Some(first_running) = self.order.iter().position(|&index| !self.slots[index].seat.is_vacant())
        {
            self.order.truncate(first_running + 1);
        }
        self.slots.iter_mut().for_each(|slot| slot.seat.set(Seat::vacant()));
    }
}

/// Drains an inner into `sink` if it is its turn, and otherwise into its buffer.
#[inline(always)]
fn poll_seat<I: Source, const EMIT: bool, const ORDERED: bool>(
    seat: Pin<&mut Seat<I>>,
    buffer: &mut VecDeque<I::Item>,
    index: usize,
    is_head: bool,
    order: &mut VecDeque<usize>,
    turn: Turn<'_>,
    sink: &mut impl Sink<I::Item>,
) -> Polled {
    let direct = EMIT && is_head;
    let polled = if direct {
        seat.drain(turn, sink)
    } else {
        let before = buffer.len();
        let polled = read_ahead(seat, turn, buffer);
        if !ORDERED {
            order.extend(std::iter::repeat_n(index, buffer.len() - before));
        }
        polled
    };
    match polled {
        Some(Poll::Ready(Stop::Complete)) if direct || !ORDERED && buffer.is_empty() => Polled::Freed,
        polled => Polled::Other(polled),
    }
}

/// Fills `buffer`. A full buffer counts as waiting; `flush` queues the inner again when it has made room.
#[inline(always)]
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
