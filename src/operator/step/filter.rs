//! Rules that choose among items.

use super::{Flow, gate, gate_opening, stage};
use crate::error::{BoxError, Error, ErrorKind};
use crate::plumbing::{Operator, Shareable, Signal};
use std::collections::VecDeque;
use std::hash::Hash;

#[inline]
pub fn filter<T: Send + 'static>(mut keep: impl FnMut(&T) -> bool + Shareable) -> impl Operator<T, Out = T> {
    stage(move |_| move |item| Ok(keep(&item).then_some(item)))
}

#[inline]
pub fn take<T: Send + 'static>(mut left: usize) -> impl Operator<T, Out = T> {
    gate_opening(move |_| {
        ((left == 0).then_some(Flow::COMPLETE), move |signal: Signal<T>| {
            signal.or_end(|item| {
                left -= 1;
                if left == 0 { Flow::last(item) } else { Flow::Emit(item) }
            })
        })
    })
}

#[inline]
pub fn try_filter<T: Send + 'static, E: Into<BoxError> + 'static>(
    mut keep: impl FnMut(&T) -> Result<bool, E> + Shareable,
) -> impl Operator<T, Out = T> {
    stage(move |_| move |item| Ok(keep(&item).map_err(Error::new)?.then_some(item)))
}

pub fn ignore<T: Send + 'static, U: Send + 'static>() -> impl Operator<T, Out = U> {
    stage(|_| |_| Ok(None))
}

#[inline]
pub fn distinct<T: Send + 'static, K: Eq + Hash + Send + 'static>(
    mut key: impl FnMut(&T) -> K + Shareable,
) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let mut seen = foldhash::HashSet::default();
        move |item| Ok(seen.insert(key(&item)).then_some(item))
    })
}

/// Compares with the key of the last item that was emitted.
#[inline]
pub fn distinct_until_changed<T: Send + 'static, K: Send + 'static>(
    mut key: impl FnMut(&T) -> K + Shareable,
    mut same: impl FnMut(&K, &K) -> bool + Shareable,
) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let mut last = None;
        move |item| {
            let key = key(&item);
            if last.as_ref().is_some_and(|last| same(last, &key)) {
                return Ok(None);
            }
            last = Some(key);
            Ok(Some(item))
        }
    })
}

#[inline]
pub fn take_while<T: Send + 'static>(mut keep: impl FnMut(&T) -> bool + Shareable) -> impl Operator<T, Out = T> {
    gate(move |_| {
        move |signal: Signal<T>| signal.or_end(|item| if keep(&item) { Flow::Emit(item) } else { Flow::COMPLETE })
    })
}

#[inline]
pub fn take_until<T: Send + 'static>(mut stop: impl FnMut(&T) -> bool + Shareable) -> impl Operator<T, Out = T> {
    gate(move |_| {
        move |signal: Signal<T>| signal.or_end(|item| if stop(&item) { Flow::last(item) } else { Flow::Emit(item) })
    })
}

pub fn take_last<T: Send + 'static>(count: usize) -> impl Operator<T, Out = T> {
    gate(move |_| {
        let mut tail = VecDeque::new();
        move |signal| match signal {
            Signal::Complete => tail.pop_front().map_or(Flow::COMPLETE, Flow::Emit),
            signal => signal.or_end(|item| {
                shift(&mut tail, count, item);
                Flow::Skip
            }),
        }
    })
}

pub fn skip_last<T: Send + 'static>(count: usize) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let mut tail = VecDeque::new();
        move |item| Ok(shift(&mut tail, count, item))
    })
}

/// Adds `item`, and gives the item that no longer fits in `length`.
#[inline]
fn shift<T>(tail: &mut VecDeque<T>, length: usize, item: T) -> Option<T> {
    tail.push_back(item);
    (tail.len() > length).then(|| tail.pop_front())?
}

/// Skips items until `found` gives `wanted` for one.
#[inline]
pub fn skip_to<T: Send + 'static>(
    mut found: impl FnMut(&T) -> bool + Shareable,
    wanted: bool,
) -> impl Operator<T, Out = T> {
    let mut passing = false;
    filter(move |item| {
        passing = passing || found(item) == wanted;
        passing
    })
}

#[inline]
pub fn skip<T: Send + 'static>(mut left: usize) -> impl Operator<T, Out = T> {
    filter(move |_| left.checked_sub(1).map(|fewer| left = fewer).is_none())
}

/// The only item, on completion.
pub fn at_most_one<T: Send + 'static>() -> impl Operator<T, Out = T> {
    gate(|_| {
        let mut only = None;
        move |signal| match signal {
            Signal::Complete => only.take().map_or(Flow::COMPLETE, Flow::last),
            signal => signal.or_end(|item| match only.replace(item) {
                None => Flow::Skip,
                Some(_) => Flow::fail(Error::of_kind(ErrorKind::TooManyElements, "the source has more than one item")),
            }),
        }
    })
}
