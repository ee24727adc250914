//! A subscription that runs by itself and calls back.

use crate::error::{Error, Result};
use crate::plumbing::{Context, PollContext, Publisher, Scope, Source};
use crate::runtime;
use crate::runtime::{Executor, Job, LocalExecutor, Placement, Purpose, Task};
use crate::sync::{AtomicBool, Ordering::Relaxed};
use futures_util::FutureExt;
use pin_project::pin_project;
use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker, ready};
use std::time::{Duration, Instant};

/// How long a pipeline that never waits may keep the caller, so that an endless one can still be disposed of.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_OF_AN_EVENT_LOOP: Duration = Duration::from_millis(50);

/// A handle on a running subscription. Dropping it leaves the subscription running, as with a `JoinHandle`.
///
/// ```
/// # use monoflux::Flux;
/// let subscription = Flux::<i32>::never().subscribe(|_| {});
/// assert!(!subscription.is_disposed());
/// subscription.dispose();
/// assert!(subscription.is_disposed());
/// ```
#[derive(Clone)]
pub struct Disposable(pub(crate) Arc<Task>);

impl Disposable {
    /// Cancels the subscription. A callback that is running on another thread finishes first; no other follows.
    pub fn dispose(&self) {
        self.0.cancel();
    }

    /// Whether the subscription has been cancelled or has ended.
    pub fn is_disposed(&self) -> bool {
        self.0.has_ended()
    }
}

impl fmt::Debug for Disposable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Disposable").field("is_disposed", &self.is_disposed()).finish()
    }
}

pub fn report_failure(end: Result<()>) {
    if let Err(error) = end {
        error.report_unhandled();
    }
}

#[track_caller]
pub fn subscribe<T>(
    publisher: impl Publisher<T>,
    context: &Context,
    on_next: impl FnMut(T) + Send + 'static,
    on_end: impl FnOnce(Result<()>) + Send + 'static,
) -> Disposable {
    let mut scope = Scope::new(context);
    let source = publisher.subscribe(&mut scope);
    Unstarted::new(source, &scope, on_next, on_end).start()
}

/// A subscription with its callbacks, which nothing polls yet.
pub struct Unstarted {
    pub task: Arc<Task>,
    feeder: Option<Arc<Task>>,
    placement: Option<Arc<Placement>>,
}

impl Unstarted {
    #[inline]
    pub fn new<S: Source>(
        source: S,
        scope: &Scope<'_>,
        on_next: impl FnMut(S::Item) + Send + 'static,
        on_end: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Self {
        let feeder = scope.local_executor().map(|caller| Task::new(Feeder(caller.clone())));
        let _feeder = feeder.clone().map(CancelOnDrop);
        let task = Task::new(Callbacks { source: Some(source), on_next, on_end: Some(on_end), _feeder });
        Self { task, feeder, placement: scope.any_placement().cloned() }
    }

    #[inline]
    #[track_caller]
    pub fn start(self) -> Disposable {
        if !self.placement.is_some_and(|placement| placement.admit(&self.task)) {
            start_here(&self.task, None);
        }
        if let Some(feeder) = &self.feeder {
            start_here(feeder, None);
        }
        Disposable(self.task)
    }
}

/// Polls `task` on this thread until it has to wait, and leaves the rest to `executor`, or else to the thread's runtime.
#[track_caller]
pub fn start_here(task: &Arc<Task>, executor: Option<Arc<dyn Executor>>) {
    let Some(mut runner) = task.new_runner(None, Purpose::Companion) else { return };
    let yielded = Arc::new(Yielded::default());
    let waker = Waker::from(yielded.clone());
    let mut since = None;
    while runner.poll_unpin(&mut std::task::Context::from_waker(&waker)).is_pending() {
        let patience = if runtime::on_event_loop() { PATIENCE_OF_AN_EVENT_LOOP } else { PATIENCE };
        if !yielded.0.swap(false, Relaxed) || since.get_or_insert_with(Instant::now).elapsed() > patience {
            let executor = match executor {
                Some(executor) => executor,
                None => runtime::ambient(),
            };
            return task.new_runner(None, Purpose::Companion).into_iter().for_each(|runner| executor.spawn(runner));
        }
    }
}

#[derive(Default)]
struct Yielded(AtomicBool);

impl Wake for Yielded {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

#[pin_project]
struct Callbacks<S, N, E> {
    #[pin]
    source: Option<S>,
    on_next: N,
    on_end: Option<E>,
    _feeder: Option<CancelOnDrop>,
}

impl<S, N, E: FnOnce(Result<()>)> Callbacks<S, N, E> {
    fn finish(self: Pin<&mut Self>, end: Result<()>) {
        let mut this = self.project();
        this.source.set(None);
        match this.on_end.take() {
            Some(on_end) => on_end(end),
            None => report_failure(end),
        }
    }
}

impl<S: Source, N: FnMut(S::Item) + Send + 'static, E: FnOnce(Result<()>) + Send + 'static> Job for Callbacks<S, N, E> {
    fn poll(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        let this = self.as_mut().project();
        let Some(source) = this.source.as_pin_mut() else { return Poll::Ready(()) };
        let stop = ready!(source.poll_drain(cx, &mut |item| {
            if cx.is_cancelled() {
                return Break(());
            }
            (this.on_next)(item);
            Continue(())
        }));
        if let Some(end) = stop.into_end().filter(|_| !cx.is_cancelled()) {
            self.finish(end);
        }
        Poll::Ready(())
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        self.finish(Err(error));
    }

    /// It ends with its runtime, as a spawned task does.
    fn abandon(self: Pin<&mut Self>, _: Error) {}
}

/// Stands in for the caller, to poll the part of the chain above its first `publish_on`.
struct Feeder(Arc<LocalExecutor>);

impl Job for Feeder {
    fn poll(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        self.0.poll(cx);
        Poll::Pending
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        self.0.reject(error);
    }
}

impl Drop for Feeder {
    fn drop(&mut self) {
        self.0.leave();
    }
}

pub struct CancelOnDrop(pub Arc<Task>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
