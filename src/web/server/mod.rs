//! `Mono` and `Flux` in axum handlers, and a router on event loops.

mod abort;
mod connection;
mod extract;
mod http_server;
mod negotiate;
mod phase;
mod respond;
mod status;
mod streaming;

pub use extract::MaxInMemorySize;
pub use http_server::{HttpServer, RunningServer};
pub use respond::IntoEvent;
pub use status::ResponseStatusError;
