//! loom models of the state that threads share. They run the shipped code, on loom's locks and atomics, under every
//! schedule with up to two preemptions. A lost wake-up shows as a deadlock.

mod hub;
mod link;
mod order;
mod wakers;

use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{BoxSource, Context, Flux, PollState, Scope, Source};
use crate::runtime::{Executor, Runner};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Waker;

pub use loom::sync::MutexGuard;

/// loom's, with the interface of futures'.
#[derive(Default)]
pub struct AtomicWaker(loom::future::AtomicWaker);

impl AtomicWaker {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn register(&self, waker: &Waker) {
        self.0.register_by_ref(waker);
    }

    pub fn take(&self) -> Option<Waker> {
        self.0.take_waker()
    }

    pub fn wake(&self) {
        self.0.wake();
    }
}

/// loom's, with the interface of parking_lot's.
#[derive(Default)]
pub struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner().unwrap()
    }
}

// Not loom's: all the threads of a model share it, and it orders none of their writes.
fn model(check: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(check);
}

/// The default stack is too small for unoptimized code.
fn spawn<R: Send + 'static>(run: impl FnOnce() -> R + Send + 'static) -> loom::thread::JoinHandle<R> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(run).unwrap()
}

/// A thread for each task.
struct Threads;

impl Executor for Threads {
    fn spawn(&self, runner: Runner) {
        spawn(|| loom::future::block_on(runner));
    }
}

fn subscribe<T: Send + 'static>(flux: Flux<T>) -> BoxSource<T> {
    Child::subscribe(flux.0, &mut Scope::new(&Context::new()), Policy::Inner(0)).into_boxed()
}

fn next<S: Source + Unpin>(source: &mut S) -> Option<Result<S::Item>> {
    loom::future::block_on(poll_fn(|cx| Pin::new(&mut *source).poll_next(PollState::fresh().context(cx.waker()))))
}

/// The items, and the error's text if there is one.
fn drain<S: Source + Unpin>(mut source: S) -> (Vec<S::Item>, Option<String>) {
    let mut items = Vec::new();
    loop {
        match next(&mut source) {
            Some(Ok(item)) => items.push(item),
            end => return (items, end.and_then(Result::err).map(|error| error.to_string())),
        }
    }
}
