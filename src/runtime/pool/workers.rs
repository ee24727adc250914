//! A pool's queue, and the threads that serve it.

use super::Settings;
use super::job::PoolJob;
use crate::runtime::job_counts::Enrolled;
use crate::runtime::library;
use parking_lot::{Condvar, Mutex, MutexGuard};
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

/// How long a borrowed thread serves the queue before its owner's other work gets a turn.
const LOAN: Duration = Duration::from_millis(5);

type Work = Box<dyn FnOnce() + Send>;

/// Where a pool gets its threads.
pub enum Origin {
    /// It starts them, with this prefix before their number.
    Own(String),
    /// The one thread of an event loop: its name, and what it calls first.
    EventLoop(String, Box<dyn Fn() + Send + Sync>),
    /// Another executor's, each for a [`LOAN`] at most.
    Borrowed(Box<dyn Fn(Work) + Send + Sync>),
}

pub struct Workers {
    pub settings: Settings,
    origin: Origin,
    state: Mutex<State>,
    work_arrived: Condvar,
}

#[derive(Default)]
pub struct State {
    queue: VecDeque<Arc<PoolJob>>,
    /// Only this counts towards the queue's capacity: a wake-up is never refused.
    pub new_work: usize,
    withdrawn: usize,
    /// The jobs that have started and are not over, so that `stop` reaches the idle ones too.
    pub waiting: Slab<Arc<PoolJob>>,
    pub threads: usize,
    busy: usize,
    sleeping: usize,
    /// Whether a thread is on its way to the queue. That one calls the next, so a burst costs few system calls.
    called: bool,
    threads_started: usize,
    pub stopped: bool,
}

impl State {
    pub fn take_oldest_new_work(&mut self) -> Option<Enrolled> {
        let oldest = self.queue.remove(self.queue.iter().position(|job| job.is_new_work())?)?;
        oldest.withdraw(self)
    }

    /// Sweeps now and then, so that a stuck pool does not fill up with cancelled jobs.
    pub fn forget_withdrawn(&mut self) {
        self.withdrawn += 1;
        if self.withdrawn > self.queue.len() / 2 {
            self.withdrawn = 0;
            self.queue.retain(|job| !job.is_withdrawn());
        }
    }
}

thread_local! {
    /// The address of the pool whose queue this thread comes back to after its present job.
    static SERVING: Cell<usize> = const { Cell::new(0) };
    static OWNER: RefCell<Option<Arc<Workers>>> = const { RefCell::new(None) };
}

impl Workers {
    pub fn new(settings: Settings, origin: Origin) -> Arc<Self> {
        Arc::new(Self { settings, origin, state: Mutex::default(), work_arrived: Condvar::new() })
    }

    pub fn of_this_thread() -> Option<Arc<Self>> {
        OWNER.try_with(|owner| owner.borrow().clone()).ok()?
    }

    /// Runs `job` on this thread, if it is queued and no thread is free for it. Tells whether it has.
    pub fn run_if_unserved(&self, job: Arc<PoolJob>) -> bool {
        let mut state = self.lock();
        let most = match self.origin {
            // Nothing tells whether their owner has another.
            Origin::Borrowed(_) => 0,
            _ if self.settings.grows_first => self.settings.max_threads,
            _ => self.settings.core_threads.max(state.threads),
        };
        let position = job.is_queued().then(|| state.queue.iter().rposition(|queued| Arc::ptr_eq(queued, &job)));
        let Some(position) = position.flatten().filter(|position| state.busy + position >= most) else { return false };
        state.queue.remove(position);
        let claimed = job.withdraw(&mut state);
        drop(state);
        let outer = SERVING.replace(0);
        job.run(claimed);
        SERVING.set(outer);
        true
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn has_room(&self, state: &State) -> bool {
        state.new_work < self.settings.queue_capacity.saturating_add(self.settings.max_threads - state.busy)
    }

    pub fn enqueue(self: &Arc<Self>, mut state: MutexGuard<'_, State>, job: Arc<PoolJob>) {
        if state.stopped {
            let _rejected = job.withdraw(&mut state);
            return drop(state);
        }
        job.mark_queued(&mut state);
        state.queue.push_back(job);
        self.call_thread(state);
    }

    /// For a job that yielded. One of this pool's own threads comes back to the queue next, and so calls nobody.
    pub fn requeue(self: &Arc<Self>, mut state: MutexGuard<'_, State>, job: Arc<PoolJob>) {
        if SERVING.get() != Arc::as_ptr(self).addr() {
            return self.enqueue(state, job);
        }
        job.mark_queued(&mut state);
        state.queue.push_back(job);
    }

    /// Wakes or starts a thread for the queue, if one is needed and allowed.
    fn call_thread(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        if state.called || state.queue.is_empty() {
            return;
        }
        if state.sleeping > 0 {
            state.called = true;
            drop(state);
            self.work_arrived.notify_one();
            return;
        }
        let Settings { core_threads, max_threads, queue_capacity, grows_first, .. } = self.settings;
        let may_pass_core = grows_first || state.new_work > queue_capacity;
        if state.threads < if may_pass_core { max_threads } else { core_threads.max(1) } {
            // A borrowed thread may never come, so nobody counts on it to call the next.
            state.called = !matches!(self.origin, Origin::Borrowed(_));
            state.threads += 1;
            state.threads_started += 1;
            let number = state.threads_started;
            drop(state);
            self.start_thread(number);
        }
    }

    fn start_thread(self: &Arc<Self>, number: usize) {
        let post = Post(Some(self.clone()));
        let name = match &self.origin {
            Origin::Own(prefix) => format!("{prefix}{number}"),
            Origin::EventLoop(name, _) => name.clone(),
            Origin::Borrowed(execute) => return execute(Box::new(|| post.take_up())),
        };
        // If it cannot start, `post` is dropped.
        let _ = thread::Builder::new().name(name).spawn(|| post.take_up());
    }

    fn work(self: &Arc<Self>) {
        let (_timers, outer) = (library().enter(), SERVING.replace(Arc::as_ptr(self).addr()));
        let outer_owner = OWNER.replace(Some(self.clone()));
        let borrowed_at = matches!(self.origin, Origin::Borrowed(_)).then(Instant::now);
        if let Origin::EventLoop(_, on_start) = &self.origin {
            on_start();
        }
        let mut state = self.lock();
        state.called = false;
        while !state.stopped {
            if borrowed_at.is_some_and(|at| at.elapsed() > LOAN) && !state.queue.is_empty() {
                state.threads += 1;
                self.borrow_again();
                break;
            }
            if let Some(job) = state.queue.pop_front() {
                state.busy += 1;
                let claimed = job.withdraw(&mut state);
                if borrowed_at.is_some() {
                    drop(state)
                } else {
                    self.call_thread(state)
                }
                job.run(claimed);
                state = self.lock();
                state.busy -= 1;
                continue;
            }
            if borrowed_at.is_some() {
                break;
            }
            state.sleeping += 1;
            let wait = self.work_arrived.wait_for(&mut state, self.settings.keep_alive);
            state.sleeping -= 1;
            state.called = false;
            if wait.timed_out() && state.queue.is_empty() && state.threads > self.settings.core_threads {
                break;
            }
        }
        state.threads -= 1;
        SERVING.set(outer);
        OWNER.set(outer_owner);
    }

    /// Asks from outside the executor: rayon would put a request from one of its own threads ahead of all others.
    fn borrow_again(self: &Arc<Self>) {
        let workers = self.clone();
        library().spawn_blocking(move || workers.start_thread(0));
    }

    pub fn stop(&self) {
        let mut state = self.lock();
        state.stopped = true;
        self.work_arrived.notify_all();
        let waiting = std::mem::take(&mut state.waiting);
        reject(state, waiting.into_iter().map(|(_, job)| job));
    }
}

/// Drops the queue's jobs and `others`, which fails their subscribers.
fn reject(mut state: MutexGuard<'_, State>, others: impl IntoIterator<Item = Arc<PoolJob>>) {
    let jobs: Vec<_> = std::mem::take(&mut state.queue).into_iter().chain(others).collect();
    let _rejected: Vec<_> = jobs.iter().filter_map(|job| job.withdraw(&mut state)).collect();
    drop(state);
}

/// The place of a thread that was asked for.
struct Post(Option<Arc<Workers>>);

impl Post {
    fn take_up(mut self) {
        self.0.take().into_iter().for_each(|workers| workers.work());
    }
}

/// The thread never came. If there is no other, nothing will ever run the queue.
impl Drop for Post {
    fn drop(&mut self) {
        let Some(workers) = &self.0 else { return };
        let mut state = workers.lock();
        state.threads -= 1;
        state.called = false;
        if state.threads == 0 {
            reject(state, []);
        }
    }
}

#[cfg(test)]
#[test]
fn a_stuck_pool_does_not_fill_up_with_cancelled_jobs() {
    use crate::runtime::{Scheduler, job_counts::JobCounts};
    loom::model(|| {
        let never_runs = Origin::Borrowed(Box::new(std::mem::forget));
        let pool = super::Pool::new(JobCounts::new("stuck"), Settings::elastic(1, 1), never_runs);
        let (workers, scheduler) = (pool.workers.clone(), Scheduler::owning(pool));
        (0..10).for_each(|_| scheduler.schedule(|| ()).unwrap().dispose());
        assert_eq!(workers.lock().queue.len(), 0);
    });
}
