//! An operator that is written as async code, which reads its upstream and yields items.

mod engine;
mod upstream;

pub use engine::transform_async;
pub use upstream::Upstream;
