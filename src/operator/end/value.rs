//! A `Mono` as a future.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::thread::ChildSlot;
use crate::plumbing::{IntoFlux, Mono, PollState, Publisher, Source, Stop};
use crate::runtime::blocking::root_context;
use pin_project::pin_project;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

#[inline]
pub fn optional_value<T: Send + 'static>(
    mono: Mono<T, impl Publisher<T>>,
) -> impl Future<Output = Result<Option<T>>> + Send {
    Value { recipe: Some(mono.into_flux().0), child: ChildSlot::vacant(), finish: Ok }
}

#[inline]
pub fn required_value<T: Send + 'static>(mono: Mono<T, impl Publisher<T>>) -> impl Future<Output = Result<T>> + Send {
    Value {
        recipe: Some(mono.into_flux().0),
        child: ChildSlot::vacant(),
        finish: |value: Option<T>| value.ok_or_else(no_value),
    }
}

/// Subscribes at its first poll, in place: copying a subscription costs about as much as running a short one.
#[pin_project]
struct Value<P, S: Source, F> {
    recipe: Option<P>,
    #[pin]
    child: ChildSlot<S>,
    finish: F,
}

impl<R, S: Source, P: Publisher<S::Item, Source = S>, F: Fn(Option<S::Item>) -> Result<R>> Future for Value<P, S, F> {
    type Output = Result<R>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<R>> {
        let (mut this, mut value) = (self.project(), None);
        if let Some(recipe) = this.recipe.take() {
            this.child.as_mut().subscribe(recipe, &root_context(), 0);
        }
        // A settled `Mono` completes in the same poll in which it gives its value.
        let polled = this.child.as_mut().drain(PollState::fresh().context(cx.waker()), &mut |item| {
            value = Some(item);
            Continue(())
        });
        if let Stop::Failed(error) = ready!(polled.expect("a future is not polled after it is ready")) {
            this.child.set(ChildSlot::vacant());
            return Poll::Ready(Err(error));
        }
        Poll::Ready((this.finish)(value))
    }
}

#[cold]
fn no_value() -> Error {
    Error::of_kind(ErrorKind::NoSuchElement, "the source completed without a value; `optional()` gives `None` instead")
}
