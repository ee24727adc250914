use crate::error::{Error, ErrorKind};
use crate::operator::flatten::PREFETCH;
use crate::operator::source::in_batches;
use crate::plumbing::{Flux, Publisher};
use futures_util::stream;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, watch};

/// # tokio channels
///
/// Each completes when the last sender is dropped. From an mpsc channel, up to 32 waiting items are taken at a time.
impl<T: Send + 'static> Flux<T> {
    /// Emits what a bounded channel receives. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (sender, receiver) = tokio::sync::mpsc::channel(8);
    /// tokio::spawn(async move { sender.send(1).await });
    /// assert_eq!(Flux::from_receiver(receiver).collect_list().await?, [1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("ReceiverStream"))]
    pub fn from_receiver(mut receiver: mpsc::Receiver<T>) -> Flux<T, impl Publisher<T>> {
        Self::from_stream(in_batches(move |cx, batch| receiver.poll_recv_many(cx, batch, PREFETCH)))
    }

    /// Emits what an unbounded channel receives. A second subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (sender, receiver) = tokio::sync::mpsc::unbounded_channel();
    /// tokio::spawn(async move { sender.send(1) });
    /// assert_eq!(Flux::from_unbounded_receiver(receiver).collect_list().await?, [1]);
    /// # Ok(()) }
    /// ```
    pub fn from_unbounded_receiver(mut receiver: mpsc::UnboundedReceiver<T>) -> Flux<T, impl Publisher<T>> {
        Self::from_stream(in_batches(move |cx, batch| receiver.poll_recv_many(cx, batch, PREFETCH)))
    }

    /// Emits what a broadcast receiver gets, and fails with `Overflow` if it has missed any. A second subscriber gets
    /// an error; to give each its own receiver, call this in [`defer`](Self::defer).
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (sender, receiver) = tokio::sync::broadcast::channel(8);
    /// tokio::spawn(async move { sender.send(1) });
    /// assert_eq!(Flux::from_broadcast(receiver).collect_list().await?, [1]);
    /// # Ok(()) }
    /// ```
    pub fn from_broadcast(receiver: broadcast::Receiver<T>) -> Flux<T, impl Publisher<T>>
    where
        T: Clone,
    {
        Self::try_from_stream(stream::try_unfold(receiver, |mut receiver| async move {
            match receiver.recv().await {
                Ok(item) => Ok(Some((item, receiver))),
                Err(RecvError::Closed) => Ok(None),
                Err(lag) => Err(Error::caused_by(ErrorKind::Overflow, "the subscriber missed items", lag)),
            }
        }))
    }

    /// Gives each subscriber the present value of a watch channel, and then the latest after each change.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (sender, receiver) = tokio::sync::watch::channel(1);
    /// tokio::spawn(async move { sender.send(2) });
    /// assert_eq!(Flux::from_watch(receiver).collect_list().await?, [1, 2]);
    /// # Ok(()) }
    /// ```
    pub fn from_watch(mut receiver: watch::Receiver<T>) -> Flux<T, impl Publisher<T>>
    where
        T: Clone + Sync,
    {
        receiver.mark_changed();
        Self::defer(move || {
            Self::from_stream(stream::unfold(receiver.clone(), |mut receiver| async move {
                receiver.changed().await.ok()?;
                let value = receiver.borrow_and_update().clone();
                Some((value, receiver))
            }))
        })
    }
}
