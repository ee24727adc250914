//! Finding errors inside other errors, including those that `source()` leaves out.

use super::causes::{Annotated, Anyhow, Several};
use super::{BoxError, Error};
use std::any::Any;
use std::cell::Cell;
use std::error::Error as StdError;
use std::sync::Arc;
use std::{io, iter};

pub type Link<'a> = &'a (dyn StdError + 'static);

/// Boxes `error` in a way that keeps what is inside an `anyhow::Error` within reach.
pub fn boxed(error: impl Into<BoxError> + 'static) -> BoxError {
    let mut error = Some(error);
    match (&mut error as &mut dyn Any).downcast_mut::<Option<anyhow::Error>>().and_then(Option::take) {
        Some(error) => Box::new(Anyhow(error)),
        None => error.expect("only an `anyhow::Error` is taken").into(),
    }
}

/// The error that `link` wraps, or else its source.
fn next(link: Link<'_>) -> Option<Link<'_>> {
    if let Some(error) = link.downcast_ref::<Error>() {
        Some(&**error.0.error)
    } else if let Some(annotated) = link.downcast_ref::<Annotated>() {
        Some(&*annotated.cause)
    } else if let Some(Several(errors, _)) = link.downcast_ref() {
        Some(&errors[0])
    } else if let Some(Anyhow(error)) = link.downcast_ref() {
        Some(&**error)
    } else if let Some(wrapped) = link.downcast_ref().and_then(io::Error::get_ref) {
        Some(wrapped)
    } else {
        link.source()
    }
}

/// `first` and all the errors behind it, from the outside in.
pub fn links(first: Link<'_>) -> impl Iterator<Item = Link<'_>> {
    let mut hidden: Option<Link<'_>> = None;
    iter::successors(Some(first), move |&link| {
        if let Some(error) = link.downcast_ref::<Error>() {
            hidden = error.0.hidden.as_deref().map(|hidden| &**hidden as Link<'_>);
        }
        match next(link) {
            Some(next) if !next.is::<Error>() => Some(next),
            // A hidden `Error` leads to any that can be seen, so it comes first.
            next => hidden.take().or(next),
        }
    })
}

/// The outermost [`Error`] inside another error.
pub enum Inner<'a> {
    Visible(&'a Error),
    /// It is inside a wrapper that passes `source()` on to it, as `#[error(transparent)]` and a boxed `anyhow::Error` do.
    Hidden(Error),
}

thread_local! {
    /// `Some` while [`inner`] asks an error for its source, and then holds the `Error` that has answered.
    static ANSWERED: Cell<Option<Option<Error>>> = const { Cell::new(None) };
}

/// A transparent wrapper cannot be looked into. But a call of its `source()` arrives at the `Error` inside, which says so.
pub fn inner(mut link: Link<'_>) -> Option<Inner<'_>> {
    loop {
        if let Some(error) = link.downcast_ref() {
            return Some(Inner::Visible(error));
        }
        let _ = ANSWERED.try_with(|answered| answered.set(Some(None)));
        let next = next(link);
        if let Ok(Some(Some(error))) = ANSWERED.try_with(Cell::take) {
            return Some(Inner::Hidden(error));
        }
        link = next?;
    }
}

/// Tells [`inner`], if that is who is asking for the source of `error`.
pub fn note_asked(error: &Error) {
    let _ = ANSWERED.try_with(|answered| answered.set(answered.take().map(|first| first.or(Some(error.clone())))));
}

/// Whether [`take`] will find an `E`. Whoever owns the only handle on an `Error` knows that no clone can appear.
pub fn can_take<E: StdError + Send + Sync + 'static>(link: Link<'_>) -> bool {
    if link.is::<E>() {
        true
    } else if let Some(Anyhow(error)) = link.downcast_ref() {
        error.is::<E>() || error.downcast_ref::<Error>().is_some_and(|error| can_take::<E>(error))
    } else {
        let is_sole = link.downcast_ref::<Error>().is_some_and(|error| Arc::strong_count(&error.0) == 1);
        (is_sole || link.is::<Annotated>() || link.is::<Several>()) && next(link).is_some_and(can_take::<E>)
    }
}

/// Takes the library's wrappers and anyhow's off an `E`.
pub fn take<E: StdError + Send + Sync + 'static>(link: BoxError) -> Option<E> {
    let link = match link.downcast::<E>() {
        Ok(found) => return Some(*found),
        Err(link) => link,
    };
    if link.is::<Error>() {
        take(Arc::into_inner(link.downcast::<Error>().ok()?.0)?.error.into_inner())
    } else if link.is::<Annotated>() {
        take(link.downcast::<Annotated>().ok()?.cause)
    } else if link.is::<Several>() {
        take(link.downcast::<Several>().ok()?.0.swap_remove(0).into())
    } else {
        let Anyhow(error) = *link.downcast().ok()?;
        error.downcast().map_or_else(|error| take(error.downcast::<Error>().ok()?.into()), Some)
    }
}
