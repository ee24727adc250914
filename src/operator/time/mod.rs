//! Operators that wait for the clock.

mod arrival;
pub mod rules;
mod ticks;
mod timeout;
pub mod timer;
mod watchdog;

pub use ticks::{delay, interval};
pub use timeout::Timeout;
