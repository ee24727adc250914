//! The input that signals first goes on alone.

use super::many::Inputs;
use crate::error::{Error, ErrorKind, Result};
use crate::operator::select::{Event, SelectState, SideId};
use crate::plumbing::Flux;

pub fn first_with_signal<T: Send + 'static>(inputs: Inputs<T>) -> Flux<T> {
    inputs.run(|_, _| {
        let mut has_winner = false;
        move |id: SideId, item, state: &mut SelectState<T, T>| {
            if !std::mem::replace(&mut has_winner, true) {
                state.sides.cancel_others(id);
            }
            state.out().extend(item);
        }
    })
}

/// Takes the error of an input as its last item, since one that fails before its first item only drops out.
pub fn first_with_value<T: Send + 'static>(inputs: Inputs<Result<T>>) -> Flux<T> {
    inputs.select(|_, _| {
        let (mut has_winner, mut errors) = (false, Vec::new());
        move |event, state: &mut SelectState<T, Result<T>>| {
            match event {
                Event::SideItem(id, Ok(item)) => {
                    if !std::mem::replace(&mut has_winner, true) {
                        state.sides.cancel_others(id);
                    }
                    state.emit(item);
                }
                Event::SideItem(_, Err(error)) if has_winner => state.end(Err(error)),
                Event::SideItem(_, Err(error)) => errors.push(error),
                _ => {}
            }
            if state.sides.is_empty() {
                state.end(if has_winner { Ok(()) } else { Err(no_value(std::mem::take(&mut errors))) });
            }
        }
    })
}

#[cold]
fn no_value(errors: Vec<Error>) -> Error {
    const WHY: &str = "every source ended without a value";
    match Error::all_of(errors) {
        Ok(()) => Error::of_kind(ErrorKind::NoSuchElement, WHY),
        Err(cause) => Error::caused_by(ErrorKind::NoSuchElement, WHY, cause),
    }
}
