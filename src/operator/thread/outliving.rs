//! A source that may be read on after its subscriber has left, as an open window's is.

use super::{Child, Policy};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Consumer, PollContext, Publisher, Scope, Source, Stop};
use crate::runtime;
use crate::runtime::LocalExecutor;
use pin_project::pin_project;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

/// Fails instead of going on from the middle of a poll, if a panic there was why the subscriber left.
#[pin_project(!Unpin)]
pub struct PanicGuard<S> {
    #[pin]
    source: S,
    is_in_poll: bool,
}

impl<S: Source> PanicGuard<S> {
    #[inline]
    pub fn new(source: S) -> Self {
        Self { source, is_in_poll: false }
    }
}

impl<S: Source> Source for PanicGuard<S> {
    type Item = S::Item;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        let this = self.project();
        if std::mem::replace(this.is_in_poll, true) {
            return Poll::Ready(Stop::Failed(lost()));
        }
        let polled = this.source.poll_drain(cx, consumer);
        *this.is_in_poll = false;
        polled
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        if std::mem::replace(this.is_in_poll, true) {
            return Poll::Ready(Err(lost()));
        }
        let polled = this.source.poll_progress(cx);
        *this.is_in_poll = false;
        polled
    }
}

#[cold]
fn lost() -> Error {
    Error::of_kind(ErrorKind::Abandoned, "the source has panicked")
}

/// Keeps the start of a chain, which the subscriber's thread runs, from being cancelled when the subscriber leaves.
#[derive(Clone)]
pub struct KeptStart(Option<Arc<LocalExecutor>>);

impl KeptStart {
    /// Subscribes to a source and keeps its start.
    #[inline]
    pub fn keep<S>(scope: &mut Scope<'_>, subscribe: impl FnOnce(&mut Scope<'_>) -> S) -> (S, Self) {
        let (source, is_placed) = scope.watch_placement(subscribe);
        let caller = scope.local_executor().filter(|_| is_placed).cloned();
        caller.iter().for_each(|caller| caller.keep_tasks());
        (source, Self(caller))
    }

    /// Has it run by this thread's runtime once the subscriber has left.
    pub fn adopt(&self) {
        self.0.iter().for_each(|caller| caller.hand_off(runtime::ambient()));
    }
}

/// [`Policy::Upstream`], for an upstream that may outlive the subscriber.
#[inline(always)]
pub fn subscribe_outliving<T: Send + 'static, P: Publisher<T>>(
    upstream: P,
    scope: &mut Scope<'_>,
    prefetch: usize,
) -> (PanicGuard<Child<P::Source>>, KeptStart) {
    scope.with_context(&scope.context().outliving(), |scope| {
        KeptStart::keep(scope, |scope| PanicGuard::new(Child::subscribe(upstream, scope, Policy::Upstream(prefetch))))
    })
}
