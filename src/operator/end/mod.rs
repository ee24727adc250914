//! The ends of a chain: where it is subscribed to and polled.

mod attended;
mod stream;
mod subscribe;
mod value;

pub use stream::into_stream;
pub use subscribe::{Disposable, report_failure, subscribe};
pub use value::{optional_value, required_value};
