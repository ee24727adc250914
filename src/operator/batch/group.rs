//! A group for each key.

use super::demux::{Router, demux};
use crate::channel::{GroupReader, GroupWriters};
use crate::operator::source::OneShot;
use crate::operator::thread::Child;
use crate::plumbing::{Boxed, Flux, Publisher, Scope, Shareable, SignalQueue};
use foldhash::HashMap;
use std::hash::Hash;

/// The recipe of a [`GroupedFlux`](crate::GroupedFlux).
pub struct Group<K, T> {
    pub(crate) key: K,
    items: Items<T>,
}

enum Items<T> {
    /// Not boxed, so that the group's operators are fused with its queue.
    Queue(GroupItems<T>),
    Other(Boxed<T>),
}

impl<K: Clone, T> Clone for Group<K, T> {
    fn clone(&self) -> Self {
        let items = match &self.items {
            Items::Queue(items) => Items::Queue(items.clone()),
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
    type Source = Child<GroupReader<T>>;

    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        match self.items {
            Items::Queue(items) => items.subscribe(scope),
            Items::Other(items) => Child::Boxed(items.subscribe(scope)),
        }
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        if let Items::Other(items) = &self.items {
            items.announce(scope);
        }
    }
}

pub fn group_by<T: Send + 'static, K: Eq + Hash + Shareable>(
    upstream: Flux<T, impl Publisher<T>>,
    key_of: impl FnMut(&T) -> K + Shareable,
) -> Flux<Flux<T, Group<K, T>>> {
    demux(upstream, || ByKey { key_of, groups: HashMap::default(), keys: HashMap::default() })
}

struct ByKey<K, F> {
    key_of: F,
    groups: HashMap<K, usize>,
    keys: HashMap<usize, K>,
}

impl<K: Eq + Hash + Shareable, F> ByKey<K, F> {
    #[inline(never)]
    fn open<T: Send + 'static>(
        &mut self,
        key: K,
        signals: SignalQueue<T>,
        writers: &mut GroupWriters<T>,
    ) -> Flux<T, Group<K, T>> {
        let (group, reader) = writers.open(signals);
        self.groups.insert(key.clone(), group);
        self.keys.insert(group, key.clone());
        Flux::new(Group { key, items: Items::Queue(GroupItems::new(reader)) })
    }
}

impl<T: Send + 'static, K: Eq + Hash + Shareable, F: FnMut(&T) -> K + Send + 'static> Router<T, T> for ByKey<K, F> {
    type Group = Flux<T, Group<K, T>>;
    const IS_KEYED: bool = true;

    #[inline(always)]
    fn route(&mut self, item: T, writers: &mut GroupWriters<T>) -> Option<Self::Group> {
        let key = (self.key_of)(&item);
        if let Some(&group) = self.groups.get(&key) {
            writers.push(group, item);
            return None;
        }
        let mut first = SignalQueue::default();
        first.push(item, writers.stamp);
        Some(self.open(key, first, writers))
    }

    #[cold]
    fn reopen(&mut self, writers: &mut GroupWriters<T>, opened: &mut SignalQueue<Self::Group>) {
        let forget = |(group, unread)| (self.keys.remove(&group).expect("each group has a key"), unread);
        let mut cancelled = Vec::from_iter(writers.take_cancelled().into_iter().map(forget));
        cancelled.sort_by_key(|(_, unread): &(K, SignalQueue<T>)| unread.front_stamp());
        for (key, unread) in cancelled {
            self.groups.remove(&key);
            if !unread.is_empty() {
                let stamp = unread.front_stamp();
                opened.push(self.open(key, unread, writers), stamp);
            }
        }
    }
}

/// The recipe of the items of a window or a group.
pub struct GroupItems<T>(OneShot<GroupReader<T>>);

impl<T> GroupItems<T> {
    pub fn new(reader: GroupReader<T>) -> Self {
        Self(OneShot::new(reader))
    }
}

impl<T> Clone for GroupItems<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Publisher<T> for GroupItems<T> {
    type Source = Child<GroupReader<T>>;

    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        self.0.start(|reader| reader.subscribe(scope))
    }

    fn announce(&self, _: &mut Scope<'_>) {}
}
