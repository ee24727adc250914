//! What decoders fail with.

use super::redact::redacted;
use crate::error::{Error, ErrorKind};
use std::fmt;

/// Where a body stopped making sense, inside an [`Error`] of kind [`ErrorKind::Decode`] or [`ErrorKind::Truncated`].
#[derive(Debug)]
pub struct DecodeError {
    problem: String,
    position: Position,
    /// What the JSON parser has to add.
    detail: Option<String>,
}

/// A place in a body. The default is the body as a whole.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub element: Option<usize>,
    pub byte: Option<usize>,
}

impl DecodeError {
    /// The index of the element or event, from 0. `None` for a body that is read as one value.
    pub fn element(&self) -> Option<usize> {
        self.position.element
    }

    /// The offset of the element or of the stray byte in the body's text, as UTF-8 without a byte order mark.
    pub fn byte_offset(&self) -> Option<usize> {
        self.position.byte
    }
}

impl Position {
    #[cold]
    pub fn error(self, kind: ErrorKind, problem: impl Into<String>) -> Error {
        Error::of_kind(kind, DecodeError { problem: problem.into(), position: self, detail: None })
    }

    /// `at_end` says that the body has no more to offer, so that an unfinished value was cut.
    #[cold]
    pub fn json_error(self, cause: serde_json::Error, at_end: bool) -> Error {
        let (kind, problem) = match at_end && cause.is_eof() {
            true => (ErrorKind::Truncated, "the input ends inside a JSON value"),
            false => (ErrorKind::Decode, "cannot decode the JSON"),
        };
        let cause = redacted(cause);
        let error = DecodeError { problem: problem.into(), position: self, detail: Some(cause.to_string()) };
        Error::summarizing(kind, error, Some(cause.into()))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.element, self.byte) {
            (Some(element), Some(byte)) => write!(f, " at element {element} (byte {byte})"),
            (Some(element), None) => write!(f, " at element {element}"),
            (None, Some(byte)) => write!(f, " at byte {byte}"),
            (None, None) => Ok(()),
        }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.problem, self.position)?;
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl std::error::Error for DecodeError {}

#[cold]
pub fn too_large(what: &str, limit: usize, setting: &str) -> Error {
    Error::of_kind(ErrorKind::Limit, format!("{what} is larger than {limit} bytes, the limit set by `{setting}`"))
}

#[cold]
pub fn too_large_for_memory(what: &str, limit: usize) -> Error {
    too_large(what, limit, "max_in_memory_size")
}
