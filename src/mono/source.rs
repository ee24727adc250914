use crate::error::BoxError;
use crate::operator::source::{self, AlwaysOk, LazyArc, future_once, future_source, leaf, one_shot};
use crate::plumbing::{BoxSource, Flux, IntoFlux, Mono, Publisher};
use crate::runtime::Scheduler;
use futures_util::{Stream, future};
use std::convert::Infallible;
use tokio::sync::oneshot;

/// # Sources
impl<T: Send + 'static> Mono<T> {
    /// Gives `value`, a clone for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(7).block()?, 7);
    /// # ok(())
    /// ```
    #[inline]
    pub fn just(value: T) -> Self
    where
        T: Clone, // `Mono::once` takes a value that is not
    {
        Flux::just(value).assume_mono()
    }

    /// Completes without a value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().block_optional()?, None);
    /// # ok(())
    /// ```
    #[inline]
    pub fn empty() -> Self {
        Flux::empty().assume_mono()
    }

    /// Fails with `error`, which may be any error or a message.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::error("boom").block().unwrap_err().to_string(), "boom");
    /// ```
    pub fn error(error: impl Into<BoxError> + 'static) -> Self {
        Flux::error(error).assume_mono()
    }

    /// Never gives a value and never ends.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// assert_eq!(Mono::<i32>::never().block_timeout(Duration::from_millis(1)).unwrap_err().kind(), ErrorKind::Timeout);
    /// ```
    pub fn never() -> Self {
        Flux::never().assume_mono()
    }

    /// Like [`just`](Self::just) for a value that cannot be cloned. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// struct Socket(u16);
    /// let open = |port| if port > 0 { Mono::once(Socket(port)) } else { Mono::empty() };
    /// assert_eq!(open(80).block()?.0, 80);
    /// # ok(())
    /// ```
    #[inline]
    pub fn once(value: T) -> Self {
        Mono::new(one_shot(value, |value| BoxSource::Ready(Some(value)))).boxed()
    }

    /// Calls `f` for each subscriber. If it blocks, follow it with `subscribe_on(Scheduler::bounded_elastic())`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::from_fn(|| 6 * 7).block()?, 42);
    /// # ok(())
    /// ```
    #[doc(alias("fromCallable", "fromSupplier", "lazy"))]
    #[inline]
    pub fn from_fn(f: impl Fn() -> T + Send + Sync + 'static) -> Mono<T, impl Publisher<T>> {
        Self::try_from_fn(move || Ok::<T, Infallible>(f()))
    }

    /// Like [`from_fn`](Self::from_fn), and fails if `f` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// let text = Mono::try_from_fn(|| std::fs::read_to_string("/no/such/file"));
    /// assert!(text.block().unwrap_err().downcast_ref::<std::io::Error>().is_some());
    /// ```
    #[inline]
    pub fn try_from_fn<E: Into<BoxError> + Send + 'static>(
        f: impl Fn() -> Result<T, E> + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        let f = LazyArc::new(f);
        Mono::new(leaf(move |scope| future_source(scope.context(), || future::lazy(move |_| f.into_handle()()))))
    }

    /// Gives the output of a future. A second subscriber gets an error; see [`defer`](Self::defer).
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::from_future(async { 42 }).block()?, 42);
    /// # ok(())
    /// ```
    #[doc(alias("fromFuture"))]
    #[inline]
    pub fn from_future(future: impl Future<Output = T> + Send + 'static) -> Mono<T, impl Publisher<T>> {
        Self::try_from_future(AlwaysOk(future))
    }

    /// Like [`from_future`](Self::from_future), and fails if the future does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::try_from_future(async { "42".parse::<i32>() }).block()?, 42);
    /// # ok(())
    /// ```
    #[inline]
    pub fn try_from_future<E: Into<BoxError> + Send + 'static>(
        future: impl Future<Output = Result<T, E>> + Send + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        Mono::new(future_once(move || future))
    }

    /// Gives the first item of a futures stream, if any. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::from_stream(futures::stream::iter([4, 5])).block()?, 4);
    /// # ok(())
    /// ```
    pub fn from_stream(stream: impl Stream<Item = T> + Send + 'static) -> Mono<T, impl Publisher<T>> {
        Flux::from_stream(stream).next()
    }

    /// Calls `make` for each subscriber, and subscribes to what it returns.
    ///
    /// ```
    /// # use monoflux::*;
    /// let answer = Mono::defer(|| Mono::from_future(async { 42 }));
    /// assert_eq!(answer.clone().zip_with(answer).block()?, (42, 42));
    /// # ok(())
    /// ```
    #[inline]
    pub fn defer<Q: Publisher<T>>(make: impl Fn() -> Mono<T, Q> + Send + Sync + 'static) -> Mono<T, impl Publisher<T>> {
        Mono::new(source::defer(move |_| make().0))
    }

    /// Gives the value of `Some`, and is empty for `None`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just_or_empty(None::<i32>).block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("justOrEmpty"))]
    #[inline]
    pub fn just_or_empty(value: Option<T>) -> Self
    where
        T: Clone,
    {
        value.map_or_else(Self::empty, Self::just)
    }

    /// Fails with the error that `make` returns for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::error_with(|| "boom").block().unwrap_err().to_string(), "boom");
    /// ```
    pub fn error_with<E: Into<BoxError> + 'static>(
        make: impl Fn() -> E + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        Flux::error_with(make).assume_mono()
    }

    /// Gives the output of the future that `make` returns for each subscriber, so it can be retried.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::from_future_fn(|| async { 7 }).repeat(1).collect_list().block()?, [7, 7]);
    /// # ok(())
    /// ```
    pub fn from_future_fn<F: Future<Output = T> + Send + 'static>(
        make: impl Fn() -> F + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        Self::try_from_future_fn(move || AlwaysOk(make()))
    }

    /// Like [`from_future_fn`](Self::from_future_fn), and fails if the future does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::try_from_future_fn(|| async { "7".parse::<i32>() }).retry(3).block()?, 7);
    /// # ok(())
    /// ```
    pub fn try_from_future_fn<E: Into<BoxError> + Send + 'static, F>(
        make: impl Fn() -> F + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>>
    where
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        let make = LazyArc::new(make);
        Mono::new(leaf(move |scope| future_source(scope.context(), || make.into_handle()())))
    }

    /// Calls a function that blocks on [`Scheduler::bounded_elastic`], for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = Mono::from_blocking(|| std::thread::current().name().map(String::from));
    /// assert!(thread.block()?.is_some_and(|name| name.starts_with("bounded-elastic-")));
    /// # ok(())
    /// ```
    #[doc(alias("spawn_blocking"))]
    pub fn from_blocking(f: impl Fn() -> T + Send + Sync + 'static) -> Mono<T, impl Publisher<T>> {
        Self::from_fn(f).subscribe_on(Scheduler::bounded_elastic())
    }

    /// Like [`from_blocking`](Self::from_blocking), and fails if `f` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Mono::try_from_blocking(|| std::fs::read("/no/such/file")).block().is_err());
    /// ```
    pub fn try_from_blocking<E: Into<BoxError> + Send + 'static>(
        f: impl Fn() -> Result<T, E> + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        Self::try_from_fn(f).subscribe_on(Scheduler::bounded_elastic())
    }

    /// Gives what a tokio oneshot channel receives, and fails if its sender is dropped. A second subscriber gets an
    /// error.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (sender, receiver) = tokio::sync::oneshot::channel();
    /// sender.send(7).unwrap();
    /// assert_eq!(Mono::from_oneshot(receiver).block()?, 7);
    /// # ok(())
    /// ```
    pub fn from_oneshot(receiver: oneshot::Receiver<T>) -> Mono<T, impl Publisher<T>> {
        Self::try_from_future(receiver)
    }

    /// Runs `source`, drops its items, and keeps its end.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::ignore_elements(Flux::range(1, 3)).block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("ignoreElements"))]
    pub fn ignore_elements(source: impl IntoFlux<Item = T>) -> Mono<T, impl Publisher<T>> {
        source.into_flux().ignore_elements()
    }
}

impl Mono<()> {
    /// Calls `action` for each subscriber, and gives `()`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ran) = std::sync::mpsc::channel();
    /// Mono::from_action(move || send.send(true).unwrap()).block()?;
    /// assert!(ran.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("fromRunnable"))]
    pub fn from_action(action: impl Fn() + Send + Sync + 'static) -> Mono<(), impl Publisher<()>> {
        Self::from_fn(action)
    }
}
