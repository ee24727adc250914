//! Rules that go by the clock, or by publishers that stand in for it.

use super::arrival::{Arrival, by_arrival};
use super::timer::deadline;
use crate::error::{Error, Result};
use crate::operator::select::{Event, HOT_READ_AHEAD, SelectState, Upstream::Detached, select};
use crate::plumbing::{Flux, Operator, Origin, Shareable};
use std::collections::VecDeque;
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// How many items `delay_sequence` holds before it slows its upstream.
const DELAYED_ITEMS: usize = 1 << 16;

/// An item, and when it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timed<T> {
    /// The item.
    pub value: T,
    /// The time since the previous item, or for the first since subscription.
    pub elapsed: Duration,
    /// The time since subscription.
    pub since_subscription: Duration,
    /// The wall-clock time of the subscription plus `since_subscription`, so it never runs backwards.
    pub timestamp: SystemTime,
}

pub fn timed<T: Send + 'static, U: Send + 'static>(select: fn(Timed<T>) -> U) -> impl Operator<T, Out = U> {
    by_arrival(move |start| {
        let (origin, mut previous) = (SystemTime::now(), Duration::ZERO);
        move |value, mut arrival: Arrival<'_>| {
            let since_subscription = arrival.time() - start;
            let elapsed = since_subscription - std::mem::replace(&mut previous, since_subscription);
            Some(select(Timed { value, elapsed, since_subscription, timestamp: origin + since_subscription }))
        }
    })
}

pub fn skip_for<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    by_arrival(move |start| {
        let mut is_over = false;
        move |item, mut arrival: Arrival<'_>| {
            is_over = is_over || arrival.time() - start >= span;
            is_over.then_some(item)
        }
    })
}

pub fn sample_first<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    by_arrival(move |_| {
        let mut last: Option<Instant> = None;
        move |item, mut arrival: Arrival<'_>| {
            let time = arrival.time();
            last.is_none_or(|last| time - last >= span).then(|| {
                last = Some(time);
                item
            })
        }
    })
}

pub fn sample_first_when<T: Send + 'static>(
    mut silence: impl FnMut(&T) -> Flux<()> + Shareable,
) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        (state.eager_sides, state.read_ahead) = (true, HOT_READ_AHEAD);
        move |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) if state.sides.is_empty() => {
                state.watch(silence(&item));
                state.emit(item);
            }
            Event::Complete => state.complete(),
            _ => {}
        }
    })
}

pub fn take_for<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    select(Detached, move |state, _| {
        state.eager_sides = true;
        state.set_timer(span);
        |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) => state.emit(item),
            _ => state.complete(),
        }
    })
}

pub fn sample<T: Send + 'static>(pulses: Flux<()>) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        (state.eager_upstream, state.upstream_first, state.read_ahead) = (true, true, HOT_READ_AHEAD);
        state.drops_when_busy = true;
        state.watch(pulses);
        let mut latest = None;
        move |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) => latest = Some((item, state.hot_stamp().is_some())),
            Event::SideItem(..) => {
                if let Some((item, is_hot)) = latest.take() {
                    // A cold source has no times of its own, so a consumer that is late gets its newest sample.
                    if !is_hot {
                        state.drop_waiting();
                    }
                    state.emit(item);
                }
            }
            Event::Complete => {
                state.out().extend(latest.take().map(|(item, _)| item));
                state.complete();
            }
            _ => state.complete(),
        }
    })
}

pub fn sample_timeout<T: Send + 'static>(
    mut silence: impl FnMut(&T) -> Flux<()> + Shareable,
) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        state.read_ahead = HOT_READ_AHEAD;
        let mut latest = None;
        move |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) => {
                state.sides.cancel_all();
                state.watch(silence(&item));
                latest = Some(item);
            }
            Event::SideItem(..) => state.out().extend(latest.take()),
            Event::Complete => {
                state.out().extend(latest.take());
                state.complete();
            }
            _ => {}
        }
    })
}

/// Takes the upstream's error as an item, since that is shifted too.
pub fn delay_sequence<T: Send + 'static>(shift: Duration) -> impl Operator<Result<T>, Out = T> {
    select(Detached, move |state, _| {
        (state.fills_ahead, state.read_ahead) = (true, DELAYED_ITEMS);
        let mut delayed: VecDeque<(Option<Instant>, Option<Result<T>>)> = VecDeque::new();
        move |event, state: &mut SelectState<T, ()>| {
            let due = match event {
                Event::Item(Ok(item)) => {
                    delayed.push_back((deadline(state.time(), shift), Some(Ok(item))));
                    None
                }
                Event::Timer => delayed.pop_front().map(|(_, signal)| signal),
                end => {
                    let end = if let Event::Item(error) = end { Some(error) } else { None };
                    match delayed.is_empty() {
                        true => Some(end),
                        false => {
                            delayed.push_back((deadline(state.time(), shift), end));
                            None
                        }
                    }
                }
            };
            match due {
                Some(Some(Ok(item))) => state.emit(item),
                Some(end) => state.end(end.transpose().map(drop)),
                None => {}
            }
            state.upstream_paused = delayed.len() + state.waiting().len() >= DELAYED_ITEMS && !delayed.is_empty();
            state.set_timer_at(delayed.front().and_then(|&(due, _)| due));
        }
    })
}

/// The trigger for the item after a cold one starts when the consumer asks for it.
pub fn timeout_when<T: Send + 'static>(
    first: Flux<()>,
    mut next: impl FnMut(&T) -> Option<Flux<()>> + Shareable,
    error: Error,
) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        (state.upstream_first, state.read_ahead) = (true, HOT_READ_AHEAD);
        state.watch(first);
        move |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) => {
                state.sides.cancel_all();
                match (next(&item), state.hot_stamp().is_some_and(|stamp| stamp.origin == Origin::Sent)) {
                    (Some(trigger), true) => state.watch(trigger),
                    (Some(trigger), false) => state.watch_when_asked(trigger),
                    (None, _) => {}
                }
                state.emit(item);
            }
            Event::Complete => state.complete(),
            _ => state.end(Err(error.clone())),
        }
    })
}

pub fn elapsed<T: Send + 'static>() -> impl Operator<T, Out = (Duration, T)> {
    timed(|item| (item.elapsed, item.value))
}

pub fn timestamp<T: Send + 'static>() -> impl Operator<T, Out = (SystemTime, T)> {
    timed(|item| (item.timestamp, item.value))
}
