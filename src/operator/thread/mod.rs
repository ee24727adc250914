//! Crossing threads.

mod cancel_on;
mod head;
mod lasting;
mod link;
mod local;
mod parker;
mod publish_on;
mod ring;
mod seat;
mod subscribe_on;

pub use cancel_on::CancelOn;
pub use lasting::{KeptStart, Lasting, detach_lasting};
pub use link::{Demand, Receiver, link};
pub use local::{Local, detach, detach_from_timer, isolate, subscribe_late};
pub use parker::Spinner;
pub use publish_on::PublishOn;
pub use seat::Seat;
pub use subscribe_on::SubscribeOn;
