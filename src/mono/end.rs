use crate::error::{Error, Result};
use crate::operator::end::{self, Disposable, Subscriber, Subscription};
use crate::plumbing::{IntoFlux, Mono, Publisher};
use crate::runtime::blocking::block_on;
use futures_util::future::BoxFuture;
use futures_util::stream::FusedStream;
use std::time::Duration;

/// # Subscribing
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Starts the pipeline and calls `on_value` with its value; see [`Flux::subscribe`](crate::Flux::subscribe).
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Mono::just(1).subscribe(move |n| send.send(n).unwrap());
    /// assert_eq!(seen.try_recv()?, 1);
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn subscribe(self, on_value: impl FnOnce(T) + Send + 'static) -> Disposable {
        self.subscribe_all(on_value, |error| error.report_unhandled(), || ())
    }

    /// Like [`subscribe`](Self::subscribe), with a callback for each way to end. `on_complete` also follows a value.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, completed) = std::sync::mpsc::channel();
    /// Mono::<i32>::empty().subscribe_all(|_| {}, |_| {}, move || send.send(true).unwrap());
    /// assert!(completed.try_recv()?);
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn subscribe_all(
        self,
        on_value: impl FnOnce(T) + Send + 'static,
        on_error: impl FnOnce(Error) + Send + 'static,
        on_complete: impl FnOnce() + Send + 'static,
    ) -> Disposable {
        let mut on_value = Some(on_value);
        let on_next = move |value| {
            if let Some(on_value) = on_value.take() {
                on_value(value);
            }
        };
        self.into_flux().subscribe_all(on_next, on_error, on_complete)
    }

    /// Subscribes, and gives the subscription as a futures stream of at most one result.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// use futures::TryStreamExt;
    ///
    /// assert_eq!(Mono::just(1).into_stream().try_collect::<Vec<_>>().await?, [1]);
    /// # Ok(()) }
    /// ```
    pub fn into_stream(self) -> impl FusedStream<Item = Result<T>> + Send + Unpin {
        self.into_flux().into_stream()
    }

    /// Waits for the value on this thread. It needs no runtime. An empty `Mono` is a `NoSuchElement` error.
    ///
    /// On an event loop, which is any tokio worker or a thread of `single`, `parallel` or `event_loop`, it fails at
    /// once with [`ErrorKind::BlockingRefused`](crate::ErrorKind::BlockingRefused), unless the loop was built with
    /// [`allow_block`](crate::EventLoopBuilder::allow_block).
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// assert_eq!(Mono::delay(Duration::from_millis(1)).block()?, 0);
    ///
    /// let on_a_loop = Mono::try_from_fn(|| Mono::just(1).block()).subscribe_on(Scheduler::parallel());
    /// assert_eq!(on_a_loop.block().unwrap_err().kind(), ErrorKind::BlockingRefused);
    /// # ok(())
    /// ```
    #[doc(alias("block_on"))]
    #[inline]
    pub fn block(self) -> Result<T> {
        let needs_runtime = !self.0.is_constant();
        block_on(end::required_value(self), None, needs_runtime)
    }

    /// Like [`block`](Self::block), but cancels and fails with a `Timeout` error after `limit`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// assert_eq!(Mono::just(1).block_timeout(Duration::from_secs(60))?, 1);
    /// # ok(())
    /// ```
    pub fn block_timeout(self, limit: Duration) -> Result<T> {
        let needs_runtime = !self.0.is_constant();
        block_on(end::required_value(self), Some(limit), needs_runtime)
    }

    /// Like [`block`](Self::block), with `None` for an empty `Mono`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::<i32>::empty().block_optional()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("blockOptional"))]
    pub fn block_optional(self) -> Result<Option<T>> {
        let needs_runtime = !self.0.is_constant();
        block_on(end::optional_value(self), None, needs_runtime)
    }

    /// Like [`block_timeout`](Self::block_timeout), with `None` for an empty `Mono`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// assert_eq!(Mono::just(1).block_optional_timeout(Duration::from_secs(60))?, Some(1));
    /// # ok(())
    /// ```
    pub fn block_optional_timeout(self, limit: Duration) -> Result<Option<T>> {
        let needs_runtime = !self.0.is_constant();
        block_on(end::optional_value(self), Some(limit), needs_runtime)
    }

    /// Like [`subscribe`](Self::subscribe), for a subscriber that says when it wants the value.
    ///
    /// ```
    /// # use monoflux::*;
    /// struct Forward(std::sync::mpsc::Sender<i32>);
    ///
    /// impl Subscriber<i32> for Forward {
    ///     fn on_next(&mut self, n: i32, _: &Subscription) {
    ///         self.0.send(n).unwrap();
    ///     }
    /// }
    ///
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Mono::just(1).subscribe_with(Forward(send));
    /// assert_eq!(seen.try_recv()?, 1);
    /// # ok(())
    /// ```
    #[doc(alias("subscribeWith"))]
    pub fn subscribe_with(self, subscriber: impl Subscriber<T>) -> Subscription {
        self.into_flux().subscribe_with(subscriber)
    }
}

/// Subscribes at the first poll. An empty `Mono` is a `NoSuchElement` error; see [`Mono::optional`].
///
/// # Cancel safety
///
/// Dropping the future cancels the subscription.
impl<T: Send + 'static, P: Publisher<T>> IntoFuture for Mono<T, P> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'static, Result<T>>;

    #[inline]
    fn into_future(self) -> Self::IntoFuture {
        // Allocating first lets the future be built in place.
        let future = Box::write(Box::new_uninit(), end::required_value(self));
        Box::into_pin(future)
    }
}
