#![cfg_attr(feature = "client", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "client"), doc = "Project Reactor's `Mono` and `Flux` for Rust. Start at [`Flux`].")]
#![forbid(unsafe_code)]

mod error;
mod flux;
mod mono;
mod operator;
mod protocol;
mod scheduler;
mod sync;
#[cfg(feature = "client")]
mod web;

pub use error::{BoxError, Error, ErrorKind, Result, ok};
pub use operator::end::Disposable;
pub use operator::source::Integer;
pub use protocol::{Boxed, Context, Flux, IntoFlux, Mono, Publisher, Shareable, Signal, SignalType};
pub use scheduler::{EventLoopBuilder, Scheduler};
#[cfg(feature = "client")]
pub use web::*;
