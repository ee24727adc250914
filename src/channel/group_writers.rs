//! The writing ends of a stream's open windows or groups.

use super::group_queue::{GroupQueue, GroupReader, Traffic};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{SignalQueue, Stamp};
use crate::sync::{Mutex, Ordering::*};
use slab::Slab;
use std::sync::Arc;

/// The most items that wait in all groups together.
pub const HELD_ITEMS: usize = 1 << 20;

/// How many items are gathered for each open group, on average, before they are handed over. More take fewer locks,
/// and are read further ahead.
const ITEMS_PER_GROUP: usize = 64;

/// Items without stamps are handed over in batches, since each handover takes a lock.
pub struct GroupWriters<T> {
    writers: Slab<(Arc<GroupQueue<T>>, Vec<T>)>,
    dirty: Vec<usize>,
    gathered: usize,
    opened: u64,
    /// That of the signal that is being routed.
    pub stamp: Option<Stamp>,
    /// The group that got the last stamped item.
    last: usize,
    pub should_flush: bool,
    pub traffic: Arc<Traffic>,
}

impl<T> GroupWriters<T> {
    /// With `hands_on`, the items that a cancelled group has left come back through `take_cancelled`.
    pub fn new(hands_on: bool) -> Self {
        let traffic = Arc::new(Traffic { cancelled: hands_on.then(Mutex::default), ..Traffic::default() });
        Self {
            writers: Slab::new(),
            dirty: Vec::new(),
            gathered: 0,
            opened: 0,
            stamp: None,
            last: 0,
            should_flush: false,
            traffic,
        }
    }

    pub fn open(&mut self, signals: SignalQueue<T>) -> (usize, GroupReader<T>) {
        self.opened += 1;
        let (queue, reader) = GroupQueue::open(self.writers.vacant_key(), self.opened, signals, self.traffic.clone());
        (self.writers.insert((queue, Vec::new())), reader)
    }

    #[inline]
    pub fn push(&mut self, group: usize, item: T) {
        if self.stamp.is_some() {
            return self.push_stamped(group, item);
        }
        let gathered = &mut self.writers[group].1;
        if gathered.is_empty() {
            self.dirty.push(group);
        }
        gathered.push(item);
        self.gathered += 1;
        self.should_flush |= self.gathered >= (ITEMS_PER_GROUP * self.writers.len()).min(HELD_ITEMS / 16);
    }

    /// Where groups alternate, each reader is best served before the next item is read, for then no two compete.
    #[inline(never)]
    fn push_stamped(&mut self, group: usize, item: T) {
        self.writers[group].0.deliver(|signals| signals.push(item, self.stamp));
        self.gathered += 1;
        self.should_flush |= std::mem::replace(&mut self.last, group) != group || self.gathered >= ITEMS_PER_GROUP;
    }

    #[inline]
    pub fn any_cancelled(&self) -> bool {
        self.traffic.any_cancelled.load(Acquire)
    }

    /// Forgets the groups whose subscriber has left, and gives their indices and what they had not read.
    pub fn take_cancelled(&mut self) -> Vec<(usize, SignalQueue<T>)> {
        self.flush();
        self.traffic.any_cancelled.swap(false, AcqRel);
        let cancelled = self.traffic.cancelled.iter().flat_map(|cancelled| std::mem::take(&mut *cancelled.lock()));
        cancelled.map(|group| (group, self.writers.remove(group).0.take_unread())).collect()
    }

    pub fn close(&mut self, group: usize) {
        let (queue, mut items) = self.writers.remove(group);
        queue.deliver(|signals| {
            add(signals, &mut items);
            signals.finish(Ok(()), self.stamp);
        });
        self.should_flush = true;
    }

    pub fn flush(&mut self) {
        (self.gathered, self.should_flush) = (0, false);
        for index in self.dirty.drain(..) {
            if let Some((queue, items)) = self.writers.get_mut(index).filter(|(_, items)| !items.is_empty()) {
                queue.deliver(|signals| add(signals, items));
                items.clear();
            }
        }
    }

    /// Ends the groups in the order in which they were opened, with the stamps that `stamp` gives.
    pub fn end_all(&mut self, end: &Result<()>, mut stamp: impl FnMut() -> Option<Stamp>) {
        self.flush();
        self.traffic.has_failed.fetch_or(end.is_err(), AcqRel);
        let mut queues = Vec::from_iter(self.writers.iter().map(|(_, (queue, _))| queue));
        queues.sort_by_key(|queue| queue.serial);
        for queue in queues {
            let stamp = stamp();
            queue.deliver(|signals| signals.finish(end.clone(), stamp));
        }
    }
}

fn add<T>(signals: &mut SignalQueue<T>, items: &mut Vec<T>) {
    match signals.back() {
        // The reader's spent buffer comes back for the next batch.
        queue if queue.is_empty() => *items = std::mem::replace(queue, std::mem::take(items).into()).into(),
        queue => queue.extend(items.drain(..)),
    }
}

/// No group is left waiting if the upstream panics or its task is lost.
impl<T> Drop for GroupWriters<T> {
    fn drop(&mut self) {
        if self.traffic.wanted.load(Acquire) > 0 {
            let lost = Error::of_kind(ErrorKind::Abandoned, "the source of this window or group was lost");
            self.end_all(&Err(lost), || None);
        }
    }
}
