//! Where items come from.

mod deferred;
mod future;
mod iter;
mod one_shot;
mod range;
mod recipe;
mod stream;

pub use deferred::{context_write, defer};
pub use future::{AlwaysOk, FutureSource};
pub use iter::IterSource;
pub use one_shot::{LazyArc, OneShot, one_shot};
pub use range::{Integer, range};
pub use recipe::{around, leaf, publisher};
pub use stream::{in_batches, stream_source};
