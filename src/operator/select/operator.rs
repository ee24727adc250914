//! A handler as an operator.

use super::engine::Select;
use super::{Event, Handler, SelectState};
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{Operator, Publisher, Scope, Shareable, Source};
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq)]
pub enum Upstream {
    /// For a handler that has nothing else to attend to.
    Inline,
    /// Behind a scheduler it is a task of its own, so that a blocking call does not hold up the timer or the sides.
    Detached,
}

/// The operator that runs the handler made by `make`, which is called just before the upstream is subscribed to.
#[inline]
pub fn select<T: Send + 'static, U: Send + 'static, V: Send + 'static, H>(
    upstream: Upstream,
    make: impl FnOnce(&mut SelectState<U, V>, &mut Scope<'_>) -> H + Shareable,
) -> impl Operator<T, Out = U>
where
    H: FnMut(Event<T, V>, &mut SelectState<U, V>) + Send + 'static,
{
    select_with(upstream, make)
}

/// [`select`] for a handler that is more than a closure.
#[inline]
pub fn select_with<T: Send + 'static, U: Send + 'static, V: Send + 'static, H: Handler<T, U, V>>(
    upstream: Upstream,
    make: impl FnOnce(&mut SelectState<U, V>, &mut Scope<'_>) -> H + Shareable,
) -> impl Operator<T, Out = U> {
    SelectOperator { upstream, make, state: PhantomData }
}

struct SelectOperator<M, U, V> {
    upstream: Upstream,
    make: M,
    state: PhantomData<fn(U, V)>,
}

impl<M: Clone, U, V> Clone for SelectOperator<M, U, V> {
    fn clone(&self) -> Self {
        Self { make: self.make.clone(), ..*self }
    }
}

impl<T: Send + 'static, U: Send + 'static, V: Send + 'static, H, M> Operator<T> for SelectOperator<M, U, V>
where
    M: FnOnce(&mut SelectState<U, V>, &mut Scope<'_>) -> H + Shareable,
    H: Handler<T, U, V>,
{
    type Out = U;
    type Source<S: Source<Item = T>> = Select<S, H, U, V>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let mut state = Box::new(SelectState::new(scope.context().with_stamps()));
        let handler = (self.make)(&mut state, scope);
        let upstream = match self.upstream {
            Upstream::Inline => Child::Fused(upstream.subscribe(scope)),
            Upstream::Detached => scope.with_stamps(|scope| Child::subscribe(upstream, scope, Policy::UpstreamOfTimer)),
        };
        Select::new(upstream, handler, state, self.upstream == Upstream::Inline)
    }
}
