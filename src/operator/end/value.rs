//! A `Mono` as a future.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::isolate;
use crate::protocol::{IntoFlux, Mono, Publisher, Source, Tally};
use crate::scheduler::blocking::root_context;
use futures::FutureExt;
use std::future::poll_fn;
use std::pin::pin;

/// Subscribes at its first poll.
#[inline]
pub async fn optional_value<T: Send + 'static>(mono: Mono<T, impl Publisher<T>>) -> Result<Option<T>> {
    let mut source = pin!(isolate(mono.into_flux().0, &root_context(), 0));
    poll_fn(|cx| source.as_mut().poll_next(Tally::fresh().turn(cx.waker()))).await.transpose()
}

#[inline]
pub fn required_value<T: Send + 'static>(mono: Mono<T, impl Publisher<T>>) -> impl Future<Output = Result<T>> + Send {
    optional_value(mono).map(|value| value?.ok_or_else(no_value))
}

#[cold]
fn no_value() -> Error {
    Error::of_kind(ErrorKind::NoSuchElement, "the source completed without a value; `optional()` gives `None` instead")
}
