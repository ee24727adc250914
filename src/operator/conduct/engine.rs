//! Feeds a rule its events.

use super::{Desk, Event};
use crate::operator::thread::{Local, detach_from_timer};
use crate::operator::time::timer::Timer;
use crate::protocol::{Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn, sink_fn};
use pin_project::pin_project;
use std::marker::PhantomData;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;
use tokio::time::Instant;

/// How many items may pass unseen by the timer, from an upstream that is slow but never waits.
const ITEMS_PER_LOOK_AT_THE_CLOCK: usize = 128;

/// Side inputs go first, each until it would wait, but an endless one gives way after this many signals: soon to an
/// upstream that was waiting, and late to one that is just as ready, so that synchronous sources keep their order.
const SIDE_SIGNALS_WHILE_WAITING: usize = 32;
const SIDE_SIGNALS: usize = super::sides::SIGNALS_IN_A_ROW;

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
    R: FnMut(Event<T, V>, &mut Desk<U, V>) + Send + 'static,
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
            demanded: false,
            upstream_asked: false,
            upstream_waits: false,
            side_signals: 0,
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
    demanded: bool,
    /// Whether a request for an item is outstanding, which may be seen through while the consumer is busy.
    upstream_asked: bool,
    upstream_waits: bool,
    /// Since the upstream's last turn.
    side_signals: usize,
}

impl<S: Source, U: Send + 'static, V: Send + 'static, R: FnMut(Event<S::Item, V>, &mut Desk<U, V>)>
    Conductor<S, R, U, V>
{
    /// Handles events until everything waits, the operator ends or, if the consumer is asking, an item is waiting.
    fn advance(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        self.as_mut().project().desk.sides.collect_woken(turn);
        while self.desk.end.is_none() && !(self.desk.completes_when_drained && self.desk.waiting.is_empty()) {
            if self.desk.is_asked && !self.desk.waiting.is_empty() {
                return;
            }

            if turn.budget() == 0 {
                return turn.waker().wake_by_ref();
            }
            let upstream_is_due =
                self.side_signals >= if self.upstream_waits { SIDE_SIGNALS_WHILE_WAITING } else { SIDE_SIGNALS };
            if self.as_mut().fire_timer() {
                turn.spend(1);
                continue;
            }
            if !upstream_is_due && self.as_mut().read_side(turn) {
                continue;
            }
            let read = self.as_mut().read_upstream(turn) || upstream_is_due || turn.budget() == 0;
            let desk = self.as_mut().project().desk;
            // Inputs that are still queued cannot be read before the consumer asks.
            let was_stuck = desk.sides.has_runnable();
            if !read && (!desk.sides.collect_woken(turn) || was_stuck) {
                desk.sides.poll_progress(turn);
                let due = self.active_deadline();
                if self.as_mut().project().timer.poll_until(due, turn).is_pending() {
                    return;
                }
            }
        }
        let mut this = self.project();
        this.upstream.set(None);
        this.desk.sides.cancel_all();
        *this.rule = None;
    }

    #[inline]
    fn active_deadline(&self) -> Option<Instant> {
        self.desk.due.filter(|_| self.desk.eager_sides || self.desk.waiting.is_empty())
    }

    /// Only reads the clock; the timer is not set until everything waits.
    #[inline]
    fn fire_timer(self: Pin<&mut Self>) -> bool {
        let is_due = self.active_deadline().is_some_and(|due| due <= Instant::now());
        let this = self.project();
        let Some(rule) = this.rule.as_mut().filter(|_| is_due) else { return false };
        this.desk.fired = this.desk.due.take();
        rule(Event::Timer, this.desk);
        this.desk.fired = None;
        true
    }

    #[inline]
    fn read_side(self: Pin<&mut Self>, turn: Turn<'_>) -> bool {
        let this = self.project();
        let (Some(rule), desk) = (this.rule, this.desk) else { return false };
        if !desk.sides.has_runnable() || !desk.eager_sides && !desk.waiting.is_empty() {
            return false;
        }
        match desk.sides.next_signal(desk.is_asked || desk.eager_sides, turn) {
            Some((id, Some(Ok(item)))) => rule(Event::SideItem(id, item), desk),
            Some((_, Some(Err(error)))) => desk.end(Err(error)),
            Some((id, None)) => rule(Event::SideComplete(id), desk),
            None => return false,
        }
        *this.side_signals += 1;
        true
    }

    /// Tells whether anything happened.
    #[inline]
    fn read_upstream(self: Pin<&mut Self>, turn: Turn<'_>) -> bool {
        let mut this = self.project();
        *this.side_signals = 0;
        let (Some(upstream), Some(rule), desk) = (this.upstream.as_mut().as_pin_mut(), this.rule, this.desk) else {
            return false;
        };
        let wanted = desk.eager_upstream
            || desk.waiting.len() < desk.read_ahead
            || desk.waiting.is_empty() && (desk.is_asked || *this.upstream_asked);
        if !wanted || desk.upstream_paused {
            upstream.poll_progress(turn);
            return false;
        }
        desk.upstream_was_read = true;
        let mut items = 0;
        let polled = upstream.poll_drain(
            turn,
            &mut sink_fn(
                #[inline(always)]
                |item| {
                    rule(Event::Item(item), desk);
                    items += 1;
                    let needs_attention = !desk.waiting.is_empty()
                        || desk.end.is_some()
                        || desk.sides.has_runnable()
                        || desk.upstream_paused;
                    if needs_attention || items == ITEMS_PER_LOOK_AT_THE_CLOCK { Break(()) } else { Continue(()) }
                },
            ),
        );
        *this.upstream_waits = polled.is_pending() && turn.budget() > 0;
        *this.upstream_asked = polled.is_pending() || desk.waiting.is_empty();
        if let Poll::Ready(Some(end)) = polled.map(Stop::into_end) {
            this.upstream.set(None);
            match end {
                Ok(()) => rule(Event::Complete, desk),
                failure => desk.end(failure),
            }
            return true;
        }
        items > 0
    }
}

impl<S: Source, U: Send + 'static, V: Send + 'static, R> Source for Conductor<S, R, U, V>
where
    R: FnMut(Event<S::Item, V>, &mut Desk<U, V>) + Send + 'static,
{
    type Item = U;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<U>) -> Poll<Stop> {
        loop {
            let this = self.as_mut().project();
            (*this.demanded, this.desk.is_asked) = (true, true);
            while let Some(item) = this.desk.waiting.pop_front() {
                if sink(item).is_break() {
                    if *this.upstream_asked || this.desk.is_watching() {
                        turn.note_overlap();
                    }
                    return Poll::Ready(Stop::Paused);
                }
            }
            if this.rule.is_none() {
                return Poll::Ready(this.desk.end.clone().map_or(Stop::Complete, Stop::from));
            }
            self.as_mut().advance(turn);
            if self.desk.waiting.is_empty() && self.rule.is_some() {
                return Poll::Pending;
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.as_mut().project();
        this.desk.is_asked = false;
        if *this.demanded || this.desk.eager_upstream {
            self.advance(turn);
        } else if let Some(upstream) = this.upstream.as_pin_mut() {
            upstream.poll_progress(turn);
        }
    }
}
