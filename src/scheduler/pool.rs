//! Threads that may block, all serving one queue, so that no job waits behind a busy thread while another is free.

use super::{Threads, runtime};
use crate::error::{Error, ErrorKind};
use crate::protocol::{Executor, Runner};
use async_task::{Runnable, ScheduleInfo, WithInfo};
use slab::Slab;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::thread;
use std::time::Duration;

const KEEP_ALIVE: Duration = Duration::from_secs(60);
const SPARE_THREADS: usize = 512;

/// The threads on which a subscription learns that its own scheduler has refused it, or is too busy for its timeout.
pub fn spare() -> Arc<dyn Executor> {
    static SPARE: LazyLock<Arc<Pool>> = LazyLock::new(|| {
        let mut pool = Pool::elastic("monoflux-spare", SPARE_THREADS, usize::MAX);
        pool.is_spare = true;
        Arc::new(pool)
    });
    SPARE.clone()
}

/// A handle on a pool. Dropping it stops the threads.
pub struct Pool {
    shared: Arc<Shared>,
    is_spare: bool,
}

struct Shared {
    settings: Settings,
    state: Mutex<State>,
    work_arrived: Condvar,
}

struct Settings {
    name: String,
    max_threads: usize,
    queue_capacity: usize,
    /// For the one thread of an event loop, which keeps `name` as it is and never retires.
    on_loop_start: Option<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    New,
    Woken,
    /// Queued by the thread that ran it, which comes back to the queue next.
    Yielded,
}

#[derive(Default)]
struct State {
    queue: VecDeque<(Runnable, Arrival)>,
    /// Only this counts towards the queue's capacity: a wake-up is never refused.
    new_work: usize,
    /// Every unfinished task, so that `dispose` reaches the idle ones too.
    tasks: Slab<Option<Waker>>,
    threads: usize,
    busy: usize,
    sleeping: usize,
    threads_started: usize,
    disposed: bool,
}

impl Pool {
    pub fn elastic(name: &str, max_threads: usize, queue_capacity: usize) -> Self {
        Self::new(Settings { name: name.into(), max_threads, queue_capacity, on_loop_start: None })
    }

    pub fn one_thread(name: String, on_start: impl Fn() + Send + Sync + 'static) -> Self {
        Self::new(Settings {
            name,
            max_threads: 1,
            queue_capacity: usize::MAX,
            on_loop_start: Some(Box::new(on_start)),
        })
    }

    fn new(settings: Settings) -> Self {
        Self {
            shared: Arc::new(Shared { settings, state: Mutex::default(), work_arrived: Condvar::new() }),
            is_spare: false,
        }
    }
}

impl Executor for Pool {
    fn spawn(&self, runner: Runner) {
        let Settings { name, max_threads, queue_capacity, .. } = &self.shared.settings;
        let mut state = self.shared.lock();
        if state.disposed {
            drop(state);
            return runner.reject(Error::of_kind(ErrorKind::Rejected, format!("the scheduler `{name}` was disposed")));
        }
        if state.new_work >= queue_capacity.saturating_add(max_threads - state.busy) {
            drop(state);
            let why = format!("the scheduler `{name}` is full: {max_threads} threads and {queue_capacity} queued jobs");
            return runner.reject(Error::of_kind(ErrorKind::Rejected, why));
        }
        let membership = Membership { pool: self.shared.clone(), key: state.tasks.insert(None) };
        let key = membership.key;
        let pool = self.shared.clone();
        let task = async move {
            let _membership = membership;
            runner.await;
        };
        let wake = move |runnable, info: ScheduleInfo| {
            pool.push(pool.lock(), runnable, if info.woken_while_running { Arrival::Yielded } else { Arrival::Woken });
        };
        let (runnable, task) = async_task::spawn(task, WithInfo(wake));
        task.detach();
        state.tasks[key] = Some(runnable.waker());
        self.shared.push(state, runnable, Arrival::New);
    }

    fn refuge(&self) -> Option<Arc<dyn Executor>> {
        (!self.is_spare).then(spare)
    }

    fn is_for_blocking(&self) -> bool {
        true
    }
}

impl Threads for Pool {
    fn name(&self) -> &str {
        &self.shared.settings.name
    }

    fn assign(self: Arc<Self>) -> Arc<dyn Executor> {
        self
    }

    fn dispose(&self) {
        let mut state = self.shared.lock();
        state.disposed = true;
        let queued = std::mem::take(&mut state.queue);
        let tasks: Vec<Waker> = state.tasks.iter_mut().filter_map(|(_, waker)| waker.take()).collect();
        drop(state);
        self.shared.work_arrived.notify_all();
        // A task that is dropped, here or by `push`, fails its subscriber.
        drop(queued);
        tasks.into_iter().for_each(Waker::wake);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.dispose();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(self: &Arc<Self>, mut state: MutexGuard<'_, State>, runnable: Runnable, arrival: Arrival) {
        if state.disposed {
            return drop(state);
        }
        state.queue.push_back((runnable, arrival));
        state.new_work += usize::from(arrival == Arrival::New);
        if arrival == Arrival::Yielded {
            return;
        }
        let free = state.threads - state.busy;
        if state.queue.len() > free && state.threads < self.settings.max_threads {
            state.threads += 1;
            state.threads_started += 1;
            let number = state.threads_started;
            drop(state);
            self.start_thread(number);
        } else if state.sleeping > 0 {
            drop(state);
            self.work_arrived.notify_one();
        }
    }

    fn start_thread(self: &Arc<Self>, number: usize) {
        let Settings { name, on_loop_start, .. } = &self.settings;
        let name = if on_loop_start.is_some() { name.clone() } else { format!("{name}-{number}") };
        let pool = self.clone();
        if thread::Builder::new().name(name).spawn(move || pool.work()).is_err() {
            let mut state = self.lock();
            state.threads -= 1;
            if state.threads == 0 {
                state.new_work = 0;
                let _stranded = std::mem::take(&mut state.queue);
                drop(state);
            }
        }
    }

    fn work(&self) {
        let _timers = runtime::library().enter();
        self.settings.on_loop_start.iter().for_each(|on_start| on_start());
        let mut state = self.lock();
        while !state.disposed {
            if let Some((runnable, arrival)) = state.queue.pop_front() {
                state.new_work -= usize::from(arrival == Arrival::New);
                state.busy += 1;
                drop(state);
                runnable.run();
                state = self.lock();
                state.busy -= 1;
                continue;
            }
            state.sleeping += 1;
            let (guard, wait) =
                self.work_arrived.wait_timeout(state, KEEP_ALIVE).unwrap_or_else(PoisonError::into_inner);
            state = guard;
            state.sleeping -= 1;
            if wait.timed_out() && state.queue.is_empty() && self.settings.on_loop_start.is_none() {
                break;
            }
        }
        state.threads -= 1;
    }
}

/// A task's entry in [`State::tasks`].
struct Membership {
    pool: Arc<Shared>,
    key: usize,
}

impl Drop for Membership {
    fn drop(&mut self) {
        let _waker = self.pool.lock().tasks.remove(self.key);
    }
}
