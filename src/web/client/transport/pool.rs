//! The limit on exchanges with one origin. reqwest's pool opens as many connections as it is asked for.

use super::within;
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
        let PoolLimits { max_connections, max_waiting, max_wait } = self.limits;
        let gate = self.gate(&url[..Position::BeforePath]);
        if let Ok(permit) = gate.connections.clone().try_acquire_owned() {
            return Ok(permit);
        }
        let problem = |kind, limit| {
            Problem::new(kind, format!("found all of `max_connections` ({max_connections}) in use, and {limit}"))
        };
        let _place = gate.waiting_places.try_acquire().map_err(|_| {
            problem(
                ErrorKind::Limit,
                format!("{max_waiting} requests waiting, the limit set by `pending_acquire_max_count`"),
            )
        })?;
        within(max_wait, gate.connections.clone().acquire_owned()).await.and_then(Result::ok).ok_or_else(|| {
            problem(ErrorKind::Timeout, format!("waited {max_wait:?}, the limit set by `pending_acquire_timeout`"))
        })
    }

    fn gate(&self, origin: &str) -> Gate {
        let mut origins = self.origins.lock();
        if let Some(gate) = origins.get(origin) {
            return gate.clone();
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
        origins.entry(origin.into()).or_insert(gate).clone()
    }
}
