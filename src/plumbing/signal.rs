//! Signals as values.

use crate::error::{Error, Result};

/// One event of a subscription.
#[derive(Clone, Debug)]
pub enum Signal<T> {
    /// An item.
    Next(T),
    /// The source completed.
    Complete,
    /// The source failed.
    Error(Error),
}

impl<T> Signal<T> {
    pub(crate) fn of_end(end: Result<()>) -> Self {
        end.map_or_else(Self::Error, |()| Self::Complete)
    }

    pub(crate) fn of_next(next: Option<Result<T>>) -> Self {
        next.map_or(Self::Complete, |next| next.map_or_else(Self::Error, Self::Next))
    }

    /// This signal, with its item borrowed.
    pub fn as_ref(&self) -> Signal<&T> {
        match self {
            Self::Next(item) => Signal::Next(item),
            Self::Complete => Signal::Complete,
            Self::Error(error) => Signal::Error(error.clone()),
        }
    }
}

/// How a subscription ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SignalType {
    /// The source completed.
    Complete,
    /// The source failed.
    Error,
    /// The subscriber left first.
    Cancel,
}
