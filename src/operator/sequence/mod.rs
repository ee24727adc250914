//! Operators that go on with another source when one ends.

mod concat;
pub mod continuation;
pub mod policy;
mod resubscribe;
mod start_with;
mod then;

pub use concat::{Concat, List};
pub use start_with::StartWith;
