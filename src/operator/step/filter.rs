//! Rules that choose among items.

use super::{Flow, gate_if, stage};
use crate::protocol::{Operator, Shareable, Signal};

#[inline]
pub fn filter<T: Send + 'static>(mut keep: impl FnMut(&T) -> bool + Shareable) -> impl Operator<T, Out = T> {
    stage(move |_| move |item| Ok(keep(&item).then_some(item)))
}

#[inline]
pub fn take<T: Send + 'static>(mut left: usize) -> impl Operator<T, Out = T> {
    gate_if(left > 0, move |_| {
        move |signal: Signal<T>| {
            signal.or_end(|item| {
                left -= 1;
                if left == 0 { Flow::Last(item) } else { Flow::Emit(item) }
            })
        }
    })
}
