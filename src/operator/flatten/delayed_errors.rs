//! The `_delay_error` operators run the ordinary engines on items that are results.

use super::Mapper;
use super::mapper::Sources;
use crate::error::{Error, Result};
use crate::operator::step::transform::results;
use crate::operator::step::{Flow, gate};
use crate::operator::thread::Child;
use crate::plumbing::{BoxSource, IntoFlux, Operator, Publisher, Scope, Shareable, Signal};

/// Further errors are only counted, so that a stream that never ends does not collect them for ever.
const KEPT_ERRORS: usize = 1000;

/// Takes errors that come as items out of the stream, and fails with them at its end.
pub fn delay_errors<T: Send + 'static>() -> impl Operator<Result<T>, Out = T> {
    gate(|_| {
        let (mut errors, mut count) = (Vec::new(), 0);
        move |signal| {
            let (error, is_end) = match signal {
                Signal::Next(Ok(item)) => return Flow::Emit(item),
                Signal::Next(Err(error)) => (Some(error), false),
                Signal::Error(error) => (Some(error), true),
                Signal::Complete => (None, true),
            };
            count += usize::from(error.is_some());
            errors.extend(error.filter(|_| count <= KEPT_ERRORS));
            if is_end { Flow::End(Error::first_of(std::mem::take(&mut errors), count)) } else { Flow::Skip }
        }
    })
}

/// The mapper of a `_delay_error` operator, over an upstream and inners whose errors are items.
pub fn with_results<T, Q: IntoFlux>(
    mut f: impl FnMut(T) -> Q + Shareable,
) -> impl Mapper<Result<T>, Out = Result<Q::Item>> {
    let subscribe = move |item, scope: &mut Scope<'_>| match item {
        Ok(item) => Child::Fused(results().subscribe(f(item).into_flux().0, scope)),
        Err(error) => Child::Boxed(BoxSource::Ready(Some(Err(error)))),
    };
    Sources { subscribe, is_single: Q::Publisher::SINGLE }
}
