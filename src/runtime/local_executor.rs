//! The subscriber's own thread, as an executor.

use super::{Executor, Runner};
use crate::error::Error;
use crate::plumbing::PollContext;
use crate::sync::{AtomicWaker, Mutex, MutexGuard};
use std::pin::Pin;
use std::sync::Arc;

/// Holds the part of a chain above its first `publish_on`, which stays with whoever consumes the chain.
#[derive(Default)]
pub struct LocalExecutor {
    state: Mutex<State>,
    consumer: AtomicWaker,
}

#[derive(Default)]
struct State {
    runners: Vec<Runner>,
    has_left: bool,
    on_detach: OnDetach,
}

/// What becomes of the tasks once the consumer has left, and of any that arrive later.
#[derive(Clone, Default)]
enum OnDetach {
    /// At once: the segments below them may be too busy to pass a cancellation on.
    #[default]
    Cancelled,
    /// They wait, for a cancellation from below or for an executor.
    Kept,
    HandedOff(Arc<dyn Executor>),
    Rejected(Error),
}

impl LocalExecutor {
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

    pub fn is_idle(&self) -> bool {
        self.state.lock().runners.is_empty()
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
        let on_detach = &mut self.state.lock().on_detach;
        if matches!(on_detach, OnDetach::Cancelled) {
            *on_detach = OnDetach::Kept;
        }
    }

    /// Has the tasks go on there once the consumer has left.
    pub fn hand_off(&self, executor: Arc<dyn Executor>) {
        self.decide(OnDetach::HandedOff(executor));
    }

    /// Has the tasks fail once the consumer has left.
    pub fn reject(&self, error: Error) {
        self.decide(OnDetach::Rejected(error));
    }

    fn decide(&self, on_detach: OnDetach) {
        let mut state = self.state.lock();
        let _previous = std::mem::replace(&mut state.on_detach, on_detach);
        settle(state);
    }
}

fn settle(mut state: MutexGuard<'_, State>) {
    if !state.has_left || matches!(state.on_detach, OnDetach::Kept) {
        return;
    }
    let (runners, on_detach) = (std::mem::take(&mut state.runners), state.on_detach.clone());
    drop(state);
    for runner in runners.into_iter().filter(|runner| !runner.is_stale()) {
        match &on_detach {
            OnDetach::HandedOff(executor) => executor.spawn(runner),
            OnDetach::Rejected(error) => runner.reject(error.clone()),
            OnDetach::Cancelled | OnDetach::Kept => runner.task().cancel(),
        }
    }
}

impl Executor for LocalExecutor {
    fn spawn(&self, runner: Runner) {
        if !super::on_event_loop() {
            runner.task().allow_blocking();
        }
        let mut state = self.state.lock();
        state.runners.push(runner);
        settle(state);
        self.consumer.wake();
    }
}

/// Merely dropping a runner would fail a chain that is being cancelled.
impl Drop for LocalExecutor {
    fn drop(&mut self) {
        std::mem::take(&mut self.state.lock().runners).iter().for_each(|runner| runner.task().cancel());
    }
}
