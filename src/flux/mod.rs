//! The methods of `Flux`, by group.

mod source;

mod channel;
mod gather;
mod reader;
mod transform;

mod filter;
mod pick;

mod flatten;
mod map_async;

mod combine;
mod zip;

mod buffer;
mod window;

mod reduce;

mod error;
mod repeat;

mod time;

mod sample;

mod backpressure;
mod connectable;
mod share;

mod context;
mod observe;
mod resource;
mod schedule;

mod consume;
mod end;

pub use connectable::ConnectableFlux;
pub use window::GroupedFlux;
pub use zip::Zip;
