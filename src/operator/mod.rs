//! The engines behind the public operators. All polling happens here.

pub mod batch;
pub mod combine;
pub mod end;
pub mod flatten;
pub mod generator;
pub mod hold;
pub mod hot;
pub mod inputs;
pub mod resource;
pub mod select;
pub mod sequence;
pub mod source;
pub mod step;
pub mod thread;
pub mod time;

use crate::plumbing::Shareable;
use crate::sync::Mutex;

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

/// Refuses a period of zero, which could only spin.
#[track_caller]
pub fn nonzero(argument: &str, value: std::time::Duration) -> std::time::Duration {
    assert!(!value.is_zero(), "`{argument}` must be longer than zero");
    value
}

/// A closure that gives a clone of `value`, and is `Sync` even if the value is not.
#[inline]
pub fn constant<T: Clone + Send + 'static>(value: T) -> impl FnOnce() -> T + Shareable {
    let value = Mutex::new(value);
    move || value.into_inner()
}
