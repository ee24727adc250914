//! `timeout` for an upstream on a scheduler, which may block its thread or find none free.
//!
//! The upstream runs as a task of its own, and the time is kept on the library's runtime. If the rest of the segment
//! does not take the error promptly, its scheduler is too busy, and it moves to spare threads.

use super::Timeout;
use super::timer::deadline;
use crate::channel::{Demand, Receiver, link};
use crate::error::Result;
use crate::plumbing::{BoxSource, Consumer, PollContext, Source, Stop};
use crate::runtime;
use crate::runtime::{Placement, Task};
use crate::sync::{AtomicBool, Mutex, Ordering::Relaxed};
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, sleep_until};

const GRACE: Duration = Duration::from_millis(5);

/// The first item is asked for at once: the segment may get no thread to ask on.
pub fn guard<T: Send + 'static>(
    upstream: BoxSource<T>,
    single: bool,
    timeout: Timeout,
    placement: &Arc<Placement>,
) -> BoxSource<T> {
    let watch =
        Arc::new(Watch { timeout, state: Mutex::default(), armed: Notify::new(), dropped: AtomicBool::new(false) });
    watch.arm(&mut watch.state.lock());
    let answering = BoxSource::new(Answering { upstream, watch: watch.clone() });
    let receiver = link(answering, if single { Demand::Single } else { Demand::FirstAhead });

    let dog = runtime::library().spawn(watch.clone().keep_time(receiver.task().clone(), placement.clone()));
    placement.admit(receiver.task());
    BoxSource::new(Guarded { receiver, watch, taken: 0, dog: dog.abort_handle() })
}

struct Watch {
    timeout: Timeout,
    state: Mutex<State>,
    armed: Notify,
    /// Whether the consumer has left, as it does when it takes the error.
    dropped: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Set while the upstream owes a signal.
    due: Option<Instant>,
    answers: u64,
    expired: bool,
    consumer: Option<Waker>,
}

/// The real time, even where the caller's runtime has a paused clock.
fn now() -> Instant {
    std::time::Instant::now().into()
}

impl Watch {
    fn arm(&self, state: &mut State) {
        state.due = deadline(now(), self.timeout.limit);
        self.armed.notify_one();
    }

    /// Whether the signal came in time.
    fn answer(&self) -> bool {
        let mut state = self.state.lock();
        state.due = None;
        state.answers += 1;
        !state.expired
    }

    async fn keep_time(self: Arc<Self>, upstream: Arc<Task>, placement: Arc<Placement>) {
        loop {
            let due = {
                let mut state = self.state.lock();
                state.expired = state.due.is_some_and(|due| due <= now());
                if state.expired {
                    break;
                }
                state.due
            };
            match due {
                Some(due) => sleep_until(due).await,
                None => self.armed.notified().await,
            }
        }
        upstream.cancel();
        let consumer = self.state.lock().consumer.take();
        consumer.into_iter().for_each(Waker::wake);
        sleep(GRACE).await;
        placement.migrate(None, || !self.dropped.load(Relaxed));
    }
}

/// Stops the clock where the signal is made, however long the consumer then waits for a thread.
struct Answering<T> {
    upstream: BoxSource<T>,
    watch: Arc<Watch>,
}

impl<T: Send + 'static> Source for Answering<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let Self { upstream, watch } = self.get_mut();
        match Pin::new(upstream).poll_drain(cx, &mut |item| if watch.answer() { consumer(item) } else { Continue(()) })
        {
            Poll::Ready(Stop::Complete | Stop::Failed(_)) if !watch.answer() => {
                Poll::Ready(Stop::Failed(watch.timeout.expired()))
            }
            polled => polled,
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let Self { upstream, watch } = self.get_mut();
        Pin::new(upstream).poll_progress(cx).map(|end| if watch.answer() { end } else { Err(watch.timeout.expired()) })
    }
}

struct Guarded<T> {
    receiver: Receiver<T>,
    watch: Arc<Watch>,
    taken: u64,
    dog: AbortHandle,
}

impl<T: Send + 'static> Source for Guarded<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let Self { receiver, watch, taken, .. } = self.get_mut();
        let polled = Pin::new(receiver).poll_drain(cx, &mut |item| {
            *taken += 1;
            consumer(item)
        });
        if polled.is_pending() {
            let mut state = watch.state.lock();
            if state.expired {
                return Poll::Ready(Stop::Failed(watch.timeout.expired()));
            }
            state.consumer = Some(cx.waker().clone());
            if state.answers == *taken && state.due.is_none() {
                watch.arm(&mut state);
            }
        }
        polled
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.get_mut().receiver).poll_progress(cx)
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        self.watch.dropped.store(true, Relaxed);
        self.dog.abort();
    }
}
