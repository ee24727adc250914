//! Operators with several inputs.

mod input;
mod merge;
mod zip;

pub use merge::Merge;
pub use zip::ZipWith;
