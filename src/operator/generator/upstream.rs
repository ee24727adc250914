//! How signals get from an operator's upstream to the async code that asks for them.

use crate::error::{Error, ErrorKind, Result};
use crate::sync::Mutex;
use futures_util::{Stream, TryStreamExt};
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// The items that the body of [`transform_async`](crate::Flux::transform_async) reads. Dropping it cancels them.
pub struct Upstream<T>(Arc<Mutex<Slot<T>>>);

/// The operator's end. Only the operator polls the upstream, since only it has the `PollContext`.
pub struct Feeder<T>(Arc<Mutex<Slot<T>>>);

struct Slot<T> {
    next: Option<Result<T>>,
    /// Whether nothing follows `next`.
    has_ended: bool,
    demand: Demand,
    reader: Option<Waker>,
    /// Present while the operator waits, in case the reader has been moved to another task.
    feeder: Option<Waker>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    NotAsking,
    Asking,
    Dropped,
}

pub fn pair<T>() -> (Feeder<T>, Upstream<T>) {
    let slot = Slot { next: None, has_ended: false, demand: Demand::NotAsking, reader: None, feeder: None };
    let slot = Arc::new(Mutex::new(slot));
    (Feeder(slot.clone()), Upstream(slot))
}

impl<T> Upstream<T> {
    /// The next item, `None` after the last, or the upstream's error.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no item.
    pub async fn try_next(&mut self) -> Result<Option<T>> {
        TryStreamExt::try_next(self).await
    }
}

impl<T> Stream for Upstream<T> {
    type Item = Result<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        let mut slot = self.0.lock();
        if slot.next.is_some() || slot.has_ended {
            return Poll::Ready(slot.next.take());
        }
        slot.demand = Demand::Asking;
        let (_replaced, feeder) = (slot.reader.replace(cx.waker().clone()), slot.feeder.take());
        drop(slot);
        wake(feeder);
        Poll::Pending
    }
}

impl<T> Drop for Upstream<T> {
    fn drop(&mut self) {
        let mut slot = self.0.lock();
        slot.demand = Demand::Dropped;
        let feeder = slot.feeder.take();
        drop(slot);
        wake(feeder);
    }
}

impl<T> fmt::Debug for Upstream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Upstream<{}>", std::any::type_name::<T>())
    }
}

impl<T> Feeder<T> {
    /// The operator is running, and need not be woken.
    pub fn stop_waiting(&self) {
        let _waker = self.0.lock().feeder.take();
    }

    pub fn demand(&self) -> Demand {
        self.0.lock().demand
    }

    /// Has `waker` woken when the demand changes. Gives `false` if it is already no longer `seen`.
    pub fn wait_for_change(&self, seen: Demand, waker: &Waker) -> bool {
        let mut slot = self.0.lock();
        let _replaced = slot.feeder.replace(waker.clone());
        let is_unchanged = slot.demand == seen;
        drop(slot);
        is_unchanged
    }

    /// Answers the reader. One that waits with `polled_next` is not woken, since the caller is about to poll it.
    pub fn send(&self, next: Option<Result<T>>, polled_next: &Waker) {
        let mut slot = self.0.lock();
        (slot.has_ended, slot.next) = (!matches!(next, Some(Ok(_))), next);
        if slot.demand == Demand::Asking {
            slot.demand = Demand::NotAsking;
        }
        let reader = slot.reader.take();
        drop(slot);
        wake(reader.filter(|reader| !reader.will_wake(polled_next)));
    }
}

/// A reader that has been moved out of the body must not take the operator's end for the upstream's.
impl<T> Drop for Feeder<T> {
    fn drop(&mut self) {
        let mut slot = self.0.lock();
        if slot.demand == Demand::Dropped || std::mem::replace(&mut slot.has_ended, true) {
            return;
        }
        let why = "the `transform_async` that this upstream belongs to has ended";
        let _unread = slot.next.replace(Err(Error::of_kind(ErrorKind::Abandoned, why)));
        let reader = slot.reader.take();
        drop(slot);
        wake(reader);
    }
}

fn wake(waker: Option<Waker>) {
    if let Some(waker) = waker {
        waker.wake();
    }
}
