//! One job of a pool, which is also its own waker.

use super::Helper;
use super::workers::{State, Workers};
use crate::runtime::job_counts::Enrolled;
use crate::runtime::stall;
use crate::sync::Mutex;
use futures_util::FutureExt;
use std::panic::Location;
use std::sync::{Arc, Weak};
use std::task::{Context, Wake, Waker};

pub struct PoolJob {
    workers: Arc<Workers>,
    /// Locked after the pool's lock, where both are needed.
    slot: Mutex<Slot>,
    location: Option<&'static Location<'static>>,
    helper: Weak<Helper>,
}

struct Slot {
    job: Option<Enrolled>,
    phase: Phase,
    /// Its entry in [`State::waiting`], once it has had to wait.
    key: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Arriving,
    /// Queued and not started, and counted against the queue's capacity if it says so.
    New(bool),
    Queued,
    Running {
        woken: bool,
    },
    Waiting,
}

impl PoolJob {
    /// `None` if it was cancelled already.
    pub fn new(
        job: Enrolled,
        workers: &Arc<Workers>,
        location: Option<&'static Location<'static>>,
        helper: Weak<Helper>,
    ) -> Option<Arc<Self>> {
        let slot = Mutex::new(Slot { job: Some(job), phase: Phase::Arriving, key: None });
        let this = Arc::new(Self { workers: workers.clone(), slot, location, helper });
        let is_wanted =
            this.slot.lock().job.as_ref().is_some_and(|job| job.runner.wake_when_stale(this.clone().into()));
        is_wanted.then_some(this)
    }

    /// Notes that it is in the queue.
    pub fn mark_queued(self: &Arc<Self>, state: &mut State) {
        let slot = &mut *self.slot.lock();
        let is_new_work = slot.job.as_ref().is_some_and(|job| job.runner.is_new_work());
        slot.phase = if slot.phase == Phase::Arriving { Phase::New(is_new_work) } else { Phase::Queued };
        state.new_work += usize::from(slot.phase == Phase::New(true));
        if let Some(helper) = self.helper.upgrade() {
            helper.offer(self);
        }
    }

    pub fn is_queued(&self) -> bool {
        matches!(self.slot.lock().phase, Phase::New(_) | Phase::Queued)
    }

    pub fn is_new_work(&self) -> bool {
        self.slot.lock().phase == Phase::New(true)
    }

    pub fn is_withdrawn(&self) -> bool {
        self.slot.lock().job.is_none()
    }

    /// Takes the job out, to be run or dropped outside the lock. What is left in the queue does nothing.
    pub fn withdraw(&self, state: &mut State) -> Option<Enrolled> {
        let slot = &mut *self.slot.lock();
        state.new_work -= usize::from(slot.phase == Phase::New(true));
        slot.phase = Phase::Running { woken: false };
        slot.job.take()
    }

    /// Polls it once on this thread. If it is to go on, it is queued again or waits for a wake-up.
    pub fn run(self: Arc<Self>, job: Option<Enrolled>) {
        let Some(mut job) = job else { return };
        let polled =
            stall::watch(self.location, || job.poll_unpin(&mut Context::from_waker(&Waker::from(self.clone()))));
        if polled.is_ready() && self.slot.lock().key.is_none() {
            return;
        }
        let mut state = self.workers.lock();
        let mut slot = self.slot.lock();
        if polled.is_ready() || state.stopped {
            let _entry = slot.key.take().and_then(|key| state.waiting.try_remove(key));
            drop((slot, state));
            return;
        }
        slot.job = Some(job);
        slot.key.get_or_insert_with(|| state.waiting.insert(self.clone()));
        let woken = std::mem::replace(&mut slot.phase, Phase::Waiting) == Phase::Running { woken: true };
        drop(slot);
        if woken {
            self.workers.requeue(state, self.clone());
        }
    }
}

impl Wake for PoolJob {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // A running job needs nothing of the pool.
        if let Phase::Running { woken } = &mut self.slot.lock().phase {
            *woken = true;
            return;
        }
        let mut state = self.workers.lock();
        let mut slot = self.slot.lock();
        let is_stale = slot.job.as_ref().is_some_and(|job| job.runner.is_stale());
        match &mut slot.phase {
            Phase::Running { woken } => *woken = true,
            Phase::Queued => {}
            Phase::Waiting => {
                drop(slot);
                self.workers.enqueue(state, self.clone());
            }
            Phase::Arriving | Phase::New(_) if !is_stale => {}
            // Cancelled or moved before it started: its place is free at once.
            Phase::Arriving | Phase::New(_) => {
                drop(slot);
                let _cancelled = self.withdraw(&mut state);
                state.forget_withdrawn();
                drop(state);
            }
        }
    }
}
