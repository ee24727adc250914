//! HTTP.

mod client;
mod codec;

pub use client::{RequestSpec, ResponseError, ResponseSpec, WebClient, WebClientBuilder};
