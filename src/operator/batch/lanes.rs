//! The writing ends of a stream's open windows or groups.

use super::lane::{Lane, LaneItems, Traffic};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Ordering::Acquire;
use slab::Slab;
use std::sync::Arc;

/// The most items that wait in all lanes together.
pub const HELD_ITEMS: usize = 1 << 20;

/// How many items are gathered for each open lane, on average, before they are handed over.
const ITEMS_PER_LANE: usize = 64;
const UNSORTED_ITEMS: usize = 64;

/// Items are handed over in batches, since each handover takes a lock.
pub struct Lanes<T> {
    writers: Slab<(Arc<Lane<T>>, Vec<T>)>,
    /// Items and their lanes. Finding a lane and writing to it are apart, so that the processor can overlap lookups.
    unsorted: Vec<(usize, T)>,
    dirty: Vec<usize>,
    gathered: usize,
    pub(super) should_flush: bool,
    pub(super) traffic: Arc<Traffic>,
}

impl<T: Send + 'static> Lanes<T> {
    pub fn open(&mut self) -> (usize, LaneItems<T>) {
        let (lane, items) = Lane::open(self.traffic.clone());
        (self.writers.insert((lane, Vec::new())), items)
    }
}

impl<T> Lanes<T> {
    pub(super) fn new() -> Self {
        let (writers, unsorted, dirty, traffic) = Default::default();
        Self { writers, unsorted, dirty, gathered: 0, should_flush: false, traffic }
    }

    #[inline]
    pub fn push(&mut self, lane: usize, item: T) {
        self.unsorted.push((lane, item));
        if self.unsorted.len() == UNSORTED_ITEMS {
            self.sort();
        }
    }

    #[inline(never)]
    fn sort(&mut self) {
        self.gathered += self.unsorted.len();
        for (lane, item) in self.unsorted.drain(..) {
            let gathered = &mut self.writers[lane].1;
            if gathered.is_empty() {
                self.dirty.push(lane);
            }
            gathered.push(item);
        }
        self.should_flush |= self.gathered >= (ITEMS_PER_LANE * self.writers.len()).min(HELD_ITEMS / 16);
    }

    #[inline]
    pub fn is_cancelled(&self, lane: usize) -> bool {
        self.traffic.any_cancelled.load(Acquire) && self.writers[lane].0.is_cancelled()
    }

    pub fn close(&mut self, lane: usize) {
        self.sort();
        let (lane, mut items) = self.writers.remove(lane);
        lane.deliver(&mut items, Some(Ok(())));
        self.should_flush = true;
    }

    pub(super) fn flush(&mut self) {
        self.sort();
        (self.gathered, self.should_flush) = (0, false);
        for index in self.dirty.drain(..) {
            self.writers.get_mut(index).into_iter().for_each(|(lane, items)| lane.deliver(items, None));
        }
    }

    pub(super) fn end_all(&mut self, end: &Result<()>) {
        self.sort();
        self.writers.drain().for_each(|(lane, mut items)| lane.deliver(&mut items, Some(end.clone())));
    }
}

/// No lane is left waiting if the upstream panics or its task is lost.
impl<T> Drop for Lanes<T> {
    fn drop(&mut self) {
        if !self.writers.is_empty() {
            self.end_all(&Err(Error::of_kind(ErrorKind::Abandoned, "the source of this window or group was lost")));
        }
    }
}
