//! Where items come from.

mod deferred;
mod future;
mod iter;
mod one_shot;
mod range;
mod stream;

pub use deferred::{context_write, defer};
pub use future::{AlwaysOk, FutureSource};
pub use iter::IterSource;
pub use one_shot::{LazyArc, OneShot, one_shot};
pub use range::{Integer, range};
pub use stream::{in_batches, stream_source};

use crate::plumbing::{Publisher, Scope, Shareable, Source};

#[derive(Clone)]
struct FromFn<F>(F);

impl<S: Source, F: FnOnce(&mut Scope<'_>) -> S + Shareable> Publisher<S::Item> for FromFn<F> {
    type Source = S;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> S {
        (self.0)(scope)
    }
}

/// The recipe that calls `subscribe` for each subscription.
#[inline]
pub fn publisher<S: Source>(subscribe: impl FnOnce(&mut Scope<'_>) -> S + Shareable) -> impl Publisher<S::Item> {
    FromFn(subscribe)
}
