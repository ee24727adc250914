//! What a handler sees, and what it can do.

use super::sides::{SideId, Sides};
use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::operator::time::timer::{can_catch_up, deadline};
use crate::plumbing::{Consumer, Context, Flux, PollContext, Publisher, Scope, SignalQueue, Stamp};
use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Continue};
use std::time::Duration;
use tokio::time::Instant;

/// An error of any input is no event: it ends the operator, after the items that are waiting.
pub enum Event<T, V> {
    Item(T),
    Complete,
    SideItem(SideId, V),
    SideComplete(SideId),
    Timer,
    /// The consumer is asking, and no input has anything for now. Only for a handler that `wants_idle`.
    Idle,
}

/// The controls of an operator that emits `U`s and whose side inputs emit `V`s.
///
/// An input is read when the consumer asks and no item is waiting. While the consumer is busy, and up to `read_ahead`
/// items, so is one that is hot or that was asked before.
pub struct SelectState<U, V> {
    pub(super) output: SignalQueue<U>,
    pub sides: Sides<V>,
    pub read_ahead: usize,
    /// Whether the upstream is read ahead even if it is cold, and from the subscription on.
    pub eager_upstream: bool,
    /// The same, but only once the consumer has asked.
    pub fills_ahead: bool,
    /// Whether the side inputs and the timer are read however many items wait. The handler must bound those.
    pub eager_sides: bool,
    /// Whether what a foreign upstream has ready goes before a signal of a side input.
    pub upstream_first: bool,
    /// Whether the handler drops items that wait, so that a synchronous upstream is read ahead only for a consumer that is
    /// known to be busy.
    pub drops_when_busy: bool,
    pub upstream_paused: bool,
    pub wants_idle: bool,
    /// Whether the consumer is asking for an item right now.
    pub is_asked: bool,
    /// Whether the upstream had to be waited for since its last item.
    pub upstream_has_waited: bool,
    pub(super) completes_when_drained: bool,
    /// That of the event that is being handled.
    pub(super) stamp: Option<Stamp>,
    /// The latest of any event, for an input that was paused may have older ones.
    latest: Option<Stamp>,
    /// How many items were waiting before the event.
    earlier_items: usize,
    context: Context,
}

impl<U, V: Send + 'static> SelectState<U, V> {
    pub(super) fn new(context: Context) -> Self {
        Self {
            output: SignalQueue::default(),
            sides: Sides::default(),
            read_ahead: 1,
            eager_upstream: false,
            fills_ahead: false,
            eager_sides: false,
            upstream_first: false,
            drops_when_busy: false,
            upstream_paused: false,
            wants_idle: false,
            is_asked: false,
            upstream_has_waited: false,
            completes_when_drained: false,
            stamp: None,
            latest: None,
            earlier_items: 0,
            context,
        }
    }

    #[inline]
    pub fn emit(&mut self, item: U) {
        self.output.back().push_back(item);
    }

    /// For emitting any number of items.
    #[inline]
    pub fn out(&mut self) -> &mut VecDeque<U> {
        self.output.back()
    }

    /// The items that the consumer has not taken yet.
    #[inline]
    pub fn waiting(&self) -> &SignalQueue<U> {
        &self.output
    }

    pub fn take_oldest(&mut self) -> Option<U> {
        self.earlier_items = self.earlier_items.saturating_sub(1);
        self.output.pop()
    }

    pub fn drop_waiting(&mut self) {
        while self.take_oldest().is_some() {}
    }

    /// Cancels all inputs, and ends after the items that are waiting.
    pub fn end(&mut self, end: Result<()>) {
        self.stamp_output();
        self.output.finish(end, self.output_stamp());
    }

    pub fn complete(&mut self) {
        self.end(Ok(()));
    }

    /// Completes once the consumer has taken what is waiting. Until then the handler still gets its events.
    pub fn complete_when_drained(&mut self) {
        self.completes_when_drained = true;
    }

    /// Subscribes to a side input that steers the operator. It is polled before any other input is next.
    pub fn watch(&mut self, side: Flux<V, impl Publisher<V>>) {
        self.add_side(side, true);
    }

    /// Like `watch`, for a side input whose items are passed on.
    pub fn follow(&mut self, side: Flux<V, impl Publisher<V>>) {
        self.add_side(side, false);
    }

    fn add_side(&mut self, side: Flux<V, impl Publisher<V>>, steers: bool) {
        let cause = self.stamp.filter(|stamp| !stamp.is_timer());
        self.sides.add_first(
            Child::subscribe(side.0, &mut Scope::new(&self.context), Policy::Inner(0)).into_boxed(),
            true,
            steers,
            cause,
        );
    }

    /// Like `watch`, but subscribes when the consumer next asks.
    pub fn watch_when_asked(&mut self, side: Flux<V, impl Publisher<V>>) {
        let late = Flux::from_iter([side]).concat_map(std::convert::identity);
        self.sides.add_first(
            Child::subscribe(late.0, &mut Scope::new(&self.context), Policy::Inner(0)).into_boxed(),
            false,
            false,
            None,
        );
    }

    /// The stamp of the event, if it is a hot signal.
    #[inline]
    pub fn hot_stamp(&self) -> Option<Stamp> {
        self.stamp.filter(|stamp| stamp.arrival().is_some())
    }

    /// When the event happened.
    #[inline]
    pub fn time(&self) -> Instant {
        self.hot_stamp().map_or_else(Instant::now, |stamp| stamp.time)
    }

    #[inline]
    pub fn set_timer(&mut self, wait: Duration) {
        self.set_timer_at(deadline(self.time(), wait));
    }

    #[inline]
    pub fn set_timer_at(&mut self, due: Option<Instant>) {
        self.sides.queue.own = due.map(Stamp::timer);
    }

    /// Like `set_timer`, but in answer to the timer it counts from when that was due, so that a period does not drift.
    /// Without hot inputs, periods that have passed meanwhile are left out.
    pub fn restart_timer(&mut self, period: Duration) {
        let now = Instant::now();
        let on_schedule = self.stamp.filter(Stamp::is_timer).and_then(|fired| deadline(fired.time, period));
        match on_schedule.filter(|&next| next > now) {
            Some(next) => self.set_timer_at(Some(next)),
            None if !can_catch_up(self.time(), period, now) => self.set_timer_at(deadline(now, period)),
            None => self.set_timer(period),
        }
    }

    #[inline]
    pub fn begin_event(&mut self, stamp: Option<Stamp>) {
        self.earlier_items = self.output.len();
        self.stamp = if self.sides.queue.has_hot_input() { stamp.map(Stamp::fired) } else { stamp };
        if self.stamp.is_some() {
            self.latest = self.latest.max(self.stamp);
        }
    }

    #[inline]
    fn output_stamp(&self) -> Option<Stamp> {
        self.stamp.and(self.latest)
    }

    /// Gives what the event has emitted its stamp.
    pub(super) fn stamp_output(&mut self) {
        if self.output.len() > self.earlier_items && self.output.end().is_none() {
            self.output.stamp_from(self.earlier_items, self.output_stamp());
            self.earlier_items = self.output.len();
        }
    }

    /// Gives the consumer what the event has emitted, until it pauses.
    #[inline]
    pub(super) fn hand_over(&mut self, cx: PollContext<'_>, consumer: &mut dyn Consumer<U>) -> ControlFlow<()> {
        let mut flow = Continue(());
        while flow.is_continue()
            && let Some(item) = self.output.pop()
        {
            cx.set_stamp(self.output_stamp());
            flow = consumer(item);
        }
        // The consumer may have polled other sources.
        cx.set_stamp(self.stamp);
        flow
    }

    #[inline]
    pub(super) fn has_earlier_items(&self) -> bool {
        self.earlier_items > 0
    }

    #[inline]
    pub(super) fn has_ended(&self) -> bool {
        self.output.end().is_some()
    }
}
