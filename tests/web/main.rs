//! The HTTP client and server, on loopback.

mod client;
mod connections;
mod decoding;
mod filters;
mod helpers;
mod outside;
mod oversized;
mod redirects;
mod request_bodies;
mod requests;
mod responses;
mod retries;
mod server;
mod serving;
#[allow(dead_code, reason = "other test binaries use the rest")]
#[path = "../main/support/mod.rs"]
mod support;
