//! A `Mono` as a future.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::ChildSlot;
use crate::operator::time::timer::{Timer, deadline};
use crate::plumbing::{IntoFlux, Mono, PollState, Publisher, Source, Stop};
use crate::runtime::blocking::{is_overdue, root_context};
use crate::runtime::{new_awaiter, poll_released};
use pin_project::pin_project;
use std::num::NonZeroU64;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;
use tokio::time::Instant;

#[inline]
pub fn optional_value<T: Send + 'static>(
    mono: Mono<T, impl Publisher<T>>,
) -> impl Future<Output = Result<Option<T>>> + Send {
    Value {
        recipe: Some(mono.into_flux().0),
        child: ChildSlot::vacant(),
        awaiter: NonZeroU64::MIN,
        releasing: None,
        finish: Ok,
    }
}

#[inline]
pub fn required_value<T: Send + 'static>(mono: Mono<T, impl Publisher<T>>) -> impl Future<Output = Result<T>> + Send {
    Value {
        recipe: Some(mono.into_flux().0),
        child: ChildSlot::vacant(),
        awaiter: NonZeroU64::MIN,
        releasing: None,
        finish: |value: Option<T>| value.ok_or_else(no_value),
    }
}

/// Subscribes at its first poll, in place: copying a subscription costs about as much as running a short one.
#[pin_project]
struct Value<P, S: Source, F> {
    recipe: Option<P>,
    #[pin]
    child: ChildSlot<S>,
    /// Chosen when it subscribes.
    awaiter: NonZeroU64,
    releasing: Option<Box<Releasing<S::Item>>>,
    finish: F,
}

/// How long a result waits for the releases of its pipeline. Those that take longer go on in the background.
const RELEASE_LIMIT: Duration = Duration::from_secs(5);

/// A result that waits for releases.
struct Releasing<T> {
    outcome: Result<Option<T>>,
    due: Option<Instant>,
    timer: Pin<Box<Timer>>,
}

impl<T> Releasing<T> {
    #[cold]
    fn new(outcome: Result<Option<T>>) -> Box<Self> {
        Box::new(Self { outcome, due: deadline(Instant::now(), RELEASE_LIMIT), timer: Box::pin(Timer::default()) })
    }

    #[cold]
    fn poll(&mut self, awaiter: NonZeroU64, waker: &Waker) -> Poll<Result<Option<T>>> {
        if poll_released(awaiter, waker).is_pending() && !is_overdue() {
            ready!(self.timer.as_mut().poll_until(self.due, PollState::fresh().context(waker)));
            tracing::warn!(
                "a release has not finished {RELEASE_LIMIT:?} after its pipeline, and goes on in the background"
            );
        }
        Poll::Ready(std::mem::replace(&mut self.outcome, Ok(None)))
    }
}

impl<R, S: Source, P: Publisher<S::Item, Source = S>, F: Fn(Option<S::Item>) -> Result<R>> Future for Value<P, S, F> {
    type Output = Result<R>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<R>> {
        let (mut this, mut value) = (self.project(), None);
        if let Some(recipe) = this.recipe.take() {
            *this.awaiter = new_awaiter();
            this.child.as_mut().subscribe(recipe, &root_context().awaited_by(*this.awaiter), 0);
        }
        // A settled `Mono` completes in the same poll in which it gives its value.
        let polled = this.child.as_mut().drain(PollState::fresh().context(cx.waker()), &mut |item| {
            value = Some(item);
            Continue(())
        });
        if let Some(polled) = polled {
            let outcome = if let Stop::Failed(error) = ready!(polled) {
                this.child.set(ChildSlot::vacant());
                Err(error)
            } else {
                Ok(value)
            };
            if poll_released(*this.awaiter, cx.waker()).is_ready() {
                return Poll::Ready(outcome.and_then(&*this.finish));
            }
            *this.releasing = Some(Releasing::new(outcome));
        }
        let releasing = this.releasing.as_mut().expect("a future is not polled after it is ready");
        let outcome = ready!(releasing.poll(*this.awaiter, cx.waker()));
        *this.releasing = None;
        Poll::Ready(outcome.and_then(&*this.finish))
    }
}

#[cold]
fn no_value() -> Error {
    Error::of_kind(ErrorKind::NoSuchElement, "the source completed without a value; `optional()` gives `None` instead")
}

/// Waits for the releases of `awaiter`, as a `Mono` does before it gives its result.
pub async fn released(awaiter: NonZeroU64) {
    let mut releasing = None;
    std::future::poll_fn(|cx| match poll_released(awaiter, cx.waker()) {
        Poll::Ready(()) => Poll::Ready(()),
        Poll::Pending => {
            releasing.get_or_insert_with(|| Releasing::<()>::new(Ok(None))).poll(awaiter, cx.waker()).map(drop)
        }
    })
    .await;
}
