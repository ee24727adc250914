//! The running inners of a `flat_map` or a `merge`, and the signals read ahead from them.

use super::PREFETCH;
use crate::error::{Error, Result};
use crate::operator::inputs::{InputQueue, MAIN, WakeQueue, is_delayed};
use crate::operator::thread::ChildSlot;
use crate::plumbing::{
    Cause, Consumer, Hint, Horizon, Note, Notes, Origin, PollContext, SignalQueue, Source, Stamp, Stamper, Stop,
};
use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, Waker};
use tokio::task::coop::has_budget_remaining;

/// With `ORDERED`, items come out in the order in which their inners started.
pub struct Inners<I: Source, const ORDERED: bool> {
    /// Reused with their boxes and wakers, so that a steady stream of inners allocates nothing.
    pub slots: Vec<Slot<I>>,
    free: Vec<usize>,
    /// The inners that are running or have items left.
    pub occupied: usize,
    /// If `ORDERED`, the occupied slots.
    order: VecDeque<usize>,
    pub queue: InputQueue,
    /// Whether the upstream is to be queued when a slot is freed.
    pub upstream_needs_room: bool,
    /// The latest stamp that any input has completed with.
    pub completed_at: Option<Stamp>,
    /// The first error. Its stamp is the queue's own, so the signals from before it come out first.
    pub failure: Option<Error>,
    /// Its stamp, once those have come out.
    pub failed_at: Option<Stamp>,
    /// Whether the inners were made of the windows or groups of a stream that has failed.
    pub are_failing_groups: bool,
    /// Whether the queue may hold inners that were started while the consumer was busy.
    pub has_started_ahead: bool,
    any_has_waited: bool,
    are_groups: bool,
    upstream_stamper: Stamper,
}

pub struct Slot<I: Source> {
    pub child: Pin<Box<ChildSlot<I>>>,
    pub waker: Waker,
    ahead: SignalQueue<I::Item>,
    has_waited: bool,
    is_delayed: bool,
    /// The hot signal that reading ahead has stopped in the middle of.
    cause: Cause,
}

/// Why the inners cannot be polled further just now.
#[derive(Clone, Copy, PartialEq)]
pub enum Halt {
    Paused,
    Yielded,
    Idle,
    /// An error is the oldest signal.
    Failed,
}

impl<I: Source, const ORDERED: bool> Inners<I, ORDERED> {
    #[inline]
    pub fn new() -> Self {
        let (slots, free, order, queue) = Default::default();
        Self {
            slots,
            free,
            occupied: 0,
            order,
            queue,
            upstream_needs_room: false,
            completed_at: None,
            failure: None,
            failed_at: None,
            are_failing_groups: false,
            has_started_ahead: false,
            any_has_waited: false,
            are_groups: false,
            upstream_stamper: Stamper::default(),
        }
    }

    /// A vacant slot, which stays free until `occupy` is called.
    #[inline(always)]
    pub fn vacancy(&mut self, wakes: &WakeQueue) -> usize {
        self.free.last().copied().unwrap_or_else(|| self.grow(wakes))
    }

    #[cold]
    fn grow(&mut self, wakes: &WakeQueue) -> usize {
        let (index, child) = (self.slots.len(), Box::pin(ChildSlot::vacant()));
        self.slots.push(Slot {
            child,
            waker: wakes.waker(index),
            ahead: SignalQueue::default(),
            has_waited: false,
            is_delayed: false,
            cause: Cause::default(),
        });
        self.free.push(index);
        index
    }

    #[inline(always)]
    pub fn occupy(&mut self, index: usize) {
        self.free.pop();
        self.occupied += 1;
        self.slots[index].has_waited = false;
        if ORDERED {
            self.order.push_back(index);
        }
    }

    #[inline(always)]
    fn release(&mut self, index: usize) {
        self.free.push(index);
        self.occupied -= 1;
        if ORDERED {
            self.order.pop_front();
        }
        self.make_room();
    }

    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.upstream_needs_room {
            self.upstream_needs_room = false;
            self.queue.push(MAIN);
            self.queue.attend_later(MAIN);
        }
    }

    /// The stamp for what follows from the upstream's next signal, which is later than that of the signal before.
    #[inline]
    pub fn in_order(&mut self, stamp: Option<Stamp>) -> Option<Stamp> {
        stamp.map(|stamp| if stamp.is_timer() { stamp } else { self.upstream_stamper.next(Some(stamp), Origin::Made) })
    }

    /// Whether anything may have to go on while the consumer is busy. A lone inner that never waits can wait for it.
    #[inline]
    pub fn has_overlap(&self) -> bool {
        self.occupied > usize::from(!self.any_has_waited && !self.queue.is_ordered())
    }

    /// Whether the items of a new inner would be the next to come out.
    #[inline]
    pub fn has_no_head(&self) -> bool {
        !ORDERED || self.order.is_empty()
    }

    #[inline]
    fn is_head(&self, index: usize) -> bool {
        !ORDERED || self.order.front() == Some(&index)
    }

    /// Begins to keep order, with the upstream too, and does nothing if it has.
    #[cold]
    pub fn keep_order(&mut self) {
        if !self.queue.is_ordered() {
            let running = self.slots.iter().enumerate().filter(|(_, slot)| !slot.child.is_vacant());
            self.queue.keep_order(running.map(|(index, _)| index));
        }
    }

    /// Polls the upstream again, so that it stamps its signals.
    #[cold]
    pub fn on_first_hot_source(&mut self) {
        self.keep_order();
        self.queue.push(MAIN);
        self.queue.attend_later(MAIN);
    }

    #[inline]
    pub fn learn(&mut self, index: usize, notes: Notes) {
        self.are_groups |= notes.has(Note::Groups);
        if self.queue.learn(index, notes) {
            self.on_first_hot_source();
        }
    }

    /// Gives an inner its turn: what was read ahead from it, and then itself.
    #[inline(always)]
    pub fn drain(
        &mut self,
        mut index: usize,
        horizon: &Horizon<'_>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<I::Item>,
    ) -> Option<Halt> {
        if !self.is_head(index) {
            let granted = self.queue.granted();
            self.queue.withdraw(index);
            // Its items wait for their turn anyway, but an error of its own would not.
            if let Some(report) = self.read_ahead(index, true, cx).filter(|_| self.queue.is_ordered()) {
                self.queue.schedule_report(index, report, granted);
            }
            return None;
        }
        loop {
            let (Slot { child, waker, ahead, cause, .. }, budget) = (&mut self.slots[index], cx.budget());
            let polled = match ahead.has_signal() {
                true => drain_ahead(ahead, cx, consumer),
                false => None,
            };
            let polled = polled.or_else(|| cause.poll_take(cx).is_pending().then_some(Poll::Pending));
            let Some(polled) = polled.or_else(|| child.as_mut().drain(cx.with_waker(waker), consumer)) else {
                self.queue.forget(index);
                return None;
            };
            let is_complete = matches!(polled, Poll::Ready(Stop::Complete));
            let halt = self.follow_up(index, polled, budget, horizon, cx);
            match self.order.front() {
                Some(&next) if ORDERED && is_complete && self.slots[next].ahead.has_signal() => index = next,
                _ => return halt,
            }
            if self.queue.is_ordered() || cx.budget() == 0 {
                self.promote(index, cx.stamp().filter(|_| self.queue.is_ordered()));
                return None;
            }
        }
    }

    /// What an inner has held back comes out when the one before it completes.
    #[cold]
    fn promote(&mut self, index: usize, stamp: Option<Stamp>) {
        if let Some(stamp) = stamp {
            self.slots[index].ahead.delay_to(stamp);
        }
        self.queue.push_first(index, stamp.filter(|stamp| !stamp.is_timer()));
    }

    /// Ends a poll of an inner that emits, which began with `budget`.
    #[inline(always)]
    pub fn follow_up(
        &mut self,
        index: usize,
        polled: Poll<Stop>,
        budget: usize,
        horizon: &Horizon<'_>,
        cx: PollContext<'_>,
    ) -> Option<Halt> {
        let is_plain = !self.queue.is_tracked() && self.queue.current() != Some(index);
        match polled {
            Poll::Ready(Stop::Complete) if is_plain => self.release(index),
            Poll::Pending if is_plain && horizon.is_silent() && !cx.has_yielded() && has_budget_remaining() => {
                (self.slots[index].has_waited, self.any_has_waited) = (true, true);
            }
            polled => return self.end_turn(index, polled, budget.saturating_sub(cx.budget()), horizon, cx),
        }
        None
    }

    fn end_turn(
        &mut self,
        index: usize,
        polled: Poll<Stop>,
        steps: usize,
        horizon: &Horizon<'_>,
        cx: PollContext<'_>,
    ) -> Option<Halt> {
        let (report, notes) = horizon.take();
        // The upstream has been starting inners in its turn, and goes on after this one.
        if self.queue.current() == Some(MAIN) {
            self.queue.withdraw(MAIN);
            self.queue.push(MAIN);
            self.queue.attend_later(index);
            self.queue.attend_later(MAIN);
        }
        self.learn(index, notes);
        let halt = match polled.map(Stop::into_end) {
            Poll::Ready(None) => Halt::Paused,
            // Past tokio's own budget the other inners would be polled in vain, and again in the next turn.
            Poll::Pending if cx.has_yielded() || !has_budget_remaining() => Halt::Yielded,
            Poll::Pending => {
                (self.slots[index].has_waited, self.any_has_waited) = (true, true);
                self.queue.waits(index, report, notes);
                return None;
            }
            Poll::Ready(Some(end)) => {
                self.queue.forget(index);
                self.on_end(index, end, cx.stamp(), true);
                return None;
            }
        };
        self.queue.has_more(index, cx.stamp(), steps, is_delayed(report, notes));
        Some(halt)
    }

    /// For an inner that has no item left.
    fn on_end(&mut self, index: usize, end: Result<()>, stamp: Option<Stamp>, had_turn: bool) {
        self.slots[index].child.set(ChildSlot::vacant());
        match end {
            Ok(()) => self.release(index),
            Err(_) if had_turn => self.drop_started_ahead(index),
            Err(_) => {}
        }
        self.on_upstream_end(end, stamp);
    }

    #[inline]
    pub fn on_upstream_end(&mut self, end: Result<()>, stamp: Option<Stamp>) {
        let stamp = stamp.filter(|_| self.queue.has_hot_input());
        match end {
            Ok(()) => self.completed_at = self.completed_at.max(stamp),
            Err(error) => self.fail(error, stamp.unwrap_or_else(|| Stamp::now(Origin::Made))),
        }
    }

    /// An inner has failed in its turn. A consumer that does not wait would not have started those that never waited.
    #[cold]
    fn drop_started_ahead(&mut self, failed: usize) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let is_stamped = self.queue.is_input_hot(index) || self.queue.cause(index).is_some();
            if index != failed && !slot.has_waited && !is_stamped && slot.ahead.front_stamp().is_none() {
                slot.ahead = SignalQueue::default();
                if !slot.child.is_remote() {
                    slot.child.set(ChildSlot::vacant());
                }
            }
        }
    }

    /// Cancels the inners that can have nothing from before the error.
    #[cold]
    fn fail(&mut self, error: Error, stamp: Stamp) {
        if self.failure.is_none() || self.queue.own.is_some_and(|first| stamp < first) {
            (self.failure, self.queue.own) = (Some(error), Some(stamp));
        }
        self.keep_order();
        self.queue.push(MAIN);
        self.queue.attend_later(MAIN);
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let is_waiting = slot.has_waited && slot.ahead.len() < PREFETCH && !self.queue.has_turn(index);
            if is_waiting && !self.are_groups && !self.queue.is_input_hot(index) && !slot.child.is_remote() {
                slot.child.set(ChildSlot::vacant());
            }
        }
    }

    /// Cancels all inners but the windows and groups of a stream that has failed, and tells whether any are left. The
    /// items that those were given before the error come out before it.
    #[cold]
    pub fn retain_failing(&mut self, cx: PollContext<'_>) -> bool {
        let indices = if ORDERED { Vec::from(self.order.clone()) } else { Vec::from_iter(0..self.slots.len()) };
        let (mut any_left, mut is_after_gap) = (false, false);
        for index in indices {
            let Slot { child, waker, ahead, .. } = &mut self.slots[index];
            let notes = cx.with_waker(waker).inspect(|cx| child.as_mut().poll_progress(cx));
            // An inner on another thread cannot be asked.
            let is_failing = notes.has(Note::Failing) || self.are_failing_groups && child.is_remote();
            let is_left = is_failing || any_left && ORDERED && ahead.end().is_some();
            if is_left && !is_after_gap {
                any_left = true;
            } else {
                child.set(ChildSlot::vacant());
                is_after_gap = ORDERED;
                if ORDERED {
                    *ahead = SignalQueue::default();
                }
            }
        }
        any_left
    }

    /// Reads an inner that may not emit just now, until it waits or [`PREFETCH`] items do. One that nobody has asked
    /// yet is read only if it is hot. Gives the stamp of a signal that it could not give yet.
    pub fn read_ahead(&mut self, index: usize, is_demanded: bool, cx: PollContext<'_>) -> Option<Stamp> {
        let (is_head, is_current) = (self.is_head(index), self.queue.current() == Some(index));
        let Slot { child, waker, ahead, has_waited, is_delayed: was_delayed, cause: kept_cause } =
            &mut self.slots[index];
        if child.is_vacant() {
            return None;
        }
        // Items from two wake-ups need stamps, for another inner may have been woken in between.
        let (before, was_woken) = (ahead.len(), *has_waited);
        let is_stamped = was_woken && (self.queue.is_ordered() || before > 0 && !ORDERED);
        let stamp_of = |cx: PollContext<'_>| {
            cx.stamp().filter(|stamp| !stamp.is_timer()).or_else(|| is_stamped.then(|| Stamp::now(Origin::Read)))
        };
        cx.set_stamp(kept_cause.stamp().or(self.queue.cause(index)));
        let mut has_cause = true;
        let may_read = is_demanded || self.queue.is_input_hot(index);
        let (end, report, notes) = cx.with_waker(waker).gather(|cx| {
            if may_read && ahead.len() < PREFETCH {
                let polled = child.as_mut().drain(cx, &mut until_full(ahead, cx, &stamp_of))?;
                match polled.map(Stop::into_end) {
                    Poll::Ready(None) => {}
                    Poll::Ready(end) => return end,
                    Poll::Pending => {
                        has_cause = cx.has_yielded();
                        *has_waited |= !cx.has_yielded();
                        return None;
                    }
                }
            }
            let stamp = cx.stamp();
            let polled = child.as_mut().poll_progress(cx.hinting_if(!is_head, Hint::WaitsForOther));
            if polled.is_pending() {
                cx.set_stamp(stamp);
            }
            if let Poll::Ready(end) = polled { Some(end) } else { None }
        });
        // The common case of an ordered `map_async` needs none of the bookkeeping below.
        if !is_head && !self.queue.is_ordered() && notes == Notes::default() && !matches!(end, Some(Err(_))) {
            if let Some(end) = end {
                child.set(ChildSlot::vacant());
                ahead.finish(end, None);
            }
            return None;
        }
        *was_delayed = end.is_none() && notes.has(Note::Delayed);
        let (has_more, stamp) = (ahead.len() > before, end.as_ref().and_then(|_| stamp_of(cx)));
        let stamp = stamp.max(ahead.back_stamp().filter(|_| !ahead.is_empty()));
        let cause = cx.stamp().filter(|_| has_cause);
        self.queue.set_cause(index, cause);
        *kept_cause = Cause::of(cause.filter(|_| end.is_none()));
        let report = report.filter(|_| end.is_none());
        match end {
            Some(Ok(())) if !is_head || !ahead.is_empty() => {
                child.set(ChildSlot::vacant());
                ahead.finish(Ok(()), stamp);
            }
            Some(end) if ahead.is_empty() => {
                self.queue.forget(index);
                self.on_end(index, end, stamp, is_current);
                self.release_completed();
                return None;
            }
            // The error must come after the items before it, and these may have its very stamp.
            Some(end) => self.on_end(index, end, stamp.map(|stamp| stamp.branch(0)), is_current),
            None => {}
        }
        if is_stamped && has_more {
            self.keep_order();
        }
        self.learn(index, notes);
        if !may_read && notes.has(Note::Hot) {
            self.queue.attend_later(index);
        }
        if was_woken && has_more {
            self.queue.interrupt(index);
        }
        let is_new = before == 0 && has_more || cx.has_yielded() || self.queue.is_ordered();
        if is_head && is_new && self.queue.current() != Some(index) {
            self.queue.push(index);
        }
        report
    }

    /// After the first inner has completed without the consumer, the next is the first.
    fn release_completed(&mut self) {
        while let Some(&index) = self.order.front() {
            let ahead = &mut self.slots[index].ahead;
            if !ahead.is_empty() || ahead.end().is_none() {
                return self.promote(index, self.completed_at);
            }
            let stamp = std::mem::take(ahead).front_stamp();
            self.on_end(index, Ok(()), stamp, false);
        }
    }

    /// Whether an item may still come out before the failure.
    pub fn has_items(&self) -> bool {
        let has_item = |slot: &Slot<I>| !slot.ahead.is_empty() || slot.is_delayed && !slot.child.is_vacant();
        if !ORDERED {
            return self.slots.iter().any(has_item);
        }
        let mut slots = self.order.iter().map(|&index| &self.slots[index]);
        slots.find(|slot| has_item(slot) || slot.ahead.end().is_none()).is_some_and(has_item)
    }

    pub fn is_full(&self, index: usize) -> bool {
        self.slots[index].ahead.len() >= PREFETCH
    }

    pub fn inspect(&mut self, index: usize, cx: PollContext<'_>) -> Notes {
        let Slot { child, waker, .. } = &mut self.slots[index];
        cx.with_waker(waker).inspect(|cx| child.as_mut().poll_progress(cx))
    }
}

/// Takes the end out of the queue with the last item, so that the slot is ready for the next inner.
#[inline]
fn drain_ahead<T>(
    ahead: &mut SignalQueue<T>,
    cx: PollContext<'_>,
    consumer: &mut impl Consumer<T>,
) -> Option<Poll<Stop>> {
    let polled = ahead.poll_drain(cx, consumer);
    if matches!(polled, None | Some(Poll::Ready(Stop::Complete))) {
        ahead.clear();
    }
    polled
}

#[inline]
fn until_full<T>(
    ahead: &mut SignalQueue<T>,
    cx: PollContext<'_>,
    stamp_of: &impl Fn(PollContext<'_>) -> Option<Stamp>,
) -> impl Consumer<T> {
    move |item| {
        ahead.push(item, stamp_of(cx));
        if ahead.len() < PREFETCH { Continue(()) } else { Break(()) }
    }
}
