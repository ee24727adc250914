//! Operators that start an inner source for each item.

mod concat_map;
mod delayed_errors;
mod expand;
mod first_and_rest;
mod flat_map;
mod held_back;
mod inners;
mod mapper;
mod switch;

pub use concat_map::{ConcatMap, attend};
pub use delayed_errors::{delay_errors, with_results};
pub use expand::Expand;
pub use first_and_rest::first_and_rest;
pub use flat_map::{FlatMap, FlatMapSource};
pub use held_back::{delay_until, filter_when};
pub use mapper::{Futures, Iterables, Mapper, Publishers, infallible};
pub use switch::switch_map;

/// How many items are read ahead from each input of `flat_map`, `merge` and `zip`.
pub const PREFETCH: usize = 32;
