//! The engines behind the public operators. All polling happens here.

pub mod combine;
pub mod end;
pub mod flatten;
pub mod hold;
pub mod sequence;
pub mod source;
pub mod step;
pub mod thread;
pub mod time;

use crate::protocol::Shareable;

/// Refuses a size or a concurrency of zero, which could only stall.
#[track_caller]
pub fn positive(argument: &str, value: usize) -> usize {
    assert!(value > 0, "`{argument}` must be at least 1");
    value
}

/// Lets an engine for many items call the closure of a `Mono`, which has at most one.
#[inline]
pub fn once<T, U>(f: impl FnOnce(T) -> U + Shareable) -> impl FnMut(T) -> U + Shareable {
    let mut f = Some(f);
    move |item| f.take().expect("a Mono has at most one value")(item)
}

/// Like [`once`], for a closure that borrows the value.
#[inline]
pub fn once_ref<T, U>(f: impl FnOnce(&T) -> U + Shareable) -> impl FnMut(&T) -> U + Shareable {
    let mut f = Some(f);
    move |item| f.take().expect("a Mono has at most one value")(item)
}
