//! Running a user's cleanup from a `Drop`, which may be part of a panic.

use crate::error::Error;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local!(static AFTER_PANIC: Cell<bool> = const { Cell::new(false) });

/// Whether what is being dropped right now belongs to code that has panicked.
pub fn is_dropping_after_panic() -> bool {
    std::thread::panicking() || AFTER_PANIC.get()
}

/// Calls `drop_it`, which must not unwind, for code whose panic has been caught if `has_panicked` says so.
pub fn dropping_after_panic(has_panicked: bool, drop_it: impl FnOnce()) {
    let outer = AFTER_PANIC.replace(has_panicked);
    drop_it();
    AFTER_PANIC.set(outer);
}

/// A panic that leaves a `Drop` while the thread is already unwinding aborts the process, so that one is only logged.
#[inline]
pub fn run_cleanup(cleanup: impl FnOnce()) {
    if !std::thread::panicking() {
        cleanup();
    } else if let Err(panic) = catch_unwind(AssertUnwindSafe(cleanup)) {
        Error::from_panic(panic).report_unhandled();
    }
}
