//! A lane for each key.

use super::demux::{Lanes, demux};
use crate::protocol::{BoxSource, Boxed, Flux, Publisher, Scope, Shareable};
use foldhash::HashMap;
use std::hash::Hash;

/// The recipe of a [`GroupedFlux`](crate::GroupedFlux).
pub struct Group<K, T> {
    pub(crate) key: K,
    items: Boxed<T>,
}

impl<K: Clone, T> Clone for Group<K, T> {
    fn clone(&self) -> Self {
        Self { key: self.key.clone(), items: self.items.clone() }
    }
}

impl<K, T: Send + 'static> Group<K, T> {
    pub(crate) fn flux(key: K, items: Flux<T>) -> Flux<T, Self> {
        Flux::new(Self { key, items: items.0 })
    }
}

impl<K: Shareable, T: Send + 'static> Publisher<T> for Group<K, T> {
    type Source = BoxSource<T>;

    fn subscribe(self, scope: &mut Scope<'_>) -> BoxSource<T> {
        self.items.subscribe(scope)
    }
}

pub fn group_by<T: Send + 'static, K: Eq + Hash + Shareable>(
    upstream: Flux<T>,
    mut key_of: impl FnMut(&T) -> K + Shareable,
) -> Flux<Flux<T, Group<K, T>>> {
    demux(upstream, || {
        let (mut groups, mut sweep_at) = (HashMap::<K, usize>::default(), 64);
        move |item, lanes: &mut Lanes<T>| {
            let key = key_of(&item);
            if let Some(&lane) = groups.get(&key).filter(|&&lane| !lanes.is_cancelled(lane)) {
                lanes.push(lane, item);
                return None;
            }
            let (lane, items) = lanes.open();
            lanes.push(lane, item);
            groups.insert(key.clone(), lane).into_iter().for_each(|cancelled| lanes.close(cancelled));
            // Forgets the keys of cancelled groups, in time that is constant for each group.
            if groups.len() >= sweep_at {
                let cancelled =
                    |lanes: &mut Lanes<T>, lane| lanes.is_cancelled(lane).then(|| lanes.close(lane)).is_some();
                groups.retain(|_, &mut lane| !cancelled(lanes, lane));
                sweep_at = 2 * groups.len().max(32);
            }
            Some(Group::flux(key, items))
        }
    })
}
