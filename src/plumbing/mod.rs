//! What every operator stands on: recipes, running subscriptions, and the context of a poll.

mod box_source;
mod boxed;
mod budget;
mod cause;
mod cleanup;
mod context;
mod current_context;
mod horizon;
mod poll_context;
mod publisher;
mod scope;
mod signal;
mod signal_queue;
mod source;
mod stamp;
mod types;

pub use box_source::BoxSource;
pub use boxed::Boxed;
pub use budget::with_deadline;
pub use cause::Cause;
pub use cleanup::{dropping_after_panic, is_dropping_after_panic, run_cleanup};
pub use context::Context;
#[cfg(feature = "testing")]
pub use context::Probe;
pub use current_context::{WithContext, without_current_context};
pub use horizon::{Horizon, Limit, Note, Notes};
pub use poll_context::{CurrentTask, FollowUp, Hint, PollContext, PollState};
pub use publisher::{IntoFlux, Lift, Operator, Publisher, Shareable, Subscribed};
pub use scope::Scope;
pub use signal::{Signal, SignalType};
pub use signal_queue::SignalQueue;
pub use source::{Consumer, Drained, Source, Stop, Tail, complete_if, consumer_fn, emit_last, fill};
pub use stamp::{Origin, Stamp, Stamper};
pub use types::{Flux, Mono};
