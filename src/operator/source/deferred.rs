//! Recipes that are chosen, or given another context, at subscription.

use super::LazyArc;
use crate::plumbing::{Context, Operator, Publisher, Scope, Shareable, Source, Subscribed};

#[inline]
pub fn defer<T, P: Publisher<T>>(make: impl Fn(&Context) -> P + Send + Sync + 'static) -> impl Publisher<T> {
    Defer(LazyArc::new(make))
}

struct Defer<F>(LazyArc<F>);

impl<F> Clone for Defer<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, P: Publisher<T>, F: Fn(&Context) -> P + Send + Sync + 'static> Publisher<T> for Defer<F> {
    type Source = P::Source;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> P::Source {
        self.0.into_handle()(scope.context()).subscribe(scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        scope.place_later();
    }

    #[inline]
    fn subscribe_boxed(self, scope: &mut Scope<'_>) -> Subscribed<T> {
        self.0.into_handle()(scope.context()).subscribe_boxed(scope)
    }
}

pub fn context_write<T: Send + 'static>(
    rewrite: impl FnOnce(Context) -> Context + Shareable,
) -> impl Operator<T, Out = T> {
    ContextWrite(rewrite)
}

#[derive(Clone)]
struct ContextWrite<F>(F);

impl<T: Send + 'static, F: FnOnce(Context) -> Context + Shareable> Operator<T> for ContextWrite<F> {
    type Out = T;
    type Source<S: Source<Item = T>> = S;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> P::Source {
        let context = scope.context().rewritten(self.0);
        scope.with_context(&context, |scope| upstream.subscribe(scope))
    }
}
