//! When to try again.

use crate::error::{BoxError, Error, ErrorKind, Result};
use crate::operator::select::pulses;
use crate::operator::sequence::policy;
use crate::plumbing::{Context, Flux, IntoFlux, Mono, Operator};
use crate::runtime::Scheduler;
use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

type ErrorFilter = Arc<dyn Fn(&Error) -> bool + Send + Sync>;
type AskedDelay = Arc<dyn Fn(&Error) -> Option<Duration> + Send + Sync>;
type Hook = Arc<dyn Fn(&RetrySignal) -> Flux<()> + Send + Sync>;
type Companion = Arc<dyn Fn(Flux<RetrySignal>) -> Flux<()> + Send + Sync>;
type Exhausted = Arc<dyn Fn(&RetrySignal) -> Error + Send + Sync>;

/// A failure that a [`Retry`] is deciding about.
#[derive(Clone, Debug)]
pub struct RetrySignal {
    failure: Error,
    total_retries: usize,
    total_retries_in_a_row: usize,
    context: Context,
}

impl RetrySignal {
    /// The error of the attempt.
    pub fn failure(&self) -> &Error {
        &self.failure
    }

    /// How many retries came before; 0 at the first failure.
    pub fn total_retries(&self) -> usize {
        self.total_retries
    }

    /// How many retries came since the last item.
    pub fn total_retries_in_a_row(&self) -> usize {
        self.total_retries_in_a_row
    }

    /// The subscriber's context, with the values of [`Retry::with_context`].
    pub fn context(&self) -> &Context {
        &self.context
    }
}

/// A strategy for `retry_when`. Each subscription counts for itself.
///
/// When it gives up, the error is of kind [`RetryExhausted`](ErrorKind::RetryExhausted), and
/// [`Error::underlying`] gives the last failure.
///
/// ```
/// # use monoflux::*;
/// # use std::time::Duration;
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
/// let retry = Retry::backoff(5, Duration::from_millis(100))
///     .max_backoff(Duration::from_secs(2))
///     .deadline(Duration::from_secs(10))
///     .filter(|error| error.kind() == ErrorKind::Timeout);
/// let refused = Mono::<i32>::error("not worth retrying").retry_when(retry);
/// assert_eq!(refused.await.unwrap_err().kind(), ErrorKind::Other);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "give it to `retry_when`"]
pub struct Retry {
    max_attempts: usize,
    min_backoff: Duration,
    max_backoff: Duration,
    multiplier: f64,
    jitter: f64,
    deadline: Duration,
    transient_errors: bool,
    filter: ErrorFilter,
    asked_delay: AskedDelay,
    before: Vec<Hook>,
    after: Vec<Hook>,
    exhausted: Option<Exhausted>,
    custom: Option<Companion>,
    scheduler: Scheduler,
    context: Context,
}

impl Retry {
    /// Retries at once, up to `retries` times.
    pub fn max(retries: usize) -> Self {
        Self {
            max_attempts: retries,
            min_backoff: Duration::ZERO,
            max_backoff: Duration::MAX,
            multiplier: 1.0,
            jitter: 0.0,
            deadline: Duration::MAX,
            transient_errors: false,
            filter: Arc::new(|_| true),
            asked_delay: Arc::new(|_| None),
            before: Vec::new(),
            after: Vec::new(),
            exhausted: None,
            custom: None,
            scheduler: Scheduler::immediate(),
            context: Context::new(),
        }
    }

    /// Like [`max`](Self::max), but an item resets the count.
    pub fn max_in_a_row(retries: usize) -> Self {
        Self::max(retries).transient_errors(true)
    }

    /// Retries at once, without a limit.
    pub fn indefinitely() -> Self {
        Self::max(usize::MAX)
    }

    /// Retries after `delay`, up to `retries` times.
    #[doc(alias = "fixedDelay")]
    pub fn fixed_delay(retries: usize, delay: Duration) -> Self {
        Self::max(retries).min_backoff(delay)
    }

    /// Retries up to `retries` times, after `first`, twice that, four times that and so on, with a jitter of 0.5.
    pub fn backoff(retries: usize, first: Duration) -> Self {
        Self::fixed_delay(retries, first).multiplier(2.0).jitter(0.5)
    }

    /// A strategy of your own: each item of `companion`'s result allows one retry, and its end is the end. That is
    /// only looked at after a failure. Settings made afterwards apply first, and pass on the failures that they allow.
    ///
    /// ```
    /// # use monoflux::*;
    /// let twice = Retry::from_fn(|failures| failures.take(2));
    /// assert_eq!(Flux::just(1).concat_with(Flux::error("down")).retry_when(twice).collect_list().block()?, [1, 1, 1]);
    /// # ok(())
    /// ```
    pub fn from_fn<Q: IntoFlux>(companion: impl Fn(Flux<RetrySignal>) -> Q + Send + Sync + 'static) -> Self {
        Self { custom: Some(Arc::new(move |signals| pulses(companion(signals)))), ..Self::indefinitely() }
    }

    /// Like [`from_fn`](Self::from_fn), over just the errors.
    #[doc(alias = "withThrowable")]
    pub fn from_errors<Q: IntoFlux>(companion: impl Fn(Flux<Error>) -> Q + Send + Sync + 'static) -> Self {
        Self::from_fn(move |signals| companion(signals.map(|signal| signal.failure).boxed()))
    }

    /// The most retries; the first attempt is not one.
    pub fn max_attempts(self, max_attempts: usize) -> Self {
        Self { max_attempts, ..self }
    }

    /// The first delay, and the least.
    pub fn min_backoff(self, min_backoff: Duration) -> Self {
        Self { min_backoff, ..self }
    }

    /// The longest delay, jitter included.
    pub fn max_backoff(self, max_backoff: Duration) -> Self {
        Self { max_backoff, ..self }
    }

    /// How much each delay grows over the last.
    ///
    /// # Panics
    ///
    /// If `multiplier` is less than 1.
    #[track_caller]
    pub fn multiplier(self, multiplier: f64) -> Self {
        assert!(multiplier >= 1.0, "`multiplier` must be at least 1");
        Self { multiplier, ..self }
    }

    /// How far each delay may stray at random, as a share of it.
    ///
    /// # Panics
    ///
    /// If `jitter` is not between 0 and 1.
    #[track_caller]
    pub fn jitter(self, jitter: f64) -> Self {
        assert!((0.0..=1.0).contains(&jitter), "`jitter` must be between 0 and 1");
        Self { jitter, ..self }
    }

    /// Waits at least as long as a failure itself asks for, and gives up if that is longer than `max_backoff`.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let retry = Retry::max(1).max_backoff(Duration::from_secs(10));
    /// let retry = retry.wait_at_least(|error| error.to_string().parse().ok().map(Duration::from_secs));
    /// for (asked, waited) in [("7", 7), ("11", 0)] {
    ///     let start = tokio::time::Instant::now();
    ///     Mono::<i32>::error(asked).retry_when(retry.clone()).await.unwrap_err();
    ///     assert_eq!(start.elapsed().as_secs(), waited);
    /// }
    /// # }
    /// ```
    pub fn wait_at_least(self, asked: impl Fn(&Error) -> Option<Duration> + Send + Sync + 'static) -> Self {
        Self { asked_delay: Arc::new(asked), ..self }
    }

    /// Gives up rather than start an attempt later than `deadline` after subscription. An attempt that is running is
    /// not cut short; `timeout` does that.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Whether an item resets the count and the delay.
    pub fn transient_errors(self, transient_errors: bool) -> Self {
        Self { transient_errors, ..self }
    }

    /// Retries only the errors that `filter` is true of, in place of any earlier filter. Others pass as they are.
    pub fn filter(self, filter: impl Fn(&Error) -> bool + Send + Sync + 'static) -> Self {
        Self { filter: Arc::new(filter), ..self }
    }

    /// Like [`filter`](Self::filter), also told what the earlier filter says.
    pub fn modify_error_filter(self, filter: impl Fn(&Error, bool) -> bool + Send + Sync + 'static) -> Self {
        let earlier = self.filter.clone();
        self.filter(move |error| filter(error, earlier(error)))
    }

    /// Calls `hook` when a retry has been decided on, before its delay.
    pub fn do_before_retry(self, hook: impl Fn(&RetrySignal) + Send + Sync + 'static) -> Self {
        self.do_before_retry_async(at_once(hook))
    }

    /// Calls `hook` after the delay, just before the retry.
    pub fn do_after_retry(self, hook: impl Fn(&RetrySignal) + Send + Sync + 'static) -> Self {
        self.do_after_retry_async(at_once(hook))
    }

    /// Like [`do_before_retry`](Self::do_before_retry), and waits for the result, whose error ends the retries.
    pub fn do_before_retry_async<Q: IntoFlux>(
        mut self,
        hook: impl Fn(&RetrySignal) -> Q + Send + Sync + 'static,
    ) -> Self {
        self.before.push(Arc::new(move |signal| pulses(hook(signal))));
        self
    }

    /// Like [`do_after_retry`](Self::do_after_retry), and waits for the result, whose error ends the retries.
    pub fn do_after_retry_async<Q: IntoFlux>(
        mut self,
        hook: impl Fn(&RetrySignal) -> Q + Send + Sync + 'static,
    ) -> Self {
        self.after.push(Arc::new(move |signal| pulses(hook(signal))));
        self
    }

    /// Makes the error to give up with.
    #[doc(alias = "onRetryExhaustedThrow")]
    pub fn on_retry_exhausted<E: Into<BoxError> + 'static>(
        self,
        make: impl Fn(&RetrySignal) -> E + Send + Sync + 'static,
    ) -> Self {
        Self { exhausted: Some(Arc::new(move |signal| Error::new(make(signal)))), ..self }
    }

    /// Runs the hooks and the delay on `scheduler`, for hooks that block.
    pub fn scheduler(self, scheduler: impl Into<Scheduler>) -> Self {
        Self { scheduler: scheduler.into(), ..self }
    }

    /// Adds values to the context of each [`RetrySignal`].
    #[doc(alias = "withRetryContext")]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// The values given to [`with_context`](Self::with_context).
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// This strategy as a companion, to build on in [`from_fn`](Self::from_fn): an item for each retry that it allows.
    #[doc(alias = "generateCompanion")]
    pub fn companion(&self, signals: Flux<RetrySignal>) -> Flux<()> {
        let retry = Arc::new(self.clone());
        let allowed = signals.transform_deferred(move |signals| {
            let (retry, start) = (retry.clone(), Instant::now());
            signals.concat_map(move |signal| retry.prepare(signal, start).unwrap_or_else(Mono::error))
        });
        self.custom.as_ref().map_or_else(|| pulses(allowed.clone()), |custom| custom(allowed.clone().boxed()))
    }

    /// What has to happen before the retry, unless there is to be none.
    fn prepare(&self, signal: RetrySignal, start: Instant) -> Result<Mono<RetrySignal>> {
        if !(self.filter)(&signal.failure) {
            return Err(signal.failure);
        }
        let retries = if self.transient_errors { signal.total_retries_in_a_row } else { signal.total_retries };
        let delay = self.delay(retries).max((self.asked_delay)(&signal.failure).unwrap_or_default());
        let is_too_late = delay > self.max_backoff || start.elapsed().saturating_add(delay) > self.deadline;
        if retries >= self.max_attempts || is_too_late {
            let own = || exhausted(retries, signal.failure.clone());
            return Err(self.exhausted.as_ref().map_or_else(own, |exhausted| exhausted(&signal)));
        }
        let run = |hooks: &Vec<Hook>| {
            let signal = signal.clone();
            Flux::from_iter(hooks.clone()).concat_map(move |hook| hook(&signal))
        };
        let steps = run(&self.before).then_mono(Mono::delay(delay)).then_many(run(&self.after));
        Ok(steps.then_mono(Mono::just(signal)).subscribe_on(&self.scheduler).boxed())
    }

    pub(crate) fn delay(&self, retries: usize) -> Duration {
        let scaled = |duration: Duration, factor: f64| match duration.is_zero() || factor == 1.0 {
            true => duration,
            false => Duration::try_from_secs_f64(duration.as_secs_f64() * factor).unwrap_or(Duration::MAX),
        };
        let base = scaled(self.min_backoff, self.multiplier.powf(retries as f64)).min(self.max_backoff);
        let least = scaled(base, 1.0 - self.jitter).max(self.min_backoff).min(base);
        let most = scaled(base, 1.0 + self.jitter).min(self.max_backoff);
        least.saturating_add(scaled(most.saturating_sub(least), fastrand::f64())).min(self.max_backoff)
    }

    pub(crate) fn into_operator<T: Send + 'static>(self) -> impl Operator<T, Out = T> {
        let (own_context, mut total_retries, mut in_a_row) = (self.context.clone(), 0, 0);
        let describe = move |end: Result<()>, items, context: &Context| {
            let Err(failure) = end else { return Break(end) };
            let total_retries_in_a_row = if items > 0 { 0 } else { in_a_row };
            let context = context.clone().put_all(&own_context);
            let signal = RetrySignal { failure, total_retries, total_retries_in_a_row, context };
            (total_retries, in_a_row) = (total_retries + 1, total_retries_in_a_row + 1);
            Continue(signal)
        };
        // A deadline counts from the companion's start.
        let only_answers = self.custom.is_none() && self.deadline == Duration::MAX;
        policy::resubscribe_when(describe, move |signals| self.companion(signals), only_answers)
    }
}

impl fmt::Debug for Retry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { max_attempts, min_backoff, max_backoff, .. } = self;
        write!(f, "Retry({max_attempts} times, after {min_backoff:?} to {max_backoff:?})")
    }
}

pub(crate) fn exhausted(retries: usize, last_failure: Error) -> Error {
    Error::caused_by(ErrorKind::RetryExhausted, format!("gave up after {retries} retries"), last_failure)
}

/// A plain hook as one that has nothing to wait for.
fn at_once(hook: impl Fn(&RetrySignal)) -> impl Fn(&RetrySignal) -> Mono<()> {
    move |signal| {
        hook(signal);
        Mono::empty().boxed()
    }
}
