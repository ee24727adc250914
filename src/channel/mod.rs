//! What carries signals between tasks: one to one through a [`link`](fn@link), one to many through a [`Hub`], and by key
//! through [`GroupWriters`].

mod group_queue;
mod group_writers;
mod history;
mod hub;
mod hub_reader;
mod link;
mod parker;
mod ring;
mod waiters;

pub use group_queue::{FULL_GROUP, GroupReader, Traffic};
pub use group_writers::{GroupWriters, HELD_ITEMS};
pub use history::Retention;
pub use hub::{Hub, Mode, Reason, WhenFull};
pub use hub_reader::HubReader;
pub use link::{Demand, Receiver, link};
pub use parker::Spinner;
pub use waiters::Ticket;

/// How far a subscriber of a shared source or a replay sink may fall behind before it holds the source back.
pub const BACKLOG: usize = 256;
