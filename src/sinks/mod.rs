//! Ways to push signals into a `Flux` or a `Mono` from callbacks and other threads.
//!
//! Sinks are `Clone + Send + Sync`. Emits from several threads, or from a subscriber of the same sink, just work, and
//! keep each producer's order. An emit only queues the signal; subscribers run where they always do.

mod create;
mod emit_error;
mod many;
mod one;
mod producer;
mod specs;

pub use crate::channel::Reason;
pub use create::{FluxSink, MonoSink};
pub use emit_error::EmitError;
pub use many::Many;
pub use one::{Empty, One};
pub use specs::{ManySpec, MulticastSpec, ReplaySpec, Sinks, UnicastSpec};
