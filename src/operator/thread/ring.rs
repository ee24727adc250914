//! Many items from one task to another.

use super::parker::{Parker, Spinner};
use crate::error::{Error, Result};
use crate::protocol::{BoxSource, Job, Sink, Source, Stop, Turn};
use crate::sync::{AtomicBool, AtomicUsize, Mutex, Ordering::*};
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// The ring is allocated up front, so a larger prefetch is cut down to this.
const MAX_PREFETCH: usize = 4096;

#[derive(Default)]
struct Shared {
    reader: Parker,
    writer: Parker,
    /// How many items the writer may have made in all. The counts wrap around.
    granted: AtomicUsize,
    /// Set after the last item is in the ring.
    ended: AtomicBool,
    failure: Mutex<Option<Error>>,
}

/// The writer keeps up to `prefetch` items ready, and makes `first` before it hears from the reader.
pub fn ring<T>(source: BoxSource<T>, prefetch: usize, first: usize) -> (RingWriter<T>, RingReader<T>) {
    let (prefetch, granted) = (prefetch.min(MAX_PREFETCH), first.min(MAX_PREFETCH));
    let (producer, consumer) = rtrb::RingBuffer::new(prefetch.max(1));
    let shared = Arc::new(Shared { granted: AtomicUsize::new(granted), ..Shared::default() });
    let writer = RingWriter { source, ring: producer, shared: shared.clone(), made: 0, spinner: Spinner::default() };
    (writer, RingReader { ring: consumer, shared, prefetch, granted, taken: 0, batch: 0, spinner: Spinner::default() })
}

pub struct RingWriter<T> {
    source: BoxSource<T>,
    ring: rtrb::Producer<T>,
    shared: Arc<Shared>,
    made: usize,
    spinner: Spinner,
}

impl<T> Unpin for RingWriter<T> {}

impl<T> RingWriter<T> {
    fn finish(&mut self, end: Result<()>) {
        self.source = BoxSource::Never;
        *self.shared.failure.lock() = end.err();
        self.shared.ended.store(true, Release);
        self.shared.reader.unpark();
    }
}

impl<T: Send + 'static> Job for RingWriter<T> {
    fn poll(mut self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        let Self { source, ring, shared, made, spinner } = &mut *self;
        let end = loop {
            let has_credit = || shared.granted.load(Acquire) != *made;
            if !spinner.wait_for(has_credit) && shared.writer.park_unless(turn.waker(), has_credit) {
                Pin::new(source).poll_progress(turn);
                return Poll::Pending;
            }
            let granted = shared.granted.load(Acquire);
            let mut push = |item| {
                assert!(ring.push(item).is_ok(), "the reader grants no more than the ring holds");
                *made = made.wrapping_add(1);
                // For each item, since the source may block before the next.
                shared.reader.unpark();
                if *made == granted || turn.is_interrupted() { Break(()) } else { Continue(()) }
            };
            match ready!(Pin::new(&mut *source).poll_drain(turn, &mut push)).into_end() {
                Some(end) => break end,
                None if turn.is_interrupted() => return Poll::Pending,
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
    granted: usize,
    taken: usize,
    /// Items known to be in the ring. Looking for each new one would pull the writer's cache line away from it.
    batch: usize,
    spinner: Spinner,
}

impl<T> RingReader<T> {
    #[inline]
    pub fn poll_drain(&mut self, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        loop {
            ready!(turn.poll_step());
            if self.batch == 0
                && let Some(end) = ready!(self.poll_batch(turn))
            {
                return Poll::Ready(end.into());
            }
            let item = self.ring.pop().expect("counted in this batch");
            self.batch -= 1;
            self.taken = self.taken.wrapping_add(1);
            if self.granted.wrapping_sub(self.taken) < self.prefetch - self.prefetch / 4 {
                self.grant(self.prefetch);
            }
            if sink(item).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
    }

    fn grant(&mut self, ahead: usize) {
        self.granted = self.taken.wrapping_add(ahead);
        self.shared.granted.store(self.granted, Release);
        self.shared.writer.unpark();
    }

    /// Ready with `None` when there are items.
    fn poll_batch(&mut self, turn: Turn<'_>) -> Poll<Option<Result<()>>> {
        if self.granted == self.taken {
            self.grant(1);
        }
        let Self { ring, shared, spinner, .. } = self;
        let has = |items| shared.ended.load(Acquire) || ring.slots() >= items;
        // The spinner only waits where waiting has paid off, so a lone item is not held back.
        spinner.wait_for(|| has((self.prefetch / 4).max(1)));
        if !has(1) && shared.reader.park_unless(turn.waker(), || has(1)) {
            return Poll::Pending;
        }
        self.batch = ring.slots();
        Poll::Ready((self.batch == 0).then(|| shared.failure.lock().take().map_or(Ok(()), Err)))
    }
}
