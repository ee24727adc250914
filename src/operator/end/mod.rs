//! The ends of a chain: where it is subscribed to and polled.

mod background_driven;
mod forward;
mod requests;
mod stream;
mod subscribe;
mod terminal;
mod value;

pub use forward::forward;
pub use requests::{Subscriber, Subscription, subscribe_with};
pub use stream::into_stream;
pub use subscribe::{CancelOnDrop, Disposable, Unstarted, report_failure, start_here, subscribe};
pub use terminal::{Terminal, try_fold, try_for_each_async};
pub use value::{optional_value, required_value};
