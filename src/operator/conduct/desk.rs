//! What a rule sees, and what it can do.

use super::sides::{SideId, Sides};
use crate::error::Result;
use crate::operator::thread::isolate;
use crate::operator::time::timer::deadline;
use crate::protocol::{Context, Flux};
use std::collections::VecDeque;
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
    /// The upstream is also read while fewer than this many items are waiting.
    pub read_ahead: usize,
    /// Set whenever the upstream is asked for an item.
    pub upstream_was_read: bool,
    /// Whether the consumer is asking for an item right now.
    pub is_asked: bool,
    pub(super) end: Option<Result<()>>,
    pub(super) completes_when_drained: bool,
    pub(super) due: Option<Instant>,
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
            read_ahead: 0,
            upstream_was_read: false,
            is_asked: false,
            end: None,
            completes_when_drained: false,
            due: None,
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

    /// Subscribes to a side input. It is polled before the upstream is next.
    pub fn watch(&mut self, side: Flux<V>) -> SideId {
        self.sides.add(isolate(side.0, &self.context, 0).flatten(), true)
    }

    /// Like `watch`, but subscribes when the consumer next asks.
    pub fn watch_when_asked(&mut self, side: Flux<V>) -> SideId {
        let late = Flux::just(side).concat_map(|side| side).boxed();
        self.sides.add(isolate(late.0, &self.context, 0).flatten(), false)
    }

    pub fn set_timer(&mut self, wait: Duration) {
        self.due = deadline(Instant::now(), wait);
    }

    pub fn set_timer_at(&mut self, due: Option<Instant>) {
        self.due = due;
    }

    /// Like `set_timer`, but in answer to the timer it counts from when that was due, so that a period does not drift.
    pub fn restart_timer(&mut self, period: Duration) {
        let now = Instant::now();
        let on_schedule = self.fired.and_then(|due| deadline(due, period)).filter(|&next| next > now);
        self.due = on_schedule.or_else(|| deadline(now, period));
    }

    /// Whether something may happen while the consumer is away.
    pub(super) fn is_watching(&self) -> bool {
        self.eager_upstream || self.read_ahead > 0 || self.due.is_some() || !self.sides.is_empty()
    }
}
