//! The inputs that were woken, in the order of their wake-ups.

use crate::depth::{Nested, nested};
use crate::sync::{AtomicBool, Mutex, Ordering::*};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Wake, Waker};

#[derive(Default)]
pub struct WakeQueue(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Whether `woken` has an entry. Written under the lock, so that a poll without news need not take it.
    is_woken: AtomicBool,
}

#[derive(Default)]
struct State {
    woken: VecDeque<usize>,
    /// Counts the collections. An input that was last queued in this round is still in `woken`.
    round: usize,
    /// This may be an input of another queue, and so on.
    task: Option<Nested<Waker>>,
}

struct InputWaker {
    shared: Arc<Shared>,
    index: usize,
    /// Only used under the lock, so the models need not explore it.
    queued_in: std::sync::atomic::AtomicUsize,
}

impl WakeQueue {
    pub fn waker(&self, index: usize) -> Waker {
        Arc::new(InputWaker { shared: self.0.clone(), index, queued_in: usize::MAX.into() }).into()
    }

    #[inline]
    pub fn is_woken(&self) -> &AtomicBool {
        &self.0.is_woken
    }

    /// Moves the woken inputs to the back of `woken`.
    pub fn collect(&self, woken: &mut VecDeque<usize>) {
        let mut state = self.0.state.lock();
        self.0.is_woken.store(false, Relaxed);
        state.round = state.round.wrapping_add(1);
        if woken.is_empty() { std::mem::swap(woken, &mut state.woken) } else { woken.append(&mut state.woken) }
    }

    /// Has `task` woken at the next wake-up. False if there has been one since the last collection.
    pub fn park(&self, task: &Waker) -> bool {
        let mut state = self.0.state.lock();
        let is_quiet = state.woken.is_empty();
        let is_known = state.task.as_ref().is_some_and(|known| known.will_wake(task));
        let _previous = if is_quiet && !is_known { state.task.replace(Nested::new(task.clone())) } else { None };
        drop(state);
        is_quiet
    }
}

impl Wake for InputWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.shared.state.lock();
        if self.queued_in.load(Relaxed) != state.round {
            self.queued_in.store(state.round, Relaxed);
            state.woken.push_back(self.index);
            self.shared.is_woken.store(true, Release);
        }
        if let Some(task) = state.task.take() {
            drop(state);
            nested(|| task.into_inner().wake());
        }
    }
}
