//! Rules that read their upstream at its own pace, and deal with the items that nobody is asking for.

use crate::error::{Error, ErrorKind};
use crate::operator::conduct::{Desk, Event, Upstream::Detached, conduct};
use crate::operator::time::timer::deadline;
use crate::protocol::{Operator, Shareable};
use std::time::Duration;
use tokio::time::Instant;

/// What a full buffer does about one more item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverflowStrategy {
    /// Cancels the source, and fails with [`ErrorKind::Overflow`] after the buffered items.
    Error,
    /// Drops the new item.
    DropLatest,
    /// Drops the oldest item to make room.
    DropOldest,
}

#[cold]
pub fn overflow(capacity: usize) -> Error {
    Error::of_kind(
        ErrorKind::Overflow,
        format!("an item came while the subscriber was not asking and {capacity} were waiting"),
    )
}

pub fn buffer<T: Send + 'static>(
    capacity: usize,
    strategy: OverflowStrategy,
    mut on_overflow: impl FnMut(T) + Shareable,
) -> impl Operator<T, Out = T> {
    conduct(Detached, move |desk, _| {
        desk.eager_upstream = true;
        move |event, desk: &mut Desk<T, ()>| {
            let Event::Item(item) = event else { return desk.complete() };
            desk.emit(item);
            if !desk.is_asked && desk.waiting.len() > capacity {
                let lost = if strategy == OverflowStrategy::DropOldest {
                    desk.waiting.pop_front()
                } else {
                    desk.waiting.pop_back()
                };
                lost.into_iter().for_each(&mut on_overflow);
                if strategy == OverflowStrategy::Error {
                    desk.end(Err(overflow(capacity)));
                }
            }
        }
    })
}

/// Emits each item with its deadline.
pub fn buffer_with_ttl<T: Send + 'static>(
    ttl: Duration,
    capacity: usize,
    mut on_evict: impl FnMut(T) + Shareable,
) -> impl Operator<T, Out = (Option<Instant>, T)> {
    conduct(Detached, move |desk, _| {
        (desk.eager_upstream, desk.eager_sides) = (true, true);
        let mut completed = false;
        move |event, desk: &mut Desk<(Option<Instant>, T), ()>| {
            let now = Instant::now();
            match event {
                Event::Item(item) => desk.emit((deadline(now, ttl), item)),
                Event::Complete => completed = true,
                _ => {}
            }
            while desk.waiting.len() > capacity
                || desk.waiting.front().is_some_and(|(due, _)| due.is_some_and(|due| due <= now))
            {
                desk.waiting.pop_front().into_iter().for_each(|(_, item)| on_evict(item));
            }
            desk.set_timer_at(desk.waiting.front().and_then(|&(due, _)| due));
            if completed {
                desk.complete_when_drained();
            }
        }
    })
}

pub fn limit_rate<T: Send + 'static>(prefetch: usize) -> impl Operator<T, Out = T> {
    conduct(Detached, move |desk, _| {
        desk.read_ahead = prefetch;
        |event, desk: &mut Desk<T, ()>| if let Event::Item(item) = event { desk.emit(item) } else { desk.complete() }
    })
}
