//! Threads that each serve many subscriptions, and so must not wait for any.

use super::pool::{self, Pool};
use super::{Scheduler, Threads, cores};
use crate::error::{Error, ErrorKind, Result};
use crate::protocol::{Executor, Runner};
use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::{io, thread};
use tokio::runtime::{Builder, Handle};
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
}

impl EventLoopBuilder {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), threads: cores(), allow_block: false }
    }

    /// The number of threads; one per core by default.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Lets `block()` wait on these threads instead of failing. All other work on a thread then waits too.
    pub fn allow_block(self) -> Self {
        Self { allow_block: true, ..self }
    }

    /// Starts the scheduler. It fails if `threads` is zero, or if the system cannot start them.
    pub fn build(self) -> Result<Scheduler> {
        if self.threads == 0 {
            return Err(Error::of_kind(ErrorKind::InvalidInput, "`threads` must be at least 1"));
        }
        Ok(Scheduler::owning(EventLoops::start(&self.name, self.threads, self.allow_block)?))
    }
}

pub(super) struct EventLoops {
    name: String,
    loops: Vec<Arc<EventLoop>>,
    next: AtomicUsize,
}

impl EventLoops {
    pub(super) fn start(name: &str, threads: usize, allow_block: bool) -> io::Result<Self> {
        let family = Arc::new(());
        let start = |number| EventLoop::start(format!("{name}-{number}"), family.clone(), allow_block);
        Ok(Self { name: name.into(), loops: (1..=threads).map(start).collect::<io::Result<_>>()?, next: 0.into() })
    }
}

impl Threads for EventLoops {
    fn name(&self) -> &str {
        &self.name
    }

    fn assign(self: Arc<Self>) -> Arc<dyn Executor> {
        self.loops[self.next.fetch_add(1, Relaxed) % self.loops.len()].clone()
    }

    fn dispose(&self) {
        self.loops.iter().for_each(|event_loop| event_loop.stop());
    }
}

struct EventLoop {
    /// Its address identifies the scheduler.
    family: Arc<()>,
    engine: Engine,
}

enum Engine {
    Runtime(Handle, Arc<Notify>),
    /// A loop that may block is no tokio worker: a worker puts off some wake-ups, such as `yield_now`'s, until its
    /// task returns, and a `block()` inside that task would wait for them for ever.
    Blockable(Pool),
}

thread_local!(static CURRENT: OnceCell<Weak<EventLoop>> = const { OnceCell::new() });

impl EventLoop {
    fn start(name: String, family: Arc<()>, allow_block: bool) -> io::Result<Arc<Self>> {
        let enter = |this: Weak<Self>| move || CURRENT.with(|current| drop(current.set(this.clone())));
        if allow_block {
            let engine = |this: &Weak<Self>| Engine::Blockable(Pool::one_thread(name, enter(this.clone())));
            return Ok(Arc::new_cyclic(|this| Self { family, engine: engine(this) }));
        }
        let stop = Arc::new(Notify::new());
        let (send_handle, handle) = std::sync::mpsc::channel();
        thread::Builder::new().name(name).spawn(move || match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                let this = Arc::new(Self { family, engine: Engine::Runtime(runtime.handle().clone(), stop.clone()) });
                enter(Arc::downgrade(&this))();
                drop(send_handle.send(Ok(this)));
                runtime.block_on(stop.notified());
            }
            Err(error) => drop(send_handle.send(Err(error))),
        })?;
        handle.recv().map_err(io::Error::other)?
    }

    fn stop(&self) {
        match &self.engine {
            Engine::Runtime(_, stop) => stop.notify_one(),
            Engine::Blockable(pool) => pool.dispose(),
        }
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Executor for EventLoop {
    fn spawn(&self, runner: Runner) {
        match &self.engine {
            Engine::Runtime(handle, _) => drop(handle.spawn(runner)),
            Engine::Blockable(pool) => pool.spawn(runner),
        }
    }

    fn refuge(&self) -> Option<Arc<dyn Executor>> {
        Some(pool::spare())
    }

    fn family(&self) -> usize {
        Arc::as_ptr(&self.family).addr()
    }
}

/// The event loop that this thread belongs to.
pub(super) fn current() -> Option<Arc<dyn Executor>> {
    Some(CURRENT.with(|current| current.get()?.upgrade())?)
}
