//! Flattening that takes more than a mapper.

use super::Mapper;
use super::mapper::Sources;
use crate::error::{Error, Result};
use crate::operator::conduct::{Desk, Event, Upstream::Detached, conduct};
use crate::operator::source::{one_shot, publisher};
use crate::operator::step::transform::results;
use crate::operator::step::{Flow, gate};
use crate::operator::thread::{Local, detach};
use crate::protocol::{
    BoxSource, Flux, IntoFlux, Operator, Publisher, Scope, Shareable, Signal, Sink, Source, Stop, Turn, emit_last,
};
use crate::sync::Mutex;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Poll, ready};

pub fn switch_map<T: Send + 'static, Q: IntoFlux>(
    mut f: impl FnMut(T) -> Q + Shareable,
) -> impl Operator<T, Out = Q::Item> {
    conduct(Detached, |_, _| {
        let mut completed = false;
        move |event, desk: &mut Desk<Q::Item, Q::Item>| {
            match event {
                Event::Item(item) => {
                    desk.eager_upstream = true;
                    desk.waiting.clear();
                    desk.sides.cancel_all();
                    desk.watch(f(item).into_flux());
                }
                Event::SideItem(_, item) => desk.emit(item),
                Event::Complete => completed = true,
                _ => {}
            }
            if completed && desk.sides.is_empty() {
                desk.complete();
            }
        }
    })
}

/// Takes errors that come as items out of the stream, and fails with them at its end.
pub fn delay_errors<T: Send + 'static>() -> impl Operator<Result<T>, Out = T> {
    gate(|_| {
        let mut errors = Vec::new();
        move |signal| match signal {
            Signal::Next(Ok(item)) => Flow::Emit(item),
            Signal::Next(Err(error)) => {
                errors.push(error);
                Flow::Skip
            }
            end => {
                errors.extend(if let Signal::Error(error) = end { Some(error) } else { None });
                Flow::End(Error::all_of(std::mem::take(&mut errors)))
            }
        }
    })
}

/// The mapper of a `_delay_error` operator, over an upstream and inners whose errors are items.
pub fn with_results<T, Q: IntoFlux>(
    mut f: impl FnMut(T) -> Q + Shareable,
) -> impl Mapper<Result<T>, Out = Result<Q::Item>> {
    let subscribe = move |item, scope: &mut Scope<'_>| match item {
        Ok(item) => Local::Fused(results().subscribe(f(item).into_flux().0, scope)),
        Err(error) => Local::Boxed(BoxSource::Ready(Some(Err(error)))),
    };
    Sources { subscribe, is_single: Q::Publisher::SINGLE }
}

/// Emits the first signal of `upstream` with a one-shot `Flux` of the rest. It completes only when asked again, and
/// until then keeps the rest's work in flight going, for as long as nobody has subscribed to that.
pub fn first_and_rest<T: Send + 'static>(upstream: Flux<T>) -> Flux<(Signal<T>, Flux<T>)> {
    Flux::new(publisher(|scope| FirstAndRest {
        first: Some(detach(upstream.0, scope, 0).into_boxed()),
        rest: Weak::new(),
    }))
    .boxed()
}

struct FirstAndRest<T> {
    first: Option<BoxSource<T>>,
    rest: Weak<Mutex<BoxSource<T>>>,
}

impl<T: Send + 'static> Source for FirstAndRest<T> {
    type Item = (Signal<T>, Flux<T>);

    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<Self::Item>) -> Poll<Stop> {
        let Some(source) = &mut self.first else { return Poll::Ready(Stop::Complete) };
        let first = Signal::of_next(ready!(Pin::new(source).poll_next(turn)));
        let rest = self.first.take().filter(|_| matches!(first, Signal::Next(_))).unwrap_or(BoxSource::Ready(None));
        let rest = Arc::new(Mutex::new(rest));
        self.rest = Arc::downgrade(&rest);
        let claim = |rest: Arc<Mutex<_>>| std::mem::replace(&mut *rest.lock(), BoxSource::Ready(None));
        emit_last(Some((first, Flux::new(one_shot(rest, claim)).boxed())), sink)
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        self.first.iter_mut().for_each(|source| Pin::new(source).poll_progress(turn));
        self.rest.upgrade().into_iter().for_each(|rest| Pin::new(&mut *rest.lock()).poll_progress(turn));
    }
}
