//! Recipes that are chosen, or given another context, at subscription.

use super::{LazyArc, publisher};
use crate::plumbing::{Context, Operator, Publisher, Scope, Shareable, Source};

#[inline]
pub fn defer<T, P: Publisher<T>>(make: impl Fn(&Context) -> P + Send + Sync + 'static) -> impl Publisher<T> {
    let make = LazyArc::new(make);
    publisher(move |scope| make.into_handle()(scope.context()).subscribe(scope))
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
