//! Waiting for work that outlives whoever started it, such as a release after a cancellation.

#![cfg_attr(not(feature = "axum"), allow(dead_code))]

use crate::plumbing::Context;
use tokio::sync::watch;

tokio::task_local! {
    static CURRENT: TaskTracker;
}

/// Counts the tokens that it has handed out. A clone is not a token.
#[derive(Clone, Debug, Default)]
pub struct TaskTracker(watch::Sender<()>);

/// Stands for work that is not over.
pub struct TrackerToken {
    _counted: watch::Receiver<()>,
}

impl TaskTracker {
    pub fn token(&self) -> TrackerToken {
        TrackerToken { _counted: self.0.subscribe() }
    }

    /// Completes when no token is left.
    pub async fn wait(&self) {
        self.0.closed().await;
    }

    /// Makes this the current tracker while `future` is polled.
    pub fn scope<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), future)
    }

    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    /// A token of the tracker in `context`, which reaches other threads, or else of the current one.
    pub fn token_for(context: &Context) -> Option<TrackerToken> {
        context.get().map(Self::token).or_else(|| CURRENT.try_with(Self::token).ok())
    }
}
