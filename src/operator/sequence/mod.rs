//! Operators that go on with another source when one ends.

mod concat;
mod redo;
mod then;

pub use concat::Concat;
pub use redo::retry;
pub use then::{Then, noting_items, on_error_resume};
