//! The engine for operators that react to several things at once: an upstream, side inputs that come and go, and a
//! timer. Each such operator is a [`Handler`], which takes [`Event`]s in the order in which they happened and answers
//! through a [`SelectState`].

mod alarm;
mod engine;
mod handler;
mod operator;
mod run;
mod sides;
mod state;

pub use handler::Handler;
pub use operator::{Upstream, select, select_with};
pub use sides::SideId;
pub use state::{Event, SelectState};

use crate::plumbing::{Flux, IntoFlux};

/// How many items an operator makes ahead of a busy consumer, if it must keep up with its hot inputs: because it
/// subscribes to something for each of their items, or because they must not wait for each other.
pub const HOT_READ_AHEAD: usize = 256;

/// Emits once, at the first item or the completion of `source`.
pub fn trigger(source: impl IntoFlux) -> Flux<()> {
    source.into_flux().take(1).then().raw().boxed()
}

/// Emits for each item of `source`.
pub fn pulses(source: impl IntoFlux) -> Flux<()> {
    source.into_flux().map(drop).boxed()
}
