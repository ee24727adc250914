//! Sources and operators that are written as straight-line async code.

/// A cold [`Flux`](crate::Flux) of what a block of async code yields.
///
/// The block may use `yield`, `.await`, and `?` on any error; `Err(error)?` fails it and `return` completes it. It runs
/// once for each subscription, with its own clone of all that it captures, and is paused at each `yield` until the next
/// item is wanted. Cancelling drops it where it stands. It runs where any source would, with the subscriber's
/// [`Context`](crate::Context).
///
/// ```
/// # use monoflux::*;
/// fn numbers(text: String) -> Flux<i32> {
///     flux! {
///         for word in text.split(' ') {
///             tokio::task::yield_now().await;
///             yield word.parse::<i32>()?;
///         }
///     }
/// }
/// assert_eq!(numbers("1 2".into()).repeat(1).collect_list().block()?, [1, 2, 1, 2]);
/// # ok(())
/// ```
///
/// It is built on async-stream, which does not see a `?` among the arguments of another macro: bind such a value with
/// `let` first.
#[doc(alias("flow", "stream", "try_stream", "generator"))]
#[macro_export]
macro_rules! flux {
    ($($body:tt)*) => {
        $crate::__private::flux(move || $crate::__private::try_stream! { $($body)* })
    };
}

/// A cold [`Mono`](crate::Mono) of what a block of async code gives.
///
/// The block may use `.await`, and `?` on any error, and ends with `Ok(value)`. It runs once for each subscription, with
/// its own clone of all that it captures, so it can be retried. It runs where any source would, with the subscriber's
/// [`Context`](crate::Context).
///
/// ```
/// # use monoflux::*;
/// fn doubled(text: Mono<String>) -> Mono<i32> {
///     mono! {
///         let number: i32 = text.await?.parse()?;
///         Ok(number * 2)
///     }
/// }
/// assert_eq!(doubled(Mono::just("21".into())).retry(3).block()?, 42);
/// # ok(())
/// ```
#[macro_export]
macro_rules! mono {
    ($($body:tt)*) => {
        $crate::__private::mono(move || async move { $($body)* })
    };
}

/// The argument of [`Flux::transform_async`](crate::Flux::transform_async): a block as in [`flux!`], which also reads an
/// [`Upstream`](crate::Upstream).
///
/// ```
/// # use monoflux::*;
/// let pairs = Flux::range(1, 5).transform_async(operator!(|numbers| {
///     while let (Some(a), Some(b)) = (numbers.try_next().await?, numbers.try_next().await?) {
///         yield (a, b);
///     }
/// }));
/// assert_eq!(pairs.collect_list().block()?, [(1, 2), (3, 4)]);
/// # ok(())
/// ```
#[macro_export]
macro_rules! operator {
    (|$upstream:ident| { $($body:tt)* }) => {
        move |#[allow(unused_mut)] mut $upstream| $crate::__private::failing($crate::__private::try_stream! { $($body)* })
    };
}

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod private {
    use crate::error::{BoxError, Error};
    use crate::operator::source::{future_source, leaf, stream_source};
    use crate::plumbing::{Flux, Mono, Shareable, WithContext};
    use futures_util::{Stream, TryFutureExt, TryStreamExt};

    pub use async_stream::try_stream;

    /// What `?` converts to. [`Error`] is an error itself, and so cannot have this conversion.
    pub struct AnyError(Error);

    impl<E: Into<BoxError> + 'static> From<E> for AnyError {
        fn from(error: E) -> Self {
            Self(Error::new(error))
        }
    }

    pub fn failing<T>(stream: impl Stream<Item = Result<T, AnyError>>) -> impl Stream<Item = Result<T, Error>> {
        stream.map_err(|AnyError(error)| error)
    }

    pub fn flux<T: Send + 'static, S>(make: impl FnOnce() -> S + Shareable) -> Flux<T>
    where
        S: Stream<Item = Result<T, AnyError>> + Send + 'static,
    {
        Flux::new(leaf(move |scope| stream_source(WithContext::start(scope.context(), || failing(make()))))).boxed()
    }

    pub fn mono<T: Send + 'static, F>(make: impl FnOnce() -> F + Shareable) -> Mono<T>
    where
        F: Future<Output = Result<T, AnyError>> + Send + 'static,
    {
        Mono::new(leaf(move |scope| future_source(scope.context(), || make().map_err(|AnyError(error)| error)))).boxed()
    }
}
