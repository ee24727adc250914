//! When the source of windows or groups is held back, and when that has gone on for too long.

use crate::channel::{FULL_GROUP, HELD_ITEMS, Traffic};
use crate::error::{Error, ErrorKind, Result};
use crate::operator::time::timer::Timer;
use crate::plumbing::PollContext;
use crate::sync::Ordering::{Acquire, Relaxed};
use std::pin::Pin;
use std::time::Duration;
use tokio::time::Instant;

/// A full group that takes nothing for this long, while another waits, may hold twice as many items. Its reader may
/// well be waiting for that other one.
const FULL_GROUP_PATIENCE: Duration = Duration::from_secs(1);

/// How long the most items that all groups may hold can go unread, before the stream fails.
const HELD_ITEMS_PATIENCE: Duration = Duration::from_secs(60);
const UNSUBSCRIBED_ITEMS_PATIENCE: Duration = Duration::from_secs(5);

/// How long a key may wait for its group to be asked for, while those that are being read wait for items.
const KEY_PATIENCE: Duration = Duration::from_secs(30);

const FIX: &str = "subscribe to more of them at once, as with `flat_map` or a higher limit in `flat_map_concurrent`";

#[derive(Default)]
pub struct StallWatch {
    /// How often the room of the full groups has been doubled since one of them last took an item.
    doublings: u32,
    known_reads: usize,
    full_since: Option<Instant>,
    key_waits_since: Option<Instant>,
    timer: Option<Pin<Box<Timer>>>,
}

impl StallWatch {
    pub fn group_was_taken(&mut self) {
        self.key_waits_since = None;
    }

    /// Whether the source may be read, if it `is_wanted`. `key_waits` says that a new group has not been asked for.
    #[inline]
    pub fn may_read(
        &mut self,
        traffic: &Traffic,
        is_wanted: bool,
        key_waits: bool,
        cx: PollContext<'_>,
    ) -> Result<bool> {
        let is_full = traffic.items_of_full.load(Acquire) > 0 || traffic.held_items.load(Acquire) >= HELD_ITEMS;
        if is_wanted && is_full || key_waits {
            return self.watch(traffic, key_waits, cx);
        }
        self.full_since = None;
        Ok(is_wanted)
    }

    #[cold]
    fn watch(&mut self, traffic: &Traffic, key_waits: bool, cx: PollContext<'_>) -> Result<bool> {
        let reads = traffic.reads_of_full.load(Relaxed);
        if std::mem::replace(&mut self.known_reads, reads) != reads {
            (self.doublings, self.full_since) = (0, None);
        }
        loop {
            let of_full = traffic.items_of_full.load(Acquire);
            let is_overflowing = traffic.held_items.load(Acquire) >= HELD_ITEMS;
            let patience = match (is_overflowing, of_full) {
                (true, 0) => Some(UNSUBSCRIBED_ITEMS_PATIENCE),
                (true, _) => Some(HELD_ITEMS_PATIENCE),
                (false, items) => (items >= FULL_GROUP << self.doublings).then_some(FULL_GROUP_PATIENCE),
            };
            // With nobody waiting for an item, holding the source back is plain backpressure.
            let is_stalled = is_overflowing || traffic.starving.load(Acquire) > 0;
            let stalled_for = patience.filter(|_| is_stalled);
            self.full_since = stalled_for.map(|_| self.full_since.unwrap_or_else(Instant::now));
            let full_due = self.full_since.zip(stalled_for).map(|(since, patience)| since + patience);
            let key_due = key_waits.then(|| *self.key_waits_since.get_or_insert_with(Instant::now) + KEY_PATIENCE);
            let due = full_due.into_iter().chain(key_due).min();
            if self.timer.get_or_insert_with(|| Box::pin(Timer::default())).as_mut().poll_until(due, cx).is_pending() {
                return Ok(patience.is_none());
            }
            let why = match () {
                () if due == key_due => format!("a key has waited {KEY_PATIENCE:?} behind groups that are still open"),
                () if is_overflowing => {
                    format!("{HELD_ITEMS} items are waiting in groups or windows that nobody reads")
                }
                () => {
                    (self.doublings, self.full_since) = (self.doublings + 1, None);
                    continue;
                }
            };
            return Err(Error::of_kind(ErrorKind::Overflow, format!("{why}; {FIX}")));
        }
    }
}
