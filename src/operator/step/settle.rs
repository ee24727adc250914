//! A `Mono` as the input of an operator that may pause between items.

use crate::protocol::{Flux, IntoFlux, Mono, Publisher, Scope, Sink, Source, Stop, Turn, emit_last};
use pin_project::pin_project;
use std::ops::ControlFlow::Continue;
use std::pin::Pin;
use std::task::{Poll, ready};

/// Lets a `Mono` complete before its value goes on, so that it ends with its value and is never seen as cancelled.
#[derive(Clone)]
pub struct Settled<P>(P);

impl<T: Send + 'static, P: Publisher<T>> IntoFlux for Mono<T, P> {
    type Item = T;
    type Publisher = Settled<P>;

    #[inline]
    fn into_flux(self) -> Flux<T, Settled<P>> {
        Flux::new(Settled(self.0))
    }
}

impl<T: Send + 'static, P: Publisher<T>> Publisher<T> for Settled<P> {
    type Source = Settle<P::Source, T>;
    const SINGLE: bool = true;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        Settle { mono: Some(self.0.subscribe(scope)), value: None }
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.announce(scope);
    }
}

#[pin_project(!Unpin)]
pub struct Settle<S, T> {
    #[pin]
    mono: Option<S>,
    value: Option<T>,
}

impl<T: Send + 'static, S: Source<Item = T>> Source for Settle<S, T> {
    type Item = T;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let mut this = self.project();
        if let Some(mono) = this.mono.as_mut().as_pin_mut() {
            if let Stop::Failed(error) = ready!(mono.poll_drain(turn, &mut keep(this.value))) {
                return Poll::Ready(Stop::Failed(error));
            }
            this.mono.set(None);
        }
        emit_last(this.value.take(), sink)
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        if let Some(mono) = self.project().mono.as_pin_mut() {
            mono.poll_progress(turn);
        }
    }
}

#[inline]
fn keep<T>(value: &mut Option<T>) -> impl Sink<T> {
    |item| {
        *value = Some(item);
        Continue(())
    }
}
