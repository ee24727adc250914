//! Rules that turn a stream into one value.

use super::{fold_with, stage};
use crate::protocol::{Operator, Shareable};
use crate::sync::Mutex;

#[inline]
pub fn fold<T: Send + 'static, A: Clone + Send + 'static>(
    initial: A,
    combine: impl FnMut(A, T) -> A + Shareable,
) -> impl Operator<T, Out = A> {
    let initial = Mutex::new(initial);
    fold_with(move || initial.into_inner(), combine)
}

#[inline]
pub fn collect<T: Send + 'static, C: Default + Extend<T> + Send + 'static>() -> impl Operator<T, Out = C> {
    fold_with(C::default, |mut items: C, item| {
        items.extend([item]);
        items
    })
}

#[inline]
pub fn last<T: Send + 'static>() -> impl Operator<T, Out = Option<T>> {
    fold_with(|| None, |_, item| Some(item))
}

#[inline]
pub fn discard<T: Send + 'static>() -> impl Operator<T, Out = ()> {
    fold_with(|| (), |(), _| ())
}

#[inline]
pub fn flatten_option<T: Send + 'static>() -> impl Operator<Option<T>, Out = T> {
    stage(|_| Ok)
}
