//! Which executor a piece of work gets.

use super::handle::OnRuntime;
use super::{Executor, Scheduler, blocking, callers, event_loop};
use crate::plumbing::{Context, Scope};
use std::panic::Location;
use std::sync::Arc;

/// In a context, these stand in for every scheduler, so that all of a pipeline runs on one virtual clock.
pub struct Substitutes {
    pub blocking: Arc<dyn Executor>,
    pub non_blocking: Arc<dyn Executor>,
}

/// A scheduler, and the line that put a pipeline on it.
#[derive(Clone)]
pub struct Target(Scheduler, &'static Location<'static>);

impl Target {
    #[track_caller]
    pub fn here(scheduler: impl Into<Scheduler>) -> Self {
        Self(scheduler.into(), Location::caller())
    }

    pub fn is_immediate(&self) -> bool {
        self.0.threads.is_none()
    }

    /// Has the segment of `scope` polled there. Returns false for `immediate`.
    pub fn place(&self, scope: &mut Scope<'_>) -> bool {
        self.0.executor(scope.context(), self.1).map(|executor| scope.place_on(executor)).is_some()
    }
}

impl Scheduler {
    pub(crate) fn executor(
        &self,
        context: &Context,
        location: &'static Location<'static>,
    ) -> Option<Arc<dyn Executor>> {
        let threads = self.threads.clone()?;
        let helped = blocking::helper(context).and_then(|helper| threads.helped_by(&helper));
        let executor = helped.unwrap_or_else(|| threads.assign(location));
        Some(match context.get::<Substitutes>() {
            Some(substitutes) if executor.is_for_blocking() => substitutes.blocking.clone(),
            Some(substitutes) => substitutes.non_blocking.clone(),
            None => blocking::unless_blocked(executor, context),
        })
    }
}

/// Where a subscription without a scheduler goes on: this thread's event loop or runtime, or else `parallel`.
#[track_caller]
pub fn ambient() -> Arc<dyn Executor> {
    let location = Location::caller();
    // A loop that is inside `block()` may be waiting for this very task.
    event_loop::current()
        .filter(|_| !blocking::is_blocking_its_loop())
        .or_else(|| callers().map(|handle| Arc::new(OnRuntime(handle, None)) as _))
        .or_else(|| Scheduler::parallel().executor(&Context::new(), location))
        .expect("`parallel` has threads")
}

pub fn on_event_loop() -> bool {
    Scheduler::in_non_blocking_thread() || event_loop::is_current()
}

/// This thread's event loop and its runtime, which is driven for as long as the loop is held and not disposed of.
#[cfg(feature = "client")]
pub fn current_loop() -> Option<(Arc<dyn Executor>, tokio::runtime::Handle)> {
    tokio::runtime::worker_index()?;
    event_loop::current().zip(callers())
}
