use crate::operator::end::Disposable;
use crate::operator::hot::{Connector, Start};
use crate::operator::positive;
use crate::plumbing::{BoxSource, Context, Flux, Publisher, Scope};
use std::sync::Arc;
use std::time::Duration;

/// A `Flux` whose subscribers share one subscription to its upstream, which starts at [`connect`](Flux::connect).
pub type ConnectableFlux<T> = Flux<T, Connectable<T>>;

pub struct Connectable<T>(pub(super) Arc<Connector<T>>);

impl<T> Clone for Connectable<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Publisher<T> for Connectable<T> {
    type Source = BoxSource<T>;

    fn subscribe(self, scope: &mut Scope<'_>) -> BoxSource<T> {
        self.0.flux(Start::Manually).0.subscribe(scope)
    }

    fn announce(&self, _: &mut Scope<'_>) {}
}

/// # Connecting
impl<T: Send + 'static> ConnectableFlux<T> {
    /// Subscribes upstream, unless that has been done. Disposing of the result cancels it, and fails the subscribers
    /// with [`Abandoned`](crate::ErrorKind::Abandoned); a later call then connects afresh.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// use futures::TryStreamExt;
    ///
    /// let numbers = Flux::range(1, 3).publish();
    /// let (first, second) = (numbers.clone().into_stream(), numbers.clone().into_stream());
    /// numbers.connect();
    /// assert_eq!(first.try_collect::<Vec<_>>().await?, [1, 2, 3]);
    /// assert_eq!(second.try_collect::<Vec<_>>().await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    pub fn connect(&self) -> Disposable {
        self.0.0.connect(&Context::new())
    }

    /// Connects at the `subscribers`th subscription, or now if that is zero, and stays connected when they leave.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::range(1, 2).publish().auto_connect(2);
    /// assert_eq!(numbers.clone().zip_with(numbers).collect_list().block()?, [(1, 1), (2, 2)]);
    /// # ok(())
    /// ```
    #[doc(alias("autoConnect"))]
    pub fn auto_connect(self, subscribers: usize) -> Flux<T> {
        if subscribers == 0 {
            self.connect();
        }
        self.0.0.flux(Start::At(subscribers))
    }

    /// Connects when there are `subscribers`, and cancels the upstream when the last has left. Later ones start afresh.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).publish().ref_count(1).take(2);
    /// assert_eq!(ticks.repeat(1).collect_list().await?, [0, 1, 0, 1]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `subscribers` is zero.
    #[doc(alias("refCount"))]
    #[track_caller]
    pub fn ref_count(self, subscribers: usize) -> Flux<T> {
        self.ref_count_grace(subscribers, Duration::ZERO)
    }

    /// Like [`ref_count`](Self::ref_count), but stays connected for `grace`, in case another subscriber comes.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).publish().ref_count_grace(1, Duration::from_millis(5)).take(2);
    /// assert_eq!(ticks.repeat(1).collect_list().await?, [0, 1, 2, 3]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `subscribers` is zero.
    #[track_caller]
    pub fn ref_count_grace(self, subscribers: usize, grace: Duration) -> Flux<T> {
        self.0.0.flux(Start::Counted { subscribers: positive("subscribers", subscribers), grace, keeps_result: false })
    }
}
