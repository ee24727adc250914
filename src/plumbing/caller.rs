//! The subscriber's own thread, as an executor.

use super::{Executor, PollContext, Runner};
use crate::error::Error;
use crate::sync::{AtomicWaker, Mutex, MutexGuard};
use std::pin::Pin;
use std::sync::Arc;

/// Holds the part of a chain above its first `publish_on`, which stays with whoever consumes the chain.
#[derive(Default)]
pub struct Caller {
    state: Mutex<State>,
    consumer: AtomicWaker,
}

#[derive(Default)]
struct State {
    runners: Vec<Runner>,
    has_left: bool,
    fate: Fate,
}

/// What becomes of the tasks once the consumer has left, and of any that arrive later.
#[derive(Clone, Default)]
enum Fate {
    /// At once: the segments below them may be too busy to pass a cancellation on.
    #[default]
    Cancelled,
    /// They wait, for a cancellation from below or for an heir.
    Kept,
    Inherited(Arc<dyn Executor>),
    Rejected(Error),
}

impl Caller {
    /// Gives each task a turn on this thread.
    pub fn poll(&self, cx: PollContext<'_>) {
        self.consumer.register(cx.waker());
        let mut polled = std::mem::take(&mut self.state.lock().runners);
        polled.retain_mut(|runner| Pin::new(runner).poll(&mut cx.task_context()).is_pending());
        if !polled.is_empty() {
            cx.note_overlap();
        }
        let mut state = self.state.lock();
        polled.append(&mut state.runners);
        state.runners = polled;
    }

    /// The consumer polls no more.
    pub fn leave(&self) {
        self.consumer.take();
        let mut state = self.state.lock();
        state.has_left = true;
        settle(state);
    }

    /// Has the tasks outlive the consumer.
    pub fn keep_tasks(&self) {
        let fate = &mut self.state.lock().fate;
        if matches!(fate, Fate::Cancelled) {
            *fate = Fate::Kept;
        }
    }

    /// Has the tasks go on there once the consumer has left.
    pub fn bequeath(&self, heir: Arc<dyn Executor>) {
        self.decide(Fate::Inherited(heir));
    }

    /// Has the tasks fail once the consumer has left.
    pub fn reject(&self, error: Error) {
        self.decide(Fate::Rejected(error));
    }

    fn decide(&self, fate: Fate) {
        let mut state = self.state.lock();
        let _previous = std::mem::replace(&mut state.fate, fate);
        settle(state);
    }
}

fn settle(mut state: MutexGuard<'_, State>) {
    if !state.has_left || matches!(state.fate, Fate::Kept) {
        return;
    }
    let (runners, fate) = (std::mem::take(&mut state.runners), state.fate.clone());
    drop(state);
    for runner in runners.into_iter().filter(|runner| !runner.is_stale()) {
        match &fate {
            Fate::Inherited(heir) => heir.spawn(runner),
            Fate::Rejected(error) => runner.reject(error.clone()),
            Fate::Cancelled | Fate::Kept => runner.task().cancel(),
        }
    }
}

impl Executor for Caller {
    fn spawn(&self, runner: Runner) {
        let mut state = self.state.lock();
        state.runners.push(runner);
        settle(state);
        self.consumer.wake();
    }
}

/// Merely dropping a runner would fail a chain that is being cancelled.
impl Drop for Caller {
    fn drop(&mut self) {
        std::mem::take(&mut self.state.lock().runners).iter().for_each(|runner| runner.task().cancel());
    }
}
