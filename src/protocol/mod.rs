//! What every operator stands on: recipes, running subscriptions, and the tasks that poll them.

mod boxed;
mod caller;
mod context;
mod home;
mod publisher;
mod scope;
mod signal;
mod source;
mod task;
mod turn;
mod types;

pub use boxed::{BoxSource, Boxed};
pub use caller::Caller;
pub use context::Context;
#[cfg(feature = "testing")]
pub use context::Probe;
pub use home::{Executor, Home};
pub use publisher::{IntoFlux, Lift, Operator, Publisher, Shareable};
pub use scope::{SavedScope, Scope};
pub use signal::{Signal, SignalType};
pub use source::{Sink, Source, Stop, emit_last, fill, noting_items, sink_fn};
pub use task::{Job, Purpose, Runner, Task, is_dropping_after_panic};
pub use turn::{Tally, Turn};
pub use types::{Flux, Mono};
