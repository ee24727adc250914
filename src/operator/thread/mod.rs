//! Crossing threads, and subscribing to sources that may do so.

mod cancel_on;
mod child;
mod child_slot;
mod head;
mod outliving;
mod publish_on;
mod remote;
mod subscribe_on;

pub use cancel_on::CancelOn;
pub use child::{Child, Policy};
pub use child_slot::ChildSlot;
pub use outliving::{KeptStart, PanicGuard, subscribe_outliving};
pub use publish_on::PublishOn;
pub use remote::as_own_segment;
pub use subscribe_on::SubscribeOn;
