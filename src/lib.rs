//! Project Reactor's [`Mono`] and [`Flux`] for Rust, on futures and tokio.
//!
//! ```
//! use monoflux::{Flux, Mono};
//!
//! # #[tokio::main] async fn main() -> monoflux::Result<()> {
//! let words = Flux::from_iter(["a", "bb", "ccc"]);
//! let lengths = words.flat_map_sequential(|word| Mono::from_blocking(move || word.len()));
//! assert_eq!(lengths.collect_list().await?, [1, 2, 3]);
//! # Ok(()) }
//! ```
//!
//! A [`Flux`] is a recipe for any number of items, and a [`Mono`] for at most one; either may fail with an [`Error`].
//! Nothing runs until it is awaited, blocked on or subscribed to. A [`Scheduler`] says where it runs, [`Retry`] when to
//! try again, and [`Sinks`] push items in from outside. [`flux!`] and [`mono!`] make one of async code.
//!
//! Start with the [`manual`]. The search also finds each operator by its name in Reactor, Rx or futures.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![forbid(unsafe_code)]

mod channel;
mod depth;
mod error;
mod flux;
mod generator;
mod jobs;
#[cfg(doc)]
pub mod manual;
#[cfg(test)]
mod models;
mod mono;
mod operator;
mod parallel;
mod plumbing;
mod retry;
mod runtime;
pub mod sinks;
mod sync;
#[cfg(feature = "testing")]
pub mod testing;
mod transaction;
#[cfg(any(feature = "client", feature = "axum"))]
mod web;

#[doc(no_inline)]
pub use bytes::Bytes;
pub use error::{BoxError, Error, ErrorKind, Result, ok};
pub use flux::{ConnectableFlux, GroupedFlux, Zip};
#[doc(hidden)]
pub use generator::private as __private;
pub use mono::{AnyMono, ZipMonos};
pub use operator::batch::Group;
pub use operator::end::{Disposable, Subscriber, Subscription, Terminal};
pub use operator::generator::Upstream;
pub use operator::hot::OverflowStrategy;
pub use operator::resource::Outcome;
pub use operator::source::Integer;
pub use operator::step::transform::SynchronousSink;
pub use operator::time::rules::Timed;
pub use parallel::ParallelFlux;
pub use plumbing::{Boxed, Context, Flux, IntoFlux, Mono, Publisher, Shareable, Signal, SignalType};
pub use retry::{Retry, RetrySignal};
pub use runtime::{EventLoopBuilder, PoolBuilder, RejectionPolicy, Scheduler, SchedulerMetrics, Stall};
pub use sinks::Sinks;
pub use transaction::Transactional;
#[cfg(any(feature = "client", feature = "axum"))]
pub use web::*;
