use super::EmitError;
use super::producer::Producer;
use crate::channel::Hub;
use crate::error::{BoxError, Error};
use crate::operator::hot::subscribers_of;
use crate::plumbing::Flux;
use crate::sync::Mutex;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

/// A sink for any number of items; see [`Sinks::many`](super::Sinks::many).
///
/// When its last clone is dropped it completes, or fails with [`Panic`](crate::ErrorKind::Panic) if any clone was
/// dropped by a panic. As a `futures::Sink` it waits for room; closing that only flushes it, since other clones may
/// go on.
///
/// ```
/// # use monoflux::*;
/// let sink = Sinks::many().unicast().on_backpressure_buffer(8);
/// let items = sink.as_flux();
/// std::thread::spawn(move || (1..=3).for_each(|n| sink.try_emit_next(n).unwrap()));
/// assert_eq!(items.collect_list().block()?, [1, 2, 3]);
/// # ok(())
/// ```
pub struct Many<T> {
    producer: Producer<T>,
    /// What `start_send` was given, until there is room.
    unsent: Mutex<Option<T>>,
}

impl<T: Send + 'static> Many<T> {
    pub(super) fn new(hub: Arc<Hub<T>>) -> Self {
        Self { producer: Producer::new(hub, true), unsent: Mutex::new(None) }
    }

    /// The items. A subscriber is registered as soon as it subscribes.
    #[doc(alias("asFlux"))]
    pub fn as_flux(&self) -> Flux<T> {
        subscribers_of(self.producer.hub().clone())
    }

    /// Emits `item`, or hands it back with the reason.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sink = Sinks::many().unicast().on_backpressure_buffer(1);
    /// sink.try_emit_next("first")?;
    /// let refused = sink.try_emit_next("second").unwrap_err();
    /// assert_eq!((refused.reason(), refused.into_inner()), (sinks::Reason::Overflow, "second"));
    /// # ok(())
    /// ```
    #[doc(alias("tryEmitNext", "try_send"))]
    #[inline]
    pub fn try_emit_next(&self, item: T) -> Result<(), EmitError<T>> {
        self.producer.hub().try_emit(item).map_err(EmitError::new)
    }

    /// Like [`try_emit_next`](Self::try_emit_next), but waits for room instead of overflowing.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped before it is ready, the item has not been emitted, and is dropped.
    #[doc(alias("emitNext", "send"))]
    #[inline]
    pub async fn emit_next(&self, item: T) -> Result<(), EmitError<T>> {
        self.producer.emit(item).await
    }

    /// Completes after the items so far, unless it has ended or been cancelled.
    pub fn try_emit_complete(&self) -> Result<(), EmitError> {
        self.producer.try_end(Ok(()))
    }

    /// Fails after the items so far, unless it has ended or been cancelled.
    pub fn try_emit_error(&self, error: impl Into<BoxError> + 'static) -> Result<(), EmitError> {
        self.producer.try_end(Err(Error::new(error)))
    }

    /// Like [`try_emit_complete`](Self::try_emit_complete), for a caller that does not mind being too late.
    pub fn emit_complete(&self) {
        let _ = self.try_emit_complete();
    }

    /// Like [`try_emit_error`](Self::try_emit_error); an error that comes after the end is reported as unhandled.
    pub fn emit_error(&self, error: impl Into<BoxError> + 'static) {
        self.producer.fail(error);
    }

    /// How many are subscribed.
    #[doc(alias("currentSubscriberCount"))]
    pub fn subscriber_count(&self) -> usize {
        self.producer.hub().subscriber_count()
    }
}

impl<T> Unpin for Many<T> {}

impl<T> futures_util::Sink<T> for Many<T> {
    type Error = EmitError<T>;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.poll_flush(cx)
    }

    fn start_send(self: Pin<&mut Self>, item: T) -> Result<(), Self::Error> {
        let Self { producer, unsent } = self.get_mut();
        *unsent.get_mut() = producer.offer(item)?;
        Ok(())
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        let Self { producer, unsent } = self.get_mut();
        producer.poll_emit(unsent.get_mut(), cx)
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.poll_flush(cx)
    }
}

impl<T> Clone for Many<T> {
    fn clone(&self) -> Self {
        Self { producer: self.producer.clone(), unsent: Mutex::new(None) }
    }
}

impl<T> fmt::Debug for Many<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Many({} subscribers)", self.producer.hub().subscriber_count())
    }
}
