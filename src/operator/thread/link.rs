//! A source as a task, and the source through which another thread reads it.

use super::ring::{self, RingReader};
use crate::error::{Error, Result};
use crate::protocol::{BoxSource, Job, Publisher, Sink, Source, Stop, Task, Turn, emit_last};
use futures_channel::oneshot;
use futures_util::FutureExt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// When the task makes an item.
#[derive(Clone, Copy)]
pub enum Demand {
    /// At once; there is at most one.
    Single,
    /// While fewer than this many are waiting. With zero, only when asked.
    Ahead(usize),
    /// The first at once, the others when asked.
    FirstAhead,
}

impl Demand {
    #[inline]
    pub fn of<T, P: Publisher<T>>(prefetch: usize) -> Self {
        if P::SINGLE { Self::Single } else { Self::Ahead(prefetch) }
    }
}

/// The caller starts the receiver's task.
pub fn link<T: Send + 'static>(source: BoxSource<T>, demand: Demand) -> Receiver<T> {
    let through_ring = |source, prefetch, first| {
        let (writer, reader) = ring::ring(source, prefetch, first);
        Receiver { task: Task::new(writer), channel: Channel::Ring(reader) }
    };
    match demand {
        Demand::Single => {
            let (slot, receiver) = oneshot::channel();
            Receiver {
                task: Task::new(SlotWriter { source, slot: Some(slot) }),
                channel: Channel::Slot(Some(receiver)),
            }
        }
        Demand::Ahead(prefetch) => through_ring(source, prefetch, prefetch),
        Demand::FirstAhead => through_ring(source, 0, 1),
    }
}

/// Dropping it cancels the task.
pub struct Receiver<T> {
    task: Arc<Task>,
    channel: Channel<T>,
}

enum Channel<T> {
    Slot(Option<oneshot::Receiver<Option<Result<T>>>>),
    Ring(RingReader<T>),
}

impl<T> Unpin for Receiver<T> {}

impl<T> Receiver<T> {
    pub fn task(&self) -> &Arc<Task> {
        &self.task
    }
}

impl<T: Send + 'static> Source for Receiver<T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let slot = match &mut self.get_mut().channel {
            Channel::Ring(reader) => return reader.poll_drain(turn, sink),
            Channel::Slot(slot) => slot,
        };
        let Some(receiver) = slot else { return Poll::Ready(Stop::Complete) };
        // Only a cancelled task leaves without a word, and then this end is on its way out too.
        let Ok(outcome) = ready!(receiver.poll_unpin(&mut turn.context())) else { return Poll::Pending };
        *slot = None;
        match outcome.transpose() {
            Ok(value) => emit_last(value, sink),
            Err(error) => Poll::Ready(Stop::Failed(error)),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.task.cancel();
    }
}

struct SlotWriter<T> {
    source: BoxSource<T>,
    slot: Option<oneshot::Sender<Option<Result<T>>>>,
}

impl<T> SlotWriter<T> {
    fn finish(&mut self, outcome: Option<Result<T>>) {
        self.source = BoxSource::Ready(None);
        if let Some(slot) = self.slot.take() {
            drop(slot.send(outcome));
        }
    }
}

impl<T: Send + 'static> Job for SlotWriter<T> {
    fn poll(mut self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        Pin::new(&mut self.source).poll_next(turn).map(|outcome| self.finish(outcome))
    }

    fn fail(mut self: Pin<&mut Self>, error: Error) {
        self.finish(Some(Err(error)));
    }
}
