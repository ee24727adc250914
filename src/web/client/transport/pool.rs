//! The limit on exchanges with one origin. reqwest's pool opens as many connections as it is asked for.

use super::clock;
use crate::error::ErrorKind;
use crate::sync::Mutex;
use crate::web::client::error::Problem;
use foldhash::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::{Position, Url};

#[derive(Clone, Copy)]
pub struct PoolLimits {
    pub max_connections: usize,
    pub max_waiting: usize,
    pub max_wait: Duration,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self { max_connections: 500, max_waiting: 1000, max_wait: Duration::from_secs(45) }
    }
}

pub struct Pool {
    limits: PoolLimits,
    origins: Mutex<HashMap<String, Gate>>,
}

#[derive(Clone)]
struct Gate {
    connections: Arc<Semaphore>,
    waiting_places: Arc<Semaphore>,
}

impl Pool {
    pub fn new(limits: PoolLimits) -> Self {
        Self { limits, origins: Mutex::default() }
    }

    /// Waiters are served in the order in which they came.
    pub async fn acquire(&self, url: &Url) -> Result<OwnedSemaphorePermit, Problem> {
        match self.try_acquire(&url[..Position::BeforePath]) {
            Ok(permit) => Ok(permit),
            Err(gate) => Box::pin(gate.wait(self.limits)).await,
        }
    }

    fn try_acquire(&self, origin: &str) -> Result<OwnedSemaphorePermit, Gate> {
        let mut origins = self.origins.lock();
        if let Some(gate) = origins.get(origin) {
            return gate.try_pass();
        }
        // Forgetting idle origins only when the map is full keeps a crawler's cost per request constant.
        if origins.len() == origins.capacity() {
            origins.retain(|_, gate| Arc::strong_count(&gate.connections) > 1);
            let in_use = origins.len();
            origins.reserve(in_use);
        }
        let semaphore = |permits: usize| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)));
        let gate = Gate {
            connections: semaphore(self.limits.max_connections),
            waiting_places: semaphore(self.limits.max_waiting),
        };
        origins.entry(origin.into()).or_insert(gate).try_pass()
    }
}

impl Gate {
    fn try_pass(&self) -> Result<OwnedSemaphorePermit, Self> {
        self.connections.clone().try_acquire_owned().map_err(|_| self.clone())
    }

    async fn wait(self, limits: PoolLimits) -> Result<OwnedSemaphorePermit, Problem> {
        let PoolLimits { max_connections, max_waiting, max_wait } = limits;
        let problem = |kind, limit| {
            Problem::new(kind, format!("found all of `max_connections` ({max_connections}) in use, and {limit}"))
        };
        let _place = self.waiting_places.try_acquire().map_err(|_| {
            let limit = format!("{max_waiting} requests waiting, the limit set by `pending_acquire_max_count`");
            problem(ErrorKind::Limit, limit)
        })?;
        clock::timeout(max_wait, self.connections.acquire_owned()).await.ok().and_then(Result::ok).ok_or_else(|| {
            problem(ErrorKind::Timeout, format!("waited {max_wait:?}, the limit set by `pending_acquire_timeout`"))
        })
    }
}
