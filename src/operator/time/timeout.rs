//! A limit on the time spent waiting for each item.

use super::timer::{Timer, deadline};
use super::watchdog;
use crate::error::{Error, ErrorKind};
use crate::operator::hold::Hold;
use crate::operator::thread::Local;
use crate::protocol::{BoxSource, Operator, Publisher, Scope, Sink, Source, Stop, Turn, noting_items};
use crate::scheduler::Substitutes;
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Clone)]
pub struct Timeout {
    pub limit: Duration,
    /// The error to fail with, for a fallback that must tell this timeout from one further upstream.
    pub error: Option<Error>,
}

impl Timeout {
    #[cold]
    pub fn expired(&self) -> Error {
        let own = || Error::of_kind(ErrorKind::Timeout, format!("no item or completion within {:?}", self.limit));
        self.error.clone().unwrap_or_else(own)
    }
}

impl<T: Send + 'static> Operator<T> for Timeout {
    type Out = T;
    type Source<S: Source<Item = T>> = Local<Hold<TimeoutSource<T>>>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        // Boxed, or stacked timeouts would compile in quadratic time.
        let (upstream, placed) = scope.watch_placement(|scope| BoxSource::new(upstream.subscribe(scope)));
        let on_real_time = scope.context().get::<Substitutes>().is_none();
        match scope.home().filter(|_| on_real_time && (placed || scope.may_block())) {
            Some(home) => Local::Boxed(watchdog::guard(upstream, P::SINGLE, self, home)),
            None => {
                Local::Fused(Hold::new(TimeoutSource { upstream, timeout: self, timer: Timer::default(), due: None }))
            }
        }
    }
}

/// The clock is read only when the upstream has to wait, so ready items cost nothing.
#[pin_project]
pub struct TimeoutSource<T> {
    upstream: BoxSource<T>,
    timeout: Timeout,
    #[pin]
    timer: Timer,
    due: Option<Instant>,
}

impl<T: Send + 'static> Source for TimeoutSource<T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let this = self.project();
        let mut same_wait = true;
        let polled = Pin::new(&mut *this.upstream).poll_drain(turn, &mut noting_items(&mut same_wait, sink));
        if polled.is_ready() {
            *this.due = None;
            return polled;
        }
        *this.due = this.due.filter(|_| same_wait).or_else(|| deadline(Instant::now(), this.timeout.limit));
        this.timer.poll_until(*this.due, turn).map(|_| Stop::Failed(this.timeout.expired()))
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        Pin::new(self.project().upstream).poll_progress(turn);
    }
}
