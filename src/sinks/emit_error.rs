use super::Reason;
use std::fmt;

/// A signal that a sink did not take, handed back with the reason.
#[derive(Clone, PartialEq, Eq)]
pub struct EmitError<T = ()> {
    reason: Reason,
    item: T,
}

impl<T> EmitError<T> {
    pub(super) fn new((reason, item): (Reason, T)) -> Self {
        Self { reason, item }
    }

    /// Why it was not taken.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The item.
    pub fn into_inner(self) -> T {
        self.item
    }
}

impl<T> fmt::Debug for EmitError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EmitError({:?})", self.reason)
    }
}

impl<T> fmt::Display for EmitError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.reason {
            Reason::Overflow => "the sink has no room for the item",
            Reason::NoSubscriber => "the sink has no subscriber",
            Reason::Cancelled => "the sink's subscriber has left",
            Reason::Terminated => "the sink has already ended",
        })
    }
}

impl<T> std::error::Error for EmitError<T> {}
