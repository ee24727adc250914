//! Operators that go on with another source when one ends.

mod concat;
mod redo;
pub mod sequel;
mod then;

pub use concat::Concat;
pub use redo::retry;
