//! A pool's thread that waits in `block()` for work on that same pool.
//!
//! If all threads did that, nothing would run. So such a thread runs the jobs of its own pipeline that no other thread is
//! free for. It takes no other job, which might keep it for any length of time.

use super::job::PoolJob;
use super::workers::Workers;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::task::Waker;

pub struct Helper {
    pub(super) workers: Arc<Workers>,
    /// Its jobs that have been queued. Other threads may have taken some since.
    offered: Mutex<VecDeque<Weak<PoolJob>>>,
    waker: Waker,
}

impl Helper {
    /// `None` unless this is a thread of a pool. `waker` is woken when `run_one` is due.
    pub fn of_this_thread(waker: &Waker) -> Option<Arc<Self>> {
        let workers = Workers::of_this_thread()?;
        Some(Arc::new(Self { workers, offered: Mutex::default(), waker: waker.clone() }))
    }

    pub(super) fn offer(&self, job: &Arc<PoolJob>) {
        self.offered.lock().push_back(Arc::downgrade(job));
        self.waker.wake_by_ref();
    }

    pub fn run_one(&self) {
        let next = || self.offered.lock().pop_front();
        while let Some(job) = next() {
            if job.upgrade().is_some_and(|job| self.workers.run_if_unserved(job)) {
                return self.waker.wake_by_ref();
            }
        }
    }
}
