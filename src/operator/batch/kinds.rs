//! The two things that a cut stream can become.

use super::demux::{Router, demux};
use super::group::GroupItems;
use crate::channel::GroupWriters;
use crate::plumbing::{Flux, Publisher, SignalQueue};
use foldhash::HashMap;
use std::collections::VecDeque;

/// The most room that a buffer reserves before its items come.
const RESERVED_ITEMS: usize = 1024;

/// One open batch.
pub trait Batch<T>: Send + 'static {
    type Out: Send + 'static;

    /// `id` is new for each batch; `size` is how many items it is likely to get.
    fn open(id: u64, size: usize, out: &mut VecDeque<Self::Out>) -> Self;
    fn push(&mut self, item: T, out: &mut VecDeque<Self::Out>);
    fn close(self, out: &mut VecDeque<Self::Out>);
    fn length(&self) -> usize;

    /// Whether `push` would neither allocate nor emit.
    fn has_room(&self) -> bool;
}

pub struct Buffer<T>(Vec<T>);

impl<T: Send + 'static> Batch<T> for Buffer<T> {
    type Out = Vec<T>;

    #[inline]
    fn open(_: u64, size: usize, _: &mut VecDeque<Vec<T>>) -> Self {
        Self(Vec::with_capacity(size.min(RESERVED_ITEMS)))
    }

    #[inline]
    fn push(&mut self, item: T, _: &mut VecDeque<Vec<T>>) {
        self.0.push(item);
    }

    #[inline]
    fn close(self, out: &mut VecDeque<Vec<T>>) {
        if !self.0.is_empty() {
            out.push_back(self.0);
        }
    }

    #[inline]
    fn length(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.0.len() != self.0.capacity()
    }
}

/// What happens to the windows of a stream; [`windows`] makes a `Flux` of each.
pub enum Cut<K, T> {
    Open(u64, K),
    Item(u64, T),
    Close(u64),
}

pub struct Window {
    id: u64,
    length: usize,
}

impl<T: Send + 'static> Batch<T> for Window {
    type Out = Cut<(), T>;

    fn open(id: u64, _: usize, out: &mut VecDeque<Self::Out>) -> Self {
        out.push_back(Cut::Open(id, ()));
        Self { id, length: 0 }
    }

    #[inline]
    fn push(&mut self, item: T, out: &mut VecDeque<Self::Out>) {
        self.length += 1;
        out.push_back(Cut::Item(self.id, item));
    }

    fn close(self, out: &mut VecDeque<Self::Out>) {
        out.push_back(Cut::Close(self.id));
    }

    #[inline]
    fn length(&self) -> usize {
        self.length
    }

    #[inline]
    fn has_room(&self) -> bool {
        false
    }
}

/// `label` joins what a window was opened with to its items.
pub fn windows<K: Send + 'static, T: Send + 'static, U: Send + 'static>(
    cuts: Flux<Cut<K, T>, impl Publisher<Cut<K, T>>>,
    label: fn(K, Flux<T>) -> U,
) -> Flux<U> {
    demux(cuts, move || Windows { open: HashMap::default(), newest: None, label })
}

struct Windows<K, T, U> {
    open: HashMap<u64, usize>,
    /// Most items are for the newest window.
    newest: Option<(u64, usize)>,
    label: fn(K, Flux<T>) -> U,
}

impl<K: 'static, T: Send + 'static, U: Send + 'static> Router<Cut<K, T>, T> for Windows<K, T, U> {
    type Group = U;
    const IS_KEYED: bool = false;

    #[inline(always)]
    fn route(&mut self, cut: Cut<K, T>, writers: &mut GroupWriters<T>) -> Option<U> {
        match cut {
            Cut::Open(id, opening) => {
                let (window, reader) = writers.open(SignalQueue::default());
                self.open.insert(id, window);
                self.newest = Some((id, window));
                return Some((self.label)(opening, Flux::new(GroupItems::new(reader)).boxed()));
            }
            Cut::Item(id, item) => match self.newest {
                Some((newest, window)) if newest == id => writers.push(window, item),
                _ => writers.push(self.open[&id], item),
            },
            Cut::Close(id) => writers.close(self.open.remove(&id)?),
        }
        None
    }
}
