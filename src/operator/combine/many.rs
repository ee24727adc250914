//! Rules over any number of inputs of one type.

use super::subscribe_all;
use crate::error::{Error, ErrorKind, Result};
use crate::operator::conduct::{Desk, Event, SideId, Upstream, conduct};
use crate::operator::flatten::PREFETCH;
use crate::protocol::{Flux, IntoFlux, Shareable};
use std::cmp::Ordering;
use std::collections::VecDeque;

pub struct Inputs<T> {
    list: Vec<Flux<T>>,
    follows_first: bool,
}

impl<T: Send + 'static> Inputs<T> {
    pub fn of(inputs: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        Self { list: inputs.into_iter().map(|input| input.into_flux().boxed()).collect(), follows_first: false }
    }

    /// An operator's upstream and its argument.
    pub fn pair(upstream: impl IntoFlux<Item = T>, other: impl IntoFlux<Item = T>) -> Self {
        Self { list: vec![upstream.into_flux().boxed(), other.into_flux().boxed()], follows_first: true }
    }

    /// The same inputs, with each error as a last item.
    pub fn results(self) -> Inputs<Result<T>> {
        Inputs {
            list: self.list.into_iter().map(|input| input.results().boxed()).collect(),
            follows_first: self.follows_first,
        }
    }

    /// Runs the rule that `make` gives for this many inputs. It gets their items, and `None` when one completes.
    pub(super) fn run<U: Send + 'static, R>(self, make: impl FnOnce(usize) -> R + Shareable) -> Flux<U>
    where
        R: FnMut(SideId, Option<T>, &mut Desk<U, T>) + Send + 'static,
    {
        let Self { list, follows_first } = self;
        let operator = conduct(Upstream::Inline, move |desk, scope| {
            let mut rule = make(list.len());
            subscribe_all(list, follows_first, scope).for_each(|input| _ = desk.sides.add(input.into_boxed(), true));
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

    /// The input whose first item is least; the earliest on a tie.
    fn least(&self, compare: &mut impl FnMut(&T, &T) -> Ordering) -> Option<usize> {
        let heads = self.items.iter().enumerate().filter_map(|(index, items)| Some((index, items.front()?)));
        heads.min_by(|(_, a), (_, b)| compare(a, b)).map(|(index, _)| index)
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
        let mut queues = Queues::new(count);
        move |id: SideId, item, desk: &mut Desk<T, T>| {
            queues.record(id.index, item, desk);
            while queues.awaited == 0
                && let Some(item) = queues.least(&mut compare).and_then(|index| queues.pop(index, desk))
            {
                desk.emit(item);
            }
        }
    })
}

pub fn first_with_signal<T: Send + 'static>(inputs: Inputs<T>) -> Flux<T> {
    inputs.run(|_| {
        let mut decided = false;
        move |id, item: Option<T>, desk: &mut Desk<T, T>| {
            if !std::mem::replace(&mut decided, true) {
                desk.sides.cancel_all_but(id);
            }
            desk.waiting.extend(item);
        }
    })
}

pub fn first_with_value<T: Send + 'static>(inputs: Inputs<T>) -> Flux<T> {
    if inputs.list.is_empty() {
        return Flux::error(no_value(Vec::new()));
    }
    inputs.results().run(|_| {
        let (mut decided, mut errors) = (false, Vec::new());
        move |id, item, desk: &mut Desk<T, Result<T>>| match item {
            Some(Ok(item)) => {
                if !std::mem::replace(&mut decided, true) {
                    desk.sides.cancel_all_but(id);
                }
                desk.emit(item);
            }
            Some(Err(error)) if decided => desk.end(Err(error)),
            Some(Err(error)) => errors.push(error),
            None if !decided && desk.sides.is_empty() => desk.end(Err(no_value(std::mem::take(&mut errors)))),
            None => {}
        }
    })
}

fn no_value(errors: Vec<Error>) -> Error {
    const WHY: &str = "every source ended without a value";
    match Error::all_of(errors) {
        Ok(()) => Error::of_kind(ErrorKind::NoSuchElement, WHY),
        Err(cause) => Error::caused_by(ErrorKind::NoSuchElement, WHY, cause),
    }
}
