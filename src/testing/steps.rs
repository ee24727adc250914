//! The steps that a script is written in.

use super::StepVerifier;
use super::run::{Action, Step};
use crate::{Context, Error, ErrorKind};
use std::any::type_name;
use std::fmt::Debug;
use std::panic::Location;
use std::time::Duration;

/// # Steps
impl<T: Debug + Send + 'static> StepVerifier<T> {
    #[track_caller]
    fn step(mut self, expected: impl Into<String>, action: Action<T>) -> Self {
        self.steps.push(Step { expected: expected.into(), location: Location::caller(), action });
        self
    }

    /// Names the last step in a failure.
    #[doc(alias = "as")]
    pub fn described_as(mut self, description: &str) -> Self {
        self.steps.last_mut().into_iter().for_each(|step| step.expected = format!("{description}: {}", step.expected));
        self
    }

    /// Expects an item equal to `expected`.
    #[track_caller]
    pub fn expect_next<U: Debug + Send + 'static>(self, expected: U) -> Self
    where
        T: PartialEq<U>,
    {
        self.step(format!("next({expected:?})"), Action::Items(1, Box::new(move |item| *item == expected)))
    }

    /// Expects items equal to `expected`, in order.
    #[track_caller]
    pub fn expect_next_sequence<U: Debug + Send + 'static>(mut self, expected: impl IntoIterator<Item = U>) -> Self
    where
        T: PartialEq<U>,
    {
        for item in expected {
            self = self.expect_next(item);
        }
        self
    }

    /// Expects `count` items.
    #[track_caller]
    pub fn expect_next_count(self, count: usize) -> Self {
        self.step(format!("{count} items"), Action::Items(count, Box::new(|_| true)))
    }

    /// Expects an item that `test` is true of.
    #[track_caller]
    pub fn expect_next_matches(self, test: impl FnMut(&T) -> bool + Send + 'static) -> Self {
        self.step("next(a match)", Action::Items(1, Box::new(test)))
    }

    /// Expects an item, and shows it to `check`, which may panic.
    #[doc(alias = "consume_next_with")]
    #[track_caller]
    pub fn assert_next(self, check: impl FnMut(&T) + Send + 'static) -> Self {
        self.step("next(any)", Action::Items(1, passing(check)))
    }

    /// Takes items for as long as `test` is true of them.
    #[track_caller]
    pub fn then_consume_while(self, test: impl FnMut(&T) -> bool + Send + 'static) -> Self {
        self.step("items while they match", Action::ItemsWhile(Box::new(test)))
    }

    /// Starts a new recording of the items that the following steps take.
    #[track_caller]
    pub fn record(self) -> Self {
        self.step("record", Action::Record)
    }

    /// Expects that `test` is true of the recording.
    #[track_caller]
    pub fn expect_recorded_matches(self, test: impl FnMut(&[T]) -> bool + Send + 'static) -> Self {
        self.step("a matching recording", Action::Recorded(Box::new(test)))
    }

    /// Shows the recording to `check`, which may panic.
    #[track_caller]
    pub fn consume_recorded_with(self, check: impl FnMut(&[T]) + Send + 'static) -> Self {
        self.step("a recording", Action::Recorded(passing(check)))
    }

    /// Expects that `test` is true of the context as the furthest `context_write` upstream left it.
    #[track_caller]
    pub fn expect_accessible_context(self, test: impl FnMut(&Context) -> bool + Send + 'static) -> Self {
        self.step("a matching context", Action::Context(Box::new(test)))
    }

    /// Expects that the source sees an empty context.
    #[track_caller]
    pub fn expect_no_accessible_context(self) -> Self {
        self.step("an empty context", Action::Context(Box::new(Context::is_empty)))
    }

    /// Lets `span` pass, and expects no signal before it is over.
    #[track_caller]
    pub fn expect_no_event(self, span: Duration) -> Self {
        self.step(format!("silence for {span:?}"), Action::Silence(span))
    }

    /// Lets `span` pass. Signals that come meanwhile wait for the following steps.
    #[track_caller]
    pub fn then_await(self, span: Duration) -> Self {
        self.step(format!("wait {span:?}"), Action::Wait(span))
    }

    /// Requests `count` more items.
    #[track_caller]
    pub fn then_request(self, count: u64) -> Self {
        self.step(format!("request {count}"), Action::Request(count))
    }

    /// Lets the pipeline run until it has to wait, and calls `action`.
    #[track_caller]
    pub fn then(self, action: impl FnOnce() + Send + 'static) -> Self {
        self.step("call", Action::Call(Box::new(action)))
    }

    /// Cancels the subscription.
    #[track_caller]
    pub fn then_cancel(self) -> Self {
        self.step("cancel", Action::Cancel)
    }

    /// Expects no signal for `span`, and cancels.
    #[track_caller]
    pub fn expect_timeout(self, span: Duration) -> Self {
        self.expect_no_event(span).then_cancel()
    }

    /// Expects completion.
    #[track_caller]
    pub fn expect_complete(self) -> Self {
        self.step("complete", Action::Complete)
    }

    /// Expects any error.
    #[track_caller]
    pub fn expect_error(self) -> Self {
        self.step("error(any)", Action::Error(Box::new(|_| true)))
    }

    /// Expects an error of this kind.
    #[track_caller]
    pub fn expect_error_kind(self, kind: ErrorKind) -> Self {
        self.step(format!("error({kind:?})"), Action::Error(Box::new(move |error| error.kind() == kind)))
    }

    /// Expects an error that is, or was caused by, an `E`.
    #[track_caller]
    pub fn expect_error_of<E: std::error::Error + 'static>(self) -> Self {
        self.step(
            format!("error({})", type_name::<E>()),
            Action::Error(Box::new(|error| error.downcast_ref::<E>().is_some())),
        )
    }

    /// Expects an error with exactly this text.
    #[track_caller]
    pub fn expect_error_message(self, message: &str) -> Self {
        let message = message.to_owned();
        self.step(format!("error({message})"), Action::Error(Box::new(move |error| error.to_string() == message)))
    }

    /// Expects an error that `test` is true of.
    #[track_caller]
    pub fn expect_error_matches(self, test: impl FnMut(&Error) -> bool + Send + 'static) -> Self {
        self.step("error(a match)", Action::Error(Box::new(test)))
    }

    /// Expects an error, and shows it to `check`, which may panic.
    #[doc(alias = "consume_error_with")]
    #[track_caller]
    pub fn expect_error_satisfies(self, check: impl FnMut(&Error) + Send + 'static) -> Self {
        self.step("error(any)", Action::Error(passing(check)))
    }

    /// [`expect_complete`](Self::expect_complete), then [`verify`](Self::verify).
    #[track_caller]
    pub fn verify_complete(self) -> Duration {
        self.expect_complete().verify()
    }

    /// [`expect_error`](Self::expect_error), then [`verify`](Self::verify).
    #[track_caller]
    pub fn verify_error(self) -> Duration {
        self.expect_error().verify()
    }
}

fn passing<X: ?Sized>(mut check: impl FnMut(&X) + Send + 'static) -> super::run::Test<X> {
    Box::new(move |value| {
        check(value);
        true
    })
}
