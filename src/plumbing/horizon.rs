//! How an operator with several inputs keeps their signals in order.
//!
//! It polls an input under a [`Horizon`]. A source whose next signal has a stamp emits it only if the horizon admits
//! that stamp. Otherwise it reports the stamp and returns `Pending`, and the operator comes back when that is the oldest.
//! The operators in between take no part.

use super::Stamp;
use crate::sync::{AtomicBool, Ordering::Acquire};
use std::cell::Cell;
use tokio::time::Instant;

/// Which stamps may pass.
#[derive(Clone, Copy)]
pub enum Limit {
    /// The operator keeps no order, until a hot source turns up.
    Unordered,
    /// None, since other inputs have yet to say what they have.
    Closed,
    /// Those up to `granted`. While no other input has been woken, also those before `next`, the oldest of the others.
    Open { granted: Option<Stamp>, next: Option<Stamp> },
}

/// What a source can tell the operator that polls it.
#[derive(Clone, Copy)]
pub enum Note {
    /// It stamps its signals.
    Hot = 1,
    /// It makes items on demand, and does not know when it will end.
    Unbounded = 2,
    /// It is a foreign source that has waited before, so the items that it has ready came earlier.
    Backlog = 4,
    /// It is a window or a group of a stream that has failed, and may have items left from before that.
    Failing = 8,
    /// It has a group that nobody has asked for, while the groups that are being read wait for items.
    GroupWaits = 16,
    /// Its items are windows or groups of a stream that has failed.
    GroupsFail = 32,
    /// It may have a hot signal that it cannot give just now, and will wake its poller for that.
    Delayed = 64,
    /// Its items are windows or groups.
    Groups = 128,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Notes(u8);

impl Notes {
    #[inline]
    pub(super) fn without(self, note: Note) -> Self {
        Self(self.0 & !(note as u8))
    }

    #[inline]
    pub fn has(self, note: Note) -> bool {
        self.0 & note as u8 != 0
    }
}

pub struct Horizon<'a> {
    pub limit: Cell<Limit>,
    /// Set when an input of the operator has been woken, and so may have an older signal.
    woken: Option<&'a AtomicBool>,
    /// That of the next such operator downstream, if the signals go straight on to it.
    outer: Option<&'a Horizon<'a>>,
    report: Cell<Option<Stamp>>,
    notes: Cell<Notes>,
}

impl<'a> Horizon<'a> {
    #[inline]
    pub(super) fn new(limit: Limit, woken: Option<&'a AtomicBool>, outer: Option<&'a Horizon<'a>>) -> Self {
        Self { limit: Cell::new(limit), woken, outer, report: Cell::new(None), notes: Cell::default() }
    }

    /// Admits everything, and only gathers notes.
    #[inline]
    pub fn open() -> Self {
        Self::new(Limit::Open { granted: None, next: None }, None, None)
    }

    pub(super) fn admits(&self, stamp: &Stamp) -> bool {
        // A loop, since horizons nest as deep as pipelines do.
        for horizon in std::iter::successors(Some(self), |horizon| horizon.outer) {
            match horizon.limit.get() {
                Limit::Unordered => return !horizon.notes.get().has(Note::Hot),
                _ if !horizon.is_within(stamp) => return false,
                _ => {}
            }
        }
        true
    }

    fn is_within(&self, stamp: &Stamp) -> bool {
        let is_within = match self.limit.get() {
            Limit::Unordered => true,
            Limit::Closed => false,
            Limit::Open { granted, next } => {
                granted.is_some_and(|granted| *stamp <= granted)
                    || next.is_none_or(|next| *stamp < next) && !self.is_woken()
            }
        };
        // A timeout may not fire while an older signal from its own upstream is held back.
        is_within && (!stamp.is_timer() || self.report.get().is_none_or(|held_back| *stamp <= held_back))
    }

    #[inline]
    pub fn is_woken(&self) -> bool {
        self.woken.is_some_and(|woken| woken.load(Acquire))
    }

    #[inline]
    pub(super) fn keeps_order(&self) -> bool {
        !matches!(self.limit.get(), Limit::Unordered) || self.notes.get().has(Note::Hot)
    }

    pub(super) fn report(&self, stamp: Stamp) {
        self.report.set(Some(self.report.get().map_or(stamp, |earlier| earlier.min(stamp))));
    }

    #[inline]
    pub(super) fn note(&self, note: Note) {
        self.notes.set(Notes(self.notes.get().0 | note as u8));
        // An operator further on must know of these before any signal reaches it.
        let mut outer = self.outer.filter(|_| matches!(note, Note::Hot | Note::Delayed));
        while let Some(horizon) = outer.filter(|horizon| !horizon.notes().has(note)) {
            horizon.add_notes(Notes(note as u8));
            outer = horizon.outer;
        }
    }

    #[inline]
    pub(super) fn add_notes(&self, notes: Notes) {
        self.notes.set(Notes(self.notes.get().0 | notes.0));
    }

    #[inline]
    pub fn notes(&self) -> Notes {
        self.notes.get()
    }

    /// The notes, for a horizon that holds nothing back itself.
    #[inline]
    pub(super) fn gathered_notes(&self) -> Notes {
        if self.report.get().is_some_and(|stamp| !stamp.is_timer() || stamp.time <= Instant::now()) {
            self.note(Note::Delayed);
        }
        self.notes()
    }

    /// Whether nothing has been reported or noted.
    #[inline]
    pub fn is_silent(&self) -> bool {
        self.notes.get() == Notes::default() && self.report.get().is_none()
    }

    /// The oldest stamp that was reported, and the notes, which start afresh for the next input.
    #[inline]
    pub fn take(&self) -> (Option<Stamp>, Notes) {
        (self.report.take(), self.notes.take())
    }
}
