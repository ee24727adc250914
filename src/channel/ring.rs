//! Many items from one task to another.
//!
//! The writer offers each item at once, and makes sure that a parking reader hears of it, since its source may block
//! before the next.

use super::parker::{Parker, Spinner};
use crate::error::{Error, Result};
use crate::plumbing::{BoxSource, Consumer, Hint, Note, PollContext, Source, Stop};
use crate::runtime::Job;
use crate::sync::{AtomicBool, AtomicUsize, Mutex, Ordering::*};
use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

/// The ring is allocated up front, so a larger prefetch is cut down to this.
const MAX_PREFETCH: usize = 4096;

/// A writer streams after a run of at least this many items that took less than [`STREAMING_PACE`] each.
const STREAMING_RUN: usize = if cfg!(test) { 2 } else { 16 };
// The loom models must not depend on the clock.
const STREAMING_PACE: Duration = if cfg!(test) { Duration::from_secs(3600) } else { Duration::from_nanos(500) };

#[derive(Default)]
struct Shared {
    /// Whether the writer is so fast that it pays to spin for a batch. No wake-up depends on it.
    streaming: AtomicBool,
    reader: Parker,
    writer: Parker,
    /// How many items the writer may have made in all. The counts wrap around.
    granted: AtomicUsize,
    /// Set after the last item is in the ring.
    ended: AtomicBool,
    failure: Mutex<Option<Error>>,
    /// The reader's hints for the writer's `poll_progress`.
    seeks_end: AtomicBool,
    reader_is_busy: AtomicBool,
}

impl Shared {
    /// Decides whether the writer's next run streams.
    fn end_run(&self, started: Option<Instant>, items: usize) {
        let brisk = items >= STREAMING_RUN && started.is_some_and(|at| at.elapsed() < STREAMING_PACE * items as u32);
        if brisk != self.streaming.load(Relaxed) {
            self.streaming.store(brisk, Relaxed);
        }
    }
}

/// The writer keeps up to `prefetch` items ready, and makes `first` before it hears from the reader.
pub fn ring<T>(source: BoxSource<T>, prefetch: usize, first: usize) -> (RingWriter<T>, RingReader<T>) {
    let (prefetch, granted) = (prefetch.min(MAX_PREFETCH), first.min(MAX_PREFETCH));
    let (producer, consumer) = rtrb::RingBuffer::new(prefetch.max(1));
    let shared = Arc::new(Shared { granted: AtomicUsize::new(granted), ..Shared::default() });
    let writer = RingWriter {
        source,
        ring: producer,
        shared: shared.clone(),
        made: 0,
        reads_ahead: prefetch > 0,
        spinner: Spinner::default(),
    };
    (
        writer,
        RingReader {
            ring: consumer,
            shared,
            prefetch,
            refill_below: 0,
            granted,
            taken: 0,
            batch: VecDeque::new(),
            failure: None,
            is_busy: false,
            spinner: Spinner::default(),
        },
    )
}

pub struct RingWriter<T> {
    source: BoxSource<T>,
    ring: rtrb::Producer<T>,
    shared: Arc<Shared>,
    made: usize,
    reads_ahead: bool,
    spinner: Spinner,
}

impl<T> Unpin for RingWriter<T> {}

impl<T> RingWriter<T> {
    fn finish(&mut self, end: Result<()>) {
        self.source = BoxSource::Ready(None);
        *self.shared.failure.lock() = end.err();
        self.shared.ended.store(true, Release);
        self.shared.reader.unpark();
    }
}

impl<T: Send + 'static> Job for RingWriter<T> {
    fn poll(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        let Self { source, ring, shared, made, spinner, reads_ahead } = &mut *self;
        let end = loop {
            let has_credit = || shared.granted.load(Acquire) != *made;
            if !spinner.wait_for(shared.streaming.load(Relaxed), has_credit)
                && shared.writer.park_unless(cx.waker(), has_credit)
            {
                let seeks_end = shared.seeks_end.load(Acquire);
                let cx = cx.hinting_if(seeks_end, Hint::SeeksEnd);
                // A reader that asks for one item at a time has none for a moment even if its consumer never waits.
                let is_busy = *reads_ahead || shared.reader_is_busy.load(Acquire);
                break ready!(Pin::new(source).poll_progress(cx.hinting_if(!is_busy, Hint::BetweenItems)));
            }
            let (first, granted) = (*made, shared.granted.load(Acquire));
            let started = (granted.wrapping_sub(first) >= STREAMING_RUN).then(Instant::now);
            let mut push = |item| {
                assert!(ring.push(item).is_ok(), "the reader grants no more than the ring holds");
                *made = made.wrapping_add(1);
                shared.reader.unpark();
                if *made == granted || cx.is_interrupted() { Break(()) } else { Continue(()) }
            };
            let polled = Pin::new(&mut *source).poll_drain(cx, &mut push);
            shared.end_run(started, made.wrapping_sub(first));
            match ready!(polled).into_end() {
                Some(end) => break end,
                None if cx.is_interrupted() => return Poll::Pending,
                None => {}
            }
        };
        self.finish(end);
        Poll::Ready(())
    }

    fn fail(mut self: Pin<&mut Self>, error: Error) {
        self.finish(Err(error));
    }
}

pub struct RingReader<T> {
    ring: rtrb::Consumer<T>,
    shared: Arc<Shared>,
    prefetch: usize,
    refill_below: usize,
    granted: usize,
    taken: usize,
    /// Items moved out of the ring. One tight copy overlaps the cache misses that item by item would come in turn.
    batch: VecDeque<T>,
    failure: Option<Error>,
    is_busy: bool,
    spinner: Spinner,
}

impl<T> RingReader<T> {
    #[inline]
    pub fn poll_drain(&mut self, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        cx.set_stamp(None);
        if std::mem::take(&mut self.is_busy) {
            self.shared.reader_is_busy.store(false, Release);
        }
        loop {
            ready!(cx.poll_step());
            if self.batch.is_empty()
                && let Some(end) = ready!(self.poll_batch(cx))
            {
                return Poll::Ready(end.into());
            }
            let item = self.batch.pop_front().expect("a batch is not empty");
            self.taken = self.taken.wrapping_add(1);
            if self.granted.wrapping_sub(self.taken) < self.refill_below {
                self.grant(self.prefetch);
            }
            if consumer(item).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
    }

    /// The end, once all items have been taken. The reader is woken for it only if the consumer seeks it.
    pub fn poll_end(&mut self, cx: PollContext<'_>) -> Poll<Result<()>> {
        let Self { ring, shared, batch, is_busy, prefetch, .. } = self;
        cx.note(if *prefetch > 0 { Note::Backlog } else { Note::Unbounded });
        let seeks_end = cx.has_hint(Hint::SeeksEnd);
        let turns_busy = *prefetch == 0 && !cx.has_hint(Hint::BetweenItems) && !std::mem::replace(is_busy, true);
        if turns_busy {
            shared.reader_is_busy.store(true, Release);
        }
        if seeks_end && !shared.seeks_end.load(Relaxed) && !shared.seeks_end.swap(true, AcqRel) || turns_busy {
            shared.writer.unpark();
        }
        let has_signal = || shared.ended.load(Acquire) || !ring.is_empty();
        if batch.is_empty() && seeks_end && shared.reader.park_unless(cx.waker(), has_signal) {
            cx.note_overlap();
        }
        match batch.is_empty() && shared.ended.load(Acquire) && ring.is_empty() {
            true => Poll::Ready(self.end()),
            false => Poll::Pending,
        }
    }

    /// The error leaves the shared state, which the writer may hold on to for a moment. `Error::downcast` needs the only clone.
    fn end(&mut self) -> Result<()> {
        self.failure = self.failure.take().or_else(|| self.shared.failure.lock().take());
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn grant(&mut self, ahead: usize) {
        self.granted = self.taken.wrapping_add(ahead);
        self.shared.granted.store(self.granted, Release);
        self.shared.writer.unpark();
    }

    /// Ready with `None` when there are items.
    fn poll_batch(&mut self, cx: PollContext<'_>) -> Poll<Option<Result<()>>> {
        if self.granted == self.taken {
            self.grant(1);
        }
        let Self { ring, shared, spinner, .. } = self;
        let has = |items| shared.ended.load(Acquire) || ring.slots() >= items;
        // Only a streaming writer is waited for until it has a batch, so a lone item is not held back.
        let streaming = shared.streaming.load(Relaxed);
        let batch = if streaming { (self.prefetch / 2).max(1) } else { 1 };
        spinner.wait_for(streaming, || has(batch));
        if !has(1) && shared.reader.park_unless(cx.waker(), || has(1)) {
            return Poll::Pending;
        }
        // A writer that spins is kept busy. One that has to be woken gets more to do each time.
        self.refill_below =
            if spinner.pays_off() { self.prefetch - self.prefetch / 4 } else { self.prefetch.div_ceil(4) };
        self.batch.extend(ring.read_chunk(ring.slots()).expect("these were counted"));
        Poll::Ready(self.batch.is_empty().then(|| self.end()))
    }
}
