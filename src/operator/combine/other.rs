//! Rules for an upstream that one other source steers.

use crate::operator::conduct::{Desk, Event, Upstream::Detached, conduct};
use crate::protocol::{Flux, Operator};

pub fn take_until<T: Send + 'static>(trigger: Flux<()>) -> impl Operator<T, Out = T> {
    conduct(Detached, |desk, _| {
        desk.eager_sides = true;
        desk.watch(trigger);
        |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) => desk.emit(item),
            _ => desk.complete(),
        }
    })
}

pub fn skip_until<T: Send + 'static>(trigger: Flux<()>) -> impl Operator<T, Out = T> {
    conduct(Detached, |desk, _| {
        desk.watch(trigger);
        |event, desk: &mut Desk<T, ()>| match event {
            Event::Item(item) if desk.sides.is_empty() => desk.emit(item),
            Event::Complete => desk.complete(),
            _ => {}
        }
    })
}

pub fn with_latest_from<T: Send + 'static, U: Clone + Send + 'static>(
    other: Flux<U>,
) -> impl Operator<T, Out = (T, U)> {
    conduct(Detached, |desk, _| {
        desk.eager_sides = true;
        desk.watch(other);
        let mut latest = None;
        move |event, desk: &mut Desk<(T, U), U>| match event {
            Event::Item(item) => desk.waiting.extend(latest.clone().map(|latest| (item, latest))),
            Event::SideItem(_, item) => latest = Some(item),
            Event::SideComplete(_) if latest.is_some() => {}
            _ => desk.complete(),
        }
    })
}
