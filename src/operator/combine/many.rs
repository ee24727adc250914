//! Rules over any number of inputs of one type.

use super::subscribe_all;
use super::tournament::Tournament;
use crate::operator::conduct::{Desk, Event, SideId, Sides, Upstream, conduct};
use crate::operator::flatten::PREFETCH;
use crate::protocol::{Flux, IntoFlux, Scope, Shareable};
use std::cmp::Ordering;
use std::collections::VecDeque;

pub struct Inputs<T> {
    list: Vec<Flux<T>>,
    follows_first: bool,
}

impl<T> Clone for Inputs<T> {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), ..*self }
    }
}

impl<T: Send + 'static> Inputs<T> {
    pub fn of(inputs: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Self { list: inputs.into_iter().map(|input| input.into_flux().boxed()).collect(), follows_first: false }
    }

    /// An operator's upstream and its argument.
    pub fn pair(upstream: impl IntoFlux<Item = T>, other: impl IntoFlux<Item = T>) -> Self {
        Self { list: vec![upstream.into_flux().boxed(), other.into_flux().boxed()], follows_first: true }
    }

    pub(super) fn count(&self) -> usize {
        self.list.len()
    }

    pub(super) fn subscribe(self, scope: &mut Scope<'_>) -> Sides<T> {
        let mut sides = Sides::default();
        subscribe_all(self.list, self.follows_first, scope).for_each(|input| sides.add(input.into_boxed(), true));
        sides
    }

    /// Runs the rule that `make` gives for this many inputs. It gets their items, and `None` when one completes.
    pub(super) fn run<U: Send + 'static, R>(self, make: impl FnOnce(usize) -> R + Shareable) -> Flux<U>
    where
        R: FnMut(SideId, Option<T>, &mut Desk<U, T>) + Send + 'static,
    {
        let operator = conduct(Upstream::Inline, move |desk, scope| {
            let mut rule = make(self.count());
            desk.sides = self.subscribe(scope);
            move |event: Event<(), T>, desk: &mut Desk<U, T>| {
                match event {
                    Event::SideItem(id, item) => rule(id, Some(item), desk),
                    Event::SideComplete(id) => rule(id, None, desk),
                    _ => {}
                }
                if desk.sides.is_empty() {
                    desk.complete();
                }
            }
        });
        Flux::empty().lift(operator).boxed()
    }
}

/// The items read ahead from each input.
struct Queues<T> {
    items: Vec<VecDeque<T>>,
    ended: Vec<bool>,
    /// The inputs that are running and have no item waiting.
    awaited: usize,
    /// The inputs that have ended and have no item left.
    exhausted: usize,
}

impl<T: Send + 'static> Queues<T> {
    fn new(inputs: usize) -> Self {
        Self {
            items: (0..inputs).map(|_| VecDeque::new()).collect(),
            ended: vec![false; inputs],
            awaited: inputs,
            exhausted: 0,
        }
    }

    fn record<U>(&mut self, index: usize, item: Option<T>, desk: &mut Desk<U, T>) {
        let was_empty = usize::from(self.items[index].is_empty());
        self.awaited -= was_empty;
        self.ended[index] = item.is_none();
        self.exhausted += if item.is_none() { was_empty } else { 0 };
        self.items[index].extend(item);
        desk.sides.set_paused(index, self.items[index].len() >= PREFETCH);
    }

    fn pop<U>(&mut self, index: usize, desk: &mut Desk<U, T>) -> Option<T> {
        let item = self.items[index].pop_front()?;
        if self.items[index].is_empty() {
            *(if self.ended[index] { &mut self.exhausted } else { &mut self.awaited }) += 1;
        }
        desk.sides.set_paused(index, false);
        Some(item)
    }

    /// Tells `ranking` that the first item of an input may have changed.
    fn rank(&self, index: usize, ranking: &mut Tournament, compare: &mut impl FnMut(&T, &T) -> Ordering) {
        ranking.replay(index, !self.items[index].is_empty(), |a, b| compare(&self.items[a][0], &self.items[b][0]));
    }
}

pub fn zip_all<T: Send + 'static>(inputs: Inputs<T>) -> Flux<Vec<T>> {
    inputs.run(|count| {
        let mut queues = Queues::new(count);
        move |id: SideId, item, desk: &mut Desk<Vec<T>, T>| {
            queues.record(id.index, item, desk);
            if queues.awaited + queues.exhausted == 0 {
                let row = (0..count).filter_map(|index| queues.pop(index, desk)).collect();
                desk.emit(row);
            }
            if queues.exhausted > 0 {
                desk.complete();
            }
        }
    })
}

pub fn combine_latest_all<T: Clone + Send + 'static>(inputs: Inputs<T>) -> Flux<Vec<T>> {
    inputs.run(|count| {
        let (mut latest, mut missing) = (vec![None; count], count);
        move |id: SideId, item: Option<T>, desk: &mut Desk<Vec<T>, T>| match item {
            Some(item) => {
                missing -= usize::from(latest[id.index].replace(item).is_none());
                if missing == 0 {
                    desk.emit(latest.iter().flatten().cloned().collect());
                }
            }
            None if latest[id.index].is_none() => desk.complete(),
            None => {}
        }
    })
}

/// Emits the least item whenever every running input has one.
pub fn merge_comparing<T: Send + 'static>(
    inputs: Inputs<T>,
    mut compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> Flux<T> {
    inputs.run(|count| {
        let (mut queues, mut ranking) = (Queues::new(count), Tournament::of(count));
        move |id: SideId, item, desk: &mut Desk<T, T>| {
            queues.record(id.index, item, desk);
            if queues.items[id.index].len() == 1 {
                queues.rank(id.index, &mut ranking, &mut compare);
            }
            while let Some(index) = ranking.least().filter(|_| queues.awaited == 0) {
                let least = queues.pop(index, desk);
                desk.waiting.extend(least);
                queues.rank(index, &mut ranking, &mut compare);
            }
        }
    })
}
