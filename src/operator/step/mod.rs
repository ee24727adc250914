//! Synchronous operators: three engines, and the rules that they run.

pub mod filter;
mod fold;
mod gate;
pub mod observe;
pub mod reduce;
mod settle;
mod stage;
pub mod transform;

pub use fold::fold_with;
pub use gate::{Flow, gate, gate_opening};
pub use settle::Settled;
pub use stage::stage;
