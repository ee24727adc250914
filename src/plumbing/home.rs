//! Where a segment is polled: a cell that can be pointed elsewhere while the segment runs.

use super::{Purpose, Runner, Task};
use crate::error::Error;
use crate::sync::Mutex;
use std::sync::{Arc, Weak};

/// Something that polls tasks.
pub trait Executor: Send + Sync + 'static {
    /// Polls `runner` until it is ready. Dropping it earlier rejects its task.
    fn spawn(&self, runner: Runner);

    /// Where a segment goes on when this executor cannot run it.
    fn refuge(&self) -> Option<Arc<dyn Executor>> {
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
pub struct Home(Mutex<State>);

struct State {
    executor: Arc<dyn Executor>,
    /// Counts evacuations, so that an abandoned upstream cannot move the segment back.
    epoch: usize,
    evacuated_from: Option<Arc<dyn Executor>>,
    /// In the order of the chain, upstream first.
    residents: Vec<Weak<Task>>,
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

impl Home {
    pub(super) fn new(executor: Arc<dyn Executor>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State {
            executor,
            epoch: 0,
            evacuated_from: None,
            residents: Vec::new(),
            next_position: 0,
            rejection: None,
        })))
    }

    pub fn executor(&self) -> Arc<dyn Executor> {
        self.0.lock().executor.clone()
    }

    /// Undoes an evacuation, and gives the epoch in which it did.
    pub(super) fn come_back(self: &Arc<Self>) -> usize {
        let mut epoch = 0;
        self.relocate(|state| {
            epoch = state.epoch;
            state.rejection = None;
            state.residents.retain(|resident| resident.upgrade().is_some_and(|task| !task.has_ended()));
            state.next_position = 0;
            state.evacuated_from.take()
        });
        epoch
    }

    /// Runs `task` here, and wherever this home moves.
    pub fn admit(self: &Arc<Self>, task: &Arc<Task>) {
        let mut state = self.0.lock();
        let (position, purpose) = (state.next_position, state.purpose(state.residents.is_empty()));
        state.residents.insert(position, Arc::downgrade(task));
        state.next_position += 1;
        let runner = task.new_runner(Some(self.clone()), purpose);
        let executor = state.executor.clone();
        drop(state);
        runner.into_iter().for_each(|runner| executor.spawn(runner));
    }

    pub(super) fn move_to(self: &Arc<Self>, executor: Arc<dyn Executor>, epoch: usize) {
        self.relocate(|state| {
            (state.epoch == epoch && state.executor.family() != executor.family()).then_some(executor)
        });
    }

    /// Moves to spare threads, because the executor is too busy or, with a `rejection`, has refused. `needed` is asked
    /// under the lock. Returns whether it moved.
    pub fn evacuate(self: &Arc<Self>, rejection: Option<Error>, needed: impl FnOnce() -> bool) -> bool {
        self.relocate(|state| {
            let refuge = state.executor.refuge().filter(|_| needed())?;
            state.evacuated_from = Some(state.executor.clone());
            state.epoch += 1;
            state.rejection = rejection;
            Some(refuge)
        })
    }

    fn relocate(self: &Arc<Self>, choose: impl FnOnce(&mut State) -> Option<Arc<dyn Executor>>) -> bool {
        let mut state = self.0.lock();
        let Some(executor) = choose(&mut state) else { return false };
        let _previous = std::mem::replace(&mut state.executor, executor.clone());
        let tasks: Vec<_> = state.residents.iter().filter_map(Weak::upgrade).filter(|task| !task.has_ended()).collect();
        let runner =
            |(index, task): (usize, &Arc<Task>)| task.new_runner(Some(self.clone()), state.purpose(index == 0));
        let runners: Vec<_> = tasks.iter().enumerate().filter_map(runner).collect();
        drop(state);
        runners.into_iter().for_each(|runner| executor.spawn(runner));
        true
    }

    /// Hands a rejection to the task that is furthest upstream, so that it passes every error operator.
    pub(super) fn take_rejection(&self, task: &Arc<Task>) -> Option<Error> {
        let mut state = self.0.lock();
        let first = state.residents.iter().filter_map(Weak::upgrade).find(|resident| !resident.has_ended())?;
        state.rejection.take_if(|_| Arc::ptr_eq(&first, task))
    }
}
