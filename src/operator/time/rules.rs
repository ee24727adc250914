//! Rules that go by the clock, or by publishers that stand in for it.

use super::timer::deadline;
use crate::error::{Error, Result};
use crate::operator::conduct::{Desk, Event, Upstream::Detached, conduct};
use crate::operator::step::stage;
use crate::protocol::{Flux, Operator, Shareable};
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
    stage(move |_| {
        let (origin, start, mut previous) = (SystemTime::now(), Instant::now(), Duration::ZERO);
        move |value| {
            let since_subscription = start.elapsed();
            let elapsed = since_subscription.saturating_sub(std::mem::replace(&mut previous, since_subscription));
            Ok(Some(select(Timed { value, elapsed, since_subscription, timestamp: origin + since_subscription })))
        }
    })
}

pub fn skip_for<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let (start, mut over) = (Instant::now(), false);
        move |item| {
            over = over || start.elapsed() >= span;
            Ok(over.then_some(item))
        }
    })
}

pub fn sample_first<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let mut last: Option<Instant> = None;
        move |item| {
            let is_open = last.is_none_or(|last| last.elapsed() >= span);
            if is_open {
                last = Some(Instant::now());
            }
            Ok(is_open.then_some(item))
        }
    })
}

pub fn sample_first_when<T: Send + 'static>(
    mut silence: impl FnMut(&T) -> Flux<()> + Shareable,
) -> impl Operator<T, Out = T> {
    conduct(Detached, |desk, _| {
        desk.eager_sides = true;
        move |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) if desk.sides.is_empty() => {
                desk.watch(silence(&item));
                desk.emit(item);
            }
            Event::Complete => desk.complete(),
            _ => {}
        }
    })
}

pub fn take_for<T: Send + 'static>(span: Duration) -> impl Operator<T, Out = T> {
    conduct(Detached, move |desk, _| {
        desk.set_timer(span);
        |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) => desk.emit(item),
            _ => desk.complete(),
        }
    })
}

pub fn sample<T: Send + 'static>(pulses: Flux<()>) -> impl Operator<T, Out = T> {
    conduct(Detached, |desk, _| {
        (desk.eager_upstream, desk.eager_sides) = (true, true);
        desk.watch(pulses);
        let mut latest = None;
        move |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) => latest = Some(item),
            Event::SideItem(..) => latest.take().into_iter().for_each(|item| desk.emit_latest(item)),
            Event::Complete => {
                desk.waiting.extend(latest.take());
                desk.complete();
            }
            _ => desk.complete(),
        }
    })
}

pub fn sample_timeout<T: Send + 'static>(
    mut silence: impl FnMut(&T) -> Flux<()> + Shareable,
) -> impl Operator<T, Out = T> {
    conduct(Detached, |_, _| {
        let mut latest = None;
        move |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) => {
                desk.sides.cancel_all();
                desk.watch(silence(&item));
                latest = Some(item);
            }
            Event::SideItem(..) => desk.waiting.extend(latest.take()),
            Event::Complete => {
                desk.waiting.extend(latest.take());
                desk.complete();
            }
            _ => {}
        }
    })
}

/// Takes the upstream's error as an item, since that is shifted too.
pub fn delay_sequence<T: Send + 'static>(shift: Duration) -> impl Operator<Result<T>, Out = T> {
    conduct(Detached, move |_, _| {
        let mut delayed: VecDeque<(Option<Instant>, Option<Result<T>>)> = VecDeque::new();
        move |event, desk: &mut Desk<T, ()>| {
            let due = match event {
                Event::Item(Ok(item)) => {
                    delayed.push_back((deadline(Instant::now(), shift), Some(Ok(item))));
                    None
                }
                Event::Timer => delayed.pop_front().map(|(_, signal)| signal),
                end => {
                    let end = if let Event::Item(error) = end { Some(error) } else { None };
                    match delayed.is_empty() {
                        true => Some(end),
                        false => {
                            delayed.push_back((deadline(Instant::now(), shift), end));
                            None
                        }
                    }
                }
            };
            match due {
                Some(Some(Ok(item))) => desk.emit(item),
                Some(end) => desk.end(end.transpose().map(drop)),
                None => {}
            }
            desk.upstream_paused = delayed.len() >= DELAYED_ITEMS;
            desk.eager_upstream = true;
            desk.set_timer_at(delayed.front().and_then(|&(due, _)| due));
        }
    })
}

/// The trigger for a later item starts when the consumer asks for that item.
pub fn timeout_when<T: Send + 'static>(
    first: Flux<()>,
    mut next: impl FnMut(&T) -> Option<Flux<()>> + Shareable,
    error: Error,
) -> impl Operator<T, Out = T> {
    conduct(Detached, |desk, _| {
        desk.watch(first);
        move |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) => {
                desk.sides.cancel_all();
                next(&item).into_iter().for_each(|trigger| desk.watch_when_asked(trigger));
                desk.emit(item);
            }
            Event::Complete => desk.complete(),
            _ => desk.end(Err(error.clone())),
        }
    })
}

pub fn elapsed<T: Send + 'static>() -> impl Operator<T, Out = (Duration, T)> {
    timed(|item| (item.elapsed, item.value))
}

pub fn timestamp<T: Send + 'static>() -> impl Operator<T, Out = (SystemTime, T)> {
    timed(|item| (item.timestamp, item.value))
}
