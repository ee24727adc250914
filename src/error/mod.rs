//! The one error type that every pipeline carries.

mod causes;
mod chain;
mod kind;

pub use kind::ErrorKind;

use crate::depth::{Nested, nested};
use causes::{Annotated, Remark, Several};
use chain::{Inner, Link};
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

/// A failure of a pipeline: one pointer wide, and cheap to clone.
///
/// An error of your own keeps its text and its `source()`. Wrapping an `Error` in an `Error` gives back the first. One
/// that comes back inside another error, such as anyhow's or one with a `#[source]` field, gives its kind to the whole.
///
/// `{}` prints the message, and `{:#}` and `{:?}` the sources too. A cause that the message quotes is not also a source.
///
/// ```
/// # use monoflux::{Error, ErrorKind};
/// let error = Error::new("x".parse::<i32>().unwrap_err());
/// assert_eq!(error.kind(), ErrorKind::Other);
/// assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
///
/// let late = Error::of_kind(ErrorKind::Timeout, "no answer");
/// let wrapped = Error::new(anyhow::Error::from(late).context("loading"));
/// assert_eq!((wrapped.kind(), format!("{wrapped:#}")), (ErrorKind::Timeout, "loading: no answer".into()));
/// ```
#[derive(Clone)]
pub struct Error(Arc<Failure>);

struct Failure {
    kind: ErrorKind,
    error: Nested<BoxError>,
    /// A cause that the sources of `error` do not lead to.
    hidden: Option<Nested<BoxError>>,
}

impl Error {
    /// Wraps any error, or a message.
    pub fn new(error: impl Into<BoxError> + 'static) -> Self {
        Self::from(chain::boxed(error))
    }

    /// Wraps any error or a message, as one of the given kind. Filters and HTTP statuses go by that.
    ///
    /// ```
    /// # use monoflux::{Error, ErrorKind};
    /// let error = Error::of_kind(ErrorKind::Timeout, "the database is slow");
    /// assert_eq!((error.kind(), error.to_string()), (ErrorKind::Timeout, "the database is slow".into()));
    /// ```
    pub fn of_kind(kind: ErrorKind, error: impl Into<BoxError> + 'static) -> Self {
        Self::wrapping(chain::boxed(error), Some(kind))
    }

    /// Without a `kind`, it gets that of the `Error` inside.
    fn wrapping(error: BoxError, kind: Option<ErrorKind>) -> Self {
        let (inner_kind, hidden) = match chain::inner(&*error) {
            Some(Inner::Visible(inner)) => (inner.kind(), None),
            Some(Inner::Hidden(inner)) => (inner.kind(), Some(inner.into())),
            None => (ErrorKind::Other, None),
        };
        Self(Arc::new(Failure {
            kind: kind.unwrap_or(inner_kind),
            error: Nested::new(error),
            hidden: hidden.map(Nested::new),
        }))
    }

    /// For an `error` whose message says all that `cause` does, so that only `downcast_ref` should find that.
    #[cfg(any(feature = "client", feature = "axum"))]
    pub(crate) fn summarizing(kind: ErrorKind, error: impl Into<BoxError>, cause: Option<BoxError>) -> Self {
        Self(Arc::new(Failure { kind, error: Nested::new(error.into()), hidden: cause.map(Nested::new) }))
    }

    pub(crate) fn caused_by(kind: ErrorKind, message: impl Into<String>, cause: impl Into<BoxError>) -> Self {
        Self::of_kind(kind, Annotated { remark: Remark::Effect(message.into()), cause: cause.into() })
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
        Self::of_kind(self.kind(), Annotated { remark: Remark::Checkpoint(label, location), cause: self.into() })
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

    /// The failure behind an error of kind `RetryExhausted`, which is the last, or `Multiple`, which is the first.
    /// Any other error gives itself.
    ///
    /// ```
    /// # use monoflux::*;
    /// let late = Mono::<i32>::error(Error::of_kind(ErrorKind::Timeout, "no answer"));
    /// let error = late.retry_when(Retry::max(2)).block().unwrap_err();
    /// assert_eq!((error.kind(), error.underlying().kind()), (ErrorKind::RetryExhausted, ErrorKind::Timeout));
    /// ```
    #[doc(alias("root_cause", "unwrap"))]
    pub fn underlying(&self) -> &Self {
        let is_summary = |error: &Self| matches!(error.kind(), ErrorKind::RetryExhausted | ErrorKind::Multiple);
        self.links().filter_map(|link| link.downcast_ref()).find(|error| !is_summary(error)).unwrap_or(self)
    }

    /// The first error of type `E` among the wrapped error and its causes. Of several errors, the first is searched.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.links().skip(1).find_map(|link| link.downcast_ref())
    }

    /// Takes out the wrapped error if it is an `E`, also from behind anyhow, a checkpoint, `RetryExhausted` or `Multiple`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let failed = Mono::try_from_fn(|| std::fs::read("/no/such/file")).retry_when(Retry::max(1));
    /// let error: std::io::Error = failed.block().unwrap_err().downcast()?;
    /// assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
    /// # ok(())
    /// ```
    ///
    /// # Errors
    ///
    /// Gives back this error if it holds no `E`, if the `E` is a field of another error, or if a clone of it is alive,
    /// as in a `cache` or a `Mono::error` that can still be subscribed to.
    pub fn downcast<E: StdError + Send + Sync + 'static>(self) -> Result<E, Self> {
        match chain::can_take::<E>(&self) {
            true => Ok(chain::take(self.into()).expect("it has been found, and nobody else has it")),
            false => Err(self),
        }
    }

    /// This error and all that is behind it, from the outside in.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link<'_>> {
        chain::links(self)
    }

    /// Each of the errors that were gathered into this one, at any depth; otherwise just this one.
    #[cfg(feature = "client")]
    pub(crate) fn failures(&self) -> Vec<&Self> {
        self.downcast_ref::<Several>().map_or(vec![self], |several| several.0.iter().flat_map(Self::failures).collect())
    }

    /// Tells of an error that has no subscriber to go to.
    pub(crate) fn report_unhandled(&self) {
        if tracing::event_enabled!(target: "monoflux", tracing::Level::ERROR) {
            tracing::error!(target: "monoflux", error = %format_args!("{self:#}"), "a subscription failed and has no error handler");
        } else {
            eprintln!("monoflux: a subscription failed and has no error handler: {self:#}");
        }
    }
}

impl From<BoxError> for Error {
    fn from(error: BoxError) -> Self {
        error.downcast::<Self>().map_or_else(|other| Self::wrapping(other, None), |own| *own)
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::new(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(Self::new)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !f.alternate() {
            return nested(|| self.0.error.fmt(f));
        }
        write!(f, "{}", *self.0.error)?;
        iter::successors(self.source(), |&cause| cause.source()).try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self:#}", self.kind())
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        chain::note_asked(self);
        nested(|| self.0.error.source())
    }
}
