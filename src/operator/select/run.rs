//! A run of signals from one input, through the handler, to a consumer that is asking.

use super::SelectState;
use super::alarm::Alarm;
use crate::plumbing::{Consumer, Horizon, PollContext};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::time::Instant;

/// A run reads the clock after each item until it has had this many, and then sets an [`Alarm`], which costs about as
/// much as they did.
const ITEMS_BEFORE_AN_ALARM: usize = 32;

static NEVER: AtomicBool = AtomicBool::new(false);
static ALWAYS: AtomicBool = AtomicBool::new(true);

pub struct Run<'a, U> {
    cx: PollContext<'a>,
    horizon: &'a Horizon<'a>,
    alarm: Option<&'a Alarm>,
    /// Absent if what the handler emits is to wait in the queue.
    consumer: Option<&'a mut dyn Consumer<U>>,
    /// Whether the run goes on beyond the operator's read-ahead.
    pub is_unlimited: bool,
    pub stops_at_answer: bool,
    /// Set when the deadline may have come.
    time_flag: &'a AtomicBool,
    pub clock_reads: usize,
    pub has_paused: bool,
    /// Whether the last item made the handler emit.
    pub is_answered: bool,
    pub needs_alarm: bool,
}

impl<'a, U> Run<'a, U> {
    #[inline]
    pub fn new(
        cx: PollContext<'a>,
        horizon: &'a Horizon<'a>,
        alarm: Option<&'a Alarm>,
        consumer: Option<&'a mut dyn Consumer<U>>,
    ) -> Self {
        let (is_unlimited, stops_at_answer, has_paused, is_answered, needs_alarm) = Default::default();
        let time_flag = &ALWAYS;
        Self {
            cx,
            horizon,
            alarm,
            consumer,
            is_unlimited,
            stops_at_answer,
            time_flag,
            clock_reads: 0,
            has_paused,
            is_answered,
            needs_alarm,
        }
    }

    /// After an item that has left the state as it was. Breaks if anything else needs the engine's attention.
    #[inline(always)]
    pub fn after_item<V>(&mut self, state: &SelectState<U, V>) -> ControlFlow<()> {
        if self.time_flag.load(Relaxed) || self.horizon.is_woken() { self.look_around(state) } else { Continue(()) }
    }

    #[inline(never)]
    fn look_around<V>(&mut self, state: &SelectState<U, V>) -> ControlFlow<()> {
        if self.horizon.is_woken() {
            return Break(());
        }
        let Some(deadline) = state.sides.queue.deadline() else {
            self.time_flag = &NEVER;
            return Continue(());
        };
        if let Some(alarm) = self.alarm.filter(|alarm| alarm.covers(deadline)) {
            self.time_flag = alarm.has_rung();
            return Continue(());
        }
        self.time_flag = &ALWAYS;
        // The horizon holds back a hot item that came after the deadline.
        if self.cx.stamp().is_some_and(|stamp| !stamp.is_timer()) {
            return Continue(());
        }
        self.clock_reads += 1;
        self.needs_alarm = self.clock_reads > ITEMS_BEFORE_AN_ALARM;
        if self.needs_alarm || deadline <= Instant::now() { Break(()) } else { Continue(()) }
    }

    /// After an event that the handler may have answered.
    #[inline]
    pub fn after_event<V: Send + 'static>(&mut self, state: &mut SelectState<U, V>) -> ControlFlow<()> {
        self.is_answered = !state.waiting().is_empty();
        // At an end or a cancellation the inputs are dropped before the last items go on.
        let is_over = state.has_ended() || state.sides.have_changed;
        if self.is_answered {
            if let Some(consumer) = self.consumer.as_mut().filter(|_| !is_over && !state.has_earlier_items()) {
                self.has_paused = state.hand_over(self.cx, *consumer).is_break();
            }
            state.stamp_output();
        }
        let is_full =
            state.waiting().len() >= state.read_ahead && !self.is_unlimited || self.stops_at_answer && self.is_answered;
        if is_over || self.has_paused || is_full || state.upstream_paused {
            return Break(());
        }
        if state.sides.queue.own.is_some() || self.time_flag.load(Relaxed) || self.horizon.is_woken() {
            self.horizon.limit.set(state.sides.queue.limit());
            return self.look_around(state);
        }
        Continue(())
    }
}
