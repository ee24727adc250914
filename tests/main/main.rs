//! Behaviour of the public API, in one binary so that it builds quickly.

#![allow(clippy::type_complexity, reason = "tables of cases spell out their closures")]

mod async_context;
#[cfg(feature = "testing")]
mod batching;
mod blocking;
mod borrowing;
mod cancellation;
mod cleanup;
mod concurrency;
mod deadlines;
mod depth;
mod ends;
mod errors;
mod event_loop;
mod fairness;
mod generators;
#[cfg(feature = "testing")]
mod hot;
mod in_flight;
#[cfg(feature = "testing")]
mod kit;
mod laws;
mod outliving;
mod polling;
mod pools;
mod rails;
#[cfg(feature = "testing")]
mod retries;
mod schedulers;
mod signals;
mod stalls;
#[allow(dead_code, reason = "other test binaries use the rest")]
mod support;
mod threads;
mod time;
mod types;
mod wrapped_errors;
