//! The threads that pipelines can be moved to.

pub(crate) mod blocking;
mod event_loop;
mod pool;
pub(crate) mod runtime;

pub use event_loop::EventLoopBuilder;

use crate::protocol::{Context, Executor, Scope};
use event_loop::EventLoops;
use pool::Pool;
use runtime::OnRuntime;
use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, LazyLock};
use tokio::runtime::Handle;

const ELASTIC_THREADS_PER_CORE: usize = 10;
const ELASTIC_QUEUE: usize = 100_000;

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
    threads: Option<Arc<dyn Threads>>,
    /// The process-wide schedulers ignore `dispose`: other code relies on them.
    shared: bool,
}

/// In a context, these stand in for every scheduler, so that all of a pipeline runs on one virtual clock.
pub(crate) struct Substitutes {
    pub blocking: Arc<dyn Executor>,
    pub non_blocking: Arc<dyn Executor>,
}

/// One kind of scheduler.
trait Threads: Send + Sync + 'static {
    fn name(&self) -> &str;

    /// The executor for one more segment.
    fn assign(self: Arc<Self>) -> Arc<dyn Executor>;

    fn dispose(&self);
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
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
        Self::owning(Pool::elastic(name, max_threads, queue_capacity))
    }

    /// Event loops of your own, whose threads are named `name-1`, `name-2` and so on.
    pub fn event_loop(name: &str) -> EventLoopBuilder {
        EventLoopBuilder::new(name)
    }

    /// The workers of a tokio runtime, which needs its timers enabled. The runtime stays yours to shut down.
    pub fn from_handle(handle: Handle) -> Self {
        Self::owning(OnRuntime(handle)).shared()
    }

    /// Stops the threads without waiting for them. A call that is running finishes; subscriptions that still need
    /// this scheduler fail with [`ErrorKind::Rejected`](crate::ErrorKind::Rejected).
    ///
    /// It does nothing to the shared schedulers or to one made by [`from_handle`](Self::from_handle).
    pub fn dispose(&self) {
        self.threads.iter().filter(|_| !self.shared).for_each(|threads| threads.dispose());
    }

    fn owning(threads: impl Threads) -> Self {
        Self { threads: Some(Arc::new(threads)), shared: false }
    }

    fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    fn shared_loops(name: &str, threads: usize) -> Self {
        Self::owning(EventLoops::start(name, threads, false).expect("the system starts a thread")).shared()
    }

    pub(crate) fn is_immediate(&self) -> bool {
        self.threads.is_none()
    }

    /// Has the segment of `scope` polled on this scheduler. Returns false for `immediate`.
    pub(crate) fn place(&self, scope: &mut Scope<'_>) -> bool {
        self.executor(scope.context()).map(|executor| scope.place_on(executor)).is_some()
    }

    fn executor(&self, context: &Context) -> Option<Arc<dyn Executor>> {
        let executor = self.threads.clone()?.assign();
        Some(match context.get::<Substitutes>() {
            Some(substitutes) if executor.is_for_blocking() => substitutes.blocking.clone(),
            Some(substitutes) => substitutes.non_blocking.clone(),
            None => blocking::unless_blocked(executor, context),
        })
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
        write!(f, "Scheduler({})", self.threads.as_ref().map_or("immediate", |threads| threads.name()))
    }
}

/// Where a subscription without a scheduler goes on: this thread's event loop or runtime, or else `parallel`.
pub(crate) fn ambient() -> Arc<dyn Executor> {
    // A loop that is inside `block()` may be waiting for this very task.
    event_loop::current()
        .filter(|_| !blocking::is_blocking_its_loop())
        .or_else(|| runtime::callers().map(|handle| Arc::new(OnRuntime(handle)) as _))
        .or_else(|| Scheduler::parallel().executor(&Context::new()))
        .expect("`parallel` has threads")
}

pub(crate) fn on_event_loop() -> bool {
    tokio::runtime::worker_index().is_some() || event_loop::current().is_some()
}

#[cfg(test)]
impl Scheduler {
    /// For the loom models, whose threads are not real ones.
    pub(crate) fn of_executor(executor: Arc<dyn Executor>) -> Self {
        struct Given(Arc<dyn Executor>);
        impl Threads for Given {
            fn name(&self) -> &str {
                "model"
            }
            fn assign(self: Arc<Self>) -> Arc<dyn Executor> {
                self.0.clone()
            }
            fn dispose(&self) {}
        }
        Self::owning(Given(executor))
    }
}
