//! A user's tokio runtime as an executor.

use super::job_counts::JobCounts;
use super::{Executor, Runner, pool};
use std::sync::Arc;
use tokio::runtime::Handle;

/// The workers of a runtime.
pub struct OnRuntime(pub Handle, pub Option<Arc<JobCounts>>);

impl Executor for OnRuntime {
    fn spawn(&self, runner: Runner) {
        match &self.1 {
            Some(counts) => counts.enroll(runner, None).into_iter().for_each(|job| drop(self.0.spawn(job))),
            None => drop(self.0.spawn(runner)),
        }
    }

    fn fallback(&self) -> Option<Arc<dyn Executor>> {
        Some(pool::spare())
    }
}
