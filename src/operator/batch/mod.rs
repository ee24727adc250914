//! Buffers, windows and groups. The same rules cut a stream for buffers and for windows.

mod demux;
mod group;
mod kinds;
pub mod overlapping;
mod stall;
pub mod tumbling;

pub use group::{Group, group_by};
pub use kinds::{Batch, Buffer, Cut, Window, windows};
