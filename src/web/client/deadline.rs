//! The time limit of one request.

use super::ClientRequest;
use super::error::Problem;
use crate::error::{Error, ErrorKind};
use crate::plumbing::Mono;
use std::time::Duration;

#[derive(Clone)]
pub struct Deadline {
    limit: Duration,
    /// It names the request, so that a retry can tell whether the method is idempotent.
    error: Error,
}

impl Deadline {
    pub fn of(request: &ClientRequest) -> Option<Self> {
        let limit = request.timeout?;
        let what = format!("took more than {limit:?}, the limit set by its `timeout`");
        Some(Self { limit, error: Problem::new(ErrorKind::Timeout, what).of_request(&request.target) })
    }

    pub fn apply<T: Send + 'static>(&self, result: Mono<T>) -> Mono<T> {
        result.timeout_or(self.limit, Mono::error(self.error.clone())).boxed()
    }
}
