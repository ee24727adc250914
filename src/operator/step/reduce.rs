//! Rules that turn a stream into one value.

pub use super::fold::for_each;
use super::{Flow, fold_with, gate, stage};
use crate::plumbing::{Operator, Shareable, Signal};
use crate::sync::Mutex;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::Hash;

#[inline]
pub fn collect<T: Send + 'static, C: Default + Extend<T> + Send + 'static>() -> impl Operator<T, Out = C> {
    fold_with(C::default, |mut items: C, item| {
        items.extend([item]);
        items
    })
}

/// The list grows by value, so that between two growths it can live in registers.
#[inline]
pub fn collect_list<T: Send + 'static>() -> impl Operator<T, Out = Vec<T>> {
    #[cold]
    #[inline(never)]
    fn grown<T>(mut items: Vec<T>, item: T) -> Vec<T> {
        items.push(item);
        items
    }
    fold_with(Vec::new, |mut items, item| {
        if items.len() == items.capacity() {
            return grown(items, item);
        }
        items.push(item);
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

#[inline]
pub fn reduce<T: Send + 'static>(mut combine: impl FnMut(T, T) -> T + Shareable) -> impl Operator<T, Out = Option<T>> {
    fold_with(
        || None,
        move |total, item| {
            Some(match total {
                Some(total) => combine(total, item),
                None => item,
            })
        },
    )
}

#[inline]
pub fn count<T: Send + 'static>() -> impl Operator<T, Out = usize> {
    fold_with(|| 0, |count, _| count + 1)
}

#[inline]
pub fn collect_with<T: Send + 'static, C: Send + 'static>(
    initial: impl FnOnce() -> C + Shareable,
    mut add: impl FnMut(&mut C, T) + Shareable,
) -> impl Operator<T, Out = C> {
    fold_with(initial, move |mut collection, item| {
        add(&mut collection, item);
        collection
    })
}

pub fn collect_map<T: Send + 'static, K: Eq + Hash + Send + 'static>(
    mut key: impl FnMut(&T) -> K + Shareable,
) -> impl Operator<T, Out = HashMap<K, T>> {
    collect_with(HashMap::new, move |map, item| drop(map.insert(key(&item), item)))
}

pub fn collect_multimap<T: Send + 'static, K: Eq + Hash + Send + 'static>(
    mut key: impl FnMut(&T) -> K + Shareable,
) -> impl Operator<T, Out = HashMap<K, Vec<T>>> {
    collect_with(HashMap::<K, Vec<T>>::new, move |map, item| map.entry(key(&item)).or_default().push(item))
}

pub fn sort<T: Send + 'static>(
    mut compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> impl Operator<Vec<T>, Out = Vec<T>> {
    super::transform::map(move |mut items: Vec<T>| {
        items.sort_by(&mut compare);
        items
    })
}

/// Gives `answer` as soon as `test` does for an item, and otherwise its opposite.
#[inline]
pub fn search<T: Send + 'static>(
    mut test: impl FnMut(&T) -> bool + Shareable,
    answer: bool,
) -> impl Operator<T, Out = bool> {
    gate(move |_| {
        move |signal| match signal {
            Signal::Complete => Flow::last(!answer),
            signal => signal.or_end(|item| if test(&item) == answer { Flow::last(answer) } else { Flow::Skip }),
        }
    })
}

pub fn has_any<T: Send + 'static>() -> impl Operator<T, Out = bool> {
    search(|_| true, true)
}

pub fn has<T: PartialEq + Clone + Send + 'static>(wanted: T) -> impl Operator<T, Out = bool> {
    let mut wanted = Mutex::new(wanted);
    search(move |item| item == wanted.get_mut(), true)
}
