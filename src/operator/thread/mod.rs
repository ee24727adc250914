//! Crossing threads.

mod cancel_on;
mod child;
mod head;
mod lasting;
mod link;
mod local;
mod parker;
mod publish_on;
mod ring;
mod subscribe_on;

pub use cancel_on::CancelOn;
pub use child::Child;
pub use lasting::{KeptStart, Lasting, detach_lasting};
pub use link::{Demand, Receiver, link};
pub use local::{Local, detach, detach_from_timer, isolate, isolate_within, subscribe_late};
pub use parker::Spinner;
pub use publish_on::PublishOn;
pub use subscribe_on::SubscribeOn;
