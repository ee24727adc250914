//! The limit on how long a client may keep the server waiting.

use crate::runtime;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::{Sleep, sleep};

/// Runs only while an operation is pending.
pub struct StallTimer {
    pub limit: Duration,
    sleep: Option<Pin<Box<Sleep>>>,
}

impl StallTimer {
    pub fn new(limit: Duration) -> Self {
        Self { limit, sleep: None }
    }

    /// Passes on the result of polling an operation, or gives `None` once that has been pending for the limit.
    #[inline]
    pub fn check<T>(&mut self, polled: Poll<T>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        if polled.is_ready() {
            self.sleep = None;
            return polled.map(Some);
        }
        let start = || Box::pin(runtime::with_any(|| sleep(self.limit)));
        self.sleep.get_or_insert_with(start).as_mut().poll(cx).map(|()| None)
    }
}
