//! Operators with several inputs.

mod input;
mod join;
pub mod many;
mod merge;
pub mod other;
mod priority;
pub mod race;
mod tournament;
mod zip;

pub use join::{group_join, join};
pub use merge::Merge;
pub use priority::merge_priority;
pub use zip::ZipWith;

use crate::operator::flatten::PREFETCH;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{Flux, Publisher, Scope};

/// Subscribes in order. With `follows_first`, the first input is the operator's upstream, whose scheduler it keeps.
fn subscribe_all<T: Send + 'static, P: Publisher<T>>(
    inputs: Vec<Flux<T, P>>,
    follows_first: bool,
    scope: &mut Scope<'_>,
    mut add: impl FnMut(Child<P::Source>),
) {
    scope.with_stamps(|scope| {
        for (index, input) in inputs.into_iter().enumerate() {
            add(match index == 0 && follows_first {
                true => Child::subscribe(input.0, scope, Policy::Upstream(PREFETCH)),
                false => Child::subscribe(input.0, scope, Policy::Inner(PREFETCH)),
            });
        }
    });
}
