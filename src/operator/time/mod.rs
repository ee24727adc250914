//! Operators that wait for the clock.

mod ticks;
mod timeout;
mod timer;
mod watchdog;

pub use ticks::{delay, interval};
pub use timeout::Timeout;
