//! A pipeline with a consumer that runs once.

use super::into_stream;
use super::value::released;
use crate::error::{BoxError, Error, Result};
use crate::operator::source::around;
use crate::plumbing::{Boxed, Publisher};
use crate::runtime::blocking::block_on;
use crate::runtime::new_awaiter;
use futures_util::{Stream, TryStreamExt};
use pin_project::pin_project;
use std::fmt;
use std::num::NonZeroU64;
use std::pin::Pin;
use std::task::{Context, Poll};

/// The future of a terminal such as [`try_for_each`](crate::Flux::try_for_each), which can also be blocked on.
/// Like a `Mono`, it gives its result after the releases of its pipeline.
///
/// # Cancel safety
///
/// It subscribes at its first poll, and dropping it cancels the subscription and the call that is running.
#[pin_project]
#[must_use = "a terminal does nothing until it is awaited or blocked on"]
pub struct Terminal<F>(#[pin] F);

impl<T, F: Future<Output = Result<T>>> Terminal<F> {
    /// Runs it on this thread, by the rules of [`Mono::block`](crate::Mono::block).
    pub fn block(self) -> Result<T> {
        block_on(self.0, None, true)
    }
}

impl<F: Future> Future for Terminal<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.project().0.poll(cx)
    }
}

impl<F> fmt::Debug for Terminal<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terminal").finish_non_exhaustive()
    }
}

pub fn try_fold<T: Send + 'static, A, E: Into<BoxError> + 'static>(
    items: impl Publisher<T>,
    mut total: A,
    mut combine: impl FnMut(A, T) -> Result<A, E>,
) -> Terminal<impl Future<Output = Result<A>>> {
    let awaiter = new_awaiter();
    let items = items.into_boxed();
    terminal(awaiter, async move {
        let mut items = subscribe(items, awaiter);
        while let Some(item) = items.try_next().await? {
            total = combine(total, item).map_err(Error::new)?;
        }
        Ok(total)
    })
}

pub fn try_for_each_async<T: Send + 'static, E: Into<BoxError> + 'static>(
    items: impl Publisher<T>,
    mut f: impl AsyncFnMut(T) -> Result<(), E>,
) -> Terminal<impl Future<Output = Result<()>>> {
    let awaiter = new_awaiter();
    let items = items.into_boxed();
    terminal(awaiter, async move {
        let mut items = subscribe(items, awaiter);
        while let Some(item) = items.try_next().await? {
            f(item).await.map_err(Error::new)?;
        }
        Ok(())
    })
}

fn subscribe<T: Send + 'static>(items: Boxed<T>, awaiter: NonZeroU64) -> impl Stream<Item = Result<T>> + Send + Unpin {
    let awaited = around(items, move |items, scope| {
        scope.with_context(&scope.context().clone().awaited_by(awaiter), |scope| items.subscribe(scope))
    });
    into_stream(awaited, true)
}

fn terminal<R>(awaiter: NonZeroU64, consume: impl Future<Output = R>) -> Terminal<impl Future<Output = R>> {
    Terminal(async move {
        let outcome = consume.await;
        released(awaiter).await;
        outcome
    })
}
