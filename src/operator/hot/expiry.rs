//! When the replay of a shared source is out of date.

use crate::operator::end::{self, CancelOnDrop};
use crate::operator::time::timer::deadline;
use crate::plumbing::{Context, Flux};
use crate::sync::Mutex;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// Decorates the upstream of each connection with what decides when its replay is out of date.
pub type Lifetime<T> = Arc<dyn Fn(Flux<T>, Expiry) -> Flux<T> + Send + Sync>;

/// When a connection stops serving new subscribers.
#[derive(Clone, Default)]
pub struct Expiry(Arc<Mutex<(Option<Instant>, Option<CancelOnDrop>)>>);

impl Expiry {
    pub fn set(&self, wait: Duration) {
        self.0.lock().0 = deadline(Instant::now(), wait);
    }

    /// Expires when `trigger` signals anything.
    pub fn set_on(&self, trigger: Flux<()>) {
        let this = Arc::downgrade(&self.0);
        let expire = move |_| this.upgrade().into_iter().for_each(|this| Self(this).set(Duration::ZERO));
        let watching = end::subscribe(trigger.0, &Context::new(), drop, expire);
        self.0.lock().1 = Some(CancelOnDrop(watching.0));
    }

    pub(super) fn has_passed(&self) -> bool {
        self.0.lock().0.is_some_and(|at| at <= Instant::now())
    }
}
