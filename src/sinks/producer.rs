//! The producers' side of a hub, which ends it when the last of them is gone.

use super::{EmitError, Reason};
use crate::channel::{Hub, Ticket};
use crate::error::{BoxError, Error, ErrorKind, Result};
use crate::plumbing::{Origin, Stamp, is_dropping_after_panic};
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};

pub struct Producer<T> {
    shared: Arc<Shared<T>>,
    /// This handle's place among those who wait for room.
    ticket: Ticket,
}

struct Shared<T> {
    hub: Arc<Hub<T>>,
    /// Whether leaving without an end counts as completing. For a single value it does not.
    may_just_leave: bool,
    panicked: AtomicBool,
}

impl<T> Producer<T> {
    pub fn new(hub: Arc<Hub<T>>, may_just_leave: bool) -> Self {
        Self {
            shared: Arc::new(Shared { hub, may_just_leave, panicked: AtomicBool::new(false) }),
            ticket: Ticket::default(),
        }
    }

    #[inline]
    pub fn hub(&self) -> &Arc<Hub<T>> {
        &self.shared.hub
    }

    pub fn try_end(&self, end: Result<()>) -> Result<(), EmitError> {
        self.hub().try_end(end).map_err(|reason| EmitError::new((reason, ())))
    }

    /// An error that comes after the end has nowhere to go, and is reported.
    pub fn fail(&self, error: impl Into<BoxError> + 'static) {
        let error = Error::new(error);
        if self.hub().try_end(Err(error.clone())) == Err(Reason::Terminated) {
            error.report_unhandled();
        }
    }

    /// Emits `item`, or gives it back if it has to wait for room.
    #[inline]
    pub fn offer(&self, item: T) -> Result<Option<T>, EmitError<T>> {
        match self.hub().try_emit(item) {
            Ok(()) => Ok(None),
            Err((Reason::Overflow, item)) => Ok(Some(item)),
            Err(refusal) => Err(EmitError::new(refusal)),
        }
    }

    /// Emits the item in `slot`, if any, when there is room.
    pub fn poll_emit(&mut self, slot: &mut Option<T>, cx: &Context<'_>) -> Poll<Result<(), EmitError<T>>> {
        let hub = &self.shared.hub;
        while slot.is_some() {
            let _ = std::task::ready!(hub.poll_room(&mut self.ticket, cx.waker()));
            let item = slot.take().expect("checked above");
            match hub.emit(item, &mut self.ticket, |_| Some(Stamp::now(Origin::Read)), false) {
                Ok(()) => {}
                Err((Reason::Overflow, item)) => *slot = Some(item),
                Err(refusal) => return Poll::Ready(Err(EmitError::new(refusal))),
            }
        }
        Poll::Ready(Ok(()))
    }

    #[inline]
    pub async fn emit(&self, item: T) -> Result<(), EmitError<T>> {
        let Some(item) = self.offer(item)? else { return Ok(()) };
        let (mut waiter, mut slot) = (self.clone(), Some(item));
        poll_fn(|cx| waiter.poll_emit(&mut slot, cx)).await
    }
}

impl<T> Clone for Producer<T> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), ticket: Ticket::default() }
    }
}

impl<T> Drop for Producer<T> {
    fn drop(&mut self) {
        self.shared.hub.leave(&mut self.ticket);
        if is_dropping_after_panic() {
            self.shared.panicked.store(true, Relaxed);
        }
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        match (*self.panicked.get_mut(), self.may_just_leave) {
            (true, _) => {
                _ = self.hub.try_end(Err(Error::of_kind(ErrorKind::Panic, "a producer of this sink panicked")))
            }
            (false, true) => _ = self.hub.try_end(Ok(())),
            (false, false) => self.hub.abandon("the sink was dropped without a result"),
        }
    }
}
