//! Waiting for a pipeline on a thread, where that is safe.

use super::pool::Helper;
use super::{Executor, Runner, Scheduler, event_loop, library, pool};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Context, with_deadline};
use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// In the context of a pipeline that an event loop is waiting for.
struct BlockedLoop {
    family: usize,
    thread: String,
}

/// In the context of a pipeline that a pool's thread is waiting for.
struct BlockedPool(Weak<Helper>);

thread_local! {
    static WAITED_FOR: RefCell<Context> = const { RefCell::new(Context::new()) };
    static IS_OVERDUE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this is the last poll of a `block_timeout`.
pub fn is_overdue() -> bool {
    IS_OVERDUE.get()
}

pub(super) fn helper(context: &Context) -> Option<Arc<Helper>> {
    context.get::<BlockedPool>()?.0.upgrade()
}

/// The context to start from for a subscription that this thread will wait for.
#[inline]
pub fn root_context() -> Context {
    WAITED_FOR.with_borrow(Context::clone).inheriting()
}

pub(super) fn is_blocking_its_loop() -> bool {
    WAITED_FOR.with_borrow(|context| context.get::<BlockedLoop>().is_some())
}

pub fn thread_name() -> String {
    let thread = thread::current();
    thread.name().map_or_else(|| format!("{:?}", thread.id()), String::from)
}

/// Polls `future` on this thread, for at most `limit`. It is not polled at all on a thread that must not block.
pub fn block_on<T>(future: impl Future<Output = Result<T>>, limit: Option<Duration>, needs_runtime: bool) -> Result<T> {
    if Scheduler::in_non_blocking_thread() {
        return Err(refusal());
    }
    let (alarm, waker) = SPARE_ALARM.try_with(Cell::take).ok().flatten().unwrap_or_else(Alarm::new);
    let helper = Helper::of_this_thread(&waker);
    let blocked = match event_loop::current() {
        Some(event_loop) => {
            Some(Context::new().put_private(BlockedLoop { family: event_loop.family(), thread: thread_name() }))
        }
        None => helper.as_ref().map(|helper| Context::new().put_private(BlockedPool(Arc::downgrade(helper)))),
    };
    let _blocked = blocked.map(|blocked| RestoreContext(WAITED_FOR.replace(blocked)));
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let has_passed = || deadline.is_some_and(|deadline| deadline <= Instant::now());
    // The caller's runtime may be one that nobody drives while this thread waits.
    let _timers = needs_runtime.then(|| library().enter());
    // tokio's cooperative budget is only refilled by a runtime, so it would run out for good.
    let mut future = pin!(tokio::task::unconstrained(future));
    let mut poll = || future.as_mut().poll(&mut std::task::Context::from_waker(&waker));
    let result = loop {
        if let Poll::Ready(result) = if deadline.is_some() { with_deadline(&mut poll) } else { poll() } {
            break result;
        }
        let expired = || {
            Error::of_kind(ErrorKind::Timeout, format!("no result within {:?} of blocking", limit.unwrap_or_default()))
        };
        if has_passed() {
            break Err(expired());
        }
        alarm.wait(deadline);
        helper.iter().for_each(|helper| helper.run_one());
        // A result may have come in time, and only be waiting for this thread or for its releases.
        if has_passed() {
            let _overdue = Overdue(IS_OVERDUE.replace(true));
            break if let Poll::Ready(result) = with_deadline(&mut poll) { result } else { Err(expired()) };
        }
    };
    let _ = SPARE_ALARM.try_with(|spare| spare.set(Some((alarm, waker))));
    result
}

struct Overdue(bool);

impl Drop for Overdue {
    fn drop(&mut self) {
        IS_OVERDUE.set(self.0);
    }
}

#[cold]
fn refusal() -> Error {
    let why = format!(
        "block() was called on `{}`, an event-loop thread, where it would stall all other work and could deadlock; \
         use `.await` or `flat_map` instead, or move the call with `subscribe_on(Scheduler::bounded_elastic())`",
        thread_name()
    );
    Error::of_kind(ErrorKind::BlockingRefused, why)
}

struct RestoreContext(Context);

impl Drop for RestoreContext {
    fn drop(&mut self) {
        WAITED_FOR.set(std::mem::take(&mut self.0));
    }
}

/// Has a flag of its own, because a nested `block()` may use up the thread's unpark token.
struct Alarm {
    thread: Thread,
    rung: AtomicBool,
}

thread_local! {
    /// Kept from call to call. If a waker of an earlier call rings it, that costs one needless poll.
    static SPARE_ALARM: Cell<Option<(Arc<Alarm>, Waker)>> = const { Cell::new(None) };
}

impl Alarm {
    fn new() -> (Arc<Self>, Waker) {
        let alarm = Arc::new(Self { thread: thread::current(), rung: AtomicBool::new(false) });
        (alarm.clone(), alarm.into())
    }

    fn wait(&self, deadline: Option<Instant>) {
        while !self.rung.swap(false, Ordering::Acquire) {
            match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                None => thread::park(),
                Some(Some(left)) => thread::park_timeout(left),
                Some(None) => return,
            }
        }
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.rung.swap(true, Ordering::Release) {
            self.thread.unpark();
        }
    }
}

/// `executor`, unless its scheduler is waiting for this very subscription.
///
/// The loop's other threads are refused too: each of them may be waiting for work on this one.
pub(super) fn unless_blocked(executor: Arc<dyn Executor>, context: &Context) -> Arc<dyn Executor> {
    match context.get::<BlockedLoop>() {
        Some(BlockedLoop { family, thread }) if *family == executor.family() => {
            let why =
                format!("`{thread}` is blocked on a pipeline that schedules onto the same event loop: a deadlock");
            Arc::new(Refusing(Error::of_kind(ErrorKind::BlockingRefused, why)))
        }
        _ => executor,
    }
}

struct Refusing(Error);

impl Executor for Refusing {
    fn spawn(&self, runner: Runner) {
        runner.reject(self.0.clone());
    }

    fn fallback(&self) -> Option<Arc<dyn Executor>> {
        Some(pool::spare())
    }
}
