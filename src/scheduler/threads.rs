//! What the kinds of scheduler have in common.

use super::ledger::Ledger;
use super::stall::Detector;
use crate::plumbing::Executor;
use std::panic::Location;
use std::sync::Arc;

/// One kind of scheduler.
pub trait Threads: Send + Sync + 'static {
    fn ledger(&self) -> &Arc<Ledger>;

    /// The executor for one more segment, which was put here at `location`.
    fn assign(self: Arc<Self>, location: &'static Location<'static>) -> Arc<dyn Executor>;

    fn thread_count(&self) -> usize;

    /// Whether a job without a subscriber is dropped silently when there is no room.
    fn discards(&self) -> bool {
        false
    }

    fn detector(&self) -> Option<&Detector> {
        None
    }

    fn stop(&self) {}
}

/// Threads that belong to something else.
pub struct Lent {
    pub executor: Arc<dyn Executor>,
    pub ledger: Arc<Ledger>,
    pub threads: usize,
}

impl Threads for Lent {
    fn ledger(&self) -> &Arc<Ledger> {
        &self.ledger
    }

    fn assign(self: Arc<Self>, _: &'static Location<'static>) -> Arc<dyn Executor> {
        self.executor.clone()
    }

    fn thread_count(&self) -> usize {
        self.threads
    }
}
