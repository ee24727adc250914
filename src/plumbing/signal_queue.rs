//! Signals that wait for their consumer, with their stamps.

use super::{Consumer, Note, Origin, PollContext, Stamp, Stop};
use crate::error::Result;
use std::collections::VecDeque;
use std::task::Poll;

/// Items, and then perhaps an end. A queue that is never given a stamp pays nothing for them.
pub struct SignalQueue<T> {
    items: VecDeque<T>,
    end: Option<Result<()>>,
    stamps: Option<Box<Stamps>>,
}

#[derive(Default)]
struct Stamps {
    /// The position of the first item. Positions count all that the queue has held since it got its first stamp.
    front: u64,
    /// Each stamp holds from its position up to the next one's.
    runs: VecDeque<(u64, Option<Stamp>)>,
}

impl<T> Default for SignalQueue<T> {
    #[inline]
    fn default() -> Self {
        Self { items: VecDeque::new(), end: None, stamps: None }
    }
}

impl<T> SignalQueue<T> {
    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there is no item. There may be an end.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    #[inline]
    pub fn has_signal(&self) -> bool {
        !self.items.is_empty() || self.end.is_some()
    }

    #[inline]
    pub fn end(&self) -> Option<&Result<()>> {
        self.end.as_ref()
    }

    #[inline]
    pub fn front(&self) -> Option<&T> {
        self.items.front()
    }

    /// The stamp of the first item or, if there is none, of the end.
    #[inline]
    pub fn front_stamp(&self) -> Option<Stamp> {
        let Stamps { front, runs } = self.stamps.as_deref()?;
        runs.front().filter(|(start, _)| start <= front)?.1
    }

    /// The stamp of the end or, if there is none, of the last item.
    #[inline]
    pub fn back_stamp(&self) -> Option<Stamp> {
        self.stamps.as_deref()?.runs.back()?.1
    }

    #[inline]
    pub fn push(&mut self, item: T, stamp: Option<Stamp>) {
        self.stamp_from(self.items.len(), stamp);
        self.items.push_back(item);
    }

    /// For adding items at the back, and nothing else. They get the last stamp, unless `stamp_from` gives them another.
    #[inline]
    pub fn back(&mut self) -> &mut VecDeque<T> {
        &mut self.items
    }

    /// Gives `stamp` to the items from `index` on, which have just been added, and to all that follow them.
    #[inline]
    pub fn stamp_from(&mut self, index: usize, stamp: Option<Stamp>) {
        if stamp.is_some() || self.stamps.is_some() {
            self.stamps.get_or_insert_default().start_run(index, stamp);
        }
    }

    /// Makes all its stamps at least `earliest`.
    pub fn delay_to(&mut self, earliest: Stamp) {
        for (_, stamp) in self.stamps.iter_mut().flat_map(|stamps| &mut stamps.runs) {
            *stamp = Some(earliest).max(*stamp);
        }
    }

    /// The first end counts.
    pub fn finish(&mut self, end: Result<()>, stamp: Option<Stamp>) {
        if self.end.is_none() {
            self.stamp_from(self.items.len(), stamp);
            self.end = Some(end);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let item = self.items.pop_front()?;
        if let Some(stamps) = &mut self.stamps {
            stamps.advance();
        }
        Some(item)
    }

    /// Takes the first item. The next gets its place in the order, or a source that keeps replacing it would never be the
    /// oldest.
    pub fn displace_front(&mut self) -> Option<T> {
        let (place, item) = (self.front_stamp(), self.pop());
        if let Some((_, Some(stamp))) = self.stamps.as_mut().and_then(|stamps| stamps.runs.front_mut())
            && let Some(place) = place.filter(|_| !self.items.is_empty())
        {
            *stamp = place;
            stamp.origin = Origin::Made;
        }
        item
    }

    /// Takes the items from `index` on.
    pub fn split_off(&mut self, index: usize) -> VecDeque<T> {
        let end_stamp = self.back_stamp();
        if let Some(Stamps { front, runs }) = self.stamps.as_deref_mut() {
            runs.truncate(runs.partition_point(|(start, _)| *start < *front + index as u64));
        }
        if self.end.is_some() {
            self.stamp_from(index, end_stamp);
        }
        self.items.split_off(index)
    }

    pub fn replace_end(&mut self, end: Result<()>, stamp: Option<Stamp>) {
        self.end = None;
        self.finish(end, stamp);
    }

    /// Drops all its signals.
    #[inline]
    pub fn clear(&mut self) {
        self.items.clear();
        self.end = None;
        if let Some(stamps) = &mut self.stamps {
            stamps.runs.clear();
        }
    }

    /// Moves up to `count` items to the back of `other`.
    pub fn move_front(&mut self, count: usize, other: &mut Self) {
        let count = count.min(self.len());
        if self.stamps.is_none() && other.stamps.is_none() {
            return other.items.extend(self.items.drain(..count));
        }
        for _ in 0..count {
            let stamp = self.front_stamp();
            other.push(self.pop().expect("it was counted"), stamp);
        }
    }

    /// Emits what the horizon and the budget admit. `None` once it is empty and has no end.
    #[inline(always)]
    pub fn poll_drain(&mut self, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Option<Poll<Stop>> {
        while !self.is_empty() {
            if !self.admit_front(cx) {
                return Some(Poll::Pending);
            }
            if self.pop().is_some_and(|item| consumer(item).is_break()) {
                return Some(Poll::Ready(Stop::Paused));
            }
            cx.spend(1);
            if cx.budget() == 0 && !self.is_empty() {
                if self.stamps.is_some() {
                    cx.note(Note::Delayed);
                }
                return Some(cx.yield_now());
            }
        }
        self.end.is_some().then(|| self.poll_end(cx).map(Stop::from))
    }

    /// The end, if no item is left before it and the horizon admits it.
    #[inline]
    pub fn poll_end(&self, cx: PollContext<'_>) -> Poll<Result<()>> {
        match &self.end {
            Some(end) if self.is_empty() && self.admit_front(cx) => Poll::Ready(end.clone()),
            _ => Poll::Pending,
        }
    }

    /// Whether the first signal may pass; see [`PollContext::admit`].
    #[inline]
    pub fn admit_front(&self, cx: PollContext<'_>) -> bool {
        self.stamps.is_none() || self.admit_stamped_front(cx)
    }

    fn admit_stamped_front(&self, cx: PollContext<'_>) -> bool {
        match self.front_stamp() {
            Some(stamp) => cx.admit(stamp),
            // It follows a stamped signal, whose stamp is not its own.
            None if self.stamps.as_ref().is_some_and(|stamps| stamps.has_begun()) => {
                cx.set_stamp(None);
                true
            }
            None => true,
        }
    }
}

impl<T> From<VecDeque<T>> for SignalQueue<T> {
    fn from(items: VecDeque<T>) -> Self {
        Self { items, end: None, stamps: None }
    }
}

impl Stamps {
    fn start_run(&mut self, index: usize, stamp: Option<Stamp>) {
        let start = self.front + index as u64;
        if index == 0 {
            self.runs.clear();
        }
        // A signal that its source has held back, as `concat_map` does, takes the place of the one before it.
        let stamp = stamp.and(stamp.max(self.runs.back().and_then(|(_, before)| *before)));
        if self.runs.back().is_some_and(|(last, _)| *last == start) {
            self.runs.pop_back();
        }
        self.runs.push_back((start, stamp));
    }

    fn has_begun(&self) -> bool {
        self.runs.front().is_some_and(|(start, _)| *start <= self.front)
    }

    #[inline]
    fn advance(&mut self) {
        self.front += 1;
        if self.runs.get(1).is_some_and(|(start, _)| *start <= self.front) {
            self.runs.pop_front();
        }
    }
}
