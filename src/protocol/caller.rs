//! The subscriber's own thread, as an executor.

use super::{Executor, Runner, Turn};
use crate::sync::{AtomicWaker, Mutex};
use std::pin::Pin;

/// Holds the part of a chain above its first `publish_on`, which stays with whoever consumes the chain.
pub struct Caller {
    /// `None` once the consumer has left.
    runners: Mutex<Option<Vec<Runner>>>,
    consumer: AtomicWaker,
}

impl Default for Caller {
    fn default() -> Self {
        Self { runners: Mutex::new(Some(Vec::new())), consumer: AtomicWaker::new() }
    }
}

impl Caller {
    /// Gives each task a turn on this thread.
    pub fn poll(&self, turn: Turn<'_>) {
        self.consumer.register(turn.waker());
        let Some(mut polled) = self.runners.lock().as_mut().map(std::mem::take) else { return };
        polled.retain_mut(|runner| Pin::new(runner).poll(&mut turn.context()).is_pending());
        if !polled.is_empty() {
            turn.note_overlap();
        }
        let mut runners = self.runners.lock();
        if let Some(arrived) = runners.as_mut() {
            polled.append(arrived);
            std::mem::swap(arrived, &mut polled);
        }
    }

    /// Drops the start of the chain now: the segments below it may be too busy to pass a cancellation on.
    pub fn cancel_all(&self) {
        self.close().iter().for_each(|runner| runner.task().cancel());
    }

    /// Stops polling. Dropping the result rejects the tasks, as it does any that arrive later.
    pub fn close(&self) -> Vec<Runner> {
        self.consumer.take();
        self.runners.lock().take().unwrap_or_default()
    }
}

impl Executor for Caller {
    fn is_caller(&self) -> bool {
        true
    }

    fn spawn(&self, runner: Runner) {
        if let Some(runners) = self.runners.lock().as_mut() {
            runners.push(runner);
        }
        self.consumer.wake();
    }
}
