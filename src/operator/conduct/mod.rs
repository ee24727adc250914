//! The engine for operators that react to several things at once: an upstream, side inputs that come and go, and a
//! timer. Each such operator is a rule that takes [`Event`]s and answers at a [`Desk`].

mod desk;
mod engine;
mod pace;
mod rule;
mod run;
mod sides;
mod streak;

pub use desk::{Desk, Event};
pub use engine::{Upstream, conduct, conduct_rule};
pub use rule::Rule;
pub use sides::{SideId, Sides};

use crate::protocol::{Flux, IntoFlux};

/// Emits once, at the first item or the completion of `source`.
pub fn trigger(source: impl IntoFlux) -> Flux<()> {
    source.into_flux().take(1).then().raw().boxed()
}

/// Emits for each item of `source`.
pub fn pulses(source: impl IntoFlux) -> Flux<()> {
    source.into_flux().map(drop).boxed()
}
