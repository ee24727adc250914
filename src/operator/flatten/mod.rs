//! Operators that start an inner source for each item.

mod concat_map;
mod expand;
mod flat_map;
mod held_back;
mod inners;
mod mapper;
pub mod rules;
pub mod wake_set;

pub use concat_map::ConcatMap;
pub use expand::Expand;
pub use flat_map::{FlatMap, FlatMapSource};
pub use held_back::{delay_until, filter_when};
pub use mapper::{Futures, Iterables, Mapper, Publishers, infallible};

/// How many inners `flat_map` runs at once.
pub const CONCURRENCY: usize = 256;

/// How many items are read ahead from each input of `flat_map`, `merge` and `zip`.
pub const PREFETCH: usize = 32;
