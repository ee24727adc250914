//! One poll of a subscription: its waker, how much it may do before other work gets the thread, and which signals may
//! pass.

use super::budget::{Budget, STEPS};
use super::{Horizon, Limit, Note, Notes, Stamp};
use crate::depth::Level;
use crate::error::Error;
use crate::sync::AtomicBool;
use std::cell::Cell;
use std::task::{Context, Poll, Waker};
use tokio::time::Instant;

/// What operators can ask of the task that polls them; see the methods of the same names on [`PollContext`].
pub trait CurrentTask {
    fn is_interrupted(&self) -> bool;
    fn is_cancelled(&self) -> bool;
    fn take_rejection(&self) -> Option<Error>;
}

/// The state that all operators share during one poll.
pub struct PollState<'a> {
    budget: Budget,
    continuations: Cell<u16>,
    has_yielded: Cell<bool>,
    has_filled_groups: Cell<bool>,
    follow_up: Cell<FollowUp>,
    stamp: Cell<Option<Stamp>>,
    task: Option<&'a dyn CurrentTask>,
}

/// What a consumer that takes one item at a time owes the pipeline between two items.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum FollowUp {
    Nothing,
    /// One call of `poll_progress`, which may then ask for more.
    Once,
    /// A call of `poll_progress` after each wake-up.
    WhenWoken,
}

impl<'a> PollState<'a> {
    #[inline]
    pub fn fresh() -> Self {
        Self::resume(STEPS)
    }

    /// Goes on with what an earlier poll left, for a consumer that takes one item per poll.
    #[inline]
    pub fn resume(budget: usize) -> Self {
        let (budget, follow_up) = (Budget::new(budget), Cell::new(FollowUp::Nothing));
        let (continuations, has_yielded, has_filled_groups) = Default::default();
        Self { budget, continuations, has_yielded, has_filled_groups, follow_up, stamp: Cell::new(None), task: None }
    }

    pub fn of_task(task: &'a dyn CurrentTask) -> Self {
        Self { task: Some(task), ..Self::fresh() }
    }

    #[inline]
    pub fn context(&'a self, waker: &'a Waker) -> PollContext<'a> {
        PollContext { waker, state: self, horizon: None, hints: 0 }
    }

    #[inline]
    pub fn budget(&self) -> usize {
        self.budget.left()
    }

    #[inline]
    pub fn follow_up(&self) -> FollowUp {
        self.follow_up.get()
    }
}

/// What an operator can tell all that is upstream of it, for one call.
#[derive(Clone, Copy)]
pub enum Hint {
    /// The consumer is not asking, but is not known to be waiting for anything either. No item may be dropped for that.
    BetweenItems = 1,
    /// It acts on the end, so a source that can find its end only by reading on should read one item ahead.
    SeeksEnd = 2,
    /// It compares stamps, so a hot source that does not stamp its signals must begin to.
    NeedsStamps = 4,
    /// It reads this input again only when another has gone on.
    WaitsForOther = 8,
    /// It may be catching up with hot signals, so timers count from the signal that started them, and skip no tick.
    KeepsSchedule = 16,
    /// It wants the notes of all inputs, even of those that have not been woken.
    WantsNotes = 32,
    /// It is at its limit of inners, and would raise that for a group that would otherwise never be read.
    MakesRoom = 64,
}

/// What a source is polled with.
#[derive(Clone, Copy)]
pub struct PollContext<'a> {
    waker: &'a Waker,
    state: &'a PollState<'a>,
    horizon: Option<&'a Horizon<'a>>,
    hints: u8,
}

/// # Waking and yielding
impl<'a> PollContext<'a> {
    #[inline]
    pub fn waker(self) -> &'a Waker {
        self.waker
    }

    #[inline]
    pub fn task_context(self) -> Context<'a> {
        Context::from_waker(self.waker)
    }

    #[inline]
    pub fn with_waker(self, waker: &'a Waker) -> Self {
        Self { waker, ..self }
    }

    #[inline]
    pub fn budget(self) -> usize {
        self.state.budget()
    }

    #[inline]
    pub fn spend(self, steps: usize) {
        self.state.budget.spend(steps);
    }

    /// How many steps a loop may take before it must `spend` them. Zero only if the budget is.
    #[inline]
    pub fn run_length(self) -> usize {
        self.state.budget.run_length()
    }

    /// See [`Budget::afresh`]. A poll that has yielded does not count as idle.
    pub(super) fn afresh<R>(self, level: &Level, poll: impl FnOnce() -> (R, bool)) -> R {
        self.state.budget.afresh(!level.is_very_deep(), || {
            let (polled, is_idle) = poll();
            (polled, (is_idle || level.is_very_deep()) && !self.has_yielded())
        })
    }

    /// Calls `poll` for an operator whose deadline must not be late by more than one slow item.
    #[inline]
    pub fn with_deadline<R>(self, poll: impl FnOnce() -> R) -> R {
        self.state.budget.start_clock();
        super::with_deadline(poll)
    }

    /// Takes one step of a loop, or yields if the budget is spent.
    #[inline]
    pub fn poll_step(self) -> Poll<()> {
        if self.budget() == 0 {
            return self.yield_now();
        }
        self.spend(1);
        Poll::Ready(())
    }

    /// The step of going on with another source in `poll_progress`. A recursion nests there until it comes back to its box,
    /// so it yields now and then even where the budget is renewed.
    pub fn poll_continuation(self) -> Poll<()> {
        let count = self.state.continuations.get().wrapping_add(1);
        self.state.continuations.set(count);
        if usize::from(count).is_multiple_of(STEPS) { self.yield_now() } else { self.poll_step() }
    }

    /// The same as `poll_step` for a hot source, whose waiting signals no later one may overtake because of the yield.
    #[inline]
    pub fn poll_hot_step(self) -> Poll<()> {
        let polled = self.poll_step();
        if polled.is_pending() {
            self.note(Note::Delayed);
        }
        polled
    }

    /// Gives up the thread, and asks for another turn.
    #[inline]
    pub fn yield_now<T>(self) -> Poll<T> {
        self.state.budget.forfeit();
        self.state.has_yielded.set(true);
        self.waker.wake_by_ref();
        Poll::Pending
    }

    /// Whether a `Pending` only gave up the thread, instead of waiting for something.
    #[inline]
    pub fn has_yielded(self) -> bool {
        self.state.has_yielded.get()
    }

    /// Polls a side input on a budget of its own, so that an endless input beside it cannot starve it, or the reverse.
    #[inline(always)]
    pub fn aside<R>(self, poll: impl FnOnce(Self) -> R) -> R {
        let has_yielded = self.state.has_yielded.replace(false);
        let result = self.state.budget.aside(
            #[inline(always)]
            || poll(self.hinting_if(has_yielded, Hint::BetweenItems)),
        );
        self.state.has_yielded.set(has_yielded);
        result
    }

    /// Says that work is in flight, which needs `poll_progress` whenever the consumer is not asking.
    #[inline]
    pub fn note_overlap(self) {
        self.state.follow_up.set(FollowUp::WhenWoken);
    }

    /// Says that an operator acts when its upstream ends, which may be right after the item that has just passed.
    #[inline]
    pub fn note_continuation(self) {
        if self.state.follow_up.get() == FollowUp::Nothing {
            self.state.follow_up.set(FollowUp::Once);
        }
    }

    /// Says that windows or groups have been given signals, which an inner that has just been polled may be waiting for.
    #[inline]
    pub fn note_filled_groups(self) {
        self.state.has_filled_groups.set(true);
    }

    /// Whether `poll` has called `note_filled_groups`.
    #[inline]
    pub fn fills_groups(self, poll: impl FnOnce()) -> bool {
        self.state.has_filled_groups.set(false);
        poll();
        self.state.has_filled_groups.take()
    }

    /// Whether the task was cancelled or moved during this poll, so that a prompt `Pending` is due. The wake-up that
    /// goes with it is seen to here: a moved task is polled anyway, but not an inner that has a waker of its own.
    #[inline]
    pub fn is_interrupted(self) -> bool {
        let is_stale = self.state.task.is_some_and(CurrentTask::is_interrupted);
        if is_stale {
            self.waker.wake_by_ref();
        }
        is_stale
    }

    #[inline]
    pub fn is_cancelled(self) -> bool {
        self.state.task.is_some_and(CurrentTask::is_cancelled)
    }

    /// The error of a scheduler that refused this task.
    #[inline]
    pub fn take_rejection(self) -> Option<Error> {
        self.state.task?.take_rejection()
    }
}

/// # Hints to the upstream, and notes from it
impl PollContext<'_> {
    #[inline]
    pub fn hinting(self, hint: Hint) -> Self {
        self.hinting_if(true, hint)
    }

    #[inline]
    pub fn hinting_if(self, condition: bool, hint: Hint) -> Self {
        Self { hints: self.hints | if condition { hint as u8 } else { 0 }, ..self }
    }

    #[inline]
    pub fn without(self, hint: Hint) -> Self {
        Self { hints: self.hints & !(hint as u8), ..self }
    }

    #[inline]
    pub fn has_hint(self, hint: Hint) -> bool {
        self.hints & hint as u8 != 0
    }

    #[inline]
    pub fn note(self, note: Note) {
        if let Some(horizon) = self.horizon {
            horizon.note(note);
            if matches!(note, Note::Hot) {
                self.state.budget.note_order();
            }
        }
    }

    /// A delay concerns only the poller that has met it.
    #[inline]
    pub fn pass_on(self, notes: Notes) {
        if let Some(horizon) = self.horizon {
            horizon.add_notes(notes.without(Note::Delayed));
        }
    }
}

/// # Order and time
impl<'a> PollContext<'a> {
    /// The stamp of the signal that is passing, or of the one that it follows from at once.
    #[inline]
    pub fn stamp(self) -> Option<Stamp> {
        self.state.stamp.get()
    }

    #[inline]
    pub fn set_stamp(self, stamp: Option<Stamp>) {
        self.state.stamp.set(stamp);
    }

    /// Calls a consumer, which may poll other sources, so that the next item can still follow from the same signal.
    #[inline]
    pub fn keeping_stamp<R>(self, call: impl FnOnce() -> R) -> R {
        let stamp = self.stamp();
        let result = call();
        self.set_stamp(stamp);
        result
    }

    /// When the signal that is passing arrived, or else the present time.
    #[inline]
    pub fn time(self) -> Instant {
        self.stamp().and_then(|stamp| stamp.arrival()).unwrap_or_else(Instant::now)
    }

    /// Whether a signal with this stamp may pass now. If not, the caller returns `Pending`, and is polled again when it
    /// may.
    #[inline]
    pub fn admit(self, stamp: Stamp) -> bool {
        let is_admitted = self.admits(&stamp);
        if is_admitted {
            self.set_stamp(Some(stamp))
        } else {
            self.report(stamp)
        }
        is_admitted
    }

    #[inline]
    pub fn admits(self, stamp: &Stamp) -> bool {
        self.horizon.is_none_or(|horizon| horizon.admits(stamp))
    }

    /// Has the other inputs hold back all signals that are later than `stamp`, until this source has been polled again.
    #[inline]
    pub fn report(self, stamp: Stamp) {
        if let Some(horizon) = self.horizon.filter(|horizon| horizon.keeps_order()) {
            horizon.report(stamp);
        }
    }

    /// Whether an operator downstream compares stamps.
    #[inline]
    pub fn keeps_order(self) -> bool {
        self.horizon.is_some_and(Horizon::keeps_order)
    }

    /// The horizon for the inputs of an operator, which `woken` tells of their wake-ups. With `emits`, their signals go
    /// straight on, and so are held to this context's horizon too.
    #[inline]
    pub fn nested_horizon(self, woken: Option<&'a AtomicBool>, emits: bool) -> Horizon<'a> {
        Horizon::new(Limit::Unordered, woken, self.horizon.filter(|_| emits))
    }

    /// Calls `poll`, which is a `poll_progress`, outside any horizon, and gives the notes that come of it.
    pub fn gather_notes<R>(self, poll: impl FnOnce(PollContext<'_>) -> R) -> (R, Notes) {
        let (polled, _, notes) = self.gather(poll);
        (polled, notes)
    }

    /// The same, with the oldest stamp that was reported.
    #[inline]
    pub fn gather<R>(self, poll: impl FnOnce(PollContext<'_>) -> R) -> (R, Option<Stamp>, Notes) {
        let horizon = Horizon::open();
        let polled = poll(self.within(&horizon));
        let notes = horizon.gathered_notes();
        (polled, horizon.take().0, notes)
    }

    /// The notes of a whole input, which `poll_progress` is called on for no other reason.
    pub fn inspect<R>(self, poll_progress: impl FnOnce(PollContext<'_>) -> R) -> Notes {
        let cx = self.hinting(Hint::WantsNotes).hinting(Hint::BetweenItems);
        cx.aside(|cx| cx.gather_notes(poll_progress).1)
    }

    #[inline]
    pub fn within(self, horizon: &'a Horizon<'a>) -> Self {
        Self { horizon: Some(horizon), ..self }
    }
}
