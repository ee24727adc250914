use super::run::{Run, Step};
use super::virtual_time::VirtualTime;
use crate::runtime::blocking::block_on;
use crate::{Context, Flux, IntoFlux};
use std::fmt::{self, Debug};
use std::time::Duration;

/// The settings of a [`StepVerifier`].
#[derive(Clone, Debug)]
pub struct StepVerifierOptions {
    /// Names the scenario in a failure.
    pub name: Option<String>,
    /// How many items are requested at the start; all of them by default.
    pub initial_request: u64,
    /// The subscriber's context.
    pub context: Context,
    /// Whether to run on a virtual clock; see [`StepVerifier::with_virtual_time`].
    pub virtual_time: bool,
    /// The real time after which the verification fails; 10 seconds by default.
    pub limit: Duration,
}

impl Default for StepVerifierOptions {
    fn default() -> Self {
        Self {
            name: None,
            initial_request: u64::MAX,
            context: Context::new(),
            virtual_time: false,
            limit: Duration::from_secs(10),
        }
    }
}

/// A script of what a `Flux` or a `Mono` should do, checked by [`verify`](Self::verify).
///
/// A failure panics with the line of the step, and the expected and actual signals side by side:
///
/// ```text
/// verification failed at tests/prices.rs:12:10
///
///     expected | actual
///     next(1)  | next(1)
///   > next(2)  | error(Timeout: no item or completion within 1s)
///     complete |
/// ```
///
/// ```
/// # use monoflux::*;
/// use monoflux::testing::StepVerifier;
///
/// StepVerifier::with_initial_request(Flux::range(1, 3), 1)
///     .expect_next(1)
///     .then_request(2)
///     .expect_next_sequence([2, 3])
///     .verify_complete();
/// ```
#[must_use = "nothing is checked until `verify` is called"]
pub struct StepVerifier<T> {
    flux: Flux<T>,
    options: StepVerifierOptions,
    pub(super) steps: Vec<Step<T>>,
    echoes: bool,
    started: Option<(Run<T>, Option<VirtualTime>)>,
}

impl<T: Debug + Send + 'static> StepVerifier<T> {
    /// A script on the real clock.
    pub fn create(source: impl IntoFlux<Item = T>) -> Self {
        Self::with_options(source, StepVerifierOptions::default())
    }

    /// A script that starts with a demand for `count` items.
    pub fn with_initial_request(source: impl IntoFlux<Item = T>, count: u64) -> Self {
        Self::with_options(source, StepVerifierOptions { initial_request: count, ..Default::default() })
    }

    /// A script on a clock that jumps ahead whenever everything waits, tokio's own timers included.
    ///
    /// Every scheduler is replaced by one on that clock. Blocking calls still get threads of their own, and the clock
    /// stands still while they run.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// use monoflux::testing::StepVerifier;
    ///
    /// let hour = Duration::from_secs(3600);
    /// let late = Mono::delay(hour).publish_on(Scheduler::bounded_elastic());
    /// assert_eq!(StepVerifier::with_virtual_time(late).expect_next(0).verify_complete(), hour);
    /// ```
    pub fn with_virtual_time(source: impl IntoFlux<Item = T>) -> Self {
        Self::with_options(source, StepVerifierOptions { virtual_time: true, ..Default::default() })
    }

    /// A script with any settings.
    pub fn with_options(source: impl IntoFlux<Item = T>, options: StepVerifierOptions) -> Self {
        Self { flux: source.into_flux().boxed(), options, steps: Vec::new(), echoes: false, started: None }
    }

    /// Prints each step and what happened as it goes.
    pub fn log(self) -> Self {
        Self { echoes: true, ..self }
    }

    /// Subscribes now, and leaves the steps to a later `verify`, so that a hot source can emit in between.
    pub fn verify_later(mut self) -> Self {
        self.started = Some(self.start());
        self
    }

    fn start(&mut self) -> (Run<T>, Option<VirtualTime>) {
        self.started.take().unwrap_or_else(|| {
            let clock = self.options.virtual_time.then(VirtualTime::start);
            let context = self.options.context.clone();
            let context = clock.iter().fold(context, |context, clock| context.put_private(clock.substitutes()));
            let entered = clock.as_ref().map(|clock| clock.runtime().enter());
            let run =
                Run::subscribe(std::mem::replace(&mut self.flux, Flux::empty()), context, self.options.initial_request);
            drop(entered);
            (run, clock)
        })
    }

    /// Subscribes, goes through the steps, and gives the time that passed on the script's clock. Whatever is left of
    /// the subscription is cancelled.
    ///
    /// It blocks, in an async test too. If the pipeline needs that test's own thread, use
    /// [`verify_async`](Self::verify_async).
    ///
    /// # Panics
    ///
    /// If a step fails.
    #[track_caller]
    pub fn verify(self) -> Duration {
        // A thread of its own may block, and may run another runtime.
        let thread = std::thread::Builder::new().name("step-verifier".into());
        let span = tracing::Span::current();
        let outcome =
            thread.spawn(move || span.in_scope(|| self.play_here())).expect("the system starts a thread").join();
        match outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(elapsed) => elapsed,
            Err(failure) => panic!("{failure}"),
        }
    }

    fn play_here(mut self) -> Result<Duration, String> {
        let (run, clock) = self.start();
        let play = self.play(run);
        match &clock {
            Some(clock) => clock.runtime().block_on(play),
            None => block_on(async { Ok(play.await) }, None, true).expect("a plain thread may block"),
        }
    }

    fn play(self, mut run: Run<T>) -> impl Future<Output = Result<Duration, String>> {
        run.report.echoes = self.echoes;
        run.play(self.steps, self.options.name, self.options.limit)
    }

    /// Like [`verify`](Self::verify), on the caller's runtime and clock. A script on virtual time keeps its own.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future abandons the verification.
    pub async fn verify_async(mut self) -> Duration {
        let outcome = match self.options.virtual_time {
            true => {
                let played = tokio::task::spawn_blocking(|| self.play_here()).await;
                played.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
            }
            false => {
                let (run, _) = self.start();
                self.play(run).await
            }
        };
        outcome.unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// Like [`verify`](Self::verify), with another limit on the real time.
    #[track_caller]
    pub fn verify_within(mut self, limit: Duration) -> Duration {
        self.options.limit = limit;
        self.verify()
    }

    /// Like [`verify`](Self::verify), to go on with assertions about the time.
    #[track_caller]
    pub fn verify_then_assert_that(self) -> Assertions {
        Assertions(self.verify())
    }
}

impl<T> Debug for StepVerifier<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|step| &step.expected)).finish()
    }
}

/// Assertions about the time that a verification took on its script's clock.
#[derive(Clone, Copy, Debug)]
pub struct Assertions(Duration);

impl Assertions {
    /// Panics unless it took less than `limit`.
    #[track_caller]
    pub fn took_less_than(self, limit: Duration) -> Self {
        assert!(self.0 < limit, "expected to take less than {limit:?}, but took {:?}", self.0);
        self
    }

    /// Panics unless it took more than `limit`.
    #[track_caller]
    pub fn took_more_than(self, limit: Duration) -> Self {
        assert!(self.0 > limit, "expected to take more than {limit:?}, but took {:?}", self.0);
        self
    }
}
