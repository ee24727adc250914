//! A lane for each key.

use super::demux::demux;
use super::lane::{LaneItems, Reader};
use super::lanes::Lanes;
use crate::operator::thread::Local;
use crate::protocol::{Boxed, Flux, Publisher, Scope, Shareable};
use foldhash::HashMap;
use std::hash::Hash;

/// The recipe of a [`GroupedFlux`](crate::GroupedFlux).
pub struct Group<K, T> {
    pub(crate) key: K,
    items: Items<T>,
}

enum Items<T> {
    /// Not boxed, so that the group's operators are fused with its queue.
    Lane(LaneItems<T>),
    Other(Boxed<T>),
}

impl<K: Clone, T> Clone for Group<K, T> {
    fn clone(&self) -> Self {
        let items = match &self.items {
            Items::Lane(items) => Items::Lane(items.clone()),
            Items::Other(items) => Items::Other(items.clone()),
        };
        Self { key: self.key.clone(), items }
    }
}

impl<K, T: Send + 'static> Group<K, T> {
    pub(crate) fn flux(key: K, items: Flux<T>) -> Flux<T, Self> {
        Flux::new(Self { key, items: Items::Other(items.0) })
    }
}

impl<K: Shareable, T: Send + 'static> Publisher<T> for Group<K, T> {
    type Source = Local<Reader<T>>;

    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        match self.items {
            Items::Lane(items) => items.subscribe(scope),
            Items::Other(items) => Local::Boxed(items.subscribe(scope)),
        }
    }
}

pub fn group_by<T: Send + 'static, K: Eq + Hash + Shareable>(
    upstream: Flux<T, impl Publisher<T>>,
    mut key_of: impl FnMut(&T) -> K + Shareable,
) -> Flux<Flux<T, Group<K, T>>> {
    demux(upstream, || {
        let mut groups = Groups { lanes_by_key: HashMap::default(), sweep_at: 64 };
        #[inline(always)]
        move |item, lanes: &mut Lanes<T>| {
            let key = key_of(&item);
            match groups.lanes_by_key.get(&key) {
                Some(&lane) if !lanes.is_cancelled(lane) => {
                    lanes.push(lane, item);
                    None
                }
                _ => Some(groups.open(key, item, lanes)),
            }
        }
    })
}

struct Groups<K> {
    lanes_by_key: HashMap<K, usize>,
    sweep_at: usize,
}

impl<K: Eq + Hash + Shareable> Groups<K> {
    #[inline(never)]
    fn open<T: Send + 'static>(&mut self, key: K, first: T, lanes: &mut Lanes<T>) -> Flux<T, Group<K, T>> {
        let (lane, items) = lanes.open();
        lanes.push(lane, first);
        self.lanes_by_key.insert(key.clone(), lane).into_iter().for_each(|cancelled| lanes.close(cancelled));
        // Forgets the keys of cancelled groups, in time that is constant for each group.
        if self.lanes_by_key.len() >= self.sweep_at {
            let cancelled = |lanes: &mut Lanes<T>, lane| lanes.is_cancelled(lane).then(|| lanes.close(lane)).is_some();
            self.lanes_by_key.retain(|_, &mut lane| !cancelled(lanes, lane));
            self.sweep_at = 2 * self.lanes_by_key.len().max(32);
        }
        Flux::new(Group { key, items: Items::Lane(items) })
    }
}
