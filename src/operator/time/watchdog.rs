//! Gets a `timeout` a thread on which to fire, when its scheduler has none free.
//!
//! The upstream is a task of its own, which may block its thread or find none. If it still owes a signal shortly after the
//! deadline, and the timeout has not fired, the segment moves to spare threads. No user code runs here.

use super::timer::deadline;
use crate::error::Result;
use crate::plumbing::{BoxSource, Consumer, PollContext, Source, Stop};
use crate::runtime::{self, Placement};
use crate::sync::Mutex;
use std::ops::ControlFlow::Break;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::sleep_until;

/// How long the timeout's own scheduler has to fire it.
const GRACE: Duration = Duration::from_millis(5);

pub struct Watchdog {
    watch: Arc<Watch>,
    task: AbortHandle,
    /// Until the timeout first runs.
    started: Option<Instant>,
    taken: u64,
}

#[derive(Default)]
struct Watch {
    state: Mutex<State>,
    armed: Notify,
}

#[derive(Default)]
struct State {
    /// Set while the upstream owes a signal. It is real time, even where the caller's runtime has a paused clock.
    due: Option<tokio::time::Instant>,
    signals: u64,
    has_expired: bool,
}

impl Watchdog {
    /// Gives the upstream `limit` for its first signal, from now.
    pub fn start<T: Send + 'static>(
        upstream: BoxSource<T>,
        limit: Duration,
        placement: Arc<Placement>,
    ) -> (BoxSource<T>, Self) {
        let watch = Arc::new(Watch::default());
        let task = runtime::library().spawn(watch.clone().keep_time(placement)).abort_handle();
        let this = Self { watch: watch.clone(), task, started: Some(Instant::now()), taken: 0 };
        this.arm(limit);
        (BoxSource::new(Watched { upstream, watch }), this)
    }

    /// The first time, how much of the limit has gone in waiting for a thread.
    pub fn take_head_start(&mut self) -> Duration {
        self.started.take().map_or(Duration::ZERO, |started| started.elapsed())
    }

    pub fn count_item(&mut self) {
        self.taken += 1;
    }

    /// Gives the upstream `limit` for its next signal, unless it owes one already or has given one that is on its way.
    pub fn arm(&self, limit: Duration) {
        let mut state = self.watch.state.lock();
        if state.signals == self.taken && state.due.is_none() {
            state.due = deadline(Instant::now().into(), limit.saturating_add(GRACE));
            self.watch.armed.notify_one();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.watch.state.lock().due = None;
        self.task.abort();
    }
}

impl Watch {
    /// Whether the signal may still pass.
    fn count_signal(&self) -> bool {
        let mut state = self.state.lock();
        (state.due, state.signals) = (None, state.signals + 1);
        !state.has_expired
    }

    async fn keep_time(self: Arc<Self>, placement: Arc<Placement>) {
        loop {
            let due = {
                let mut state = self.state.lock();
                state.has_expired = state.due.is_some_and(|due| due.into_std() <= Instant::now());
                if state.has_expired {
                    break;
                }
                state.due
            };
            match due {
                Some(due) => sleep_until(due).await,
                None => self.armed.notified().await,
            }
        }
        placement.migrate(None, || true);
    }
}

/// Stops the watch where a signal is made, however long the consumer then waits for a thread. Once the watch has expired
/// it is silent, so that a call that is still queued does not start on a spare thread.
struct Watched<T> {
    upstream: BoxSource<T>,
    watch: Arc<Watch>,
}

impl<T: Send + 'static> Source for Watched<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let Self { upstream, watch } = self.get_mut();
        if watch.state.lock().has_expired {
            return Poll::Pending;
        }
        let mut is_late = false;
        let polled = Pin::new(upstream).poll_drain(cx, &mut |item| {
            is_late = !watch.count_signal();
            if is_late { Break(()) } else { consumer(item) }
        });
        let has_ended = matches!(polled, Poll::Ready(Stop::Complete | Stop::Failed(_)));
        if is_late || has_ended && !watch.count_signal() { Poll::Pending } else { polled }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let Self { upstream, watch } = self.get_mut();
        if watch.state.lock().has_expired {
            return Poll::Pending;
        }
        let polled = Pin::new(upstream).poll_progress(cx);
        if polled.is_ready() && !watch.count_signal() { Poll::Pending } else { polled }
    }
}
