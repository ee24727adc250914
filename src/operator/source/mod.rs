//! Where items come from.

mod contextual;
mod deferred;
mod future;
mod iter;
mod one_shot;
mod range;
mod reader;
mod recipe;
mod stream;

pub use contextual::{future_once, future_source, stream_once};
pub use deferred::{context_write, defer};
pub use future::{AlwaysOk, FutureSource};
pub use iter::IterSource;
pub use one_shot::{LazyArc, OneShot, one_shot};
pub use range::{Integer, range};
pub use reader::lines;
pub use recipe::{around, leaf, publisher};
pub use stream::{in_batches, stream_source};
