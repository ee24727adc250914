//! The cleanups that an `.await` or a `block()` waits for before it gives its result.
//!
//! Few pipelines have any. So an awaiter is only a number in the `Context`, and the counts are kept here.

use foldhash::HashMap;
use parking_lot::Mutex;
use std::cell::Cell;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};
use std::task::{Poll, Waker};

/// More shards make it rarer that an awaiter without cleanups must take a lock to learn that.
const SHARDS: usize = 64;

/// How many numbers a thread takes at a time.
const BLOCK: u64 = 1 << 20;

static PENDING: [Shard; SHARDS] =
    [const { Shard { awaiters: AtomicUsize::new(0), entries: Mutex::new(None) } }; SHARDS];

struct Shard {
    /// The number of entries.
    awaiters: AtomicUsize,
    entries: Mutex<Option<HashMap<NonZeroU64, Entry>>>,
}

#[derive(Default)]
struct Entry {
    releases: usize,
    waker: Option<Waker>,
}

#[inline]
fn shard(awaiter: NonZeroU64) -> &'static Shard {
    &PENDING[awaiter.get() as usize % SHARDS]
}

#[inline]
pub fn new_awaiter() -> NonZeroU64 {
    static NEXT_BLOCK: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
    let number = if NEXT.get().is_multiple_of(BLOCK) { NEXT_BLOCK.fetch_add(BLOCK, Relaxed) } else { NEXT.get() };
    NEXT.set(number + 1);
    NonZeroU64::MIN.saturating_add(number)
}

/// Ready once no [`PendingRelease`] of `awaiter` is left.
#[inline]
pub fn poll_released(awaiter: NonZeroU64, waker: &Waker) -> Poll<()> {
    if shard(awaiter).awaiters.load(Acquire) == 0 { Poll::Ready(()) } else { register(awaiter, waker) }
}

#[cold]
fn register(awaiter: NonZeroU64, waker: &Waker) -> Poll<()> {
    let mut entries = shard(awaiter).entries.lock();
    let Some(entry) = entries.get_or_insert_default().get_mut(&awaiter) else { return Poll::Ready(()) };
    let _previous = entry.waker.replace(waker.clone());
    drop(entries);
    Poll::Pending
}

/// Stands for a cleanup that has not finished.
pub struct PendingRelease(NonZeroU64);

impl PendingRelease {
    pub fn new(awaiter: NonZeroU64) -> Self {
        let shard = shard(awaiter);
        let mut entries = shard.entries.lock();
        let entries = entries.get_or_insert_default();
        entries.entry(awaiter).or_default().releases += 1;
        shard.awaiters.store(entries.len(), Release);
        Self(awaiter)
    }
}

impl Drop for PendingRelease {
    fn drop(&mut self) {
        let shard = shard(self.0);
        let mut guard = shard.entries.lock();
        let entries = guard.get_or_insert_default();
        let entry = entries.get_mut(&self.0).expect("an entry outlives its releases");
        entry.releases -= 1;
        if entry.releases == 0 {
            let waker = entries.remove(&self.0).and_then(|entry| entry.waker);
            shard.awaiters.store(entries.len(), Release);
            drop(guard);
            waker.into_iter().for_each(Waker::wake);
        }
    }
}
