//! Feeds a handler its events.

use super::alarm::Alarm;
use super::run::Run;
use super::{Event, Handler, SelectState};
use crate::error::Result;
use crate::operator::inputs::{MAIN, Next, WakeQueue, is_delayed};
use crate::operator::thread::Child;
use crate::operator::time::timer::Timer;
use crate::plumbing::{Consumer, Hint, Note, Origin, PollContext, Source, Stamp, Stop};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, Waker};
use std::time::Duration;
use tokio::task::coop::has_budget_remaining;
use tokio::time::Instant;

#[pin_project(!Unpin)]
pub struct Select<S: Source, H, U, V> {
    #[pin]
    upstream: Option<Child<S>>,
    /// Dropped at the end, with whatever it was holding back.
    handler: Option<H>,
    /// Boxed, since a subscription is moved several times before it runs.
    state: Box<SelectState<U, V>>,
    /// Made with the first side input. Until then the upstream has the task's own waker.
    wakers: Option<Box<Wakers>>,
    #[pin]
    timer: Timer,
    alarm: Option<Alarm>,
    /// Since an input last had to wait, or the alarm was set.
    clock_reads: usize,
    /// Whether the upstream's stamps, hot or not, mean nothing to the handler.
    is_inline: bool,
    is_demanded: bool,
    /// Whether the consumer is known to be waiting for something else.
    is_busy: bool,
    /// Whether a request for an item is outstanding, which may be seen through while the consumer is busy.
    upstream_is_asked: bool,
    upstream_is_at_end: bool,
    /// Whether the upstream has been taken out of the queue, because it could not be read.
    upstream_is_parked: bool,
    /// Whether another input has made the handler emit meanwhile. It is next, or a slow consumer would starve it.
    upstream_is_overtaken: bool,
}

struct Wakers {
    queue: WakeQueue,
    upstream: Waker,
    sides: Vec<Waker>,
}

/// How an input may be read in its turn.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Not at all, and nothing else may go before it.
    Blocked,
    /// Not at all, so the others go on.
    Skipped,
    Normal,
    /// To the end of what it has ready, into the queue, so that its rivals need not wait for the consumer.
    Backlog,
}

impl<S: Source, U: Send + 'static, V: Send + 'static, H: Handler<S::Item, U, V>> Select<S, H, U, V> {
    pub(super) fn new(upstream: Child<S>, handler: H, mut state: Box<SelectState<U, V>>, is_inline: bool) -> Self {
        state.sides.queue.push(MAIN);
        state.sides.queue.attend_later(MAIN);
        Self {
            upstream: Some(upstream),
            handler: Some(handler),
            state,
            wakers: None,
            timer: Timer::default(),
            alarm: None,
            clock_reads: 0,
            is_inline,
            is_demanded: false,
            is_busy: false,
            upstream_is_asked: false,
            upstream_is_at_end: false,
            upstream_is_parked: false,
            upstream_is_overtaken: false,
        }
    }

    /// Handles events until everything waits, the operator ends or, if the consumer is asking, an item is waiting.
    /// Breaks if the consumer pauses. That is erased, so that the upstream is compiled once.
    fn advance(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut dyn Consumer<U>) -> ControlFlow<()> {
        let mut waiting = self.state.waiting().len();
        while !self.as_mut().poll_ended() {
            let has_emitted = std::mem::replace(&mut waiting, self.state.waiting().len()) < waiting;
            *self.as_mut().project().upstream_is_overtaken |= has_emitted && self.upstream_is_parked;
            if self.state.is_asked && !self.state.waiting().is_empty() {
                break;
            }
            if cx.poll_step().is_pending() {
                break;
            }
            self.as_mut().collect();
            let keeps_backlog = self.as_mut().share_turns(cx);
            let this = self.as_mut().project();
            let outer = Some(cx).filter(|_| this.state.is_asked);
            let is_blocked = match this.state.sides.queue.next(outer) {
                Next::Input(index) if self.is_held_back(index, outer) => true,
                Next::Input(index) => match self.reading(index, keeps_backlog) {
                    Reading::Blocked => true,
                    Reading::Skipped => {
                        self.as_mut().skip(index);
                        // An upstream that has never been read may be hot, and then no side input may overtake it.
                        if index == MAIN && !self.is_demanded {
                            cx.keeping_stamp(|| self.as_mut().attend(cx));
                        }
                        continue;
                    }
                    reading => {
                        self.as_mut().read(index, reading == Reading::Backlog, cx, consumer)?;
                        continue;
                    }
                },
                Next::Own if self.may_read_sides() && (self.is_demanded || self.state.eager_sides) => {
                    let stamp = self.as_mut().project().state.sides.queue.own.take();
                    self.as_mut().handle(Event::Timer, stamp);
                    continue;
                }
                Next::Own | Next::Held => true,
                Next::Idle => false,
            };
            if self.as_mut().wait(is_blocked, cx).is_pending() {
                if let (Some(outer), queue) = (outer, &self.state.sides.queue) {
                    queue
                        .current()
                        .and_then(|index| queue.cause(index))
                        .into_iter()
                        .for_each(|cause| outer.report(cause));
                    queue.report_oldest(outer);
                }
                break;
            }
        }
        Continue(())
    }

    /// Drops all inputs and the handler if the operator has ended, and tells whether it has.
    fn poll_ended(self: Pin<&mut Self>) -> bool {
        let mut this = self.project();
        if this.state.completes_when_drained && this.state.waiting().is_empty() {
            this.state.complete();
        }
        if this.state.has_ended() && this.handler.is_some() {
            this.upstream.set(None);
            this.state.sides.cancel_all();
            (*this.handler, *this.alarm) = (None, None);
        }
        this.handler.is_none()
    }

    fn collect(self: Pin<&mut Self>) {
        let is_next = self.upstream_is_overtaken && self.upstream.is_some() && !self.state.upstream_paused;
        let resumes_upstream = self.upstream_is_parked && (is_next || self.wants_upstream());
        let this = self.project();
        let SelectState { sides, upstream_first, .. } = &mut **this.state;
        if this.wakers.is_none() && !sides.is_empty() {
            let queue = WakeQueue::default();
            *this.wakers = Some(Box::new(Wakers { upstream: queue.waker(MAIN), sides: Vec::new(), queue }));
            sides.queue.push(MAIN);
        }
        if let Some(Wakers { queue, sides: wakers, .. }) = this.wakers.as_deref_mut() {
            wakers.extend((wakers.len()..sides.sides.capacity()).map(|index| queue.waker(index)));
            sides.queue.collect(queue, *upstream_first);
        }
        if resumes_upstream {
            *this.upstream_is_parked = false;
            let has_rival = sides.queue.has_unpolled() || sides.queue.has_due(Duration::ZERO);
            if (has_rival || is_next) && !sides.queue.is_input_hot(MAIN) {
                sides.queue.defer(MAIN)
            } else {
                sides.queue.push(MAIN)
            }
        }
    }

    /// Ends the turn of an input that never waits, if that is due. Tells whether it goes on with a backlog instead.
    fn share_turns(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> bool {
        let awaits_idle = self.state.wants_idle && self.state.is_asked;
        let Some(index) = self.state.sides.queue.contested(awaits_idle) else { return false };
        let known = self.state.sides.queue.notes_of_current();
        let notes = known.unwrap_or_else(|| cx.inspect(|cx| self.as_mut().progress_of(index, cx)));
        let state = self.as_mut().project().state;
        let keeps_backlog = index != MAIN || state.upstream_first;
        if state.sides.queue.must_give_way(notes, keeps_backlog) {
            state.sides.queue.defer(index);
            if awaits_idle && !state.sides.queue.has_unpolled() {
                self.handle(Event::Idle, None);
            }
            return false;
        }
        keeps_backlog && notes.has(Note::Backlog)
    }

    /// What an input makes at once of a hot signal takes that one's place, and no source checks that.
    fn is_held_back(&self, index: usize, outer: Option<PollContext<'_>>) -> bool {
        let queue = &self.state.sides.queue;
        let cause = queue.cause(index).filter(|&cause| queue.oldest().is_none_or(|oldest| cause <= oldest));
        cause.zip(outer).is_some_and(|(cause, outer)| !outer.admits(&cause))
    }

    fn may_read_sides(&self) -> bool {
        self.state.eager_sides || self.state.waiting().len() < self.state.read_ahead
    }

    fn wants_upstream(&self) -> bool {
        let state = &self.state;
        let is_hot = state.sides.queue.is_input_hot(MAIN) && !self.is_inline;
        let is_eager = state.eager_upstream || state.fills_ahead && self.is_demanded;
        let is_eager = is_eager && (self.is_busy || !state.drops_when_busy || state.waiting().is_empty());
        let is_wanted = state.is_asked || is_eager || self.upstream_is_asked || is_hot;
        let has_room = state.waiting().len() < state.read_ahead && !state.upstream_paused;
        self.upstream.is_some() && (self.upstream_is_at_end || is_wanted && has_room)
    }

    fn reading(&self, index: usize, keeps_backlog: bool) -> Reading {
        let (state, queue) = (&self.state, &self.state.sides.queue);
        let is_hot = queue.is_input_hot(index) || queue.cause(index).is_some();
        let is_wanted = match state.sides.sides.get(index) {
            Some(side) if !side.is_paused => {
                let is_expected = side.is_asked || side.steers || queue.is_interrupted();
                let is_wanted = state.is_asked || is_hot || is_expected && (self.is_demanded || state.eager_sides);
                side.is_at_end || is_wanted && self.may_read_sides()
            }
            None if index == MAIN && self.upstream.is_some() && !state.upstream_paused => self.wants_upstream(),
            _ => return Reading::Skipped,
        };
        // A cold upstream makes its next item later than anything that the side inputs have now.
        let may_have_older = is_hot || queue.current_has_begun() || self.upstream_is_asked && state.upstream_first;
        match () {
            () if keeps_backlog && (is_wanted || self.may_read_sides()) => Reading::Backlog,
            () if is_wanted => Reading::Normal,
            () if index == MAIN && !may_have_older && !self.upstream_is_overtaken => Reading::Skipped,
            () => Reading::Blocked,
        }
    }

    fn skip(self: Pin<&mut Self>, index: usize) {
        let this = self.project();
        this.state.sides.queue.withdraw(index);
        this.state.sides.queue.attend_later(index);
        *this.upstream_is_parked |= index == MAIN;
    }

    /// Gives an input its turn.
    fn read(
        mut self: Pin<&mut Self>,
        index: usize,
        is_backlog: bool,
        outer: PollContext<'_>,
        consumer: &mut dyn Consumer<U>,
    ) -> ControlFlow<()> {
        let mut this = self.as_mut().project();
        let (Some(handler), state) = (this.handler.as_mut(), &mut **this.state) else { return Continue(()) };
        let wakers = this.wakers.as_deref();
        let horizon = outer.nested_horizon(wakers.map(|wakers| wakers.queue.is_woken()), state.is_asked);
        let queue = &mut state.sides.queue;
        if index == MAIN && std::mem::take(this.upstream_is_overtaken) {
            // It has only waited for the consumer, so its turn counts from now.
            queue.begin(MAIN, queue.granted());
        }
        horizon.limit.set(queue.limit());
        let is_solo = *this.is_inline && index == MAIN && state.is_asked && wakers.is_none();
        let cx = if is_solo { outer } else { queue.context(outer, &horizon) };
        let cx = cx.with_waker(wakers.map_or(outer.waker(), |wakers| wakers.of(index)));
        if !is_solo {
            cx.set_stamp(queue.cause(index));
        }
        state.sides.have_changed = false;
        let budget = cx.budget();
        let consumer = (state.is_asked && !is_backlog).then_some(consumer as &mut dyn Consumer<U>);
        let mut run = Run::new(cx, &horizon, this.alarm.as_ref(), consumer);
        run.clock_reads = *this.clock_reads;
        run.stops_at_answer = state.drops_when_busy && !state.is_asked && !*this.is_busy;
        run.is_unlimited = is_backlog || index != MAIN && state.eager_sides && !state.is_asked;
        let (polled, is_current) = if index == MAIN {
            let upstream = this.upstream.as_mut().as_pin_mut().expect("an upstream that has ended is skipped");
            let mut locals = handler.take_locals();
            let polled = upstream.poll_drain(cx, &mut feeding(&mut run, handler, &mut locals, state, cx));
            handler.restore_locals(locals);
            *this.upstream_is_asked = polled.is_pending() || !run.is_answered;
            (polled, true)
        } else {
            read_side(index, &mut run, handler, state, cx)
        };
        let (has_paused, needs_alarm) = (run.has_paused, run.needs_alarm);
        *this.clock_reads = if needs_alarm || polled.is_pending() && !cx.has_yielded() { 0 } else { run.clock_reads };
        let (report, notes) = horizon.take();
        let (queue, steps) = (&mut state.sides.queue, budget.saturating_sub(cx.budget()));
        match polled.map(Stop::into_end) {
            _ if !is_current => {}
            Poll::Ready(Some(end)) => {
                queue.learn(index, notes);
                let stamp = cx.stamp();
                self.on_end(index, end, stamp);
                return Continue(());
            }
            Poll::Pending
                if !cx.has_yielded() && (report.is_some() || !notes.has(Note::Delayed)) && has_budget_remaining() =>
            {
                queue.learn(index, notes);
                queue.waits(index, report, notes);
                state.upstream_has_waited |= index == MAIN && report.is_none_or(|stamp| stamp.is_timer());
            }
            polled => {
                queue.learn(index, notes);
                queue.has_more(index, cx.stamp(), steps, is_delayed(report, notes));
                if polled.is_pending() {
                    let _ = outer.yield_now::<()>();
                }
            }
        }
        if needs_alarm {
            *this.alarm = state.sides.queue.deadline().map(Alarm::new);
        }
        if has_paused { Break(()) } else { Continue(()) }
    }

    fn on_end(mut self: Pin<&mut Self>, index: usize, end: Result<()>, stamp: Option<Stamp>) {
        let mut this = self.as_mut().project();
        this.state.sides.queue.forget(index);
        let event = match this.state.sides.sides.try_remove(index) {
            Some(side) => Event::SideComplete(side.id),
            None => {
                this.upstream.set(None);
                Event::Complete
            }
        };
        match end {
            Ok(()) => self.handle(event, stamp),
            failure => {
                this.state.begin_event(stamp);
                this.state.end(failure);
            }
        }
    }

    fn handle(self: Pin<&mut Self>, event: Event<S::Item, V>, stamp: Option<Stamp>) {
        let this = self.project();
        if let Some(handler) = this.handler {
            this.state.begin_event(stamp);
            handler.on_event(event, this.state);
            this.state.stamp_output();
        }
    }

    fn progress_of(self: Pin<&mut Self>, index: usize, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        let cx = cx.with_waker(this.wakers.as_ref().map_or(cx.waker(), |wakers| wakers.of(index)));
        let cx = cx.hinting_if(this.state.sides.queue.is_hot(), Hint::NeedsStamps);
        match (this.state.sides.sides.get_mut(index), this.upstream.as_pin_mut()) {
            (Some(side), _) => match side.source.as_mut().filter(|_| side.held.is_none()) {
                Some(source) => Pin::new(source).poll_progress(cx.hinting_if(side.is_paused, Hint::WaitsForOther)),
                None => Poll::Pending,
            },
            (None, Some(upstream)) if index == MAIN => upstream.poll_progress(cx),
            _ => Poll::Pending,
        }
    }

    /// Advances the work in flight of the inputs that are not being read. Tells whether one has turned out to be readable:
    /// because it is hot, or has only its end left.
    fn attend(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> bool {
        let mut is_readable = false;
        while let Some(index) = self.as_mut().project().state.sides.queue.next_unattended() {
            cx.set_stamp(self.state.sides.queue.cause(index));
            // An input that only waits for its turn has a consumer that is asking.
            let is_paused = self.state.sides.sides.get(index).is_some_and(|side| side.is_paused);
            let cx = cx.hinting_if(self.state.is_asked && !is_paused, Hint::BetweenItems);
            let (polled, notes) = cx.aside(|cx| cx.gather_notes(|cx| self.as_mut().progress_of(index, cx)));
            let this = self.as_mut().project();
            let queue = &mut this.state.sides.queue;
            is_readable |= notes.has(Note::Hot) && !queue.is_input_hot(index);
            queue.learn(index, notes);
            cx.pass_on(notes);
            let is_at_end = match this.state.sides.sides.get_mut(index) {
                Some(side) => &mut side.is_at_end,
                None => this.upstream_is_at_end,
            };
            is_readable |= polled.is_ready() && !std::mem::replace(is_at_end, true);
        }
        is_readable
    }

    /// Ready if there is something to do after all.
    fn wait(mut self: Pin<&mut Self>, is_blocked: bool, cx: PollContext<'_>) -> Poll<()> {
        if !is_blocked && self.state.wants_idle && self.state.is_asked {
            self.as_mut().handle(Event::Idle, None);
            if self.state.waiting().has_signal() {
                return Poll::Ready(());
            }
        }
        if cx.keeping_stamp(|| self.as_mut().attend(cx)) {
            return Poll::Ready(());
        }
        let this = self.project();
        if this.wakers.as_ref().is_some_and(|wakers| !wakers.queue.park(cx.waker())) {
            return Poll::Ready(());
        }
        let due = this.state.sides.queue.own.map(|stamp| stamp.time);
        this.timer.poll_until(due.filter(|&due| !is_blocked || due > Instant::now()), cx).map(drop)
    }

    fn begin_poll(self: Pin<&mut Self>, is_asked: bool, cx: PollContext<'_>) {
        let this = self.project();
        (this.state.is_asked, *this.is_demanded) = (is_asked, is_asked || *this.is_demanded);
        *this.is_busy = !is_asked && !cx.has_hint(Hint::BetweenItems);
        let queue = &mut this.state.sides.queue;
        // Without a waker of its own, the upstream may have been woken whenever the task is.
        if (cx.has_hint(Hint::NeedsStamps) && queue.turn_hot()) | this.wakers.is_none() {
            queue.push_if(!*this.upstream_is_parked, MAIN);
            queue.attend_later(MAIN);
        }
    }

    /// Before a `Pending` that is not for lack of signals: the work in flight must go on meanwhile.
    #[cold]
    fn step_back(mut self: Pin<&mut Self>, cx: PollContext<'_>) {
        let stamp = cx.stamp();
        self.as_mut().collect();
        self.as_mut().attend(cx.hinting(Hint::BetweenItems));
        if self.wakers.as_ref().is_some_and(|wakers| !wakers.queue.park(cx.waker())) {
            cx.waker().wake_by_ref();
        }
        cx.set_stamp(stamp);
    }

    fn leave_notes(&self, cx: PollContext<'_>) {
        if self.state.sides.queue.has_hot_input() {
            cx.note(Note::Hot);
        }
        let is_watching = !self.is_inline || !self.state.sides.is_empty() || self.upstream_is_asked;
        let is_watching = is_watching || self.state.sides.queue.own.is_some();
        if self.handler.is_some() && is_watching {
            cx.note_overlap();
        }
    }
}

impl Wakers {
    fn of(&self, index: usize) -> &Waker {
        self.sides.get(index).unwrap_or(&self.upstream)
    }
}

#[inline]
fn feeding<T, U, V: Send + 'static, H: Handler<T, U, V>>(
    run: &mut Run<'_, U>,
    handler: &mut H,
    locals: &mut H::Locals,
    state: &mut SelectState<U, V>,
    cx: PollContext<'_>,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| match handler.on_item(locals, item, state, cx) {
        true => {
            state.upstream_has_waited = false;
            run.after_event(state)
        }
        false => run.after_item(state),
    }
}

/// Also tells whether the handler has left the input in place.
fn read_side<T, U, V: Send + 'static>(
    index: usize,
    run: &mut Run<'_, U>,
    handler: &mut impl Handler<T, U, V>,
    state: &mut SelectState<U, V>,
    cx: PollContext<'_>,
) -> (Poll<Stop>, bool) {
    let queue = &state.sides.queue;
    let cx = cx.hinting_if(state.sides.sides[index].steers && queue.has_hot_input(), Hint::KeepsSchedule);
    // An input with both hot and foreign sources is polled ahead of its turn, to report the stamps of the hot ones.
    let is_early = queue.is_input_hot(index) && queue.is_peeking() && queue.has_due(Duration::ZERO);
    let side = &mut state.sides.sides[index];
    let (id, mut held) = (side.id, side.held.take());
    let mut source = side.source.take().expect("it is put back after each turn");
    let mut on_item = |item| {
        state.begin_event(cx.stamp());
        handler.on_event(Event::SideItem(id, item), state);
        run.after_event(state)
    };
    if is_early && held.is_none() {
        let Poll::Ready(signal) = Pin::new(&mut source).poll_next(cx) else {
            state.sides.sides[index].source = Some(source);
            return (Poll::Pending, true);
        };
        held = Some(signal);
        if cx.stamp().is_none() {
            cx.report(Stamp::now(Origin::Made));
            let side = &mut state.sides.sides[index];
            (side.source, side.held) = (Some(source), held);
            return (Poll::Pending, true);
        }
    }
    let polled = match held.map(|signal| signal.transpose().map(|item| item.map(&mut on_item))) {
        None | Some(Ok(Some(Continue(())))) => Pin::new(&mut source).poll_drain(cx, &mut on_item),
        Some(Ok(Some(Break(())))) => Poll::Ready(Stop::Paused),
        Some(end) => Poll::Ready(end.map(drop).into()),
    };
    let Some(side) = state.sides.get_mut(id) else { return (polled, false) };
    (side.source, side.is_asked) = (Some(source), polled.is_pending() || !run.is_answered);
    (polled, true)
}

impl<S: Source, U: Send + 'static, V: Send + 'static, H: Handler<S::Item, U, V>> Source for Select<S, H, U, V> {
    type Item = U;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<U>) -> Poll<Stop> {
        self.as_mut().begin_poll(true, cx);
        let polled = loop {
            if let Some(polled) = self.as_mut().project().state.output.poll_drain(cx, consumer) {
                break polled;
            }
            if self.as_mut().advance(cx, consumer).is_break() {
                break Poll::Ready(Stop::Paused);
            }
            if !self.state.waiting().has_signal() {
                break Poll::Pending;
            }
        };
        self.leave_notes(cx);
        if polled.is_pending() && cx.has_yielded() {
            self.state.sides.queue.note_yield(cx);
        }
        if polled.is_pending() && (cx.has_yielded() || self.state.waiting().has_signal()) {
            self.step_back(cx);
        }
        polled
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let stamp = cx.stamp();
        self.as_mut().begin_poll(false, cx);
        if cx.has_hint(Hint::WantsNotes) {
            self.as_mut().collect();
            let indices = Vec::from_iter(self.state.sides.sides.iter().map(|(index, _)| index).chain([MAIN]));
            indices.into_iter().for_each(|index| cx.pass_on(cx.inspect(|cx| self.as_mut().progress_of(index, cx))));
        } else {
            let _ = self.as_mut().advance(cx, &mut |_| unreachable!("the consumer is not asking"));
        }
        self.leave_notes(cx);
        cx.set_stamp(stamp);
        self.state.waiting().poll_end(cx)
    }
}
