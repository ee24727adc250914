//! HTTP.

#[cfg(feature = "client")]
mod client;
mod codec;
#[cfg(feature = "axum")]
mod server;

#[cfg(feature = "client")]
pub use client::*;
pub use codec::{DecodeError, ServerSentEvent};
#[cfg(feature = "axum")]
pub use server::*;

pub use http;
#[cfg(feature = "client")]
pub use reqwest;
