//! A runtime whose clock jumps ahead whenever everything waits, and which stands in for every scheduler.

use crate::runtime::{Executor, Runner, Substitutes};
use std::sync::Arc;
use tokio::runtime::{Builder, Handle, Runtime};

pub struct VirtualTime(Option<Runtime>);

impl VirtualTime {
    pub fn start() -> Self {
        Self(Some(Builder::new_current_thread().enable_all().start_paused(true).build().expect("a runtime starts")))
    }

    pub fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("taken only on drop")
    }

    pub fn substitutes(&self) -> Substitutes {
        let on = |blocking| Arc::new(Virtual { handle: self.runtime().handle().clone(), blocking });
        Substitutes { blocking: on(true), non_blocking: on(false) }
    }
}

/// A plain drop would panic inside an async test, and wait for a blocking call that a failed test left behind.
impl Drop for VirtualTime {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

struct Virtual {
    handle: Handle,
    blocking: bool,
}

impl Executor for Virtual {
    fn spawn(&self, runner: Runner) {
        if !self.blocking {
            return drop(self.handle.spawn(runner));
        }
        // Each poll is a blocking task of its own: tokio holds the clock while one runs, but not while it is idle.
        let handle = self.handle.clone();
        let schedule = move |poll: async_task::Runnable| drop(handle.spawn_blocking(|| poll.run()));
        let (first_poll, task) = async_task::spawn(runner, schedule);
        task.detach();
        first_poll.schedule();
    }
}
