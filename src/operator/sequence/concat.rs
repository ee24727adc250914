//! Sources one after the other. Boxed, they form a flat list, so that a chain built in a loop needs no deep stack.

use super::continuation::OnComplete;
use super::then::Then;
use crate::operator::flatten::{ConcatMap, Publishers};
use crate::operator::source::{IterSource, publisher};
use crate::plumbing::{BoxSource, Boxed, Flux, Lift, Operator, Publisher, Scope};
use std::collections::VecDeque;

#[derive(Clone)]
pub struct Concat<A, B>(pub A, pub B);

impl<T: Send + 'static, A: Publisher<T>, B: Publisher<T>> Publisher<T> for Concat<A, B> {
    type Source = <Then<OnComplete<B>> as Operator<T>>::Source<A::Source>;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        Then(OnComplete(self.1)).subscribe(self.0, scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.announce(scope);
    }

    fn into_boxed(self) -> Boxed<T> {
        Boxed::new(List::of(self.0.into_boxed()).join(List::of(self.1.into_boxed())))
    }
}

pub struct List<T>(pub VecDeque<Boxed<T>>);

impl<T: Send + 'static> List<T> {
    fn of(recipe: Boxed<T>) -> Self {
        recipe.downcast().unwrap_or_else(|recipe| Self([recipe].into()))
    }

    /// Moves the shorter list, so that appending and prepending in a loop both take linear time.
    fn join(mut self, mut back: Self) -> Self {
        if self.0.len() >= back.0.len() {
            self.0.append(&mut back.0);
            return self;
        }
        self.0.into_iter().rev().for_each(|recipe| back.0.push_front(recipe));
        back
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Publisher<T> for List<T> {
    type Source = BoxSource<T>;

    fn subscribe(mut self, scope: &mut Scope<'_>) -> BoxSource<T> {
        let first = self.0.pop_front().unwrap_or_else(Boxed::empty);
        let recipes = self.0;
        let rest = Lift::new(publisher(|_| IterSource::new(recipes)), ConcatMap(Publishers(Flux::<T>::new)));
        BoxSource::new(Concat(first, rest).subscribe(scope))
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.front().into_iter().for_each(|first| first.announce(scope));
    }
}
