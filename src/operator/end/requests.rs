//! A subscriber that says how many items it wants.

use super::{Disposable, subscribe};
use crate::error::{Error, Result};
use crate::operator::source::publisher;
use crate::plumbing::{BoxSource, Consumer, Context, Hint, PollContext, Publisher, Source, Stop};
use crate::sync::{AtomicBool, AtomicU64, AtomicWaker, Mutex, Ordering::*};
use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, ready};

/// A consumer with its own demand; see [`Flux::subscribe_with`](crate::Flux::subscribe_with).
///
/// Its methods are called one at a time. Completion and errors need no demand, but they follow the items before them.
pub trait Subscriber<T>: Send + 'static {
    /// Called first, on the subscribing thread. By default it requests everything.
    fn on_subscribe(&mut self, subscription: &Subscription) {
        subscription.request(u64::MAX);
    }

    /// Called with each item.
    fn on_next(&mut self, item: T, subscription: &Subscription);

    /// Called if the stream fails. By default it reports the error as `subscribe` does.
    fn on_error(&mut self, error: Error) {
        error.report_unhandled();
    }

    /// Called if the stream completes.
    fn on_complete(&mut self) {}
}

/// The demand of a [`Subscriber`]. Clones can be used from any thread, and from its callbacks.
#[derive(Clone)]
pub struct Subscription(Arc<Demand>);

#[derive(Default)]
struct Demand {
    requested: AtomicU64,
    cancelled: AtomicBool,
    task: AtomicWaker,
    running: OnceLock<Disposable>,
}

impl Subscription {
    /// Asks for `count` more items. A total of `u64::MAX` or more means all of them; zero does nothing.
    pub fn request(&self, count: u64) {
        let _ = self.0.requested.fetch_update(AcqRel, Acquire, |requested| Some(requested.saturating_add(count)));
        self.0.task.wake();
    }

    /// Cancels the subscription.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, SeqCst);
        self.0.task.wake();
        self.0.running.get().into_iter().for_each(Disposable::dispose);
    }

    fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(SeqCst)
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("requested", &self.0.requested.load(Acquire)).finish()
    }
}

pub fn subscribe_with<T: Send + 'static>(
    upstream: impl Publisher<T>,
    mut subscriber: impl Subscriber<T>,
) -> Subscription {
    let subscription = Subscription(Arc::default());
    subscriber.on_subscribe(&subscription);
    let metered = publisher({
        let subscription = subscription.clone();
        move |scope| Metered { upstream: BoxSource::new(upstream.subscribe(scope)), subscription }
    });
    // The two callbacks never run at once, so the lock is never contended.
    let subscriber = Arc::new(Mutex::new(subscriber));
    let (ending, on_item, at_end) = (subscriber.clone(), subscription.clone(), subscription.clone());
    let on_end = move |end| match end {
        _ if at_end.is_cancelled() => {}
        Ok(()) => ending.lock().on_complete(),
        Err(error) => ending.lock().on_error(error),
    };
    let running = subscribe(metered, &Context::new(), move |item| subscriber.lock().on_next(item, &on_item), on_end);
    subscription.0.running.get_or_init(|| running);
    subscription
}

struct Metered<T> {
    upstream: BoxSource<T>,
    subscription: Subscription,
}

impl<T: Send + 'static> Source for Metered<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let Self { upstream, subscription } = self.get_mut();
        let Demand { requested, task, .. } = &*subscription.0;
        task.register(cx.waker());
        while !subscription.is_cancelled() {
            if requested.load(Acquire) == 0 {
                return Pin::new(upstream).poll_progress(cx.hinting(Hint::SeeksEnd)).map(Stop::from);
            }
            let mut paused = false;
            let stop = ready!(Pin::new(&mut *upstream).poll_drain(cx, &mut |item| {
                let _ = requested.fetch_update(AcqRel, Acquire, |left| (left != u64::MAX).then(|| left - 1));
                paused = consumer(item).is_break();
                if paused || requested.load(Acquire) == 0 || subscription.is_cancelled() {
                    Break(())
                } else {
                    Continue(())
                }
            }));
            if paused || !matches!(stop, Stop::Paused) {
                return Poll::Ready(stop);
            }
        }
        Poll::Ready(Stop::Complete)
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.upstream).poll_progress(cx)
    }
}
