//! Errors that add something to other errors.

use super::{BoxError, Error};
use std::error::Error as StdError;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// A message of the library's, and the error that led to it.
#[derive(Debug)]
pub struct Explained {
    pub message: String,
    pub cause: BoxError,
}

impl fmt::Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.message, self.cause)
    }
}

impl StdError for Explained {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some(&*self.cause)
    }
}

#[derive(Debug)]
pub struct Checkpoint {
    pub error: Error,
    pub label: Arc<str>,
    pub location: &'static Location<'static>,
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  through checkpoint `{}` at {}", self.error, self.label, self.location)
    }
}

impl StdError for Checkpoint {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some(&self.error)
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
        Some(&self.0[0])
    }
}
