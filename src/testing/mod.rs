//! Tools for testing pipelines (feature `testing`).
//!
//! ```
//! use monoflux::testing::{StepVerifier, marbles};
//! use std::time::Duration;
//!
//! let hour = Duration::from_secs(3600);
//! StepVerifier::with_virtual_time(marbles("-a-b|", hour).map(|letter| letter.to_ascii_uppercase()))
//!     .expect_no_event(hour)
//!     .expect_next('A')
//!     .expect_next('B')
//!     .verify_complete();
//! ```

mod marbles;
mod publisher;
mod report;
mod run;
mod steps;
mod verifier;
mod virtual_time;

pub use marbles::marbles;
pub use publisher::TestPublisher;
pub use verifier::{Assertions, StepVerifier, StepVerifierOptions};
