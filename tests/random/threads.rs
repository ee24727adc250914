//! The schedulers and the runtime of one case.

use crate::audit::{Audit, OWN_THREAD};
use fastrand::Rng;
use monoflux::{RejectionPolicy, Scheduler};
use tokio::runtime::{Builder, Handle, Runtime};

/// So few that stages often share one.
const SCHEDULERS: usize = 3;

#[derive(Default)]
pub struct Threads {
    schedulers: [Option<Scheduler>; SCHEDULERS],
    runtime: Option<Runtime>,
}

impl Threads {
    /// With `faults`, it may be a pool that is soon full.
    pub fn choose(&mut self, rng: &mut Rng, faults: Option<&Audit>) -> Scheduler {
        let index = rng.usize(..SCHEDULERS);
        let scheduler = self.schedulers[index].take().unwrap_or_else(|| self.start(index, rng, faults));
        self.schedulers[index].insert(scheduler).clone()
    }

    pub fn runtime(&mut self, rng: &mut Rng) -> Handle {
        let start = || Builder::new_multi_thread().worker_threads(rng.usize(1..3)).enable_time().build().unwrap();
        self.runtime.get_or_insert_with(start).handle().clone()
    }

    /// From here on only the pipeline keeps the schedulers' threads alive.
    pub fn into_runtime(self) -> Option<Runtime> {
        self.runtime
    }

    fn start(&mut self, index: usize, rng: &mut Rng, faults: Option<&Audit>) -> Scheduler {
        let threads = rng.usize(1..3);
        let name = |kind: &str| format!("{OWN_THREAD}{index}-{kind}-of-{threads}");
        let pool = |kind: &str| Scheduler::pool(&name(kind)).core_threads(threads);
        match (rng.u8(..16), faults) {
            (0, _) => Scheduler::immediate(),
            (1, _) => Scheduler::parallel(),
            (2, _) => Scheduler::bounded_elastic(),
            (3, _) => Scheduler::from_handle(self.runtime(rng)),
            (4, _) => Scheduler::single_of(pool("serial").build().unwrap()),
            (5, _) => Scheduler::from_executor(rayon::spawn),
            (6, _) => Scheduler::event_loop(&name("blockable")).threads(threads).allow_block().build().unwrap(),
            (7, _) => {
                let policy = rng.choice([RejectionPolicy::CallerRuns, RejectionPolicy::Wait]).unwrap();
                pool(&format!("{policy:?}")).queue_capacity(0).rejection_policy(policy).build().unwrap()
            }
            (8, Some(audit)) => {
                audit.allow_rejections();
                let policy = rng.choice([RejectionPolicy::Abort, RejectionPolicy::DiscardOldest]).unwrap();
                pool(&format!("{policy:?}")).queue_capacity(1).rejection_policy(policy).build().unwrap()
            }
            (..12, _) => pool("pool").build().unwrap(),
            _ => Scheduler::new_parallel(&name("loop"), threads).unwrap(),
        }
    }
}
