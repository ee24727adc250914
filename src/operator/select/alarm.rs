//! How a loop that never waits learns of its deadline without reading the clock for each item.

use crate::runtime;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use tokio::time::{Instant, Sleep, sleep};

/// A flag that the library's timer thread raises, since the runtime of a busy loop cannot.
pub struct Alarm {
    deadline: Instant,
    flag: Arc<Flag>,
    _sleep: Pin<Box<Sleep>>,
}

struct Flag(AtomicBool);

impl Alarm {
    pub fn new(deadline: Instant) -> Self {
        // The library's clock is not the caller's if that is paused.
        let wait = deadline.saturating_duration_since(Instant::now());
        let _runtime = runtime::library().enter();
        let (flag, mut sleep) = (Arc::new(Flag(AtomicBool::new(false))), Box::pin(sleep(wait)));
        let waker = Waker::from(flag.clone());
        let unconstrained = std::pin::pin!(tokio::task::unconstrained(sleep.as_mut()));
        if unconstrained.poll(&mut Context::from_waker(&waker)).is_ready() {
            waker.wake();
        }
        Self { deadline, flag, _sleep: sleep }
    }

    #[inline]
    pub fn has_rung(&self) -> &AtomicBool {
        &self.flag.0
    }

    /// Whether it has yet to ring, and will do so by `deadline`.
    #[inline]
    pub fn covers(&self, deadline: Instant) -> bool {
        self.deadline <= deadline && !self.flag.0.load(Relaxed)
    }
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}
