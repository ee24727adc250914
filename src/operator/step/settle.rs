//! A `Mono` as the input of an operator that may pause between items.

use crate::error::Result;
use crate::plumbing::{
    BoxSource, Consumer, Drained, Flux, IntoFlux, Mono, PollContext, Publisher, Scope, Source, Stop, Tail, complete_if,
    emit_last,
};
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
        let mut mono = self.0.subscribe(scope);
        mono.mark_settled();
        Settle { mono: Some(mono), value: None }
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

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let mut this = self.project();
        let mut value = this.value.take();
        if let Some(mono) = this.mono.as_mut().as_pin_mut() {
            let polled = mono.poll_drain(cx, &mut keep(&mut value));
            match polled {
                Poll::Ready(Stop::Failed(_)) => return polled,
                Poll::Ready(_) => this.mono.set(None),
                Poll::Pending => {
                    *this.value = value;
                    return Poll::Pending;
                }
            }
        }
        emit_last(value, consumer)
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        match ready!(this.mono.as_pin_mut().map_or(Poll::Ready(Ok(())), |mono| mono.poll_progress(cx))) {
            Ok(()) => complete_if(this.value.is_none()),
            failure => Poll::Ready(failure),
        }
    }

    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        let this = self.project();
        this.mono.as_pin_mut().filter(|_| wanted != Tail::Exact && this.value.is_none())?.take_tail(wanted)
    }

    #[inline(always)]
    fn drain_to_tail(
        mut self: Pin<&mut Self>,
        wanted: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        let this = self.as_mut().project();
        match this.mono.as_pin_mut() {
            Some(mono) if wanted == Tail::Unsettled && this.value.is_none() => mono.drain_to_tail(wanted, cx, consumer),
            _ => Drained::Polled(self.poll_drain(cx, consumer)),
        }
    }
}

#[inline]
fn keep<T>(value: &mut Option<T>) -> impl Consumer<T> {
    |item| {
        *value = Some(item);
        Continue(())
    }
}
