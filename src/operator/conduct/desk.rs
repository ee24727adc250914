//! What a rule sees, and what it can do.

use super::sides::{SideId, Sides};
use crate::error::Result;
use crate::operator::thread::isolate;
use crate::operator::time::timer::deadline;
use crate::protocol::{Context, Flux, Publisher, Sink};
use std::collections::VecDeque;
use std::convert::identity;
use std::ops::ControlFlow;
use std::time::Duration;
use tokio::time::Instant;

/// An error of any input is no event: it ends the operator, after the items that are waiting.
pub enum Event<T, V> {
    Item(T),
    Complete,
    SideItem(SideId, V),
    SideComplete(SideId),
    Timer,
}

/// The controls of an operator that emits `U`s and whose side inputs emit `V`s.
///
/// An input is read when the consumer asks and no item is waiting, unless it is *eager*; then the rule itself must
/// bound what waits.
pub struct Desk<U, V> {
    pub waiting: VecDeque<U>,
    pub sides: Sides<V>,
    pub eager_upstream: bool,
    /// Goes for the timer too.
    pub eager_sides: bool,
    pub upstream_paused: bool,
    /// Whether an item of the upstream cancels the sides, so that reading it early would lose their items.
    pub upstream_replaces_sides: bool,
    /// The upstream is also read while fewer than this many items are waiting.
    pub read_ahead: usize,
    /// Set whenever the upstream is asked for an item.
    pub upstream_was_read: bool,
    /// Whether the consumer is asking for an item right now.
    pub is_asked: bool,
    pub(super) end: Option<Result<()>>,
    pub(super) completes_when_drained: bool,
    pub(super) due: Option<Instant>,
    /// Becomes `due` at the next look at the clock.
    pub(super) due_in: Option<Duration>,
    /// When the timer was due, while the rule handles it.
    pub(super) fired: Option<Instant>,
    context: Context,
}

impl<U, V: Send + 'static> Desk<U, V> {
    pub(super) fn new(context: Context) -> Self {
        Self {
            waiting: VecDeque::new(),
            sides: Sides::default(),
            eager_upstream: false,
            eager_sides: false,
            upstream_paused: false,
            upstream_replaces_sides: false,
            read_ahead: 0,
            upstream_was_read: false,
            is_asked: false,
            end: None,
            completes_when_drained: false,
            due: None,
            due_in: None,
            fired: None,
            context,
        }
    }

    #[inline]
    pub fn emit(&mut self, item: U) {
        self.waiting.push_back(item);
    }

    /// Emits `item` in place of any that the consumer has not taken yet.
    pub fn emit_latest(&mut self, item: U) {
        self.waiting.clear();
        self.emit(item);
    }

    /// Cancels all inputs, and ends after the items that are waiting.
    pub fn end(&mut self, end: Result<()>) {
        self.end.get_or_insert(end);
    }

    pub fn complete(&mut self) {
        self.end(Ok(()));
    }

    /// Completes once the consumer has taken what is waiting. Until then the rule still gets its events.
    pub fn complete_when_drained(&mut self) {
        self.completes_when_drained = true;
    }

    /// Subscribes to a side input. It is polled before any other input is next.
    pub fn watch(&mut self, side: Flux<V, impl Publisher<V>>) {
        self.sides.add_first(isolate(side.0, &self.context, 0).into_boxed(), true);
    }

    /// Like `watch`, but subscribes when the consumer next asks.
    pub fn watch_when_asked(&mut self, side: Flux<V, impl Publisher<V>>) {
        let late = Flux::from_iter([side]).concat_map(identity);
        self.sides.add_first(isolate(late.0, &self.context, 0).into_boxed(), false);
    }

    pub fn set_timer(&mut self, wait: Duration) {
        self.set_timer_at(deadline(Instant::now(), wait));
    }

    /// Like `set_timer`, but counts from the engine's next look at the clock, for a timer that is often cleared sooner.
    #[inline]
    pub fn set_timer_soon(&mut self, wait: Duration) {
        (self.due, self.due_in) = (None, Some(wait));
    }

    #[inline]
    pub fn set_timer_at(&mut self, due: Option<Instant>) {
        (self.due, self.due_in) = (due, None);
    }

    #[inline]
    pub(super) fn has_timer(&self) -> bool {
        self.due.is_some() || self.due_in.is_some()
    }

    /// Like `set_timer`, but in answer to the timer it counts from when that was due, so that a period does not drift.
    pub fn restart_timer(&mut self, period: Duration) {
        let now = Instant::now();
        let on_schedule = self.fired.and_then(|due| deadline(due, period)).filter(|&next| next > now);
        self.set_timer_at(on_schedule.or_else(|| deadline(now, period)));
    }

    /// Whether something may happen while the consumer is away.
    pub(super) fn is_watching(&self) -> bool {
        self.eager_upstream || self.read_ahead > 0 || self.has_timer() || !self.sides.is_empty()
    }

    /// Gives the consumer what is waiting, until it pauses.
    #[inline]
    pub(super) fn hand_over(&mut self, sink: &mut (impl Sink<U> + ?Sized)) -> ControlFlow<()> {
        while let Some(item) = self.waiting.pop_front() {
            sink(item)?;
        }
        ControlFlow::Continue(())
    }
}
