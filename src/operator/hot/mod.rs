//! Sources that run whether or not a subscriber is asking. One engine, the [`Hub`], serves sinks and operators alike.

pub mod backpressure;
mod connection;
mod create;
mod expiry;
mod history;
mod hub;
mod pump;
mod reader;

pub use backpressure::OverflowStrategy;
pub use connection::{Connector, Start};
pub use create::create;
pub use expiry::{Expiry, Lifetime};
pub use history::Retention;
pub use hub::{Hub, Mode, Reason, WhenFull};

/// How far a subscriber of a shared source or a replay sink may fall behind before it holds the source back.
pub const BACKLOG: usize = 256;
