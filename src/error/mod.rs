//! The one error type that every pipeline carries.

mod causes;

use causes::{Checkpoint, Explained, Several};
use std::any::Any;
use std::error::Error as StdError;
use std::panic::Location;
use std::sync::Arc;
use std::{fmt, io, iter};

/// Any error that can cross threads.
pub type BoxError = Box<dyn StdError + Send + Sync>;

/// The outcome of a pipeline, or of one of its items.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// `Ok(value)` with [`BoxError`] as its error type, to end a closure that uses `?`.
///
/// ```
/// # use monoflux::Mono;
/// let doubled = Mono::just("21").try_map(|text| monoflux::ok(text.parse::<i32>()? * 2));
/// assert_eq!(doubled.block()?, 42);
/// # monoflux::ok(())
/// ```
pub fn ok<T>(value: T) -> Result<T, BoxError> {
    Ok(value)
}

/// What went wrong, in a form that code can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An error of your own; [`Error::downcast_ref`] gives it back.
    Other,
    /// A time limit passed.
    Timeout,
    /// A value was needed, and the source completed without one.
    NoSuchElement,
    /// One item was expected, and a second came.
    TooManyElements,
    /// The source completed before the position that was asked for.
    IndexOutOfBounds,
    /// Items came faster than they were taken, and a bounded buffer ran out.
    Overflow,
    /// A [`Retry`](crate::Retry) gave up; the last failure is the `source()`.
    RetryExhausted,
    /// Several delayed errors; [`Error::errors`] gives them.
    Multiple,
    /// A one-shot source was subscribed to for the second time.
    AlreadyConsumed,
    /// Boxed pipelines are nested in each other beyond the limit, as by a recursion without an end.
    TooDeep,
    /// A closure panicked on another thread.
    Panic,
    /// A producer left, or a shared connection was cut, without ending its stream.
    Abandoned,
    /// A scheduler was full or shut down.
    Rejected,
    /// `block()` was called where it could stall or deadlock an event loop.
    BlockingRefused,
    /// A setting, a URL or a request body cannot be used.
    InvalidInput,
    /// No connection to the server could be made.
    Connect,
    /// The request failed between connecting and the response's headers.
    Request,
    /// The server answered with an error status.
    Status,
    /// The body's media type is not one that the decoder reads.
    ContentType,
    /// The body is malformed, or does not fit the requested type.
    Decode,
    /// The body ended early.
    Truncated,
    /// A body or an element is larger than its limit, or too many requests are waiting for a connection.
    Limit,
}

/// A failure of a pipeline: one pointer wide, and cheap to clone.
///
/// An error of your own keeps its text and its `source()`. Wrapping an `Error` in an `Error` gives back the first.
///
/// ```
/// # use monoflux::{Error, ErrorKind};
/// let error = Error::new("x".parse::<i32>().unwrap_err());
/// assert_eq!(error.kind(), ErrorKind::Other);
/// assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
/// ```
#[derive(Clone)]
pub struct Error(Arc<Failure>);

struct Failure {
    kind: ErrorKind,
    error: BoxError,
}

impl Error {
    /// Wraps any error, or a message.
    pub fn new(error: impl Into<BoxError>) -> Self {
        Self::from(error.into())
    }

    pub(crate) fn of_kind(kind: ErrorKind, error: impl Into<BoxError>) -> Self {
        Self(Arc::new(Failure { kind, error: error.into() }))
    }

    pub(crate) fn caused_by(kind: ErrorKind, message: impl Into<String>, cause: impl Into<BoxError>) -> Self {
        Self::of_kind(kind, Explained { message: message.into(), cause: cause.into() })
    }

    pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::of_kind(ErrorKind::Panic, format!("a closure panicked: {}", text.unwrap_or("(no message)")))
    }

    /// One error as it is, or several as one.
    pub(crate) fn all_of(errors: Vec<Self>) -> Result<()> {
        let count = errors.len();
        Self::first_of(errors, count)
    }

    /// Like `all_of`, if `errors` are only the first of `count`.
    pub(crate) fn first_of(mut errors: Vec<Self>, count: usize) -> Result<()> {
        match errors.len() {
            0 | 1 => errors.pop().map_or(Ok(()), Err),
            _ => Err(Self::of_kind(ErrorKind::Multiple, Several(errors, count))),
        }
    }

    pub(crate) fn at_checkpoint(self, label: Arc<str>, location: &'static Location<'static>) -> Self {
        Self::of_kind(self.kind(), Checkpoint { error: self, label, location })
    }

    /// Whether both are clones of one error.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The errors inside one of kind [`ErrorKind::Multiple`], in the order in which they came; otherwise just this one.
    ///
    /// The `_delay_error` operators keep the first 1,000. The message tells how many there were in all.
    pub fn errors(&self) -> &[Self] {
        let several = self.downcast_ref::<Several>().filter(|_| self.kind() == ErrorKind::Multiple);
        several.map_or(std::slice::from_ref(self), |several| &several.0)
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first error of type `E` among the wrapped error and its chain of sources.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        let wrapped: &(dyn StdError + 'static) = &*self.0.error;
        iter::successors(Some(wrapped), |&error| error.source()).find_map(|error| match error.downcast_ref::<Self>() {
            Some(nested) => nested.0.error.downcast_ref(),
            None => error.downcast_ref(),
        })
    }

    /// Tells of an error that has no subscriber to go to.
    pub(crate) fn report_unhandled(&self) {
        if tracing::event_enabled!(target: "monoflux", tracing::Level::ERROR) {
            tracing::error!(target: "monoflux", error = %self, "a subscription failed and has no error handler");
        } else {
            eprintln!("monoflux: a subscription failed and has no error handler: {self}");
        }
    }
}

impl From<BoxError> for Error {
    fn from(error: BoxError) -> Self {
        error.downcast::<Self>().map_or_else(|other| Self::of_kind(ErrorKind::Other, other), |own| *own)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(Self::new)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.error.fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.error.source()
    }
}
