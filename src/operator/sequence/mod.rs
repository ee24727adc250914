//! Operators that go on with another source when one ends.

mod concat;
pub mod policy;
mod prelude;
mod redo;
pub mod sequel;
mod then;

pub use concat::{Concat, List};
pub use prelude::Prelude;
