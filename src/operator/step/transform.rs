//! Rules that change items.

use super::{Flow, gate, gate_opening, stage};
use crate::error::{BoxError, Error, ErrorKind};
use crate::operator::once;
use crate::plumbing::{Context, Operator, Shareable, Signal};
use std::panic::Location;
use std::sync::Arc;

#[inline]
pub fn map<T: Send + 'static, U: Send + 'static>(mut f: impl FnMut(T) -> U + Shareable) -> impl Operator<T, Out = U> {
    stage(move |_| move |item| Ok(Some(f(item))))
}

#[inline]
pub fn try_map<T: Send + 'static, U: Send + 'static, E: Into<BoxError> + 'static>(
    mut f: impl FnMut(T) -> Result<U, E> + Shareable,
) -> impl Operator<T, Out = U> {
    stage(move |_| move |item| f(item).map(Some).map_err(Error::new))
}

#[inline]
pub fn filter_map<T: Send + 'static, U: Send + 'static>(
    mut f: impl FnMut(T) -> Option<U> + Shareable,
) -> impl Operator<T, Out = U> {
    stage(move |_| move |item| Ok(f(item)))
}

/// Where the closure of `handle` or `generate` puts at most one item, and perhaps an end.
#[derive(Debug)]
pub struct SynchronousSink<U> {
    item: Option<U>,
    end: Option<Result<(), Error>>,
    context: Context,
}

impl<U> SynchronousSink<U> {
    /// Emits `item`. A second call for the same step fails the stream.
    #[inline]
    pub fn next(&mut self, item: U) {
        match (&self.item, &self.end) {
            (None, None) => self.item = Some(item),
            _ => {
                self.end = Some(Err(Error::of_kind(
                    ErrorKind::TooManyElements,
                    "`next` was called twice in one step, or after the end",
                )))
            }
        }
    }

    /// Completes the stream, after this step's item.
    pub fn complete(&mut self) {
        self.end.get_or_insert(Ok(()));
    }

    /// Fails the stream, after this step's item.
    pub fn error(&mut self, error: impl Into<BoxError> + 'static) {
        self.end.get_or_insert(Err(Error::new(error)));
    }

    /// The subscriber's context.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

#[inline]
pub fn handle<T: Send + 'static, U: Send + 'static, F>(
    make: impl FnOnce() -> F + Shareable,
) -> impl Operator<T, Out = U>
where
    F: FnMut(T, &mut SynchronousSink<U>) + Send + 'static,
{
    gate(move |context| {
        let (mut f, mut consumer) = (make(), SynchronousSink { item: None, end: None, context: context.clone() });
        move |signal: Signal<T>| {
            signal.or_end(|item| {
                f(item, &mut consumer);
                match (consumer.item.take(), consumer.end.take()) {
                    (item, None) => item.map_or(Flow::Skip, Flow::Emit),
                    (None, Some(end)) => Flow::End(end),
                    (Some(item), Some(end)) => Flow::Last(item, end),
                }
            })
        }
    })
}

pub fn handle_each<T: Send + 'static, U: Send + 'static>(
    f: impl FnMut(T, &mut SynchronousSink<U>) + Shareable,
) -> impl Operator<T, Out = U> {
    handle(move || f)
}

pub fn handle_once<T: Send + 'static, U: Send + 'static>(
    f: impl FnOnce(T, &mut SynchronousSink<U>) + Shareable,
) -> impl Operator<T, Out = U> {
    let mut f = Some(f);
    handle_each(move |value, consumer| {
        if let Some(f) = f.take() {
            f(value, consumer)
        }
    })
}

#[inline]
pub fn index<T: Send + 'static>() -> impl Operator<T, Out = (usize, T)> {
    let mut indices = 0..;
    map(move |item| (indices.next().unwrap_or(usize::MAX), item))
}

#[inline]
pub fn scan<T: Clone + Send + 'static>(mut combine: impl FnMut(T, T) -> T + Shareable) -> impl Operator<T, Out = T> {
    stage(move |_| {
        let mut total = None;
        move |item| {
            total = Some(match total.take() {
                Some(total) => combine(total, item),
                None => item,
            });
            Ok(total.clone())
        }
    })
}

#[inline]
pub fn scan_with<T: Send + 'static, A: Clone + Send + 'static>(
    initial: impl FnOnce() -> A + Shareable,
    mut combine: impl FnMut(A, T) -> A + Shareable,
) -> impl Operator<T, Out = A> {
    gate_opening(move |_| {
        let mut total = Some(initial());
        let opening = total.clone().map(Flow::Emit);
        (opening, move |signal: Signal<T>| {
            signal.or_end(|item| {
                total = total.take().map(|total| combine(total, item));
                total.clone().map_or(Flow::Skip, Flow::Emit)
            })
        })
    })
}

pub fn materialize<T: Send + 'static>() -> impl Operator<T, Out = Signal<T>> {
    gate(|_| |signal| if matches!(signal, Signal::Next(_)) { Flow::Emit(signal) } else { Flow::last(signal) })
}

pub fn dematerialize<T: Send + 'static>() -> impl Operator<Signal<T>, Out = T> {
    gate(|_| |signal: Signal<Signal<T>>| signal.or_end(|inner| inner.or_end(Flow::Emit)))
}

/// Turns an error into a last item.
pub fn results<T: Send + 'static>() -> impl Operator<T, Out = Result<T, Error>> {
    gate(|_| {
        |signal| match signal {
            Signal::Error(error) => Flow::last(Err(error)),
            signal => signal.or_end(|item| Flow::Emit(Ok(item))),
        }
    })
}

pub fn map_error<T: Send + 'static, E: Into<BoxError> + 'static>(
    f: impl FnOnce(Error) -> E + Shareable,
) -> impl Operator<T, Out = T> {
    let mut f = once(f);
    gate(move |_| {
        move |signal| match signal {
            Signal::Error(error) => Flow::fail(Error::new(f(error))),
            signal => signal.or_end(Flow::Emit),
        }
    })
}

pub fn checkpoint<T: Send + 'static>(
    label: Arc<str>,
    location: &'static Location<'static>,
) -> impl Operator<T, Out = T> {
    map_error(move |error| error.at_checkpoint(label, location))
}

#[inline]
pub fn zip_with_clone<T: Send + 'static, C: Shareable>(value: C) -> impl Operator<T, Out = (T, C)> {
    map(move |item| (item, value.clone()))
}
