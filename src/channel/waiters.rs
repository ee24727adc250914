//! The producers that wait for room in a hub, and are served in turn.

use std::collections::BTreeMap;
use std::task::Waker;

/// A producer's place in line. Once it is at the front and there is room, it stands for a permit to emit one item.
#[derive(Default)]
pub struct Ticket(Option<u64>);

impl Ticket {
    #[inline]
    pub fn has_waited(&self) -> bool {
        self.0.is_some()
    }
}

#[derive(Default)]
pub struct Waiters {
    line: BTreeMap<u64, Waker>,
    issued: u64,
    /// Room that is kept for producers that have been woken.
    pub permits: usize,
}

impl Waiters {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    #[inline]
    pub fn has_permit(&self, ticket: &Ticket) -> bool {
        ticket.0.is_some_and(|number| !self.line.contains_key(&number))
    }

    /// Joins the line, or keeps the place that `ticket` has in it. Gives the waker that this replaces.
    pub fn join(&mut self, ticket: &mut Ticket, waker: &Waker) -> Option<Waker> {
        let number = *ticket.0.get_or_insert_with(|| {
            self.issued += 1;
            self.issued
        });
        self.line.insert(number, waker.clone())
    }

    /// Gives up a place or a permit.
    #[inline]
    pub fn leave(&mut self, ticket: &mut Ticket) -> Option<Waker> {
        let waker = self.line.remove(&ticket.0.take()?);
        self.permits -= usize::from(waker.is_none());
        waker
    }

    pub fn grant_first(&mut self) -> Option<Waker> {
        let (_, waker) = self.line.pop_first()?;
        self.permits += 1;
        Some(waker)
    }
}
