//! Behaviour of the public API, in one binary so that it builds quickly.

mod blocking;
mod cancellation;
#[cfg(feature = "client")]
mod client;
mod concurrency;
mod ends;
mod errors;
mod event_loop;
mod laws;
mod schedulers;
mod support;
mod threads;
mod time;
mod types;
