//! How one side of a ring waits for the other.

use crate::sync::{AtomicBool, AtomicWaker, Ordering::*, fence};
use std::task::Waker;
use std::time::{Duration, Instant};

/// A task's waker, which the other side touches only if the task is waiting. It has its cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
pub struct Parker {
    parked: AtomicBool,
    waker: AtomicWaker,
}

impl Parker {
    /// Whether the task must wait: either `ready` sees the other side's write, or that side sees `parked`.
    pub fn park_unless(&self, waker: &Waker, ready: impl FnOnce() -> bool) -> bool {
        self.waker.register(waker);
        // Swaps, since loom misorders a plain store that races a swap (tokio-rs/loom#254).
        self.parked.swap(true, Release);
        fence(SeqCst);
        if ready() {
            self.parked.swap(false, Relaxed);
            return false;
        }
        true
    }

    #[inline]
    pub fn unpark(&self) {
        fence(SeqCst);
        if self.parked.load(Relaxed) && self.parked.swap(false, AcqRel) {
            self.waker.wake();
        }
    }
}

/// About what it takes to wake a thread. A shorter spin would never bring two sleeping sides back into step.
/// The loom models must not depend on the clock.
const SPIN: Duration = Duration::from_micros(if cfg!(test) { 0 } else { 50 });
/// Between two looks, each of which takes a cache line from the other side.
const PAUSES: usize = 4;
const MAX_SKIPPED_WAITS: u32 = 1024;

/// Spins instead of parking, for as long as that works. It does not where the other side is slow, shares this thread
/// or has no core, so each failure doubles the number of waits that go without.
pub struct Spinner {
    waits_to_skip: u32,
    penalty: u32,
}

/// A short stream never spins.
impl Default for Spinner {
    fn default() -> Self {
        Self { waits_to_skip: 4, penalty: 4 }
    }
}

impl Spinner {
    #[inline]
    pub fn pays_off(&self) -> bool {
        self.waits_to_skip == 0
    }

    /// `is_brisk` says that the other side has been fast. It is then offered the core between two looks, in case it is
    /// waiting for that very one. On a busy machine that can cost a time slice, so a trickle never does it.
    #[inline]
    pub fn wait_for(&mut self, is_brisk: bool, ready: impl Fn() -> bool) -> bool {
        if ready() {
            return true;
        }
        if let Some(fewer) = self.waits_to_skip.checked_sub(1) {
            self.waits_to_skip = fewer;
            return false;
        }
        let start = Instant::now();
        loop {
            if is_brisk {
                std::thread::yield_now()
            } else {
                (0..PAUSES).for_each(|_| std::hint::spin_loop())
            }
            if start.elapsed() >= SPIN {
                break;
            }
            if ready() {
                self.penalty /= 2;
                return true;
            }
        }
        self.waits_to_skip = self.penalty;
        self.penalty = (self.penalty * 2 + 1).min(MAX_SKIPPED_WAITS);
        false
    }
}
