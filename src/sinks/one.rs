use super::EmitError;
use super::producer::Producer;
use crate::channel::{Hub, Mode, Retention};
use crate::error::{BoxError, Error};
use crate::operator::hot::subscribers_of;
use crate::plumbing::Mono;
use std::fmt;

/// A result that is given later, from anywhere, to any number of subscribers, early or late. The first result wins.
///
/// If its last clone is dropped without one, they fail with [`Abandoned`](crate::ErrorKind::Abandoned).
///
/// ```
/// # use monoflux::*;
/// let answer = Sinks::one();
/// let waiting = answer.as_mono();
/// std::thread::spawn(move || answer.emit_value(42));
/// assert_eq!(waiting.block()?, 42);
/// # ok(())
/// ```
#[doc(alias("DeferredResult", "oneshot"))]
#[derive(Clone)]
pub struct One<T>(Producer<T>);

impl<T: Clone + Send + 'static> One<T> {
    pub(super) fn new() -> Self {
        Self(Producer::new(Hub::multicast(Mode::replaying(Retention::last(1))), false))
    }

    /// The result.
    #[doc(alias("asMono"))]
    pub fn as_mono(&self) -> Mono<T> {
        subscribers_of(self.0.hub().clone()).assume_mono()
    }

    /// Gives `value`, or hands it back if there is a result already.
    pub fn try_emit_value(&self, value: T) -> Result<(), EmitError<T>> {
        self.0.hub().try_emit_last(value).map_err(EmitError::new)
    }

    /// Completes without a value, unless there is a result already.
    pub fn try_emit_empty(&self) -> Result<(), EmitError> {
        self.0.try_end(Ok(()))
    }

    /// Fails, unless there is a result already.
    pub fn try_emit_error(&self, error: impl Into<BoxError> + 'static) -> Result<(), EmitError> {
        self.0.try_end(Err(Error::new(error)))
    }

    /// Like [`try_emit_value`](Self::try_emit_value), for a caller that does not mind being too late.
    pub fn emit_value(&self, value: T) {
        let _ = self.try_emit_value(value);
    }

    /// Like [`try_emit_empty`](Self::try_emit_empty), for a caller that does not mind being too late.
    pub fn emit_empty(&self) {
        let _ = self.try_emit_empty();
    }

    /// Like [`try_emit_error`](Self::try_emit_error); an error that comes too late is reported as unhandled.
    pub fn emit_error(&self, error: impl Into<BoxError> + 'static) {
        self.0.fail(error);
    }

    /// How many are waiting for the result.
    pub fn subscriber_count(&self) -> usize {
        self.0.hub().subscriber_count()
    }
}

impl<T> fmt::Debug for One<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "One({} subscribers)", self.0.hub().subscriber_count())
    }
}

/// Like [`One`], for a signal without a value. Its `Mono` gives `()`, as `then()` does.
///
/// ```
/// # use monoflux::*;
/// # use std::time::Duration;
/// let shutdown = Sinks::empty();
/// let ticks = Flux::interval(Duration::from_millis(1)).take_until_other(shutdown.as_mono());
/// shutdown.emit_empty();
/// assert!(ticks.collect_list().block()?.is_empty());
/// # ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Empty(pub(super) One<()>);

impl Empty {
    /// The signal.
    pub fn as_mono(&self) -> Mono<()> {
        self.0.as_mono()
    }

    /// Completes, unless there is a result already.
    pub fn try_emit_empty(&self) -> Result<(), EmitError> {
        self.0.try_emit_value(())
    }

    /// Fails, unless there is a result already.
    pub fn try_emit_error(&self, error: impl Into<BoxError> + 'static) -> Result<(), EmitError> {
        self.0.try_emit_error(error)
    }

    /// Like [`try_emit_empty`](Self::try_emit_empty), for a caller that does not mind being too late.
    pub fn emit_empty(&self) {
        self.0.emit_value(());
    }

    /// Like [`try_emit_error`](Self::try_emit_error); an error that comes too late is reported as unhandled.
    pub fn emit_error(&self, error: impl Into<BoxError> + 'static) {
        self.0.emit_error(error);
    }

    /// How many are waiting for the signal.
    pub fn subscriber_count(&self) -> usize {
        self.0.subscriber_count()
    }
}
