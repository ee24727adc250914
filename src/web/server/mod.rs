//! `Mono` and `Flux` in axum handlers, and a router on event loops.

mod abort;
mod connection;
mod error_handlers;
mod extract;
mod http2;
mod http_server;
mod negotiate;
mod request_body;
mod respond;
mod shutdown;
mod socket;
mod stall;
mod status;
mod streaming;

pub use error_handlers::{ErrorHandlers, ErrorHandling};
pub use extract::MaxInMemorySize;
pub use http_server::{HttpServer, RunningServer};
pub use respond::IntoEvent;
pub use shutdown::Shutdown;
pub use status::ResponseStatusError;
