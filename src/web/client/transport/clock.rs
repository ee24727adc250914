//! Timers on the real clock, which is the one that sockets live by, and for which the caller needs no runtime.

use crate::runtime;
use std::time::Duration;
use tokio::time::{Sleep, Timeout};

pub fn timeout<F: Future>(limit: Duration, future: F) -> Timeout<F> {
    let _entered = runtime::library().enter();
    tokio::time::timeout(limit, future)
}

pub fn sleep(wait: Duration) -> Sleep {
    let _entered = runtime::library().enter();
    tokio::time::sleep(wait)
}
