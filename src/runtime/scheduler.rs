//! The threads that pipelines can be moved to.

use super::handle::OnRuntime;
use super::job_counts::JobCounts;
use super::pool::{Origin, Pool, Settings};
use super::threads::{Lent, Threads};
use super::{EventLoopBuilder, PoolBuilder, SchedulerMetrics, Stall};
use crate::error::Result;
use std::fmt;
use std::num::NonZero;
use std::panic::Location;
use std::sync::{Arc, LazyLock};
use tokio::runtime::Handle;
use tokio::task::coop;

const ELASTIC_THREADS_PER_CORE: usize = 10;
pub(super) const ELASTIC_QUEUE: usize = 100_000;

/// A set of threads for `publish_on` and `subscribe_on`.
///
/// Clones share the threads. They stop at [`dispose`](Self::dispose), or when the last clone is dropped and no
/// pipeline uses them any more.
///
/// ```
/// # use monoflux::{Mono, Scheduler};
/// let worker = Scheduler::event_loop("worker").threads(1).build()?;
/// let name = Mono::from_fn(|| std::thread::current().name().map(String::from)).subscribe_on(&worker);
/// assert_eq!(name.block()?.as_deref(), Some("worker-1"));
/// # monoflux::ok(())
/// ```
#[derive(Clone)]
pub struct Scheduler {
    /// `None` for `immediate`.
    pub(super) threads: Option<Arc<dyn Threads>>,
    /// The process-wide schedulers ignore `dispose`: other code relies on them.
    shared: bool,
}

/// Finds the tasks of a `LocalSet`, which have no worker. A closure in `spawn_blocking` is a task too, but tokio gives it
/// no cooperative budget, and a budget shows only by running out. It is a `u8`.
fn is_in_async_task() -> bool {
    if tokio::task::try_id().is_none() {
        return false;
    }
    let mut task_cx = std::task::Context::from_waker(std::task::Waker::noop());
    // Dropping this gives all of the budget back.
    let _restore = coop::poll_proceed(&mut task_cx);
    (0..u8::MAX).any(|_| coop::poll_proceed(&mut task_cx).map(|step| step.made_progress()).is_pending())
}

/// Asked once, since on Linux the answer comes from several files and takes tens of microseconds.
pub(crate) fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

impl Scheduler {
    /// No threads at all: work stays where it is.
    pub fn immediate() -> Self {
        Self { threads: None, shared: true }
    }

    /// The shared event loop with one thread, `single-1`.
    pub fn single() -> Self {
        static SINGLE: LazyLock<Scheduler> = LazyLock::new(|| Scheduler::shared_loops("single", 1));
        SINGLE.clone()
    }

    /// The shared event loops, one per core, for work that never blocks: `parallel-1` and so on.
    pub fn parallel() -> Self {
        static PARALLEL: LazyLock<Scheduler> = LazyLock::new(|| Scheduler::shared_loops("parallel", cores()));
        PARALLEL.clone()
    }

    /// The shared pool for blocking calls: up to 10 threads per core, and 100,000 subscriptions waiting to start.
    ///
    /// Its threads are named `bounded-elastic-1` and so on. They start when needed and stop after 60 idle seconds.
    pub fn bounded_elastic() -> Self {
        static ELASTIC: LazyLock<Scheduler> = LazyLock::new(|| {
            Scheduler::new_bounded_elastic("bounded-elastic", cores() * ELASTIC_THREADS_PER_CORE, ELASTIC_QUEUE)
                .shared()
        });
        ELASTIC.clone()
    }

    /// A pool of your own that works like [`bounded_elastic`](Self::bounded_elastic).
    ///
    /// A subscription that finds every thread busy and `queue_capacity` others waiting to start fails with
    /// [`ErrorKind::Rejected`](crate::ErrorKind::Rejected).
    ///
    /// # Panics
    ///
    /// If `max_threads` is zero.
    #[track_caller]
    pub fn new_bounded_elastic(name: &str, max_threads: usize, queue_capacity: usize) -> Self {
        assert!(max_threads > 0, "`max_threads` must be at least 1");
        Self::owning(Pool::new(
            JobCounts::new(name),
            Settings::elastic(max_threads, queue_capacity),
            Origin::Own(format!("{name}-")),
        ))
    }

    /// A pool of your own for blocking calls, whose threads are named `name-1`, `name-2` and so on.
    #[doc(alias = "ThreadPoolTaskExecutor")]
    pub fn pool(name: &str) -> PoolBuilder {
        PoolBuilder::new(name)
    }

    /// An [`event_loop`](Self::event_loop) with one thread.
    pub fn new_single(name: &str) -> Result<Self> {
        Self::new_parallel(name, 1)
    }

    /// An [`event_loop`](Self::event_loop) with `threads` threads.
    pub fn new_parallel(name: &str, threads: usize) -> Result<Self> {
        Self::event_loop(name).threads(threads).build()
    }

    /// The threads of anything that runs closures. `execute` must run each closure once, on a thread that may block;
    /// if it drops one instead, the work that is waiting is rejected. A closure returns when no job is ready, or between
    /// two turns once it has had its thread for 5 ms.
    ///
    /// ```
    /// # use monoflux::*;
    /// let threads = Scheduler::from_executor(|work| drop(std::thread::spawn(work)));
    /// assert_eq!(Mono::just(1).subscribe_on(threads).block()?, 1);
    /// # ok(())
    /// ```
    #[doc(alias("fromExecutor", "rayon"))]
    pub fn from_executor(execute: impl Fn(Box<dyn FnOnce() + Send>) + Send + Sync + 'static) -> Self {
        Self::borrowing(usize::MAX, execute)
    }

    pub(crate) fn borrowing(
        threads: usize,
        execute: impl Fn(Box<dyn FnOnce() + Send>) + Send + Sync + 'static,
    ) -> Self {
        Self::owning(Pool::new(
            JobCounts::new("executor"),
            Settings::elastic(threads, usize::MAX),
            Origin::Borrowed(Box::new(execute)),
        ))
    }

    /// One thread of this scheduler, if it is made of event loops.
    #[track_caller]
    pub(crate) fn one_event_loop(&self) -> Option<Self> {
        let threads = self.threads.clone().filter(|threads| threads.detector().is_some())?;
        let counts = threads.counts().clone();
        Some(Self::owning(Lent { executor: threads.assign(Location::caller()), counts, threads: 1 }).shared())
    }

    /// Whether this thread is an event loop on which `block()` is refused.
    #[doc(alias = "isInNonBlockingThread")]
    pub fn in_non_blocking_thread() -> bool {
        tokio::runtime::worker_index().is_some() || is_in_async_task()
    }

    /// A snapshot of its threads and jobs.
    pub fn metrics(&self) -> SchedulerMetrics {
        self.threads.as_ref().map(|threads| threads.counts().metrics(threads.thread_count())).unwrap_or_default()
    }

    /// Calls `hook`, on a thread of the library's, once for each stall of this scheduler's event loops, while it is still
    /// going on. Other schedulers never stall. With or without a hook, stalls are logged through `tracing` at level WARN,
    /// at most once in 5 seconds for each scheduler.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let (report, stalls) = std::sync::mpsc::channel();
    /// let nio = Scheduler::event_loop("nio").threads(1).stall_threshold(Duration::from_millis(10)).build()?;
    /// nio.on_stall(move |stall| _ = report.send(stall.clone()));
    ///
    /// let (_release, blocked) = std::sync::mpsc::channel::<()>();
    /// nio.schedule(move || _ = blocked.recv())?;
    /// assert_eq!(stalls.recv()?.thread, "nio-1");
    /// # ok(())
    /// ```
    #[doc(alias = "BlockHound")]
    pub fn on_stall(&self, hook: impl Fn(&Stall) + Send + Sync + 'static) {
        if let Some(detector) = self.threads.as_ref().and_then(|threads| threads.detector()) {
            detector.add_hook(Arc::new(hook));
        }
    }

    /// Event loops of your own, whose threads are named `name-1`, `name-2` and so on.
    pub fn event_loop(name: &str) -> EventLoopBuilder {
        EventLoopBuilder::new(name)
    }

    /// The workers of a tokio runtime, which needs its timers enabled. The runtime stays yours to shut down.
    pub fn from_handle(handle: Handle) -> Self {
        let (counts, threads) = (JobCounts::new("tokio"), handle.metrics().num_workers());
        Self::owning(Lent { executor: Arc::new(OnRuntime(handle, Some(counts.clone()))), counts, threads }).shared()
    }

    /// Stops the threads without waiting for them. A call that is running finishes; subscriptions that still need
    /// this scheduler fail with [`ErrorKind::Rejected`](crate::ErrorKind::Rejected).
    ///
    /// It does nothing to the shared schedulers or to one made by [`from_handle`](Self::from_handle).
    pub fn dispose(&self) {
        if self.close() {
            self.threads.iter().for_each(|threads| threads.stop());
        }
    }

    /// Takes no more new work. Returns false if it ignores disposal.
    pub(crate) fn close(&self) -> bool {
        self.threads.as_ref().filter(|_| !self.shared).inspect(|threads| threads.counts().close()).is_some()
    }

    /// Waits until it is closed and, with `and_empty`, has no job left.
    pub(crate) fn closed(&self, and_empty: bool) -> impl Future<Output = ()> + use<> {
        self.threads.as_ref().map_or_else(Arc::default, |threads| threads.counts().clone()).closed(and_empty)
    }

    pub(crate) fn discards(&self) -> bool {
        self.threads.as_ref().is_some_and(|threads| threads.discards()) && !self.is_closed()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.threads.as_ref().is_some_and(|threads| threads.counts().is_closed())
    }

    pub(super) fn owning(threads: impl Threads) -> Self {
        Self { threads: Some(Arc::new(threads)), shared: false }
    }

    fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    fn shared_loops(name: &str, threads: usize) -> Self {
        Self::new_parallel(name, threads).expect("the system starts a thread").shared()
    }
}

/// Lets an operator take `&scheduler` as well as `scheduler`.
impl From<&Scheduler> for Scheduler {
    fn from(scheduler: &Scheduler) -> Self {
        scheduler.clone()
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scheduler({})", self.threads.as_ref().map_or("immediate", |threads| &threads.counts().name))
    }
}

#[cfg(test)]
impl Scheduler {
    /// For the loom models, whose threads are not real ones.
    pub(crate) fn of_executor(executor: Arc<dyn crate::runtime::Executor>) -> Self {
        Self::owning(Lent { executor, counts: JobCounts::new("model"), threads: 1 })
    }
}
