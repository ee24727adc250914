//! Where a segment is polled: a cell that can be pointed elsewhere while the segment runs.

use super::{Purpose, Runner, Task};
use crate::error::Error;
use crate::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};
use std::sync::{Arc, Weak};

/// Something that polls tasks.
pub trait Executor: Send + Sync + 'static {
    /// Polls `runner` until it is ready. Dropping it earlier rejects its task.
    fn spawn(&self, runner: Runner);

    /// Where a segment goes on when this executor cannot run it.
    fn fallback(&self) -> Option<Arc<dyn Executor>> {
        None
    }

    /// Equal for the threads of one scheduler, among which a segment never moves.
    fn family(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Whether its threads are meant for blocking calls.
    fn is_for_blocking(&self) -> bool {
        false
    }
}

/// The executor of a segment. Operators that run their upstream as a task of its own share it with that task.
pub struct Placement {
    state: Mutex<State>,
    /// Whether it has an executor. Without one, the segment runs wherever its consumer does.
    is_chosen: AtomicBool,
    inline_pollers: AtomicUsize,
}

/// Stands for a consumer that polls a part of the segment itself, and will make that a task once it has an executor.
pub struct InlinePoller(Arc<Placement>);

impl InlinePoller {
    pub fn placement(&self) -> &Arc<Placement> {
        &self.0
    }
}

impl Drop for InlinePoller {
    fn drop(&mut self) {
        self.0.inline_pollers.fetch_sub(1, Release);
    }
}

struct State {
    executor: Option<Arc<dyn Executor>>,
    /// Counts migrations, so that an abandoned upstream cannot move the segment back.
    epoch: usize,
    migrated_from: Option<Arc<dyn Executor>>,
    /// In the order of the chain, upstream first.
    tasks: Vec<Weak<Task>>,
    /// The tasks of a new attempt are upstream of those that made it.
    next_position: usize,
    rejection: Option<Error>,
}

impl State {
    fn purpose(&self, is_first: bool) -> Purpose {
        match (&self.rejection, is_first) {
            (Some(_), _) => Purpose::DeliverRejection,
            (None, true) => Purpose::NewWork,
            (None, false) => Purpose::Companion,
        }
    }
}

impl Placement {
    pub(super) fn new(executor: Option<Arc<dyn Executor>>) -> Arc<Self> {
        let is_chosen = AtomicBool::new(executor.is_some());
        let state =
            State { executor, epoch: 0, migrated_from: None, tasks: Vec::new(), next_position: 0, rejection: None };
        Arc::new(Self { state: Mutex::new(state), is_chosen, inline_pollers: AtomicUsize::new(0) })
    }

    pub fn executor(&self) -> Option<Arc<dyn Executor>> {
        self.state.lock().executor.clone()
    }

    pub fn is_chosen(&self) -> bool {
        self.is_chosen.load(Acquire)
    }

    pub fn is_for_blocking(&self) -> bool {
        self.executor().is_some_and(|executor| executor.is_for_blocking())
    }

    pub fn poll_inline(self: &Arc<Self>) -> InlinePoller {
        self.inline_pollers.fetch_add(1, Relaxed);
        InlinePoller(self.clone())
    }

    /// Whether it has an executor, but a part of the segment is still polled elsewhere.
    pub fn must_move(&self) -> bool {
        self.is_chosen() && self.inline_pollers.load(Acquire) > 0
    }

    /// Undoes a migration, and gives the epoch in which it did.
    pub(super) fn come_back(self: &Arc<Self>) -> usize {
        let mut epoch = 0;
        self.relocate(|state| {
            epoch = state.epoch;
            state.rejection = None;
            state.tasks.retain(|task| task.upgrade().is_some_and(|task| !task.has_ended()));
            state.next_position = 0;
            state.migrated_from.take()
        });
        epoch
    }

    /// Runs `task` here, and wherever this placement moves. Without an executor it returns false, and it is for the caller
    /// to start the task.
    pub fn admit(self: &Arc<Self>, task: &Arc<Task>) -> bool {
        let mut state = self.state.lock();
        let (position, purpose) = (state.next_position, state.purpose(state.tasks.is_empty()));
        state.tasks.insert(position, Arc::downgrade(task));
        state.next_position += 1;
        let Some(executor) = state.executor.clone() else { return false };
        let runner = task.new_runner(Some(self.clone()), purpose);
        drop(state);
        runner.into_iter().for_each(|runner| executor.spawn(runner));
        true
    }

    pub(super) fn move_to(self: &Arc<Self>, executor: Arc<dyn Executor>, epoch: usize) {
        self.relocate(|state| {
            let is_other = state.executor.as_ref().is_none_or(|present| present.family() != executor.family());
            (state.epoch == epoch && is_other).then_some(executor)
        });
    }

    /// Moves to spare threads, because the executor is too busy or, with a `rejection`, has refused. `needed` is asked
    /// under the lock. Returns whether it moved.
    pub fn migrate(self: &Arc<Self>, rejection: Option<Error>, needed: impl FnOnce() -> bool) -> bool {
        self.relocate(|state| {
            let fallback = state.executor.as_ref()?.fallback().filter(|_| needed())?;
            state.migrated_from = state.executor.clone();
            state.epoch += 1;
            state.rejection = rejection;
            Some(fallback)
        })
    }

    fn relocate(self: &Arc<Self>, choose: impl FnOnce(&mut State) -> Option<Arc<dyn Executor>>) -> bool {
        let mut state = self.state.lock();
        let Some(executor) = choose(&mut state) else { return false };
        let _previous = state.executor.replace(executor.clone());
        self.is_chosen.store(true, Release);
        let tasks: Vec<_> = state.tasks.iter().filter_map(Weak::upgrade).filter(|task| !task.has_ended()).collect();
        let runner =
            |(index, task): (usize, &Arc<Task>)| task.new_runner(Some(self.clone()), state.purpose(index == 0));
        let runners: Vec<_> = tasks.iter().enumerate().filter_map(runner).collect();
        drop(state);
        runners.into_iter().for_each(|runner| executor.spawn(runner));
        true
    }

    /// Hands a rejection to the task that is furthest upstream, so that it passes every error operator.
    pub(super) fn take_rejection(&self, task: &Arc<Task>) -> Option<Error> {
        let mut state = self.state.lock();
        let first = state.tasks.iter().filter_map(Weak::upgrade).find(|task| !task.has_ended())?;
        state.rejection.take_if(|_| Arc::ptr_eq(&first, task))
    }
}
