//! Sources that run whether or not a subscriber is asking. A [`Hub`] serves sinks and operators alike.

pub mod backpressure;
mod connection;
mod create;
mod expiry;
mod pump;

pub use backpressure::OverflowStrategy;
pub use connection::{Connector, Start};
pub use create::create;
pub use expiry::{Expiry, Lifetime};

use crate::channel::Hub;
use crate::operator::source::leaf;
use crate::plumbing::{BoxSource, Flux, Scope};
use std::sync::Arc;

/// The signals of `hub`.
pub fn subscribers_of<T: Send + 'static>(hub: Arc<Hub<T>>) -> Flux<T> {
    let subscribe = move |scope: &Scope<'_>| {
        hub.subscribe(scope.context().needs_stamps()).map_or_else(BoxSource::failed, |mut reader| {
            reader.join(scope);
            BoxSource::new(reader)
        })
    };
    Flux::new(leaf(subscribe)).boxed()
}
