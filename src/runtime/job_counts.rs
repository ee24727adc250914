//! The count of a scheduler's jobs, for its metrics and its graceful disposal.

use super::Runner;
use crate::error::{Error, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use std::task::{Context, Poll};
use tokio::sync::Notify;

/// A snapshot of a [`Scheduler`](crate::Scheduler). A *job* is a scheduled closure, or the part of a subscription
/// that runs on the scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchedulerMetrics {
    /// The threads that it has now.
    pub threads: usize,
    /// The jobs that are running on a thread. One that waits for an item or a timer is not.
    pub active: usize,
    /// The jobs that have not started.
    pub queued: usize,
    /// The jobs that started and are over, however they ended.
    pub completed: u64,
    /// The jobs that it refused or discarded.
    pub rejected: u64,
}

#[derive(Default)]
pub struct JobCounts {
    pub name: String,
    live: AtomicUsize,
    queued: AtomicUsize,
    active: AtomicUsize,
    completed: AtomicU64,
    rejected: AtomicU64,
    closed: AtomicBool,
    changed: Notify,
}

impl JobCounts {
    pub fn new(name: &str) -> Arc<Self> {
        Arc::new(Self { name: name.into(), ..Self::default() })
    }

    /// Takes a job on, or rejects it if it is new work and the scheduler is closed.
    pub fn enroll(self: &Arc<Self>, runner: Runner, threads: Option<KeepAlive>) -> Option<Enrolled> {
        self.live.fetch_add(1, SeqCst);
        self.queued.fetch_add(1, Relaxed);
        let job = Enrolled { runner, counts: self.clone(), started: false, _threads: threads };
        if job.runner.is_new_work() && self.closed.load(SeqCst) {
            job.reject("was disposed");
            return None;
        }
        Some(job)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        self.changed.notify_waiters();
    }

    /// Waits until it is closed and, with `and_empty`, has no job left.
    pub async fn closed(self: Arc<Self>, and_empty: bool) {
        loop {
            let changed = self.changed.notified();
            if self.closed.load(SeqCst) && !(and_empty && self.live.load(SeqCst) > 0) {
                return;
            }
            changed.await;
        }
    }

    pub fn metrics(&self, threads: usize) -> SchedulerMetrics {
        let (active, queued) = (self.active.load(Relaxed), self.queued.load(Relaxed));
        SchedulerMetrics {
            threads,
            active,
            queued,
            completed: self.completed.load(Relaxed),
            rejected: self.rejected.load(Relaxed),
        }
    }
}

/// Threads stop when the last of these is dropped. Each job holds one, since it may outlive every `Scheduler` handle.
pub type KeepAlive = Arc<dyn Send + Sync>;

/// A runner, counted.
pub struct Enrolled {
    pub runner: Runner,
    counts: Arc<JobCounts>,
    started: bool,
    _threads: Option<KeepAlive>,
}

impl Enrolled {
    /// `why` completes "the scheduler ...".
    pub fn reject(self, why: &str) {
        self.counts.rejected.fetch_add(1, Relaxed);
        self.runner.reject(Error::of_kind(ErrorKind::Rejected, format!("the scheduler `{}` {why}", self.counts.name)));
    }
}

impl Future for Enrolled {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if !self.runner.is_stale() && !std::mem::replace(&mut self.started, true) {
            self.counts.queued.fetch_sub(1, Relaxed);
        }
        self.counts.active.fetch_add(1, Relaxed);
        let polled = Pin::new(&mut self.runner).poll(cx);
        self.counts.active.fetch_sub(1, Relaxed);
        polled
    }
}

impl Drop for Enrolled {
    fn drop(&mut self) {
        let counts = &self.counts;
        match self.started {
            true => _ = counts.completed.fetch_add(1, Relaxed),
            false => _ = counts.queued.fetch_sub(1, Relaxed),
        }
        if counts.live.fetch_sub(1, SeqCst) == 1 && counts.closed.load(SeqCst) {
            counts.changed.notify_waiters();
        }
    }
}
