use crate::operator::source;
use crate::protocol::{Context, Mono, Publisher, Shareable};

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
}
