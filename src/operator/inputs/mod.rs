//! The one set of inputs behind `merge`, `flat_map`, the combiners and the side inputs: which input is polled next.
//!
//! - Inputs are polled in the order in which they were woken, each until it would wait.
//! - Stamped signals pass oldest first. A woken input is first polled under a closed
//!   [`Horizon`](crate::plumbing::Horizon), so that it only reports what it has.
//! - An input that never waits gives way when another is woken, and, unless it is known to end, after one
//!   [`QUANTUM`].

mod queue;
mod wake_queue;

pub use queue::{InputQueue, MAIN, Next, is_delayed};
pub use wake_queue::WakeQueue;

/// How many steps a source of unknown length takes without waiting before it counts as endless, and shares its operator
/// with the other inputs. A larger one keeps more synchronous sources whole, and a smaller one starts their rivals sooner.
pub const QUANTUM: usize = 1 << 16;
