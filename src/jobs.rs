//! Plain closures on a scheduler.

use crate::error::{Error, Result};
use crate::operator::end::{Disposable, start_here};
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{BoxSource, Context, Flux, Mono, PollContext, Scope, Source};
use crate::runtime::{Job, Purpose, Scheduler, Task};
use crate::sync::Mutex;
use std::ops::ControlFlow::{Break, Continue};
use std::panic::Location;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

/// # Jobs
///
/// Scheduling fails if the scheduler is disposed of, or is a full pool that aborts. A job holds no thread while it
/// waits for its time. A panic in it is reported as an unhandled error.
impl Scheduler {
    /// Runs `job`, unless the result is disposed of first.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ran) = std::sync::mpsc::channel();
    /// Scheduler::bounded_elastic().schedule(move || send.send(true).unwrap())?;
    /// assert!(ran.recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("execute", "submit"))]
    #[track_caller]
    pub fn schedule(&self, job: impl FnOnce() + Send + 'static) -> Result<Disposable> {
        self.schedule_after(Duration::ZERO, job)
    }

    /// Runs `job` when `delay` has passed.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let (send, ran) = std::sync::mpsc::channel();
    /// Scheduler::single().schedule_after(Duration::from_millis(5), move || send.send(true).unwrap())?;
    /// assert!(ran.recv()?);
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn schedule_after(&self, delay: Duration, job: impl FnOnce() + Send + 'static) -> Result<Disposable> {
        self.run_once(delay, Purpose::NewWork, job)
    }

    /// Runs `job` after `first` and then every `period`, until the result or the scheduler is disposed of, or the job
    /// panics. Runs never overlap, and late ones are not made up for.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let (send, runs) = std::sync::mpsc::channel();
    /// let polling = Scheduler::single().schedule_periodically(Duration::from_millis(0), Duration::from_millis(1), move || _ = send.send(()))?;
    /// assert_eq!(runs.iter().take(3).count(), 3);
    /// polling.dispose();
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[doc(alias("schedulePeriodically"))]
    #[track_caller]
    pub fn schedule_periodically(
        &self,
        first: Duration,
        period: Duration,
        job: impl FnMut() + Send + 'static,
    ) -> Result<Disposable> {
        let times = Flux::interval_after(first, period).take_until_other(Mono::from_future(self.closed(false)));
        self.run_at(times.boxed(), Purpose::NewWork, job)
    }

    #[track_caller]
    fn run_once(&self, delay: Duration, purpose: Purpose, job: impl FnOnce() + Send + 'static) -> Result<Disposable> {
        let mut job = Some(job);
        self.run_at(Mono::delay(delay).flux().boxed(), purpose, move || job.take().into_iter().for_each(|job| job()))
    }

    #[track_caller]
    fn run_at(&self, times: Flux<u64>, purpose: Purpose, job: impl FnMut() + Send + 'static) -> Result<Disposable> {
        let (context, refusal) = (Context::new(), Arc::new(Mutex::new(None)));
        let times = Child::subscribe(times.0, &mut Scope::new(&context), Policy::Inner(0)).into_boxed();
        let task = Task::new(Scheduled { times, job, refusal: Arc::downgrade(&refusal) });
        match self.executor(&context, Location::caller()) {
            Some(executor) => task.new_runner(None, purpose).into_iter().for_each(|runner| executor.spawn(runner)),
            None => start_here(&task, None),
        }
        let refusal = refusal.lock().take();
        refusal.filter(|_| !self.discards()).map_or(Ok(Disposable(task)), Err)
    }

    /// The time on the clock that timers go by.
    pub fn now(&self) -> Instant {
        tokio::time::Instant::now().into_std()
    }

    /// When subscribed to, takes no more new work, stops periodic jobs, waits until the other jobs and subscriptions
    /// are over, and stops the threads. An endless subscription keeps it waiting, so give it a timeout, and then call
    /// [`dispose`](Self::dispose). For a scheduler that ignores `dispose`, it gives `()` at once.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let pool = Scheduler::pool("mail").core_threads(1).build()?;
    /// pool.schedule(|| std::thread::sleep(Duration::from_millis(5)))?;
    /// pool.dispose_gracefully().block_timeout(Duration::from_secs(30))?;
    /// assert_eq!(pool.metrics().completed, 1);
    /// # ok(())
    /// ```
    #[doc(alias("disposeGracefully", "shutdown"))]
    pub fn dispose_gracefully(&self) -> Mono<()> {
        let drain = |scheduler: Self| async move {
            if scheduler.close() {
                scheduler.closed(true).await;
                scheduler.dispose();
            }
        };
        Mono::just(self.clone()).map_async(drain).boxed()
    }

    /// A scheduler that runs one job at a time on the threads of `scheduler`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let serial = Scheduler::single_of(Scheduler::bounded_elastic());
    /// assert_eq!(Flux::range(1, 3).flat_map(move |n| Mono::just(n).subscribe_on(&serial)).count().block()?, 3);
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn single_of(scheduler: impl Into<Self>) -> Self {
        let scheduler = scheduler.into();
        let one_event_loop = scheduler.one_event_loop();
        let borrow = move |work| {
            // It asks for one thread at a time, mostly to wake a job up, which a full pool must not refuse.
            let purpose = if scheduler.is_closed() { Purpose::NewWork } else { Purpose::Companion };
            drop(scheduler.run_once(Duration::ZERO, purpose, work));
        };
        one_event_loop.unwrap_or_else(|| Self::borrowing(1, borrow))
    }
}

struct Scheduled<F> {
    times: BoxSource<u64>,
    job: F,
    /// Reaches `run_at` only while that is still running.
    refusal: Weak<Mutex<Option<Error>>>,
}

impl<F> Unpin for Scheduled<F> {}

impl<F: FnMut() + Send + 'static> Job for Scheduled<F> {
    fn poll(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        let Self { times, job, .. } = self.get_mut();
        let mut run = |_| {
            job();
            if cx.is_cancelled() { Break(()) } else { Continue(()) }
        };
        Pin::new(times).poll_drain(cx, &mut run).map(drop)
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        error.report_unhandled();
    }

    fn abandon(self: Pin<&mut Self>, error: Error) {
        self.refusal.upgrade().into_iter().for_each(|refusal| *refusal.lock() = Some(error.clone()));
    }
}
