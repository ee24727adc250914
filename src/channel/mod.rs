//! What carries signals between tasks: one to one through a [`link`](fn@link), one to many through a [`Hub`], by key through
//! [`GroupWriters`], and to whichever of several readers is free through a [`rail_queue`](fn@rail_queue).

mod group_queue;
mod group_writers;
mod history;
mod hub;
mod hub_reader;
mod link;
mod parker;
mod rail_queue;
mod ring;
mod waiters;

pub use group_queue::{FULL_GROUP, GroupReader, Traffic};
pub use group_writers::{GroupWriters, HELD_ITEMS};
pub use history::Retention;
pub use hub::{Hub, Mode, Reason, WhenFull};
pub use hub_reader::HubReader;
pub use link::{Demand, Receiver, link};
use parker::Spinner;
pub use rail_queue::rail_queue;
pub use waiters::Ticket;

/// How far a subscriber of a shared source or a replay sink may fall behind before it holds the source back.
pub const BACKLOG: usize = 256;
