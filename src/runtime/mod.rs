//! What polls subscriptions: tasks and their placement, event loops, pools, `block()` and the stall detector.

pub(crate) mod blocking;
mod event_loop;
mod handle;
mod job_counts;
mod library;
mod local_executor;
mod placement;
mod pool;
mod releases;
mod scheduler;
mod segment;
mod stall;
mod target;
mod task;
mod threads;
mod tracker;

pub use event_loop::EventLoopBuilder;
pub use job_counts::SchedulerMetrics;
pub use library::{callers, library, may_be_idle, with_any};
pub use local_executor::LocalExecutor;
pub use placement::{Executor, InlinePoller, Placement};
pub use pool::{PoolBuilder, RejectionPolicy, spare};
pub use releases::{PendingRelease, new_awaiter, poll_released};
pub use scheduler::Scheduler;
pub(crate) use scheduler::cores;
pub use segment::SavedScope;
pub use stall::Stall;
#[cfg(feature = "testing")]
pub use target::Substitutes;
#[cfg(feature = "client")]
pub use target::current_loop;
pub use target::{Target, ambient, on_event_loop};
pub use task::{Job, Purpose, Runner, Task, cancel_here};
pub use tracker::{TaskTracker, TrackerToken};
