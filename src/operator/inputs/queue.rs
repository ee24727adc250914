//! Whose turn it is. The engines own the sources, and name them here by index.

use super::{QUANTUM, WakeQueue};
use crate::plumbing::{Hint, Horizon, Limit, Note, Notes, Origin, PollContext, Stamp};
use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;
use tokio::time::Instant;

/// The index of the operator's upstream. It is the highest, so on a tie the other inputs go first.
pub const MAIN: usize = usize::MAX;

#[derive(Default)]
pub struct InputQueue {
    /// The input whose turn has begun, and that has more to give.
    current: Option<Current>,
    /// Inputs that have started another in their turn, and go on after it.
    preempted: Vec<Current>,
    /// Inputs that must be polled to find out what they have, first in, first out.
    ready: VecDeque<usize>,
    /// Inputs by the stamp of their next signal, or of the moment when they were woken or had to give way.
    due: BTreeSet<(Stamp, usize)>,
    /// The stamp of the engine's own next signal, such as its timer.
    pub own: Option<Stamp>,
    main: Input,
    others: Vec<Input>,
    /// Until it is set, the inputs' states are not kept up, and `ready` may name one twice, or one that has ended.
    is_tracked: bool,
    /// Until it is set, no input has a stamp.
    is_ordered: bool,
    /// Whether the inputs must stamp their signals, for this operator or for one downstream.
    is_hot: bool,
    has_hot_input: bool,
    has_endless_input: bool,
    /// The stamp of an input that was granted its turn and was not ready for it. It will wake us.
    stuck_at: Option<Stamp>,
    woken: VecDeque<usize>,
    /// Inputs whose work in flight would freeze if the consumer were to stay away.
    unattended: VecDeque<usize>,
    /// Whether `ready` has inputs that belong in `unattended` and were left out to save time.
    is_ready_unattended: bool,
}

#[derive(Default)]
struct Input {
    is_ready: bool,
    /// How many of its entries in `ready` have been withdrawn, and are skipped.
    stale_entries: usize,
    is_unattended: bool,
    is_listed_unattended: bool,
    is_hot: bool,
    is_endless: bool,
    /// Its key in `due`.
    due: Option<Stamp>,
    /// The stamp of the hot signal that its next items follow from.
    cause: Option<Stamp>,
}

struct Current {
    index: usize,
    steps: usize,
    granted: Option<Stamp>,
    /// How long it had been kept waiting when its turn began.
    lag: Duration,
    /// Whether another input has been woken since.
    is_interrupted: bool,
    /// Its steps when it was first due to give way. It has one more poll, to show that its next signal is a stamped one.
    warned_at: Option<usize>,
    last_stamp: Option<Stamp>,
    /// Whether it has yielded before a hot signal, which may be the oldest of all.
    is_delayed: bool,
    notes: Option<Notes>,
}

/// Whether an input that has not had to wait has stopped short of a hot signal.
#[inline]
pub fn is_delayed(report: Option<Stamp>, notes: Notes) -> bool {
    notes.has(Note::Delayed) || report.is_some_and(|stamp| !stamp.is_timer())
}

pub enum Next {
    Input(usize),
    /// The engine's own signal is the oldest.
    Own,
    /// The oldest signal may not pass yet.
    Held,
    Idle,
}

impl InputQueue {
    pub fn ordered() -> Self {
        Self { is_tracked: true, is_ordered: true, ..Self::default() }
    }

    #[inline]
    pub fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.is_tracked
    }

    /// Whether any input has had a hot source in it.
    #[inline]
    pub fn has_hot_input(&self) -> bool {
        self.has_hot_input
    }

    #[inline]
    pub fn is_hot(&self) -> bool {
        self.is_hot
    }

    #[inline]
    pub fn is_input_hot(&self, index: usize) -> bool {
        self.get(index).is_some_and(|input| input.is_hot)
    }

    #[inline]
    pub fn cause(&self, index: usize) -> Option<Stamp> {
        self.get(index)?.cause
    }

    #[inline]
    pub fn current(&self) -> Option<usize> {
        self.current.as_ref().map(|current| current.index)
    }

    #[inline]
    fn get(&self, index: usize) -> Option<&Input> {
        if index == MAIN { Some(&self.main) } else { self.others.get(index) }
    }

    #[inline]
    fn input(&mut self, index: usize) -> &mut Input {
        if index == MAIN {
            return &mut self.main;
        }
        if index >= self.others.len() {
            self.others.resize_with(index + 1, Input::default);
        }
        &mut self.others[index]
    }

    /// Begins to keep order. The inputs that are waiting are polled again, so that they report their timers.
    #[cold]
    pub fn keep_order(&mut self, inputs: impl Iterator<Item = usize>) {
        self.track();
        self.is_ordered = true;
        inputs.for_each(|index| self.push(index));
    }

    /// From now on each input has one place in the queue, which matters once items wait for their turn.
    #[inline]
    pub fn track(&mut self) {
        if !std::mem::replace(&mut self.is_tracked, true) {
            std::mem::take(&mut self.ready).into_iter().for_each(|index| self.push(index));
        }
    }

    /// Takes in what an input has noted. Tells whether that is the first hot source.
    #[inline]
    pub fn learn(&mut self, index: usize, notes: Notes) -> bool {
        notes.has(Note::Hot) && {
            (self.input(index).is_hot, self.has_hot_input) = (true, true);
            self.turn_hot()
        }
    }

    #[inline]
    pub fn turn_hot(&mut self) -> bool {
        !std::mem::replace(&mut self.is_hot, true)
    }

    /// The context in which the inputs are polled.
    #[inline]
    pub fn context<'a>(&self, cx: PollContext<'a>, horizon: &'a Horizon<'a>) -> PollContext<'a> {
        cx.within(horizon).hinting_if(self.is_hot, Hint::NeedsStamps)
    }

    /// Has an input polled after those that are queued already.
    #[inline]
    pub fn push(&mut self, index: usize) {
        if !self.is_tracked || self.turn_of(index).is_none() && self.mark_ready(index) {
            self.ready.push_back(index);
        }
    }

    pub fn has_turn(&mut self, index: usize) -> bool {
        self.turn_of(index).is_some()
    }

    #[inline]
    fn turn_of(&mut self, index: usize) -> Option<&mut Current> {
        self.current.iter_mut().chain(&mut self.preempted).find(|turn| turn.index == index)
    }

    #[inline]
    fn end_turn(&mut self, index: usize) -> Option<Current> {
        if self.current() == Some(index) {
            return std::mem::replace(&mut self.current, self.preempted.pop());
        }
        let position = self.preempted.iter().position(|turn| turn.index == index)?;
        Some(self.preempted.remove(position))
    }

    #[inline]
    pub fn push_if(&mut self, condition: bool, index: usize) {
        if condition {
            self.push(index);
        }
    }

    /// Has an input that `cause` has started polled before all others. The current input goes on after it.
    pub fn push_first(&mut self, index: usize, cause: Option<Stamp>) {
        self.withdraw(index);
        self.input(index).cause = cause;
        self.preempted.extend(self.current.take());
        self.begin(index, None);
        self.attend_later(index);
    }

    fn mark_ready(&mut self, index: usize) -> bool {
        self.unschedule(index);
        !std::mem::replace(&mut self.input(index).is_ready, true)
    }

    /// Has an input polled when `stamp` is the oldest.
    pub fn schedule(&mut self, index: usize, stamp: Stamp) {
        self.unschedule(index);
        self.input(index).due = Some(stamp);
        self.due.insert((stamp, index));
    }

    /// For an input that has reported `stamp` in the turn that it was `granted`, if any.
    pub fn schedule_report(&mut self, index: usize, stamp: Stamp, granted: Option<Stamp>) {
        self.stuck_at = granted.filter(|granted| stamp <= *granted).map(|_| stamp);
        self.schedule(index, stamp);
    }

    /// Puts an input behind all that has happened so far.
    pub fn defer(&mut self, index: usize) {
        self.withdraw(index);
        if self.is_ordered { self.schedule(index, Stamp::now(Origin::Made)) } else { self.push(index) }
    }

    /// Takes an input out of the queue.
    #[inline]
    pub fn withdraw(&mut self, index: usize) {
        self.end_turn(index);
        if self.is_tracked {
            self.unschedule(index);
            let input = self.input(index);
            input.stale_entries += usize::from(std::mem::take(&mut input.is_ready));
        }
    }

    #[inline]
    fn unschedule(&mut self, index: usize) {
        if let Some(stamp) = self.input(index).due.take() {
            self.due.remove(&(stamp, index));
        }
    }

    /// For an input that has ended or been cancelled.
    #[inline]
    pub fn forget(&mut self, index: usize) {
        self.withdraw(index);
        if self.get(index).is_some() {
            let input = self.input(index);
            let Input { is_listed_unattended, stale_entries, .. } = *input;
            *input = Input { is_listed_unattended, stale_entries, ..Input::default() };
        }
    }

    /// Records the hot signal that an input's next items follow from.
    pub fn set_cause(&mut self, index: usize, stamp: Option<Stamp>) {
        self.input(index).cause = stamp.filter(|stamp| !stamp.is_timer());
    }

    /// Queues the inputs that were woken. With `main_first`, the upstream goes before those that were woken with it.
    #[inline]
    pub fn collect(&mut self, wakes: &WakeQueue, main_first: bool) {
        if !wakes.is_woken().load(Acquire) {
            return;
        }
        if self.is_tracked || self.current.is_some() {
            self.collect_one_by_one(wakes, main_first);
        } else if self.ready.is_empty() {
            wakes.collect(&mut self.ready);
            self.is_ready_unattended = true;
        }
    }

    fn collect_one_by_one(&mut self, wakes: &WakeQueue, main_first: bool) {
        wakes.collect(&mut self.woken);
        self.stuck_at = None;
        if main_first && let Some(position) = self.woken.iter().position(|&index| index == MAIN) {
            self.woken.remove(position);
            self.woken.push_front(MAIN);
        }
        // A foreign input has no stamps, so it gets one here, behind the stamped signals that came before its wake-up.
        let mut is_behind = self.has_due(Duration::ZERO) || self.has_hot_input && !self.ready.is_empty();
        while let Some(index) = self.woken.pop_front() {
            self.attend_later(index);
            self.interrupt(index);
            if self.turn_of(index).is_some() {
                continue;
            }
            match self.get(index).map(|input| (input.is_hot, input.is_ready, input.due)) {
                Some((false, false, due)) if is_behind => {
                    let now = Stamp::now(Origin::Made);
                    self.schedule(index, due.map_or(now, |due| due.min(now)));
                }
                _ => self.push(index),
            }
            is_behind |= self.is_input_hot(index);
        }
    }

    /// Like `collect`, for an engine that reads ahead from the woken inputs, and queues those that have something.
    pub fn collect_unattended(&mut self, wakes: &WakeQueue) {
        if wakes.is_woken().load(Acquire) {
            wakes.collect(&mut self.woken);
        }
        while let Some(index) = self.woken.pop_front() {
            self.attend_later(index);
        }
    }

    #[inline]
    pub fn attend_later(&mut self, index: usize) {
        let input = self.input(index);
        input.is_unattended = true;
        if !std::mem::replace(&mut input.is_listed_unattended, true) {
            self.unattended.push_back(index);
        }
    }

    /// Has all inputs in `ready` attended to.
    #[inline]
    pub fn attend_ready_later(&mut self) {
        self.is_ready_unattended = true;
    }

    /// For an engine that yields before it has attended to them all. Its next poll may be one that only follows the queue.
    #[cold]
    pub fn push_unattended(&mut self) {
        for position in 0..self.unattended.len() {
            let index = self.unattended[position];
            self.push_if(self.get(index).is_some_and(|input| input.is_unattended), index);
        }
    }

    /// The next input that has been paused, held back or woken since it was last attended to.
    pub fn next_unattended(&mut self) -> Option<usize> {
        if std::mem::take(&mut self.is_ready_unattended) {
            (0..self.ready.len()).for_each(|position| self.attend_later(self.ready[position]));
        }
        loop {
            let index = self.unattended.pop_front()?;
            self.input(index).is_listed_unattended = false;
            if std::mem::take(&mut self.input(index).is_unattended) {
                return Some(index);
            }
        }
    }

    /// Tells the current input that `rival` has a signal from after its turn began.
    pub fn interrupt(&mut self, rival: usize) {
        for turn in self.current.iter_mut().chain(&mut self.preempted).filter(|turn| turn.index != rival) {
            turn.is_interrupted = true;
        }
    }

    /// The oldest stamp of any input that is not being polled, or of the engine's own signal.
    #[inline]
    pub fn oldest(&self) -> Option<Stamp> {
        let of_inputs = self.due.first().map(|(stamp, _)| *stamp);
        if self.own.is_some_and(|own| of_inputs.is_none_or(|other| own <= other)) { self.own } else { of_inputs }
    }

    /// Whether a stamped signal is waiting, other than a timer that was not yet due `lag` ago.
    pub fn has_due(&self, lag: Duration) -> bool {
        self.oldest().is_some_and(|stamp| !stamp.is_timer() || stamp.time + lag <= Instant::now())
    }

    /// When a timer takes the turn from the current input. The time that this was kept waiting does not count, or a
    /// short period and a slow consumer would starve it.
    #[inline]
    pub fn deadline(&self) -> Option<Instant> {
        let lag = self.current.as_ref().map_or(Duration::ZERO, |current| current.lag);
        self.oldest().filter(Stamp::is_timer).map(|stamp| stamp.time + lag)
    }

    /// The current input, if others are waiting and stamps do not settle who goes first. With `engine_waits`, the engine
    /// has something of its own to do once no input is ready.
    #[inline]
    pub fn contested(&self, engine_waits: bool) -> Option<usize> {
        let current = self.current.as_ref().filter(|current| current.steps > 0 && !current.is_delayed)?;
        let has_rival = || engine_waits || self.has_unpolled() || self.has_due(current.lag);
        (self.cause(current.index).is_none() && has_rival()).then_some(current.index)
    }

    /// Whether another input has yet to say what it has.
    #[inline]
    pub fn has_unpolled(&self) -> bool {
        !self.ready.is_empty() || !self.preempted.is_empty()
    }

    /// What the current input noted of itself when it was last asked to give way in this turn.
    pub fn notes_of_current(&self) -> Option<Notes> {
        self.current.as_ref()?.notes
    }

    /// Whether another input has been woken during the current one's turn.
    pub fn is_interrupted(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.is_interrupted)
    }

    /// Whether the current input has been read in this turn.
    pub fn current_has_begun(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.steps > 0)
    }

    /// Whether the current input is polled only because it was woken, and not because its signal is the oldest.
    pub fn is_peeking(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.steps == 0 && current.granted.is_none())
    }

    /// Whether the [`contested`](Self::contested) input must give way. `keeps_backlog` lets a foreign source finish what
    /// it had ready before a rival was woken.
    pub fn must_give_way(&mut self, notes: Notes, keeps_backlog: bool) -> bool {
        let is_timer_due = self.deadline().is_some_and(|deadline| deadline <= Instant::now());
        let Some(&Current { index, steps, is_interrupted, warned_at, last_stamp, .. }) = self.current.as_ref() else {
            return false;
        };
        let input = self.input(index);
        let has_backlog = notes.has(Note::Backlog);
        input.is_endless = (has_backlog || notes.has(Note::Unbounded)) && (input.is_endless || steps >= QUANTUM);
        let is_overtaken = if has_backlog { !keeps_backlog } else { is_interrupted };
        let must = input.is_endless || is_timer_due || is_overtaken;
        let may_be_stamped = (input.is_hot || last_stamp.is_some()) && warned_at.is_none_or(|at| at == steps);
        if let Some(current) = &mut self.current {
            (current.warned_at, current.notes) = (must.then(|| warned_at.unwrap_or(steps)), Some(notes));
        }
        must && !may_be_stamped
    }

    /// The next input of a queue that keeps no order. Its turn needs no ending unless it has more to give.
    #[inline]
    pub fn pop_unordered(&mut self) -> Option<usize> {
        if self.current.is_none() && !self.is_tracked { self.ready.pop_front() } else { None }
    }

    /// Begins a turn that is not in the queue, such as that of an inner that has just been started.
    #[inline]
    pub fn begin(&mut self, index: usize, granted: Option<Stamp>) {
        let waited = granted.filter(|stamp| stamp.origin == Origin::Made && !stamp.is_timer());
        let lag = waited.filter(|_| self.deadline().is_some()).map_or(Duration::ZERO, |stamp| stamp.time.elapsed());
        let (steps, is_interrupted, warned_at, last_stamp, is_delayed, notes) = Default::default();
        self.current =
            Some(Current { index, steps, granted, lag, is_interrupted, warned_at, last_stamp, is_delayed, notes });
    }

    /// Makes the next input the current one. A stamped signal must also be admitted by `outer`.
    #[inline]
    pub fn next(&mut self, outer: Option<PollContext<'_>>) -> Next {
        while self.current.is_none()
            && let Some(index) = self.ready.pop_front()
        {
            if self.is_tracked {
                let input = self.input(index);
                if input.stale_entries > 0 {
                    input.stale_entries -= 1;
                    continue;
                }
                input.is_ready = false;
            }
            self.begin(index, None);
        }
        match self.current() {
            Some(index) => Next::Input(index),
            None if self.is_ordered => self.next_by_stamp(outer),
            None => Next::Idle,
        }
    }

    fn next_by_stamp(&mut self, outer: Option<PollContext<'_>>) -> Next {
        let Some(stamp) = self.oldest() else { return Next::Idle };
        if let Some(outer) = outer.filter(|_| self.has_hot_input) {
            outer.note(Note::Hot);
        }
        let is_own = self.own == Some(stamp);
        let is_stuck = self.stuck_at.take() == Some(stamp) && !is_own;
        let is_early = stamp.is_timer() && stamp.time > Instant::now();
        if is_early || is_stuck || outer.is_some_and(|outer| !outer.admits(&stamp)) {
            return if is_early { Next::Idle } else { Next::Held };
        }
        if is_own {
            return Next::Own;
        }
        let (_, index) = self.due.pop_first().expect("the oldest stamp is an input's");
        self.input(index).due = None;
        self.begin(index, Some(stamp));
        Next::Input(index)
    }

    /// For an engine that yields, so that no later signal overtakes those of its hot inputs meanwhile.
    #[inline]
    pub fn note_yield(&self, outer: PollContext<'_>) {
        if self.has_hot_input && !self.has_endless_input {
            outer.note(Note::Delayed);
        }
    }

    /// For an engine that is about to wait. Any sooner, the report could hold back the engine's own next signals.
    #[inline]
    pub fn report_oldest(&self, outer: PollContext<'_>) {
        if self.is_ordered
            && let Some(stamp) = self.oldest()
        {
            outer.report(stamp);
        }
    }

    /// The stamp that the current input was granted its turn for.
    #[inline]
    pub fn granted(&self) -> Option<Stamp> {
        self.current.as_ref()?.granted
    }

    /// Which of the current input's signals may pass.
    #[inline]
    pub fn limit(&self) -> Limit {
        match (self.is_ordered, !self.has_unpolled()) {
            (false, _) => Limit::Unordered,
            (true, false) => Limit::Closed,
            (true, true) => Limit::Open { granted: self.granted(), next: self.oldest() },
        }
    }

    /// After a poll that was paused or has yielded. `stamp` is that of its last item.
    #[inline]
    pub fn has_more(&mut self, index: usize, stamp: Option<Stamp>, steps: usize, is_delayed: bool) {
        if self.turn_of(index).is_none() {
            self.begin(index, None);
        }
        self.attend_later(index);
        let stamp = stamp.filter(|_| self.is_ordered);
        if let Some(turn) = self.turn_of(index) {
            turn.steps += steps.max(1);
            turn.warned_at.take_if(|_| stamp.is_some() && stamp != turn.last_stamp);
            (turn.last_stamp, turn.is_delayed) = (stamp, is_delayed);
            let is_endless = stamp.is_none() && !is_delayed && turn.steps >= QUANTUM;
            self.has_endless_input |= is_endless;
        }
        self.set_cause(index, stamp);
    }

    /// After a poll that found nothing more, or only a signal with the stamp that it has reported.
    #[inline]
    pub fn waits(&mut self, index: usize, report: Option<Stamp>, notes: Notes) {
        // Only an input that is delayed is sure to wake us. Any other is granted its report.
        let could_pass = notes.has(Note::Delayed) && !self.has_unpolled() && !self.current_has_begun();
        let granted = self.end_turn(index).and_then(|turn| turn.granted).filter(|_| could_pass);
        let input = self.input(index);
        // Attending to an input that is waited for could take its next signal, and with it the wake-up.
        (input.cause, input.is_endless, input.is_unattended) = (None, false, false);
        if let Some(stamp) = report {
            self.schedule_report(index, stamp, granted);
            if !stamp.is_timer() {
                self.attend_later(index);
            }
        }
    }
}
