use crate::operator::source;
use crate::plumbing::{Context, Flux, IntoFlux, Publisher, Shareable};

impl<T: Send + 'static> Flux<T> {
    /// Like [`defer`](Self::defer), with the subscriber's [`Context`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let pages = Flux::defer_contextual(|context| Flux::range(1, *context.get::<i32>().unwrap_or(&1)));
    /// assert_eq!(pages.context_write(|context| context.put(2)).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("deferContextual"))]
    #[inline]
    pub fn defer_contextual<Q: IntoFlux<Item = T>>(
        make: impl Fn(&Context) -> Q + Send + Sync + 'static,
    ) -> Flux<T, impl Publisher<T>> {
        Flux::new(source::defer(move |context| make(context).into_flux().0))
    }
}

/// # Context
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Changes the [`Context`] that everything *upstream* of this call sees.
    ///
    /// ```
    /// # use monoflux::*;
    /// let locale = Flux::defer_contextual(|context| Flux::from_iter(context.get::<&str>().copied()));
    /// assert_eq!(locale.context_write(|context| context.put("de")).collect_list().block()?, ["de"]);
    /// # ok(())
    /// ```
    #[doc(alias("contextWrite"))]
    pub fn context_write(self, rewrite: impl FnOnce(Context) -> Context + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(source::context_write(rewrite))
    }

    /// Like [`transform_deferred`](Self::transform_deferred), with the subscriber's [`Context`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let page = Flux::range(1, 9).transform_deferred_contextual(|all, context| all.take(*context.get().unwrap()));
    /// assert_eq!(page.context_write(|context| context.put(2_usize)).collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("transformDeferredContextual"))]
    pub fn transform_deferred_contextual<Q: IntoFlux>(
        self,
        f: impl Fn(Flux<T>, &Context) -> Q + Send + Sync + 'static,
    ) -> Flux<Q::Item, impl Publisher<Q::Item>> {
        let upstream = self.boxed();
        Flux::defer_contextual(move |context| f(upstream.clone(), context)).boxed()
    }
}
