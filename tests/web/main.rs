//! The HTTP client and server, on loopback.

mod backpressure;
mod client;
mod codings;
mod connections;
mod decoding;
mod filters;
mod formats;
mod helpers;
mod outside;
mod oversized;
mod peers;
mod redirects;
mod request_bodies;
mod requests;
mod responses;
mod retries;
mod server;
mod serving;
mod spring;
#[allow(dead_code, reason = "other test binaries use the rest")]
#[path = "../main/support/mod.rs"]
mod support;
mod wrapped_errors;
