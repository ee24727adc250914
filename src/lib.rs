#![cfg_attr(feature = "client", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "client"), doc = "Project Reactor's `Mono` and `Flux` for Rust. Start at [`Flux`].")]
#![forbid(unsafe_code)]

mod error;
mod flux;
mod jobs;
#[cfg(test)]
mod models;
mod mono;
mod operator;
mod parallel;
mod protocol;
mod retry;
mod scheduler;
pub mod sinks;
mod sync;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(any(feature = "client", feature = "axum"))]
mod web;

pub use error::{BoxError, Error, ErrorKind, Result, ok};
pub use flux::{ConnectableFlux, GroupedFlux, Zip};
pub use mono::{AnyMono, ZipMonos};
pub use operator::batch::Group;
pub use operator::end::{Disposable, Subscriber, Subscription};
pub use operator::hot::OverflowStrategy;
pub use operator::resource::Outcome;
pub use operator::source::Integer;
pub use operator::step::transform::SynchronousSink;
pub use operator::time::rules::Timed;
pub use parallel::ParallelFlux;
pub use protocol::{Boxed, Context, Flux, IntoFlux, Mono, Publisher, Shareable, Signal, SignalType};
pub use retry::{Retry, RetrySignal};
pub use scheduler::{EventLoopBuilder, PoolBuilder, RejectionPolicy, Scheduler, SchedulerMetrics, Stall};
pub use sinks::Sinks;
#[cfg(any(feature = "client", feature = "axum"))]
pub use web::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/threads.md")]
#[doc = include_str!("../docs/hot-streams.md")]
struct Manual;
