//! Cuts that may leave several batches open, each of which gets a clone of an item.

use super::Batch;
use crate::operator::nonzero;
use crate::operator::select::{Event, HOT_READ_AHEAD, SelectState, Upstream, select, trigger};
use crate::plumbing::{Flux, IntoFlux, Mono, Operator, Shareable};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

pub fn sliding<T: Clone + Send + 'static, B: Batch<T>>(size: usize, skip: usize) -> impl Operator<T, Out = B::Out> {
    select(Upstream::Inline, move |_, _| {
        let (mut open, mut index) = (VecDeque::<(u64, B)>::new(), 0_u64);
        move |event, state: &mut SelectState<B::Out, ()>| {
            let out = state.out();
            let Event::Item(item): Event<T, ()> = event else {
                open.drain(..).for_each(|(_, batch)| batch.close(out));
                return state.complete();
            };
            if index % skip as u64 == 0 {
                open.push_back((index, B::open(index, size, out)));
            }
            index += 1;
            open.iter_mut().for_each(|(_, batch)| batch.push(item.clone(), out));
            if open.front().is_some_and(|(first, _)| index - first == size as u64) {
                open.pop_front().into_iter().for_each(|(_, batch)| batch.close(out));
            }
        }
    })
}

enum Edge {
    Open(Flux<()>),
    Close(u64),
}

/// Each item of `openings` opens a batch, and is the trigger that closes it.
pub fn between<T: Clone + Send + 'static, B: Batch<T>>(openings: Flux<Flux<()>>) -> impl Operator<T, Out = B::Out> {
    select(Upstream::Detached, |state, _| {
        (state.read_ahead, state.upstream_first) = (HOT_READ_AHEAD, true);
        state.watch(openings.map(Edge::Open));
        let (mut open, mut opened) = (BTreeMap::<u64, B>::new(), 0);
        move |event: Event<T, Edge>, state: &mut SelectState<B::Out, Edge>| match event {
            Event::Item(item) => open.values_mut().for_each(|batch| batch.push(item.clone(), state.out())),
            Event::SideItem(_, Edge::Open(closing)) => {
                opened += 1;
                open.insert(opened, B::open(opened, 0, state.out()));
                state.watch(closing.map(move |()| Edge::Close(opened)));
            }
            Event::SideItem(_, Edge::Close(id)) => {
                open.remove(&id).into_iter().for_each(|batch| batch.close(state.out()))
            }
            Event::SideComplete(_) if !state.sides.is_empty() => {}
            _ => {
                std::mem::take(&mut open).into_values().for_each(|batch| batch.close(state.out()));
                state.complete();
            }
        }
    })
}

pub fn openings<O: IntoFlux, C: IntoFlux>(open: O, mut close: impl FnMut(O::Item) -> C + Shareable) -> Flux<Flux<()>> {
    open.into_flux().map(move |opening| trigger(close(opening))).boxed()
}

#[track_caller]
pub fn periodic_openings(span: Duration, shift: Duration) -> Flux<Flux<()>> {
    let span = nonzero("span", span);
    openings(Flux::interval_after(Duration::ZERO, nonzero("shift", shift)), move |_| Mono::delay(span))
}
