//! A signal's place in the order of all signals.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::time::Instant;

/// Orders signals that the clock cannot tell apart. Timers have the number 0, and so come first at their instant.
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

/// When a signal happened. An earlier stamp compares as less.
///
/// What a shared source makes of one signal keeps that signal's time and number, and is told apart by a path: which
/// item it is, and for which subscriber. That sorts it as if the source had called each subscriber in turn.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub time: Instant,
    number: u64,
    /// Filled from the highest bit down.
    path: u64,
    path_length: u8,
    pub origin: Origin,
}

/// What the time of a [`Stamp`] says about its signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It was sent then, whatever its consumer was doing.
    Sent,
    /// It arrived then, but a quicker consumer might have got it sooner.
    Read,
    /// Nothing: it was made on demand or by a timer, and the stamp only keeps its order.
    Made,
}

impl Stamp {
    pub fn now(origin: Origin) -> Self {
        Self { number: NEXT_NUMBER.fetch_add(1, Relaxed), origin, ..Self::timer(Instant::now()) }
    }

    #[inline]
    pub fn timer(deadline: Instant) -> Self {
        Self { time: deadline, number: 0, path: 0, path_length: 0, origin: Origin::Made }
    }

    #[inline]
    pub fn is_timer(&self) -> bool {
        self.number == 0 && self.origin == Origin::Made
    }

    /// For a timer that hot signals have started. What it causes then counts as having arrived at its deadline.
    #[inline]
    pub fn fired(self) -> Self {
        if self.is_timer() { Self { origin: Origin::Sent, ..self } } else { self }
    }

    /// When the signal arrived, if it is one that comes by itself.
    #[inline]
    pub fn arrival(&self) -> Option<Instant> {
        (self.origin != Origin::Made).then_some(self.time)
    }

    /// The stamp of the `index`th signal that follows from this one, before any later signal.
    ///
    /// The index is appended in Elias gamma code, which keeps its order and is short for small ones. Signals whose
    /// paths outgrow 64 bits tie, and go by the order of their inputs.
    #[inline]
    pub fn branch(self, index: u64) -> Self {
        let digits = (index + 1).ilog2();
        let Some(unused) = (u64::BITS - u32::from(self.path_length)).checked_sub(2 * digits + 1) else {
            let rest = u64::MAX.checked_shr(self.path_length.into()).unwrap_or(0);
            return Self { path: self.path | rest, path_length: u64::BITS as u8, ..self };
        };
        let ones = (1 << digits) - 1;
        let code = ones << (digits + 1) | (index + 1) & ones;
        Self { path: self.path | code << unused, path_length: (u64::BITS - unused) as u8, ..self }
    }
}

impl Ord for Stamp {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |stamp: &Self| (stamp.time, stamp.number, stamp.path, stamp.path_length);
        place(self).cmp(&place(other))
    }
}

impl PartialOrd for Stamp {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Stamp {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Stamp {}

/// Stamps the signals that an operator passes from its upstream to queues of its own.
#[derive(Default)]
pub struct Stamper {
    /// The stamp that the last signal came with, and how many have come with it.
    last: Option<(Stamp, u64)>,
}

impl Stamper {
    /// `cause` is the stamp that the signal came with. One that has none is stamped now, as from `origin`.
    #[inline]
    pub fn next(&mut self, cause: Option<Stamp>, origin: Origin) -> Stamp {
        let Some(cause) = cause.filter(|cause| !cause.is_timer()) else { return Stamp::now(origin) };
        // A signal that its source has held back, as `concat_map` does, takes the place of the one before it.
        let cause = self.last.map_or(cause, |(last, _)| cause.max(last));
        let index = self.last.filter(|(last, _)| *last == cause).map_or(0, |(_, count)| count);
        self.last = Some((cause, index + 1));
        cause.branch(index)
    }
}
