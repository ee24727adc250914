//! A source as a task, and the source through which another thread reads it.

use super::ring::{self, RingReader};
use crate::error::{Error, Result};
use crate::plumbing::{BoxSource, Consumer, PollContext, Publisher, Source, Stop, complete_if, emit_last};
use crate::runtime::{Job, Task};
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
                channel: Channel::Slot(SlotReader::Waiting(receiver)),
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
    Slot(SlotReader<T>),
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
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match &mut self.get_mut().channel {
            Channel::Ring(reader) => reader.poll_drain(cx, consumer),
            Channel::Slot(slot) => {
                cx.set_stamp(None);
                match ready!(slot.poll_outcome(cx)) {
                    Ok(value) => emit_last(value.take(), consumer),
                    Err(error) => Poll::Ready(Stop::Failed(error.clone())),
                }
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        match &mut self.get_mut().channel {
            Channel::Ring(reader) => reader.poll_end(cx),
            Channel::Slot(slot) => match ready!(slot.poll_outcome(cx)) {
                Ok(value) => complete_if(value.is_none()),
                Err(error) => Poll::Ready(Err(error.clone())),
            },
        }
    }
}

enum SlotReader<T> {
    Waiting(oneshot::Receiver<Option<Result<T>>>),
    Received(Result<Option<T>>),
}

impl<T> SlotReader<T> {
    fn poll_outcome(&mut self, cx: PollContext<'_>) -> Poll<&mut Result<Option<T>>> {
        // Only a cancelled task leaves without a word, and then this end is on its way out too.
        if let Self::Waiting(receiver) = self
            && let Poll::Ready(Ok(outcome)) = receiver.poll_unpin(&mut cx.task_context())
        {
            *self = Self::Received(outcome.transpose());
        }
        if let Self::Received(outcome) = self { Poll::Ready(outcome) } else { Poll::Pending }
    }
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
    fn poll(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        Pin::new(&mut self.source).poll_next(cx).map(|outcome| self.finish(outcome))
    }

    fn fail(mut self: Pin<&mut Self>, error: Error) {
        self.finish(Some(Err(error)));
    }
}
