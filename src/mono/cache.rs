use crate::channel::{Mode, Retention};
use crate::error::Error;
use crate::operator::hot::{Connector, Expiry, Start};
use crate::operator::select::trigger;
use crate::plumbing::{IntoFlux, Mono, Publisher, Shareable, Signal};
use crate::sync::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// # Sharing and caching
///
/// However many subscribe while there is no result, the upstream runs once, as a task of its own. It sees what the
/// subscriber that started it has put in the context with `context_write`, but not what that has inherited from async code.
impl<T: Clone + Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Shows `on_result` each result, with the means to let it expire.
    fn shared(self, start: Start, on_result: impl Fn(Signal<&T>, &Expiry) + Send + Sync + 'static) -> Mono<T> {
        let on_result = Arc::new(on_result);
        let lifetime = move |result: crate::Flux<Signal<T>>, expiry: Expiry| {
            let on_result = on_result.clone();
            result.do_on_next(move |signal| on_result(signal.as_ref(), &expiry)).boxed()
        };
        let connector = Connector::new(
            self.materialize().into_flux().boxed(),
            Mode::replaying(Retention::last(1)),
            Some(Arc::new(lifetime)),
        );
        connector.flux(start).last_if_any().dematerialize().boxed()
    }

    /// Keeps the first result for good, be it a value, an empty completion or an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// let started = Mono::from_fn(std::time::Instant::now).cache();
    /// assert_eq!(started.clone().block()?, started.block()?);
    /// # ok(())
    /// ```
    #[doc(alias("shared", "memoize"))]
    pub fn cache(self) -> Mono<T> {
        self.cache_for(Duration::MAX)
    }

    /// Keeps each result for `ttl`; the next subscriber after that loads another.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let token = Mono::from_fn(tokio::time::Instant::now).cache_for(Duration::from_millis(50));
    /// let first = token.clone().await?;
    /// assert_eq!(token.clone().delay_subscription(Duration::from_millis(40)).await?, first);
    /// assert_ne!(token.delay_subscription(Duration::from_millis(40)).await?, first);
    /// # Ok(()) }
    /// ```
    pub fn cache_for(self, ttl: Duration) -> Mono<T> {
        self.cache_with_ttl(move |_| ttl, move |_| ttl, ttl)
    }

    /// Keeps a value, an error or an empty completion each for its own time. Zero keeps nothing.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let loads = std::sync::atomic::AtomicU32::new(0);
    /// let flaky = Mono::from_fn(move || loads.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    /// let token = flaky.try_map(|n| if n == 0 { Err("down") } else { Ok(n) });
    /// let token = token.cache_with_ttl(|_| Duration::MAX, |_| Duration::ZERO, Duration::ZERO);
    /// assert_eq!(token.retry(1).repeat(1).collect_list().block()?, [1, 1]);
    /// # ok(())
    /// ```
    pub fn cache_with_ttl(
        self,
        for_value: impl Fn(&T) -> Duration + Send + Sync + 'static,
        for_error: impl Fn(&Error) -> Duration + Send + Sync + 'static,
        for_empty: Duration,
    ) -> Mono<T> {
        self.shared(Start::At(1), move |result, expiry| {
            expiry.set(match result {
                Signal::Next(value) => for_value(value),
                Signal::Error(error) => for_error(&error),
                Signal::Complete => for_empty,
            });
        })
    }

    /// Keeps a value until a subscriber finds `is_stale` true of it. An error is not kept; being empty is one.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let token = Mono::from_fn(tokio::time::Instant::now).cache_invalidate_if(|issued| issued.elapsed() > Duration::from_millis(50));
    /// let first = token.clone().await?;
    /// assert_eq!(token.clone().await?, first);
    /// assert_ne!(token.delay_subscription(Duration::from_millis(60)).await?, first);
    /// # Ok(()) }
    /// ```
    #[doc(alias("cacheInvalidateIf"))]
    pub fn cache_invalidate_if(self, is_stale: impl Fn(&T) -> bool + Send + Sync + 'static) -> Mono<T> {
        let latest = Arc::new(Mutex::new(None));
        let keep = latest.clone();
        let cached = self.until_invalid(move |value, expiry| *keep.lock() = Some((value.clone(), expiry.clone())));
        let check = move || {
            let kept: Option<(T, Expiry)> = latest.lock().clone();
            kept.filter(|(value, _)| is_stale(value)).into_iter().for_each(|(_, expiry)| expiry.set(Duration::ZERO));
            cached.clone()
        };
        Mono::defer(check).boxed()
    }

    /// Keeps a value until the source that `invalidate` makes of it emits, completes or fails. An error is not kept;
    /// being empty is one.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let token = Mono::from_fn(tokio::time::Instant::now).cache_invalidate_when(|_| Mono::delay(Duration::from_millis(50)));
    /// let first = token.clone().await?;
    /// assert_eq!(token.clone().await?, first);
    /// assert_ne!(token.delay_subscription(Duration::from_millis(60)).await?, first);
    /// # Ok(()) }
    /// ```
    #[doc(alias("cacheInvalidateWhen"))]
    pub fn cache_invalidate_when<Q: IntoFlux>(self, invalidate: impl Fn(&T) -> Q + Send + Sync + 'static) -> Mono<T> {
        self.until_invalid(move |value, expiry| expiry.set_on(trigger(invalidate(value))))
    }

    fn until_invalid(self, on_value: impl Fn(&T, &Expiry) + Send + Sync + 'static) -> Mono<T> {
        self.single().shared(Self::WHILE_WANTED, move |result, expiry| match result {
            Signal::Next(value) => on_value(value, expiry),
            _ => expiry.set(Duration::ZERO),
        })
    }

    const WHILE_WANTED: Start = Start::Counted { subscribers: 1, grace: Duration::ZERO, keeps_result: true };

    /// Like [`cache`](Self::cache), but cancels the upstream if all subscribers leave before the result.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let call = Mono::delay(Duration::from_millis(10)).share();
    /// assert_eq!(call.clone().take_for(Duration::from_millis(5)).optional().await?, None);
    /// assert_eq!(call.repeat(1).elapsed().collect_list().await?, [(Duration::from_millis(10), 0), (Duration::from_millis(0), 0)]);
    /// # Ok(()) }
    /// ```
    pub fn share(self) -> Mono<T> {
        self.shared(Self::WHILE_WANTED, |_, _| ())
    }

    /// Gives `f` a shared `Mono` that it can use several times, with one subscription upstream for each subscriber.
    ///
    /// ```
    /// # use monoflux::*;
    /// let twice = Mono::from_fn(std::time::Instant::now).publish_with(|now| now.clone().zip_with(now));
    /// assert!(twice.map(|(a, b)| a == b).block()?);
    /// # ok(())
    /// ```
    pub fn publish_with<U: Send + 'static, Q: Publisher<U>>(
        self,
        f: impl FnOnce(Mono<T>) -> Mono<U, Q> + Shareable,
    ) -> Mono<U, impl Publisher<U>> {
        self.transform_deferred_contextual(move |upstream, context| {
            // Only this subscription shares the upstream, so that may see all of its context.
            let whole = context.clone();
            f.clone()(upstream.context_write(move |shared| shared.put_all(&whole)).share())
        })
        .boxed()
    }
}
