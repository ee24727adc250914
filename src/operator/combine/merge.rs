//! Inputs that are all subscribed to at once, on `flat_map`'s engine.

use super::subscribe_all;
use crate::operator::flatten::{FlatMap, FlatMapSource, Publishers};
use crate::operator::source::IterSource;
use crate::plumbing::{Boxed, Flux, Publisher, Scope};
use std::convert::identity;
use std::iter::Empty;

pub struct Merge<T, P, const ORDERED: bool> {
    inputs: Vec<Flux<T, P>>,
    /// Whether the first input is the upstream of a `merge_with`, whose scheduler the chain keeps.
    follows_first: bool,
}

impl<T, P, const ORDERED: bool> Merge<T, P, ORDERED> {
    pub fn of(inputs: impl IntoIterator<Item = Flux<T, P>>) -> Self {
        Self { inputs: inputs.into_iter().collect(), follows_first: false }
    }
}

impl<T: Send + 'static> Merge<T, Boxed<T>, false> {
    /// Extends `upstream` if it is a merge, so that a merge built in a loop stays flat.
    pub fn with(upstream: Flux<T>, other: Flux<T>) -> Self {
        let start = |upstream| Self { inputs: vec![Flux::new(upstream)], follows_first: true };
        let mut merge = upstream.0.downcast().unwrap_or_else(start);
        merge.inputs.push(other);
        merge
    }
}

impl<T, P: Clone, const ORDERED: bool> Clone for Merge<T, P, ORDERED> {
    fn clone(&self) -> Self {
        Self { inputs: self.inputs.clone(), ..*self }
    }
}

type AsItIs<X> = Publishers<fn(X) -> X>;

impl<T: Send + 'static, P: Publisher<T>, const ORDERED: bool> Publisher<T> for Merge<T, P, ORDERED> {
    type Source = FlatMapSource<IterSource<Empty<Flux<T, P>>>, AsItIs<Flux<T, P>>, P::Source, ORDERED>;

    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        let settings = FlatMap::new(Publishers(identity as fn(_) -> _), usize::MAX);
        let mut merged = FlatMapSource::new(None, settings, scope.context());
        subscribe_all(self.inputs, self.follows_first, scope, |input| merged.enqueue(input));
        merged
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.inputs.first().filter(|_| self.follows_first).into_iter().for_each(|first| first.0.announce(scope));
    }
}
