//! The methods of `Flux`, by group.

mod combine;
mod context;
mod end;
mod error;
mod filter;
mod flatten;
mod map_async;
mod observe;
mod reduce;
mod schedule;
mod source;
mod time;
mod transform;
