//! Operators over any number of inputs of one type.

use super::subscribe_all;
use super::tournament::Tournament;
use crate::operator::flatten::PREFETCH;
use crate::operator::select::{Event, SelectState, SideId, Upstream, select};
use crate::operator::source::around;
use crate::plumbing::{Flux, IntoFlux, Operator, Scope, Shareable};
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

    /// Runs the handler that `make` gives for this many inputs. It gets their items, and `None` when one completes.
    pub(super) fn run<U: Send + 'static, H>(
        self,
        make: impl FnOnce(usize, &mut SelectState<U, T>) -> H + Shareable,
    ) -> Flux<U>
    where
        H: FnMut(SideId, Option<T>, &mut SelectState<U, T>) + Send + 'static,
    {
        self.select(|count, state| {
            let mut handler = make(count, state);
            move |event, state: &mut SelectState<U, T>| {
                match event {
                    Event::SideItem(id, item) => handler(id, Some(item), state),
                    Event::SideComplete(id) => handler(id, None, state),
                    _ => {}
                }
                if state.sides.is_empty() {
                    state.complete();
                }
            }
        })
    }

    /// The inputs are the side inputs of an upstream that is empty.
    pub(super) fn select<U: Send + 'static, H>(
        self,
        make: impl FnOnce(usize, &mut SelectState<U, T>) -> H + Shareable,
    ) -> Flux<U>
    where
        H: FnMut(Event<(), T>, &mut SelectState<U, T>) + Send + 'static,
    {
        let Self { mut list, follows_first } = self;
        let upstream = if follows_first { list.remove(0) } else { Flux::empty() };
        let subscribe = move |upstream, scope: &mut Scope<'_>| {
            if follows_first {
                list.insert(0, Flux::new(upstream));
            }
            let operator = select(Upstream::Inline, move |state, scope| {
                let handler = make(list.len(), state);
                subscribe_all(list, follows_first, scope, |input| state.sides.add(input.into_boxed()));
                handler
            });
            operator.subscribe(Flux::empty().0, scope)
        };
        Flux::new(around(upstream.0, subscribe)).boxed()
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

    fn record<U>(&mut self, index: usize, item: Option<T>, state: &mut SelectState<U, T>) {
        let was_empty = usize::from(self.items[index].is_empty());
        self.awaited -= was_empty;
        self.ended[index] = item.is_none();
        self.exhausted += if item.is_none() { was_empty } else { 0 };
        self.items[index].extend(item);
        state.sides.set_paused(index, self.items[index].len() >= PREFETCH);
    }

    fn pop<U>(&mut self, index: usize, state: &mut SelectState<U, T>) -> Option<T> {
        let item = self.items[index].pop_front()?;
        if self.items[index].is_empty() {
            *(if self.ended[index] { &mut self.exhausted } else { &mut self.awaited }) += 1;
        }
        state.sides.set_paused(index, false);
        Some(item)
    }

    /// Tells `ranking` that the first item of an input may have changed.
    fn rank(&self, index: usize, ranking: &mut Tournament, compare: &mut impl FnMut(&T, &T) -> Ordering) {
        ranking.replay(index, !self.items[index].is_empty(), |a, b| compare(&self.items[a][0], &self.items[b][0]));
    }
}

pub fn zip_all<T: Send + 'static>(inputs: Inputs<T>) -> Flux<Vec<T>> {
    inputs.run(|count, _| {
        let mut queues = Queues::new(count);
        move |id: SideId, item, state: &mut SelectState<Vec<T>, T>| {
            queues.record(id.index, item, state);
            if queues.awaited + queues.exhausted == 0 {
                let row = (0..count).filter_map(|index| queues.pop(index, state)).collect();
                state.emit(row);
            }
            if queues.exhausted > 0 {
                state.complete();
            }
        }
    })
}

pub fn combine_latest_all<T: Clone + Send + 'static>(inputs: Inputs<T>) -> Flux<Vec<T>> {
    inputs.run(|count, _| {
        let (mut latest, mut missing) = (vec![None; count], count);
        move |id: SideId, item: Option<T>, state: &mut SelectState<Vec<T>, T>| match item {
            Some(item) => {
                missing -= usize::from(latest[id.index].replace(item).is_none());
                if missing == 0 {
                    state.emit(latest.iter().flatten().cloned().collect());
                }
            }
            None if latest[id.index].is_none() => state.complete(),
            None => {}
        }
    })
}

/// Emits the least item whenever every running input has one.
pub fn merge_comparing<T: Send + 'static>(
    inputs: Inputs<T>,
    mut compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> Flux<T> {
    inputs.run(|count, _| {
        let (mut queues, mut ranking) = (Queues::new(count), Tournament::of(count));
        move |id: SideId, item, state: &mut SelectState<T, T>| {
            queues.record(id.index, item, state);
            if queues.items[id.index].len() == 1 {
                queues.rank(id.index, &mut ranking, &mut compare);
            }
            while let Some(index) = ranking.least().filter(|_| queues.awaited == 0) {
                let least = queues.pop(index, state);
                state.out().extend(least);
                queues.rank(index, &mut ranking, &mut compare);
            }
        }
    })
}
