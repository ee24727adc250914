//! Threads that each serve many subscriptions, and so must not wait for any.

use super::job_counts::JobCounts;
use super::pool::{self, Origin, Pool, Settings};
use super::stall::{self, Detector, Pulse};
use super::threads::Threads;
use super::{Executor, Runner, Scheduler, cores};
use crate::error::{Error, ErrorKind, Result};
use futures_util::FutureExt;
use std::cell::OnceCell;
use std::future::poll_fn;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{io, thread};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Notify;

/// The settings of an event-loop scheduler; see [`Scheduler::event_loop`].
///
/// Each `publish_on` or `subscribe_on` takes the next thread in turn, and its subscription stays there.
#[derive(Clone, Debug)]
#[must_use = "call `build` to start the threads"]
pub struct EventLoopBuilder {
    name: String,
    threads: usize,
    allow_block: bool,
    stall_threshold: Duration,
}

impl EventLoopBuilder {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), threads: cores(), allow_block: false, stall_threshold: stall::DEFAULT_THRESHOLD }
    }

    /// The number of threads; one per core by default.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Lets `block()` wait on these threads instead of failing. All other work on a thread then waits too.
    pub fn allow_block(self) -> Self {
        Self { allow_block: true, ..self }
    }

    /// How long work may hold a thread before it is reported; 100 ms by default. `Duration::MAX` turns that off.
    pub fn stall_threshold(self, stall_threshold: Duration) -> Self {
        Self { stall_threshold, ..self }
    }

    /// Starts the scheduler. It fails if `threads` is zero, or if the system cannot start them.
    pub fn build(self) -> Result<Scheduler> {
        if self.threads == 0 {
            return Err(Error::of_kind(ErrorKind::InvalidInput, "`threads` must be at least 1"));
        }
        let (counts, detector) = (JobCounts::new(&self.name), Detector::new(self.stall_threshold));
        let start = |number| {
            let name = format!("{}-{number}", self.name);
            let start = if self.allow_block { EventLoop::start_blockable } else { EventLoop::start };
            start(name.clone(), counts.clone(), Pulse::new(name, detector.clone()))
        };
        let loops = (1..=self.threads).map(start).collect::<io::Result<_>>()?;
        Ok(Scheduler::owning(EventLoops { counts, detector, loops, next: 0.into(), stopped: false.into() }))
    }
}

struct EventLoops {
    counts: Arc<JobCounts>,
    detector: Arc<Detector>,
    loops: Vec<Arc<EventLoop>>,
    next: AtomicUsize,
    stopped: AtomicBool,
}

impl Threads for EventLoops {
    fn counts(&self) -> &Arc<JobCounts> {
        &self.counts
    }

    fn assign(self: Arc<Self>, location: &'static Location<'static>) -> Arc<dyn Executor> {
        Arc::new(Placement(self.loops[self.next.fetch_add(1, Relaxed) % self.loops.len()].clone(), location))
    }

    fn thread_count(&self) -> usize {
        if self.stopped.load(Relaxed) { 0 } else { self.loops.len() }
    }

    fn detector(&self) -> Option<&Detector> {
        Some(&self.detector)
    }

    fn stop(&self) {
        self.stopped.store(true, Relaxed);
        self.loops.iter().for_each(|event_loop| event_loop.stop());
    }
}

struct EventLoop {
    /// Its address identifies the scheduler.
    counts: Arc<JobCounts>,
    engine: Engine,
}

enum Engine {
    Runtime(Handle, Arc<Notify>),
    /// A loop that may block is no tokio worker: a worker puts off some wake-ups, such as `yield_now`'s, until its
    /// task returns, and a `block()` inside that task would wait for them for ever.
    Blockable(Pool),
}

thread_local!(static CURRENT: OnceCell<Weak<EventLoop>> = const { OnceCell::new() });

fn enter(event_loop: Weak<EventLoop>, pulse: &Arc<Pulse>) {
    CURRENT.with(|current| drop(current.set(event_loop)));
    pulse.attach_to_this_thread();
}

impl EventLoop {
    fn start(name: String, counts: Arc<JobCounts>, pulse: Arc<Pulse>) -> io::Result<Arc<Self>> {
        let (report, started) = std::sync::mpsc::channel();
        thread::Builder::new().name(name).spawn(move || match watched_runtime(&pulse) {
            Ok(runtime) => {
                let stop = Arc::new(Notify::new());
                let this = Arc::new(Self { counts, engine: Engine::Runtime(runtime.handle().clone(), stop.clone()) });
                enter(Arc::downgrade(&this), &pulse);
                pulse.set_awake(true);
                drop(report.send(Ok(this)));
                runtime.block_on(stop.notified());
                pulse.set_awake(false);
            }
            Err(error) => drop(report.send(Err(error))),
        })?;
        started.recv().map_err(io::Error::other)?
    }

    fn start_blockable(name: String, counts: Arc<JobCounts>, pulse: Arc<Pulse>) -> io::Result<Arc<Self>> {
        let settings = Settings { core_threads: 1, keep_alive: Duration::MAX, ..Settings::elastic(1, usize::MAX) };
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let origin = Origin::EventLoop(name, Box::new(move || enter(this.clone(), &pulse)));
            Self { engine: Engine::Blockable(Pool::new(counts.clone(), settings, origin)), counts }
        }))
    }

    fn stop(&self) {
        match &self.engine {
            Engine::Runtime(_, stop) => stop.notify_one(),
            Engine::Blockable(pool) => pool.stop(),
        }
    }
}

fn watched_runtime(pulse: &Arc<Pulse>) -> io::Result<Runtime> {
    let with_pulse = |act: fn(&Pulse)| {
        let pulse = Arc::downgrade(pulse);
        move || pulse.upgrade().into_iter().for_each(|pulse| act(&pulse))
    };
    let (asleep, awake) = (with_pulse(|pulse| pulse.set_awake(false)), with_pulse(|pulse| pulse.set_awake(true)));
    let runtime = Builder::new_current_thread().enable_all().on_thread_park(asleep).on_thread_unpark(awake).build()?;
    let (handle, beat) = (runtime.handle().clone(), with_pulse(Pulse::beat));
    pulse.probe.get_or_init(|| {
        Box::new(move || {
            let beat = beat.clone();
            handle.spawn(async move { beat() });
        })
    });
    Ok(runtime)
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A loop, and the line that put a pipeline on it.
struct Placement(Arc<EventLoop>, &'static Location<'static>);

impl Executor for Placement {
    fn spawn(&self, runner: Runner) {
        let Some(mut job) = self.0.counts.enroll(runner, Some(self.0.clone())) else { return };
        let location = Some(self.1);
        match &self.0.engine {
            Engine::Runtime(handle, _) => {
                drop(handle.spawn(poll_fn(move |cx| stall::watch(location, || job.poll_unpin(cx)))))
            }
            Engine::Blockable(pool) => pool.submit(job, location),
        }
    }

    fn fallback(&self) -> Option<Arc<dyn Executor>> {
        Some(pool::spare())
    }

    fn family(&self) -> usize {
        Arc::as_ptr(&self.0.counts).addr()
    }
}

/// The event loop that this thread belongs to.
#[track_caller]
pub(super) fn current() -> Option<Arc<dyn Executor>> {
    let location = Location::caller();
    Some(Arc::new(Placement(CURRENT.with(|current| current.get()?.upgrade())?, location)))
}

pub(super) fn is_current() -> bool {
    CURRENT.with(|current| current.get().is_some())
}
