//! A user's futures and streams as sources, which run with the context of their subscription.

use super::{FutureSource, OneShot, leaf, stream_source};
use crate::error::BoxError;
use crate::plumbing::{Context, Publisher, WithContext};
use futures_util::Stream;

#[inline(always)]
pub fn future_source<F: Future>(context: &Context, make: impl FnOnce() -> F) -> FutureSource<WithContext<F>> {
    FutureSource::new(WithContext::start(context, make))
}

/// The future that `make` returns, for the first subscriber.
#[inline]
pub fn future_once<T: Send + 'static, E: Into<BoxError> + Send + 'static, F>(
    make: impl FnOnce() -> F + Send + 'static,
) -> impl Publisher<T>
where
    F: Future<Output = Result<T, E>> + Send + 'static,
{
    let make = OneShot::new(make);
    leaf(move |scope| make.start(|make| future_source(scope.context(), make)))
}

/// The items of `stream`, for the first subscriber.
pub fn stream_once<T: Send + 'static, E: Into<BoxError> + 'static>(
    stream: impl Stream<Item = Result<T, E>> + Send + 'static,
) -> impl Publisher<T> {
    let stream = OneShot::new(stream);
    leaf(move |scope| stream.start(|stream| stream_source(WithContext::start(scope.context(), || stream))))
}
