//! A segment that runs by itself, and that any thread can cancel or move.

use super::{Executor, PendingRelease, Placement, on_event_loop, spare};
use crate::error::{Error, ErrorKind};
use crate::plumbing::{CurrentTask, PollContext, PollState, dropping_after_panic, without_current_context};
use crate::sync::{AtomicU32, Mutex, Ordering::Relaxed};
use std::cell::Cell;
use std::num::NonZeroU64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use tracing::Span;

/// The work of a [`Task`].
pub trait Job: Send + 'static {
    fn poll(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()>;

    /// Tells the subscriber that the job panicked or was rejected. It is dropped next.
    ///
    /// If this panics, as a cleanup may when the job drops its source first, it is called once more.
    fn fail(self: Pin<&mut Self>, error: Error);

    /// Like `fail`, for a task without a placement whose executor is gone.
    fn abandon(self: Pin<&mut Self>, error: Error) {
        self.fail(error);
    }
}

type BoxJob = Pin<Box<dyn Job>>;

thread_local!(static CANCELS_HERE: Cell<bool> = const { Cell::new(false) });

/// Drops `cancelled` with all its idle tasks on this thread, which the user has chosen for that.
pub fn cancel_here<T>(cancelled: T) {
    let outer = CANCELS_HERE.replace(true);
    panics(|| drop(cancelled));
    CANCELS_HERE.set(outer);
}

/// The value of [`Task::lease`] once the task has finished or been cancelled.
const ENDED: u32 = u32::MAX;

/// A job, and which [`Runner`] may poll it.
pub struct Task {
    state: Mutex<State>,
    /// The number of the newest runner. Written under the lock; a running job reads it to stop early.
    lease: AtomicU32,
    /// Boxed, since most tasks have none.
    span: Option<Box<Span>>,
}

struct State {
    /// Taken out while it is polled, so that no user code runs under the lock.
    job: Option<BoxJob>,
    /// The lease and the waker of the runner that polled last.
    current: Option<(u32, Waker)>,
    /// Whether it has been given to a thread that may block, so that its cleanups may block too.
    may_block: bool,
    awaiter: Option<NonZeroU64>,
}

impl Task {
    pub fn new(job: impl Job) -> Arc<Self> {
        let state = State { job: Some(Box::pin(job)), current: None, may_block: false, awaiter: None };
        let span = Some(Span::current()).filter(|span| !span.is_none()).map(Box::new);
        Arc::new(Self { state: Mutex::new(state), lease: AtomicU32::new(0), span })
    }

    /// Runs the task on `executor` from now on, without a placement.
    pub fn run_on(self: &Arc<Self>, executor: &dyn Executor) {
        self.new_runner(None, Purpose::NewWork).into_iter().for_each(|runner| executor.spawn(runner));
    }

    /// Makes every earlier runner stale.
    pub fn new_runner(self: &Arc<Self>, placement: Option<Arc<Placement>>, purpose: Purpose) -> Option<Runner> {
        let _state = self.state.lock();
        let lease = self.lease.load(Relaxed).checked_add(1)? % ENDED;
        self.lease.store(lease, Relaxed);
        Some(Runner { task: self.clone(), lease, placement, purpose })
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.lease.load(Relaxed) == ENDED
    }

    pub fn allow_blocking(&self) {
        self.state.lock().may_block = true;
    }

    /// Has `awaiter` wait for a cleanup that is left to another thread.
    pub fn set_awaiter(&self, awaiter: Option<NonZeroU64>) {
        self.state.lock().awaiter = awaiter;
    }

    /// Drops the job here and now, or, if it is being polled, as soon as that poll returns. An event loop leaves a job
    /// that may block to a spare thread, since its own pool may have none free.
    pub fn cancel(&self) {
        match self.take_job() {
            (Some(job), true, awaiter) if on_event_loop() && !CANCELS_HERE.get() => {
                let _entered = self.span.as_deref().map(Span::enter);
                let cleanup = Cleanup { _job: job, _awaited: awaiter.map(PendingRelease::new) };
                let (cleanup, executor) = (Self::new(cleanup), spare());
                cleanup.new_runner(None, Purpose::Companion).into_iter().for_each(|runner| executor.spawn(runner));
            }
            (Some(job), ..) => self.retire(job, |_| ()),
            (None, ..) => {}
        }
    }

    fn end(&self, last_word: impl Fn(Pin<&mut dyn Job>)) {
        if let (Some(job), ..) = self.take_job() {
            self.retire(job, last_word);
        }
    }

    /// Ends the task. Gives its job, whether that may block, and its awaiter.
    fn take_job(&self) -> (Option<BoxJob>, bool, Option<NonZeroU64>) {
        let mut state = self.state.lock();
        self.lease.store(ENDED, Relaxed);
        let (taken, runner) = ((state.job.take(), state.may_block, state.awaiter), state.current.take());
        drop(state);
        runner.into_iter().for_each(|(_, waker)| waker.wake());
        taken
    }

    fn retire(&self, mut job: BoxJob, last_word: impl Fn(Pin<&mut dyn Job>)) {
        let _span = self.span.as_deref().map(Span::enter);
        if panics(|| last_word(job.as_mut())) {
            panics(|| last_word(job.as_mut()));
        }
        panics(|| drop(job));
    }
}

/// A cancelled job, which is dropped where this is run.
struct Cleanup {
    _job: BoxJob,
    _awaited: Option<PendingRelease>,
}

impl Job for Cleanup {
    fn poll(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn fail(self: Pin<&mut Self>, _: Error) {}
}

/// Runs `run`, and reports its panic.
fn panics(run: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(run)).map_err(|panic| Error::from_panic(panic).report_unhandled()).is_err()
}

/// The future by which one executor polls a task, until the task ends or moves.
pub struct Runner {
    task: Arc<Task>,
    /// 32 bits keep a runner at three words, with which its tokio task is 128 bytes instead of 256.
    lease: u32,
    placement: Option<Arc<Placement>>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It needs admission to its executor.
    NewWork,
    /// It is a further task of a segment that has been admitted.
    Companion,
    DeliverRejection,
}

impl Runner {
    #[inline]
    pub fn task(&self) -> &Arc<Task> {
        &self.task
    }

    #[inline]
    pub fn is_stale(&self) -> bool {
        self.task.lease.load(Relaxed) != self.lease
    }

    pub fn is_new_work(&self) -> bool {
        self.purpose == Purpose::NewWork
    }

    /// Has `waker` woken if the task ends or moves before this runner is polled. False if it already has.
    pub fn wake_when_stale(&self, waker: Waker) -> bool {
        self.register(&waker, |_| ()).is_some()
    }

    /// Refuses to run the task; its subscriber gets `error`.
    pub fn reject(&self, error: Error) {
        match &self.placement {
            _ if self.is_stale() => {}
            Some(placement) if placement.migrate(Some(error.clone()), || !self.is_stale()) => {}
            // Another task's rejection may have moved this task meanwhile.
            Some(_) if self.is_stale() => {}
            Some(_) => self.task.end(|job| job.fail(error.clone())),
            None => self.task.end(|job| job.abandon(error.clone())),
        }
    }

    /// Takes the job, unless a stale runner still has it. That one wakes this one when it is done.
    fn claim(&self, waker: &Waker) -> Option<BoxJob> {
        self.register(waker, |state| state.job.take())?
    }

    fn register<R>(&self, waker: &Waker, then: impl FnOnce(&mut State) -> R) -> Option<R> {
        let mut state = self.task.state.lock();
        if self.is_stale() {
            return None;
        }
        let known = state.current.as_ref().is_some_and(|(lease, known)| *lease == self.lease && known.will_wake(waker));
        let replaced = if known { None } else { state.current.replace((self.lease, waker.clone())) };
        let result = then(&mut state);
        drop(state);
        if let Some((_, stale)) = replaced.filter(|(lease, _)| *lease != self.lease) {
            stale.wake();
        }
        Some(result)
    }

    fn give_back(&self, job: BoxJob) {
        let mut state = self.task.state.lock();
        if self.task.has_ended() {
            drop(state);
            return self.task.retire(job, |_| ());
        }
        state.job = Some(job);
        let successor =
            state.current.as_ref().filter(|(lease, _)| *lease != self.lease).map(|(_, waker)| waker.clone());
        drop(state);
        successor.into_iter().for_each(Waker::wake);
    }

    fn run(&self, mut job: BoxJob, waker: &Waker) {
        let state = PollState::of_task(self);
        let span = self.task.span.as_deref().map(Span::enter);
        let polled =
            catch_unwind(AssertUnwindSafe(|| without_current_context(|| job.as_mut().poll(state.context(waker)))));
        drop(span);
        let failure = match polled {
            Ok(Poll::Ready(())) => None,
            Err(panic) => Some(Error::from_panic(panic)),
            // No operator took the rejection: the head of the segment has ended, or is not being drained.
            Ok(Poll::Pending) => match self.take_rejection() {
                None => return self.give_back(job),
                rejection => rejection,
            },
        };
        let cancelled = self.task.has_ended();
        dropping_after_panic(failure.as_ref().is_some_and(|error| error.kind() == ErrorKind::Panic), || {
            self.task.retire(job, |job| {
                if let Some(error) = failure.clone().filter(|_| !cancelled) {
                    job.fail(error);
                }
            });
        });
        self.task.cancel();
    }
}

impl CurrentTask for Runner {
    fn is_interrupted(&self) -> bool {
        self.is_stale()
    }

    fn is_cancelled(&self) -> bool {
        self.task.has_ended()
    }

    fn take_rejection(&self) -> Option<Error> {
        self.placement.as_ref().filter(|_| self.purpose == Purpose::DeliverRejection)?.take_rejection(&self.task)
    }
}

impl Future for Runner {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if let Some(job) = self.claim(cx.waker()) {
            self.run(job, cx.waker());
        }
        if self.is_stale() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        if !self.is_stale() {
            self.reject(Error::of_kind(
                ErrorKind::Rejected,
                "the scheduler or runtime of this subscription was shut down",
            ));
        }
    }
}
