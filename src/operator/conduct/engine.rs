//! Feeds a rule its events.

use super::pace::Pace;
use super::run::Run;
use super::streak::Streak;
use super::{Desk, Event, Rule};
use crate::operator::thread::{Local, detach_from_timer};
use crate::operator::time::timer::{Timer, deadline};
use crate::protocol::{Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::marker::PhantomData;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::Poll;
use tokio::time::Instant;

/// Side inputs go first, each until it would wait. Once they have kept the consumer busy for a whole [`Streak`], this
/// many items of the upstream go first.
const CATCH_UP: u16 = 256;

#[derive(Clone, Copy)]
pub enum Upstream {
    /// For a rule that has nothing else to attend to.
    Inline,
    /// Behind a scheduler it is a task of its own, so that a blocking call does not hold up the timer or the sides.
    Detached,
}

/// The operator that runs the rule made by `make`, which is called just before the upstream is subscribed to.
#[inline]
pub fn conduct<T: Send + 'static, U: Send + 'static, V: Send + 'static, R>(
    upstream: Upstream,
    make: impl FnOnce(&mut Desk<U, V>, &mut Scope<'_>) -> R + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(Event<T, V>, &mut Desk<U, V>) + Send + 'static,
{
    conduct_rule(upstream, make)
}

/// [`conduct`] for a rule that is more than a closure.
#[inline]
pub fn conduct_rule<T: Send + 'static, U: Send + 'static, V: Send + 'static, R: Rule<T, U, V>>(
    upstream: Upstream,
    make: impl FnOnce(&mut Desk<U, V>, &mut Scope<'_>) -> R + Shareable,
) -> impl Operator<T, Out = U> {
    Conducted { upstream, make, desk: PhantomData }
}

struct Conducted<M, U, V> {
    upstream: Upstream,
    make: M,
    desk: PhantomData<fn(U, V)>,
}

impl<M: Clone, U, V> Clone for Conducted<M, U, V> {
    fn clone(&self) -> Self {
        Self { make: self.make.clone(), ..*self }
    }
}

impl<T: Send + 'static, U: Send + 'static, V: Send + 'static, R, M> Operator<T> for Conducted<M, U, V>
where
    M: FnOnce(&mut Desk<U, V>, &mut Scope<'_>) -> R + Shareable,
    R: Rule<T, U, V>,
{
    type Out = U;
    type Source<S: Source<Item = T>> = Conductor<S, R, U, V>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let mut desk = Desk::new(scope.context().clone());
        let rule = Some((self.make)(&mut desk, scope));
        let upstream = Some(match self.upstream {
            Upstream::Inline => Local::Fused(upstream.subscribe(scope)),
            Upstream::Detached => detach_from_timer(upstream, scope),
        });
        Conductor {
            upstream,
            rule,
            desk,
            timer: Timer::default(),
            pace: Pace::default(),
            demanded: false,
            upstream_asked: false,
            upstream_waits: false,
            sides_streak: Streak::default(),
            owed_to_upstream: 0,
        }
    }
}

#[pin_project(!Unpin)]
struct Conductor<S: Source, R, U, V> {
    #[pin]
    upstream: Option<Local<S>>,
    /// Dropped at the end, with whatever it was holding back.
    rule: Option<R>,
    desk: Desk<U, V>,
    #[pin]
    timer: Timer,
    pace: Pace,
    demanded: bool,
    /// Whether a request for an item is outstanding, which may be seen through while the consumer is busy.
    upstream_asked: bool,
    upstream_waits: bool,
    /// Since the upstream's last turn.
    sides_streak: Streak,
    owed_to_upstream: u16,
}

/// What came of asking the upstream.
enum Read {
    Nothing,
    Something,
    ConsumerPaused,
}

impl<S: Source, U: Send + 'static, V: Send + 'static, R> Conductor<S, R, U, V>
where
    R: Rule<S::Item, U, V>,
{
    /// Handles events until everything waits, the operator ends or, if the consumer is asking, an item is waiting.
    /// Breaks if the consumer pauses. Its sink is erased, so that the upstream is compiled once.
    fn advance(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut dyn Sink<U>) -> ControlFlow<()> {
        while self.desk.end.is_none() && !(self.desk.completes_when_drained && self.desk.waiting.is_empty()) {
            if self.desk.is_asked && !self.desk.waiting.is_empty() {
                return Continue(());
            }
            self.as_mut().project().desk.sides.collect_woken(turn);
            let is_due = self.as_mut().look_at_clock();
            if turn.budget() == 0 {
                turn.waker().wake_by_ref();
                return Continue(());
            }
            if is_due {
                self.as_mut().fire_timer();
                turn.spend(1);
                continue;
            }
            let upstream_is_due = self.sides_streak.is_long() || self.owed_to_upstream > 0 && self.wants_upstream();
            if !upstream_is_due && self.as_mut().read_side(turn) {
                continue;
            }
            match self.as_mut().read_upstream(turn, sink) {
                Read::ConsumerPaused => return Break(()),
                Read::Nothing if !upstream_is_due && turn.budget() > 0 && self.as_mut().wait(turn).is_pending() => {
                    return Continue(());
                }
                _ => {}
            }
        }
        let mut this = self.project();
        this.upstream.set(None);
        this.desk.sides.cancel_all();
        *this.rule = None;
        Continue(())
    }

    /// Ready if a side input or the timer has something to say after all.
    fn wait(mut self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        let due = self.active_deadline();
        let this = self.as_mut().project();
        // Inputs that are still queued cannot be read before the consumer asks.
        let was_stuck = this.desk.sides.has_runnable();
        if this.desk.sides.collect_woken(turn) && !was_stuck {
            return Poll::Ready(());
        }
        this.desk.sides.poll_progress(turn);
        this.timer.poll_until(due, turn).map(drop)
    }

    #[inline]
    fn active_deadline(&self) -> Option<Instant> {
        self.desk.due.filter(|_| self.desk.eager_sides || self.desk.waiting.is_empty())
    }

    /// Whether the timer is due. It is not set with the runtime until everything waits.
    #[inline]
    fn look_at_clock(self: Pin<&mut Self>) -> bool {
        let due = self.active_deadline();
        let this = self.project();
        if let Some(wait) = this.desk.due_in {
            this.desk.set_timer_at(deadline(this.pace.look(), wait));
        }
        due.is_some_and(|due| due <= this.pace.look())
    }

    fn fire_timer(self: Pin<&mut Self>) {
        let this = self.project();
        let Some(rule) = this.rule else { return };
        this.desk.fired = this.desk.due.take();
        rule.on_event(Event::Timer, this.desk);
        this.desk.fired = None;
    }

    /// Whether the sides have had a signal, or have spent the turn.
    #[inline]
    fn read_side(self: Pin<&mut Self>, turn: Turn<'_>) -> bool {
        let this = self.project();
        let (Some(rule), desk) = (this.rule, this.desk) else { return false };
        if !desk.sides.has_runnable() || !desk.eager_sides && !desk.waiting.is_empty() {
            return false;
        }
        let Some((id, signal)) = desk.sides.next_signal(desk.is_asked || desk.eager_sides, turn) else {
            this.sides_streak.turns += u16::from(turn.budget() == 0);
            return turn.budget() == 0;
        };
        let waiting = desk.waiting.len();
        match signal {
            Some(Ok(item)) => rule.on_event(Event::SideItem(id, item), desk),
            Some(Err(error)) => desk.end(Err(error)),
            None => rule.on_event(Event::SideComplete(id), desk),
        }
        this.sides_streak.signals += 1;
        if desk.waiting.len() > waiting {
            desk.sides.note_answer(id);
            // A synchronous side is not replaced by an upstream that is just as ready.
            this.sides_streak.answers += u16::from(*this.upstream_waits || !desk.upstream_replaces_sides);
            if this.sides_streak.has_many_answers() {
                this.sides_streak.answers = 0;
                *this.owed_to_upstream = if desk.upstream_replaces_sides { 1 } else { CATCH_UP };
            }
        }
        true
    }

    #[inline]
    fn wants_upstream(&self) -> bool {
        let desk = &self.desk;
        let has_room = desk.eager_upstream
            || desk.waiting.len() < desk.read_ahead
            || desk.waiting.is_empty() && (desk.is_asked || self.upstream_asked);
        has_room && !desk.upstream_paused && self.upstream.is_some()
    }

    #[inline]
    fn read_upstream(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut dyn Sink<U>) -> Read {
        let is_wanted = self.wants_upstream();
        let mut this = self.project();
        (this.sides_streak.signals, this.sides_streak.turns) = (0, 0);
        let (Some(upstream), Some(rule), desk) = (this.upstream.as_mut().as_pin_mut(), this.rule, this.desk) else {
            return Read::Nothing;
        };
        if !is_wanted {
            upstream.poll_progress(turn);
            return Read::Nothing;
        }
        desk.upstream_was_read = true;
        let mut run = Run::new(this.pace);
        let mut hand = rule.pick_up();
        let polled = upstream.poll_drain(turn, &mut run.feeding(rule, &mut hand, desk, sink));
        rule.put_down(hand);
        *this.upstream_waits = polled.is_pending() && turn.budget() > 0;
        *this.upstream_asked = !run.is_answered;
        this.sides_streak.answers = 0;
        *this.owed_to_upstream = if *this.upstream_waits { 0 } else { this.owed_to_upstream.saturating_sub(1) };
        match polled.map(Stop::into_end) {
            Poll::Ready(Some(end)) => {
                this.upstream.set(None);
                *this.upstream_asked = false;
                match end {
                    Ok(()) => rule.on_event(Event::Complete, desk),
                    failure => desk.end(failure),
                }
                Read::Something
            }
            _ if run.consumer_paused => Read::ConsumerPaused,
            Poll::Ready(None) => Read::Something,
            Poll::Pending if desk.due_in.is_some() => Read::Something,
            Poll::Pending => Read::Nothing,
        }
    }
}

impl<S: Source, U: Send + 'static, V: Send + 'static, R> Source for Conductor<S, R, U, V>
where
    R: Rule<S::Item, U, V>,
{
    type Item = U;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<U>) -> Poll<Stop> {
        loop {
            let this = self.as_mut().project();
            (*this.demanded, this.desk.is_asked) = (true, true);
            if this.desk.hand_over(sink).is_break() {
                break;
            }
            if this.rule.is_none() {
                return Poll::Ready(this.desk.end.clone().map_or(Stop::Complete, Stop::from));
            }
            if self.as_mut().advance(turn, sink).is_break() {
                break;
            }
            if self.desk.waiting.is_empty() && self.rule.is_some() {
                return Poll::Pending;
            }
        }
        if self.rule.is_some() && (self.upstream_asked || self.desk.is_watching()) {
            turn.note_overlap();
        }
        Poll::Ready(Stop::Paused)
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.as_mut().project();
        this.desk.is_asked = false;
        if *this.demanded || this.desk.eager_upstream {
            let _ = self.advance(turn, &mut |_| unreachable!("the consumer is not asking"));
        } else if let Some(upstream) = this.upstream.as_pin_mut() {
            upstream.poll_progress(turn);
        }
    }
}
