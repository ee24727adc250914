//! What the kinds of scheduler have in common.

use super::Executor;
use super::job_counts::JobCounts;
use super::pool::Helper;
use super::stall::Detector;
use std::panic::Location;
use std::sync::Arc;

/// One kind of scheduler.
pub trait Threads: Send + Sync + 'static {
    fn counts(&self) -> &Arc<JobCounts>;

    /// The executor for one more segment, which was put here at `location`.
    fn assign(self: Arc<Self>, location: &'static Location<'static>) -> Arc<dyn Executor>;

    /// The executor for a segment that `helper` is blocked on, if that is one of these threads.
    fn helped_by(&self, _helper: &Arc<Helper>) -> Option<Arc<dyn Executor>> {
        None
    }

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
    pub counts: Arc<JobCounts>,
    pub threads: usize,
}

impl Threads for Lent {
    fn counts(&self) -> &Arc<JobCounts> {
        &self.counts
    }

    fn assign(self: Arc<Self>, _: &'static Location<'static>) -> Arc<dyn Executor> {
        self.executor.clone()
    }

    fn thread_count(&self) -> usize {
        self.threads
    }
}
