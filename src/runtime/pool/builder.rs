use super::{Origin, Pool, Settings};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::job_counts::JobCounts;
use crate::runtime::scheduler::ELASTIC_QUEUE;
use crate::runtime::{Scheduler, cores};
use std::time::Duration;

/// What a pool does with new work when all its threads are busy and its queue is full.
///
/// A subscriber whose job is rejected or discarded always gets a [`Rejected`](ErrorKind::Rejected) error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RejectionPolicy {
    /// Rejects the job; `schedule` returns the error.
    #[default]
    Abort,
    /// Runs the job on the submitting thread, until it first has to wait. On an event loop it is [`Wait`](Self::Wait).
    CallerRuns,
    /// Drops the job; `schedule` returns a handle that is already disposed of.
    Discard,
    /// Drops the job that has been queued the longest, and queues this one.
    DiscardOldest,
    /// Has the job wait for its turn, holding no thread. Its subscriber gets nothing meanwhile, so a pipeline slows
    /// down; nothing else bounds how many wait.
    Wait,
}

/// The settings of a pool for blocking calls; see [`Scheduler::pool`].
///
/// It grows as Spring's `ThreadPoolTaskExecutor` does: up to its core threads, then it queues, and only with a full
/// queue does it go on up to its maximum.
///
/// ```
/// # use monoflux::*;
/// let db = Scheduler::pool("db").core_threads(4).max_threads(8).queue_capacity(100).build()?;
/// let thread = Mono::from_fn(|| std::thread::current().name().map(String::from)).subscribe_on(&db);
/// assert_eq!(thread.block()?.as_deref(), Some("db-1"));
/// # ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the scheduler"]
pub struct PoolBuilder {
    name: String,
    prefix: String,
    core_threads: Option<usize>,
    max_threads: Option<usize>,
    settings: Settings,
}

impl PoolBuilder {
    pub(in crate::runtime) fn new(name: &str) -> Self {
        let settings = Settings { grows_first: false, ..Settings::elastic(1, ELASTIC_QUEUE) };
        Self { name: name.into(), prefix: format!("{name}-"), core_threads: None, max_threads: None, settings }
    }

    /// The threads that it starts before it queues, and then keeps. By default as many as `max_threads` or, without
    /// that, one per core.
    pub fn core_threads(self, count: usize) -> Self {
        Self { core_threads: Some(count), ..self }
    }

    /// The most threads; as many as `core_threads` by default.
    pub fn max_threads(self, count: usize) -> Self {
        Self { max_threads: Some(count), ..self }
    }

    /// How many jobs may wait for a thread to start on; 100,000 by default. A job that has started and is woken again
    /// is never refused.
    pub fn queue_capacity(mut self, capacity: usize) -> Self {
        self.settings.queue_capacity = capacity;
        self
    }

    /// How long a thread beyond the core stays when it is idle; 60 seconds by default.
    pub fn keep_alive(mut self, keep_alive: Duration) -> Self {
        self.settings.keep_alive = keep_alive;
        self
    }

    /// What comes before a thread's number in its name; the pool's name and `-` by default.
    pub fn thread_name_prefix(self, prefix: &str) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// What it does when it is full; [`Abort`](RejectionPolicy::Abort) by default.
    pub fn rejection_policy(mut self, policy: RejectionPolicy) -> Self {
        self.settings.policy = policy;
        self
    }

    /// Makes the pool, whose threads start when they are needed. It fails if `max_threads` is zero or below
    /// `core_threads`.
    pub fn build(self) -> Result<Scheduler> {
        let core_threads = self.core_threads.or(self.max_threads).unwrap_or_else(cores);
        let max_threads = self.max_threads.unwrap_or(core_threads);
        if max_threads < core_threads.max(1) {
            return Err(Error::of_kind(
                ErrorKind::InvalidInput,
                "`max_threads` must be at least 1, and at least `core_threads`",
            ));
        }
        let settings = Settings { core_threads, max_threads, ..self.settings };
        Ok(Scheduler::owning(Pool::new(JobCounts::new(&self.name), settings, Origin::Own(self.prefix))))
    }
}
