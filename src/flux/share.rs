use super::connectable::{Connectable, ConnectableFlux};
use crate::channel::{BACKLOG, Mode, Retention};
use crate::operator::end::Disposable;
use crate::operator::hot::{Connector, Lifetime, Start};
use crate::operator::positive;
use crate::operator::source::publisher;
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};
use crate::sync::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// # Sharing and caching
///
/// The subscribers share one subscription to the upstream, which runs as a task of its own. It sees what the subscriber
/// that started it has put in the context with `context_write`, but not what that has inherited from async code.
///
/// Each subscriber gets a clone of each item. One that is 256 items behind holds the upstream back, unless everything is
/// kept anyway.
impl<T: Clone + Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Shares the items from the moment of subscription on, once connected. Up to 256 items that come while nobody
    /// is subscribed wait for the next subscriber. If none can come, because every handle has been dropped, the
    /// upstream is cancelled there.
    ///
    /// ```text
    /// upstream  -1-2-3|
    /// first     -1-2-3|
    /// second       --3|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::range(1, 2).publish();
    /// numbers.connect();
    /// assert_eq!(numbers.collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("multicast"))]
    pub fn publish(self) -> ConnectableFlux<T> {
        Flux::new(Connectable(Connector::new(self.boxed(), Mode::buffered(BACKLOG), None)))
    }

    /// Gives `f` a shared `Flux` that it can use several times. For each subscriber the upstream is subscribed to
    /// once, after what `f` returns has been, and cancelled when that ends. Read any later, the shared `Flux` fails
    /// with `Abandoned`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let steps = Flux::from_iter([1, 4, 9]).publish_with(|all| all.clone().zip_with(all.skip(1)));
    /// assert_eq!(steps.map(|(a, b)| b - a).collect_list().block()?, [3, 5]);
    /// # ok(())
    /// ```
    pub fn publish_with<Q: IntoFlux>(
        self,
        f: impl FnOnce(Flux<T>) -> Q + Shareable,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        let upstream = self.boxed();
        let subscribe = publisher(move |scope| {
            let connector = Connector::new(upstream, Mode::buffered(BACKLOG), None);
            let connection = Arc::new(Mutex::new(None::<Disposable>));
            let kept = connection.clone();
            let disconnect = move |_| kept.lock().iter().for_each(Disposable::dispose);
            let source = f(connector.flux(Start::Once)).into_flux().do_finally(disconnect).0.subscribe(scope);
            let running = connector.connect_for_subscribers(scope.context());
            *connection.lock() = Some(running);
            source
        });
        Flux::new(subscribe).boxed()
    }

    /// Subscribes upstream at the first subscriber, and cancels when the last has left. After that, or after the
    /// end, a subscriber starts it afresh.
    ///
    /// ```text
    /// upstream  -1-2-3-4
    /// first     -1-2!
    /// second      -2-3!
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).share();
    /// let late = ticks.clone().delay_subscription(Duration::from_millis(15));
    /// assert_eq!(ticks.zip_with(late).take(2).collect_list().await?, [(0, 1), (1, 2)]);
    /// # Ok(()) }
    /// ```
    pub fn share(self) -> Flux<T> {
        self.publish().ref_count(1)
    }

    /// The first item, shared and then kept; see [`Mono::share`].
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let first = Flux::interval(Duration::from_millis(10)).share_next();
    /// assert_eq!(first.repeat(1).elapsed().collect_list().await?, [(Duration::from_millis(10), 0), (Duration::from_millis(0), 0)]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("shareNext"))]
    pub fn share_next(self) -> Mono<T> {
        self.next().share()
    }

    /// Like [`publish`](Self::publish), but keeps all items, without bound, and the end for later subscribers.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::range(1, 3).replay();
    /// numbers.connect();
    /// assert_eq!(numbers.repeat(1).collect_list().block()?, [1, 2, 3, 1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn replay(self) -> ConnectableFlux<T> {
        self.replay_last(usize::MAX)
    }

    /// Like [`replay`](Self::replay), keeping the last `count` items.
    ///
    /// ```
    /// # use monoflux::*;
    /// let numbers = Flux::range(1, 3).replay_last(2);
    /// numbers.connect();
    /// assert_eq!(numbers.collect_list().block()?, [2, 3]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[track_caller]
    pub fn replay_last(self, count: usize) -> ConnectableFlux<T> {
        self.replay_last_for(count, Duration::MAX)
    }

    /// Like [`replay`](Self::replay), keeping each item for `ttl`. When the end is that old, the next connection
    /// starts afresh.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).replay_for(Duration::from_millis(12)).auto_connect(0);
    /// assert_eq!(ticks.delay_subscription(Duration::from_millis(35)).next().await?, 2);
    /// # Ok(()) }
    /// ```
    pub fn replay_for(self, ttl: Duration) -> ConnectableFlux<T> {
        self.replay_last_for(usize::MAX, ttl)
    }

    /// [`replay_last`](Self::replay_last) and [`replay_for`](Self::replay_for) in one.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let ticks = Flux::interval(Duration::from_millis(10)).replay_last_for(2, Duration::from_millis(100)).auto_connect(0);
    /// assert_eq!(ticks.delay_subscription(Duration::from_millis(35)).next().await?, 1);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[track_caller]
    pub fn replay_last_for(self, count: usize, ttl: Duration) -> ConnectableFlux<T> {
        let lifetime: Lifetime<T> =
            Arc::new(move |upstream, expiry| upstream.do_on_terminate(move || expiry.set(ttl)).boxed());
        let mode =
            Mode { keeps_result: true, ..Mode::replaying(Retention { count: positive("count", count), age: ttl }) };
        Flux::new(Connectable(Connector::new(self.boxed(), mode, Some(lifetime))))
    }

    /// Subscribes upstream at the first subscriber, once, and gives everyone all items and the end, an error too. It
    /// keeps them without bound.
    ///
    /// ```
    /// # use monoflux::*;
    /// let rolls = Flux::generate(|sink| sink.next(std::time::Instant::now())).take(2).cache();
    /// assert_eq!(rolls.clone().collect_list().block()?, rolls.collect_list().block()?);
    /// # ok(())
    /// ```
    #[doc(alias("shareReplay", "memoize"))]
    pub fn cache(self) -> Flux<T> {
        self.cache_last(usize::MAX)
    }

    /// Like [`cache`](Self::cache); a late subscriber starts from the last `count` items.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).cache_last(1).repeat(1).collect_list().block()?, [1, 2, 3, 3]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[track_caller]
    pub fn cache_last(self, count: usize) -> Flux<T> {
        self.cache_last_for(count, Duration::MAX)
    }

    /// Like [`cache`](Self::cache), keeping each item for `ttl`. When the end is that old, a subscriber starts afresh.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let loads = Flux::just(1).delay_elements(Duration::from_millis(10)).cache_for(Duration::from_millis(50));
    /// let took = |wait| loads.clone().elapsed().delay_subscription(Duration::from_millis(wait)).next();
    /// assert_eq!([took(0).await?.0, took(20).await?.0, took(40).await?.0], [Duration::from_millis(10), Duration::from_millis(0), Duration::from_millis(10)]);
    /// # Ok(()) }
    /// ```
    pub fn cache_for(self, ttl: Duration) -> Flux<T> {
        self.cache_last_for(usize::MAX, ttl)
    }

    /// [`cache_last`](Self::cache_last) and [`cache_for`](Self::cache_for) in one.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// assert_eq!(Flux::range(1, 3).cache_last_for(1, Duration::from_millis(50)).repeat(1).collect_list().await?, [1, 2, 3, 3]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[track_caller]
    pub fn cache_last_for(self, count: usize, ttl: Duration) -> Flux<T> {
        self.replay_last_for(count, ttl).auto_connect(1)
    }
}
