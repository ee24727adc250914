//! Recipes made of closures. Each kind knows where its subscriptions run, from what its closure is able to do.

use crate::plumbing::{Publisher, Scope, Shareable, Source};
use std::marker::PhantomData;

/// A recipe that subscribes to nothing else in its segment, which a shared scope would not let it.
#[inline]
pub fn leaf<S: Source>(start: impl FnOnce(&Scope<'_>) -> S + Shareable) -> impl Publisher<S::Item> {
    Leaf(start)
}

#[derive(Clone)]
struct Leaf<F>(F);

impl<S: Source, F: FnOnce(&Scope<'_>) -> S + Shareable> Publisher<S::Item> for Leaf<F> {
    type Source = S;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> S {
        (self.0)(scope)
    }

    fn announce(&self, _: &mut Scope<'_>) {}
}

/// A recipe that runs where `upstream` does.
#[inline]
pub fn around<T: 'static, P: Publisher<T>, S: Source>(
    upstream: P,
    subscribe: impl FnOnce(P, &mut Scope<'_>) -> S + Shareable,
) -> impl Publisher<S::Item> {
    Around(upstream, subscribe, PhantomData)
}

struct Around<P, F, T>(P, F, PhantomData<fn(T)>);

impl<P: Clone, F: Clone, T> Clone for Around<P, F, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.clone(), PhantomData)
    }
}

impl<T: 'static, P: Publisher<T>, S: Source, F> Publisher<S::Item> for Around<P, F, T>
where
    F: FnOnce(P, &mut Scope<'_>) -> S + Shareable,
{
    type Source = S;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> S {
        (self.1)(self.0, scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.announce(scope);
    }
}

/// A recipe that may subscribe to anything, so that its scheduler is not known before it does.
#[inline]
pub fn publisher<S: Source>(subscribe: impl FnOnce(&mut Scope<'_>) -> S + Shareable) -> impl Publisher<S::Item> {
    FromFn(subscribe)
}

#[derive(Clone)]
struct FromFn<F>(F);

impl<S: Source, F: FnOnce(&mut Scope<'_>) -> S + Shareable> Publisher<S::Item> for FromFn<F> {
    type Source = S;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> S {
        (self.0)(scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        scope.place_later();
    }
}
