//! Threads that may block, all serving one queue, so that no job waits behind a busy thread while another is free.

mod builder;
mod helper;
mod job;
mod workers;

pub use builder::{PoolBuilder, RejectionPolicy};
pub use helper::Helper;
pub use workers::Origin;

use super::job_counts::{Enrolled, JobCounts, KeepAlive};
use super::on_event_loop;
use super::threads::Threads;
use crate::runtime::{Executor, Runner, with_any};
use job::PoolJob;
use std::panic::Location;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;
use workers::Workers;

const SPARE_THREADS: usize = 512;

/// The threads on which a subscription learns that its own scheduler has refused it, or is too busy for it.
pub fn spare() -> Arc<dyn Executor> {
    static SPARE: LazyLock<Arc<Pool>> = LazyLock::new(|| {
        let mut pool = Pool::new(
            JobCounts::new("monoflux-spare"),
            Settings::elastic(SPARE_THREADS, usize::MAX),
            Origin::Own("monoflux-spare-".into()),
        );
        pool.is_spare = true;
        Arc::new(pool)
    });
    SPARE.clone()
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub core_threads: usize,
    pub max_threads: usize,
    pub queue_capacity: usize,
    pub keep_alive: Duration,
    /// Whether it grows to `max_threads` before it queues, rather than after the queue is full.
    pub grows_first: bool,
    pub policy: RejectionPolicy,
}

impl Settings {
    pub fn elastic(max_threads: usize, queue_capacity: usize) -> Self {
        let (keep_alive, policy) = (Duration::from_secs(60), RejectionPolicy::Abort);
        Self { core_threads: 0, max_threads, queue_capacity, keep_alive, grows_first: true, policy }
    }
}

/// A handle on a pool. The threads stop when it has been dropped and its jobs are over.
#[derive(Clone)]
pub struct Pool {
    workers: Arc<Workers>,
    keep_alive: KeepAlive,
    counts: Arc<JobCounts>,
    is_spare: bool,
    /// The thread that is blocked on the jobs of this handle.
    helper: Weak<Helper>,
}

impl Pool {
    pub fn new(counts: Arc<JobCounts>, settings: Settings, origin: Origin) -> Self {
        let workers = Workers::new(settings, origin);
        Self {
            keep_alive: Arc::new(StopOnDrop(workers.clone())),
            workers,
            counts,
            is_spare: false,
            helper: Weak::new(),
        }
    }

    /// Queues `job`, or deals with it by the policy if it is new work and the pool is full.
    pub fn submit(&self, job: Enrolled, location: Option<&'static Location<'static>>) {
        let (is_new_work, Settings { max_threads, queue_capacity, policy, .. }) =
            (job.runner.is_new_work(), self.workers.settings);
        let Some(job) = PoolJob::new(job, &self.workers, location, self.helper.clone()) else { return };
        let mut state = self.workers.lock();
        if !is_new_work || self.workers.has_room(&state) {
            return self.workers.enqueue(state, job);
        }
        let full = format!("is full: {max_threads} threads and {queue_capacity} queued jobs");
        match policy {
            RejectionPolicy::CallerRuns if !on_event_loop() => {
                let claimed = job.withdraw(&mut state);
                drop(state);
                with_any(|| job.run(claimed));
            }
            RejectionPolicy::CallerRuns | RejectionPolicy::Wait => self.workers.enqueue(state, job),
            RejectionPolicy::DiscardOldest if state.new_work > 0 && queue_capacity > 0 => {
                let oldest = state.take_oldest_new_work();
                self.workers.enqueue(state, job);
                oldest.into_iter().for_each(|oldest| oldest.reject(&format!("{full}, and discarded the oldest")));
            }
            _ => {
                let job = job.withdraw(&mut state);
                drop(state);
                job.into_iter().for_each(|job| job.reject(&full));
            }
        }
    }

    pub fn stop(&self) {
        self.workers.stop();
    }
}

impl Executor for Pool {
    fn spawn(&self, runner: Runner) {
        runner.task().allow_blocking();
        self.counts.enroll(runner, Some(self.keep_alive.clone())).into_iter().for_each(|job| self.submit(job, None));
    }

    fn fallback(&self) -> Option<Arc<dyn Executor>> {
        (!self.is_spare).then(spare)
    }

    fn family(&self) -> usize {
        Arc::as_ptr(&self.workers).addr()
    }

    fn is_for_blocking(&self) -> bool {
        true
    }
}

impl Threads for Pool {
    fn counts(&self) -> &Arc<JobCounts> {
        &self.counts
    }

    fn assign(self: Arc<Self>, _: &'static Location<'static>) -> Arc<dyn Executor> {
        self
    }

    fn helped_by(&self, helper: &Arc<Helper>) -> Option<Arc<dyn Executor>> {
        let is_own = Arc::ptr_eq(&helper.workers, &self.workers);
        is_own.then(|| Arc::new(Self { helper: Arc::downgrade(helper), ..self.clone() }) as _)
    }

    fn thread_count(&self) -> usize {
        self.workers.lock().threads
    }

    fn discards(&self) -> bool {
        matches!(self.workers.settings.policy, RejectionPolicy::Discard | RejectionPolicy::DiscardOldest)
    }

    fn stop(&self) {
        self.workers.stop();
    }
}

struct StopOnDrop(Arc<Workers>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}
