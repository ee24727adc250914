//! Rules for an upstream that one other source steers.

use crate::operator::select::{Event, HOT_READ_AHEAD, SelectState, Upstream::Detached, select};
use crate::plumbing::{Flux, Operator};

pub fn take_until<T: Send + 'static>(trigger: Flux<()>) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        (state.eager_sides, state.upstream_first) = (true, true);
        state.watch(trigger);
        |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) => state.emit(item),
            _ => state.complete(),
        }
    })
}

pub fn skip_until<T: Send + 'static>(trigger: Flux<()>) -> impl Operator<T, Out = T> {
    select(Detached, |state, _| {
        state.watch(trigger);
        |event, state: &mut SelectState<T, ()>| match event {
            Event::Item(item) if state.sides.is_empty() => state.emit(item),
            Event::Complete => state.complete(),
            _ => {}
        }
    })
}

pub fn with_latest_from<T: Send + 'static, U: Clone + Send + 'static>(
    other: Flux<U>,
) -> impl Operator<T, Out = (T, U)> {
    select(Detached, |state, _| {
        (state.eager_sides, state.read_ahead) = (true, HOT_READ_AHEAD);
        state.watch(other);
        let mut latest = None;
        move |event, state: &mut SelectState<(T, U), U>| match event {
            Event::Item(item) => state.out().extend(latest.clone().map(|latest| (item, latest))),
            Event::SideItem(_, item) => latest = Some(item),
            Event::SideComplete(_) if latest.is_some() => {}
            _ => state.complete(),
        }
    })
}
