//! The methods of `Mono`, by group. They run on `Flux`'s engines.

mod combine;
mod context;
mod end;
mod error;
mod filter;
mod flatten;
mod observe;
mod schedule;
mod source;
mod time;
mod transform;
