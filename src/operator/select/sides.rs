//! The side inputs of one operator.

use crate::error::Result;
use crate::operator::inputs::InputQueue;
use crate::plumbing::{BoxSource, Stamp};
use slab::Slab;

/// Names a side input, and nothing once that has ended.
#[derive(Clone, Copy, PartialEq)]
pub struct SideId {
    /// Counts from 0 for the inputs that are added at the start.
    pub index: usize,
    serial: u64,
}

pub struct Sides<V> {
    pub(super) sides: Slab<Side<V>>,
    /// It also holds the upstream's place.
    pub(super) queue: InputQueue,
    added: u64,
    /// Set when the input that is being read may no longer be the one whose turn it is.
    pub(super) have_changed: bool,
}

pub(super) struct Side<V> {
    pub id: SideId,
    /// Taken out while it is read, so that the handler can cancel it.
    pub source: Option<BoxSource<V>>,
    /// A foreign signal that was read while older stamped ones were waiting.
    pub held: Option<Option<Result<V>>>,
    /// Whether a request for an item is outstanding, which may be seen through while the consumer is busy.
    pub is_asked: bool,
    pub is_paused: bool,
    /// Whether it has only its end left, which needs no demand.
    pub is_at_end: bool,
    /// Whether it only steers the operator, as a boundary or a lifetime does.
    pub steers: bool,
}

impl<V> Default for Sides<V> {
    fn default() -> Self {
        Self { sides: Slab::new(), queue: InputQueue::ordered(), added: 0, have_changed: false }
    }
}

impl<V> Sides<V> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sides.is_empty()
    }

    fn insert(&mut self, source: BoxSource<V>, is_asked: bool, steers: bool) -> usize {
        (self.added, self.have_changed) = (self.added + 1, true);
        let id = SideId { index: self.sides.vacant_key(), serial: self.added };
        self.sides.insert(Side {
            id,
            source: Some(source),
            held: None,
            is_asked,
            is_paused: false,
            is_at_end: false,
            steers,
        })
    }

    /// Adds one of the operator's equal inputs, after the others.
    pub fn add(&mut self, source: BoxSource<V>) {
        let index = self.insert(source, false, false);
        self.queue.push(index);
        self.queue.attend_later(index);
    }

    pub(super) fn add_first(&mut self, source: BoxSource<V>, is_asked: bool, steers: bool, cause: Option<Stamp>) {
        let index = self.insert(source, is_asked, steers);
        self.queue.push_first(index, cause);
    }

    pub fn cancel_all(&mut self) {
        self.retain(|_| false);
    }

    pub fn cancel_others(&mut self, id: SideId) {
        self.retain(|other| other == id);
    }

    fn retain(&mut self, keep: impl Fn(SideId) -> bool) {
        self.sides.retain(|index, side| {
            if !keep(side.id) {
                self.queue.forget(index);
                self.have_changed = true;
            }
            keep(side.id)
        });
    }

    /// A paused input is not read, but its work in flight goes on.
    #[inline]
    pub fn set_paused(&mut self, index: usize, is_paused: bool) {
        if let Some(side) = self.sides.get_mut(index).filter(|side| side.is_paused != is_paused) {
            side.is_paused = is_paused;
            self.have_changed = true;
            self.queue.push_if(!is_paused, index);
            self.queue.attend_later(index);
        }
    }

    pub(super) fn get_mut(&mut self, id: SideId) -> Option<&mut Side<V>> {
        self.sides.get_mut(id.index).filter(|side| side.id == id)
    }
}
