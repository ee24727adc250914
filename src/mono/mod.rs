//! The methods of `Mono`, by group. They run on `Flux`'s engines.

mod source;

mod gather;
mod transform;

mod filter;
mod flatten;

mod combine;
mod error;
mod repeat;
mod time;

mod cache;

mod context;
mod observe;
mod resource;
mod schedule;

mod end;

pub use gather::{AnyMono, ZipMonos, outcome};
