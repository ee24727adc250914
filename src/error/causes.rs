//! Errors that add something to other errors.
//!
//! Each quotes its cause in its message. Its `source()` is therefore that of the cause, or a reporter that follows the
//! sources would print the cause twice.

use super::{BoxError, Error};
use std::error::Error as StdError;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// An error with a remark of the library's.
#[derive(Debug)]
pub struct Annotated {
    pub remark: Remark,
    pub cause: BoxError,
}

#[derive(Debug)]
pub enum Remark {
    /// What the cause has led to.
    Effect(String),
    Checkpoint(Arc<str>, &'static Location<'static>),
}

impl fmt::Display for Annotated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = &self.cause;
        match &self.remark {
            Remark::Effect(effect) => write!(f, "{effect}: {cause}"),
            Remark::Checkpoint(label, location) => write!(f, "{cause}\n  through checkpoint `{label}` at {location}"),
        }
    }
}

impl StdError for Annotated {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.cause.source()
    }
}

/// Two or more errors, and how many there were with those that were not kept.
#[derive(Debug)]
pub struct Several(pub Vec<Error>, pub usize);

impl fmt::Display for Several {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} errors, the first of them: {}", self.1, self.0[0])
    }
}

impl StdError for Several {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0[0].source()
    }
}

/// anyhow's own conversion to a box gives a private type, from which nothing can be downcast.
#[derive(Debug)]
pub struct Anyhow(pub anyhow::Error);

impl fmt::Display for Anyhow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl StdError for Anyhow {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.source()
    }
}
