use crate::operator::source;
use crate::plumbing::{Context, Mono, Publisher, Shareable};

impl<T: Send + 'static> Mono<T> {
    /// Like [`defer`](Self::defer), with the subscriber's [`Context`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let is_empty = Mono::defer_contextual(|context| Mono::just(context.is_empty()));
    /// assert!(is_empty.block()?);
    /// # ok(())
    /// ```
    #[doc(alias("deferContextual"))]
    pub fn defer_contextual<Q: Publisher<T>>(
        make: impl Fn(&Context) -> Mono<T, Q> + Send + Sync + 'static,
    ) -> Mono<T, impl Publisher<T>> {
        Mono::new(source::defer(move |context| make(context).0))
    }
}

/// # Context
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Changes the [`Context`] that everything *upstream* of this call sees.
    ///
    /// ```
    /// # use monoflux::*;
    /// let locale = Mono::defer_contextual(|context| Mono::just(context.get::<&str>().copied()));
    /// assert_eq!(locale.context_write(|context| context.put("de")).block()?, Some("de"));
    /// # ok(())
    /// ```
    #[doc(alias("contextWrite"))]
    pub fn context_write(self, rewrite: impl FnOnce(Context) -> Context + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(source::context_write(rewrite))
    }

    /// Like [`transform_deferred`](Self::transform_deferred), with the subscriber's [`Context`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let scaled = Mono::just(2).transform_deferred_contextual(|mono, context| {
    ///     let factor = *context.get::<i32>().unwrap_or(&1);
    ///     mono.map(move |n| n * factor)
    /// });
    /// assert_eq!(scaled.context_write(|context| context.put(10)).block()?, 20);
    /// # ok(())
    /// ```
    #[doc(alias("transformDeferredContextual"))]
    pub fn transform_deferred_contextual<U: Send + 'static, Q: Publisher<U>>(
        self,
        f: impl Fn(Mono<T>, &Context) -> Mono<U, Q> + Send + Sync + 'static,
    ) -> Mono<U, impl Publisher<U>> {
        let upstream = self.boxed();
        Mono::defer_contextual(move |context| f(upstream.clone(), context)).boxed()
    }
}
