//! How long one poll may keep its thread: a number of steps, or a time if the steps are slow.
//!
//! A clock costs more than a fast step does. So the steps go in runs, which grow for as long as they prove fast, and a
//! coarse clock is read between them.

use coarsetime::{Duration, Instant};
use std::cell::Cell;

/// Steps that all the loops of a subscription may take between two yields.
pub const STEPS: usize = 1024;

/// Steps that a side input may take however much the main one has spent.
const SIDE_STEPS: usize = 64;

/// A slice of time. The coarse clock ticks about as often.
// The loom models must not depend on the clock.
const TIME: Duration = Duration::from_millis(if cfg!(test) { 3_600_000 } else { 3 });

/// After this many slices the steps that are left are forfeit. One alone may be the system's doing, and a pipeline that is
/// ready at once should not be pending for that. With a deadline it is one all the same.
const SLICES: u8 = 2;

/// The same while hot inputs are kept in order, where a yield has every operator read ahead.
const ORDERED_SLICES: u8 = 16;

/// Steps before the clock is first read, so that a poll for one item never reads it.
const UNTIMED_STEPS: usize = 2;
const GROWTH: usize = 4;

thread_local!(static HAS_DEADLINE: Cell<bool> = const { Cell::new(false) });

/// Calls `poll` for someone with a deadline. Steps may turn slow at any time, so the clock is then read after each.
#[inline]
pub fn with_deadline<R>(poll: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            HAS_DEADLINE.set(self.0);
        }
    }
    let _restore = Restore(HAS_DEADLINE.replace(true));
    poll()
}

#[derive(Clone)]
pub struct Budget {
    left: Cell<usize>,
    /// The present run ends when this many steps are left.
    run_end: Cell<usize>,
    /// The length of the next run.
    next_run: Cell<usize>,
    expires: Cell<Option<Instant>>,
    used_slices: Cell<u8>,
    slices: Cell<u8>,
}

impl Budget {
    #[inline]
    pub fn new(steps: usize) -> Self {
        let run_end = steps.saturating_sub(UNTIMED_STEPS).into();
        Self {
            left: steps.into(),
            run_end,
            next_run: 1.into(),
            expires: None.into(),
            used_slices: 0.into(),
            slices: SLICES.into(),
        }
    }

    #[inline]
    pub fn left(&self) -> usize {
        self.left.get()
    }

    /// How many steps may be taken before `spend` is due. Zero only if none are left.
    #[inline]
    pub fn run_length(&self) -> usize {
        self.left().saturating_sub(self.run_end.get())
    }

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.left.set(self.left().saturating_sub(steps));
        if self.left() <= self.run_end.get() {
            self.begin_run();
        }
    }

    #[inline]
    pub fn forfeit(&self) {
        self.left.set(0);
    }

    #[inline]
    pub fn note_order(&self) {
        self.slices.set(ORDERED_SLICES);
    }

    /// Begins a run of one step.
    #[inline]
    pub fn start_clock(&self) {
        if self.expires.get().is_none() {
            self.expires.set(Some(Instant::now_without_cache_update() + TIME));
        }
        self.run_end.set(self.left().saturating_sub(1));
    }

    #[inline(never)]
    fn begin_run(&self) {
        if self.left() == 0 {
            return;
        }
        let now = Instant::now_without_cache_update();
        match self.expires.get() {
            Some(expires) if now >= expires => {
                self.used_slices.set(self.used_slices.get().saturating_add(1));
                if HAS_DEADLINE.get() || self.used_slices.get() >= self.slices.get() {
                    return self.forfeit();
                }
                self.expires.set(Some(now + TIME));
                self.next_run.set(1);
            }
            Some(_) => {}
            None => self.expires.set(Some(now + TIME)),
        }
        let run = if HAS_DEADLINE.get() { 1 } else { self.next_run.get() };
        self.run_end.set(self.left().saturating_sub(run));
        self.next_run.set(run * GROWTH);
    }

    /// Calls `poll` with at least the steps of a side input, and does not count what it takes.
    #[inline(always)]
    pub fn aside<R>(&self, poll: impl FnOnce() -> R) -> R {
        let before = self.clone();
        if self.left() < SIDE_STEPS {
            self.reset(Self::new(SIDE_STEPS));
        }
        let result = poll();
        self.reset(before);
        result
    }

    /// Calls `poll` with a whole budget, and counts what it takes unless it says that it was idle. The steps through
    /// a deep pipeline could otherwise use the budget up each time, so that it would never come to rest.
    pub fn afresh<R>(&self, is_timed: bool, poll: impl FnOnce() -> (R, bool)) -> R {
        let before = self.clone();
        self.reset(Self::new(STEPS));
        if !is_timed {
            self.run_end.set(0);
        }
        let (result, is_idle) = poll();
        let taken = STEPS - self.left();
        self.reset(before);
        if is_idle {
            self.expires.set(None)
        } else {
            self.spend(taken)
        }
        result
    }

    #[inline(always)]
    fn reset(&self, to: Self) {
        self.left.set(to.left.get());
        self.run_end.set(to.run_end.get());
        self.next_run.set(to.next_run.get());
        self.expires.set(to.expires.get());
    }
}
