//! The limit on exchanges with one origin. reqwest's pool opens as many connections as it is asked for.

use super::clock;
use super::per_origin::PerOrigin;
use crate::error::ErrorKind;
use crate::sync::{AtomicUsize, Ordering::Relaxed};
use crate::web::client::error::Problem;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;

/// How long a queue may stand still. It is more than an exchange can take to connect and then to time out.
const STANDSTILL: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub struct PoolLimits {
    pub max_connections: usize,
    /// Paused or endless bodies that may be open besides.
    pub max_long_lived: usize,
    pub max_waiting: usize,
    /// `None` waits for as long as the queue moves.
    pub max_wait: Option<Duration>,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self { max_connections: 500, max_long_lived: 10_000, max_waiting: usize::MAX, max_wait: None }
    }
}

pub struct Pool {
    limits: PoolLimits,
    origins: PerOrigin<Origin>,
}

struct Origin {
    connections: Arc<Semaphore>,
    long_lived: Arc<Semaphore>,
    waiting_places: Semaphore,
    /// How many requests have got a permit after waiting.
    dequeued: AtomicUsize,
}

/// Counts one exchange.
pub struct Permit {
    place: OwnedSemaphorePermit,
    origin: Arc<Origin>,
}

impl Pool {
    pub fn new(limits: PoolLimits) -> Self {
        Self { limits, origins: PerOrigin::default() }
    }

    /// Waiters are served in the order in which they came.
    pub async fn acquire(&self, url: &Url) -> Result<Permit, Problem> {
        let origin = self.origins.get_or_insert_with(url, || Origin::new(&self.limits));
        let place = match origin.connections.clone().try_acquire_owned() {
            Ok(place) => place,
            Err(_) => Box::pin(origin.wait(&self.limits)).await?,
        };
        Ok(Permit { place, origin })
    }
}

impl Permit {
    /// Counts the exchange as long-lived instead, if there is room, so that another request can start.
    pub fn try_make_long_lived(&mut self) -> bool {
        self.origin.long_lived.clone().try_acquire_owned().map(|place| self.place = place).is_ok()
    }
}

impl Origin {
    fn new(limits: &PoolLimits) -> Self {
        let semaphore = |permits: usize| Semaphore::new(permits.min(Semaphore::MAX_PERMITS));
        Self {
            connections: semaphore(limits.max_connections).into(),
            long_lived: semaphore(limits.max_long_lived).into(),
            waiting_places: semaphore(limits.max_waiting),
            dequeued: AtomicUsize::new(0),
        }
    }

    async fn wait(&self, limits: &PoolLimits) -> Result<OwnedSemaphorePermit, Problem> {
        let PoolLimits { max_connections, max_waiting, max_wait, .. } = *limits;
        let problem = |kind, limit| {
            Problem::new(kind, format!("found all of `max_connections` ({max_connections}) in use, and {limit}"))
        };
        let _place = self.waiting_places.try_acquire().map_err(|_| {
            let limit = format!("{max_waiting} requests waiting, the limit set by `pending_acquire_max_count`");
            problem(ErrorKind::Limit, limit)
        })?;
        let mut acquire = pin!(self.connections.clone().acquire_owned());
        let limit = loop {
            let dequeued = self.dequeued.load(Relaxed);
            if let Ok(place) = clock::timeout(max_wait.unwrap_or(STANDSTILL), &mut acquire).await {
                self.dequeued.fetch_add(1, Relaxed);
                return Ok(place.expect("the semaphore is never closed"));
            }
            if let Some(max_wait) = max_wait {
                break format!("waited {max_wait:?}, the limit set by `pending_acquire_timeout`");
            }
            if self.dequeued.load(Relaxed) == dequeued {
                break format!("none came free for {STANDSTILL:?}; `pending_acquire_timeout` sets another limit");
            }
        };
        Err(problem(ErrorKind::Timeout, limit))
    }
}
