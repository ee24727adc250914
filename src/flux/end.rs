use crate::error::{BoxError, Error, Result};
use crate::operator::end::{self, Disposable, Subscriber, Subscription};
use crate::plumbing::{Context, Flux, Mono, Publisher};
use crate::runtime::blocking::block_on;
use futures_util::stream::{FusedStream, StreamExt};
use std::time::Duration;

/// # Subscribing
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Starts the pipeline and calls `on_next` with each item.
    ///
    /// It runs on the caller until it first has to wait, then as a task of the caller's runtime, with which it ends,
    /// or on [`Scheduler::parallel`](crate::Scheduler::parallel). A pipeline that never waits becomes a task after a
    /// second, or after 50 ms on an event loop, so that it can be disposed of.
    ///
    /// An error or a panic is reported once, through `tracing` or, if nothing listens there, on standard error.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::range(1, 3).subscribe(move |n| send.send(n).unwrap());
    /// assert_eq!(Vec::from_iter(seen), [1, 2, 3]);
    /// ```
    #[track_caller]
    pub fn subscribe(self, on_next: impl FnMut(T) + Send + 'static) -> Disposable {
        end::subscribe(self.0, &Context::new(), on_next, end::report_failure)
    }

    /// Like [`subscribe`](Self::subscribe), with a callback for each way to end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::<i32>::error("boom").subscribe_all(|_| {}, move |error| send.send(error).unwrap(), || {});
    /// assert_eq!(seen.recv()?.to_string(), "boom");
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn subscribe_all(
        self,
        on_next: impl FnMut(T) + Send + 'static,
        on_error: impl FnOnce(Error) + Send + 'static,
        on_complete: impl FnOnce() + Send + 'static,
    ) -> Disposable {
        end::subscribe(self.0, &Context::new(), on_next, move |end| end.map_or_else(on_error, |()| on_complete()))
    }

    /// Subscribes, and gives the subscription as a futures stream. Nothing follows an `Err`; dropping it cancels.
    ///
    /// Work in flight, such as `flat_map`'s inners, goes on while the consumer is busy between two items.
    ///
    /// # Cancel safety
    ///
    /// Dropping a `next()` future loses no item.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// use futures::StreamExt;
    ///
    /// let mut numbers = Flux::just(1).into_stream();
    /// assert_eq!(numbers.next().await.transpose()?, Some(1));
    /// assert!(numbers.next().await.is_none());
    /// # Ok(()) }
    /// ```
    pub fn into_stream(self) -> impl FusedStream<Item = Result<T>> + Send + Unpin {
        end::into_stream(self.0, false)
    }

    /// Waits for the first item and cancels the rest, by the rules of [`Mono::block`].
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(5, 100).block_first()?, 5);
    /// # ok(())
    /// ```
    #[doc(alias("blockFirst"))]
    pub fn block_first(self) -> Result<T> {
        self.next().block()
    }

    /// Like [`block_first`](Self::block_first), but cancels and fails after `limit`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// assert_eq!(Flux::just(5).block_first_timeout(Duration::from_secs(60))?, 5);
    /// # ok(())
    /// ```
    pub fn block_first_timeout(self, limit: Duration) -> Result<T> {
        self.next().block_timeout(limit)
    }

    /// Waits for completion and gives the last item, by the rules of [`Mono::block`].
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).block_last()?, 3);
    /// # ok(())
    /// ```
    #[doc(alias("blockLast"))]
    pub fn block_last(self) -> Result<T> {
        self.last_if_any().block()
    }

    /// Like [`block_last`](Self::block_last), but cancels and fails after `limit`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let outcome = Flux::interval(Duration::from_millis(1)).block_last_timeout(Duration::from_millis(5));
    /// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
    /// ```
    pub fn block_last_timeout(self, limit: Duration) -> Result<T> {
        self.last_if_any().block_timeout(limit)
    }

    /// Like [`subscribe`](Self::subscribe), for a subscriber that says how many items it wants.
    ///
    /// ```
    /// # use monoflux::*;
    /// struct TwoOnly(std::sync::mpsc::Sender<i32>);
    ///
    /// impl Subscriber<i32> for TwoOnly {
    ///     fn on_subscribe(&mut self, subscription: &Subscription) {
    ///         subscription.request(2);
    ///     }
    ///     fn on_next(&mut self, n: i32, _: &Subscription) {
    ///         self.0.send(n).unwrap();
    ///     }
    /// }
    ///
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::range(1, 9).subscribe_with(TwoOnly(send)).cancel();
    /// assert_eq!(Vec::from_iter(seen), [1, 2]);
    /// ```
    #[doc(alias("subscribeWith"))]
    pub fn subscribe_with(self, subscriber: impl Subscriber<T>) -> Subscription {
        end::subscribe_with(self.0, subscriber)
    }

    /// An iterator that waits for each item, by the rules of [`Mono::block`]. It subscribes when first asked, nothing
    /// follows an `Err`, and dropping it cancels.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers: Result<Vec<i32>> = Flux::range(1, 3).blocking_iter().collect();
    /// assert_eq!(numbers?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("toIterable", "toStream", "block_on_stream"))]
    pub fn blocking_iter(self) -> impl Iterator<Item = Result<T>> + Send {
        let (mut recipe, mut stream) = (Some(self), None);
        std::iter::from_fn(move || {
            if recipe.is_none() && stream.is_none() {
                return None;
            }
            let next = async {
                stream = stream.take().or_else(|| recipe.take().map(|flux| end::into_stream(flux.0, true)));
                stream.as_mut()?.next().await
            };
            let next = block_on(async { next.await.transpose() }, None, true).transpose();
            if !matches!(next, Some(Ok(_))) {
                (recipe, stream) = (None, None);
            }
            next
        })
    }

    /// Sends each item into a futures `Sink`, closes it on completion, and gives `()`. After an error the items before
    /// it are flushed. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// use futures::StreamExt;
    ///
    /// let (sender, received) = futures::channel::mpsc::unbounded();
    /// Flux::range(1, 3).forward(sender).await?;
    /// assert_eq!(received.collect::<Vec<_>>().await, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    pub fn forward<K: futures_util::Sink<T, Error: Into<BoxError>> + Send + 'static>(
        self,
        sink: K,
    ) -> Mono<(), impl Publisher<()>> {
        Mono::new(end::forward(self.0, sink))
    }
}
