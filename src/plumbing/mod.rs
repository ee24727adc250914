//! What every operator stands on: recipes, running subscriptions, and the tasks that poll them.

mod boxed;
mod caller;
mod cause;
mod context;
mod home;
mod horizon;
mod poll_context;
mod publisher;
mod scope;
mod signal;
mod signal_queue;
mod source;
mod stamp;
mod task;
mod types;

pub use boxed::{BoxSource, Boxed};
pub use caller::Caller;
pub use cause::Cause;
pub use context::Context;
#[cfg(feature = "testing")]
pub use context::Probe;
pub use home::{Executor, Home};
pub use horizon::{Horizon, Limit, Note, Notes};
pub use poll_context::{FollowUp, Hint, PollContext, PollState};
pub use publisher::{IntoFlux, Lift, Operator, Publisher, Shareable};
pub use scope::{SavedScope, Scope};
pub use signal::{Signal, SignalType};
pub use signal_queue::SignalQueue;
pub use source::{Consumer, Source, Stop, complete_if, consumer_fn, emit_last, fill};
pub use stamp::{Origin, Stamp, Stamper};
pub use task::{Job, Purpose, Runner, Task, is_dropping_after_panic};
pub use types::{Flux, Mono};
