//! The place of one inner, used again for the next.

use super::Demand;
use super::local::{Local, drain_boxed, run_isolated};
use crate::protocol::{BoxSource, Context, Publisher, Scope, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

/// An `Option<Local<S>>` with its two forms apart, so that replacing a fused inner runs no code for the other form.
#[pin_project(!Unpin)]
pub struct Seat<S: Source> {
    #[pin]
    fused: Option<S>,
    boxed: Option<BoxSource<S::Item>>,
}

impl<S: Source> Seat<S> {
    #[inline]
    pub fn vacant() -> Self {
        Self { fused: None, boxed: None }
    }

    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.fused.is_none() && self.boxed.is_none()
    }

    pub fn holding(inner: Local<S>) -> Self {
        match inner {
            Local::Fused(source) => Self { fused: Some(source), boxed: None },
            Local::Boxed(source) => Self { fused: None, boxed: Some(source) },
        }
    }

    #[inline(always)]
    pub fn fill(self: Pin<&mut Self>, source: S) {
        self.project().fused.set(Some(source));
    }

    /// [`isolate`](super::isolate) in place: a copy through `Local` costs more than a short inner does.
    #[inline(always)]
    pub fn subscribe<P: Publisher<S::Item, Source = S>>(
        self: Pin<&mut Self>,
        publisher: P,
        context: &Context,
        prefetch: usize,
    ) {
        self.subscribe_by(
            #[inline(always)]
            |scope| publisher.subscribe(scope),
            context,
            Demand::of::<_, P>(prefetch),
        );
    }

    #[inline(always)]
    pub fn subscribe_by(
        self: Pin<&mut Self>,
        subscribe: impl FnOnce(&mut Scope<'_>) -> S,
        context: &Context,
        demand: Demand,
    ) {
        let mut scope = Scope::new(context);
        let source = subscribe(&mut scope);
        match scope.is_plain() {
            true => self.fill(source),
            false => *self.project().boxed = Some(run_isolated(BoxSource::new(source), demand, scope)),
        }
    }

    /// Drains the inner, and drops it if it completes. `None` if the seat is vacant.
    #[inline(always)]
    pub fn drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<S::Item>) -> Option<Poll<Stop>> {
        let mut this = self.project();
        if let Some(source) = this.fused.as_mut().as_pin_mut() {
            let polled = source.poll_drain(turn, sink);
            if matches!(polled, Poll::Ready(Stop::Complete)) {
                this.fused.set(None);
            }
            return Some(polled);
        }
        let polled = drain_boxed(this.boxed.as_mut()?, turn, sink);
        this.boxed.take_if(|_| matches!(polled, Poll::Ready(Stop::Complete)));
        Some(polled)
    }

    pub fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        let this = self.project();
        match (this.fused.as_pin_mut(), this.boxed) {
            (Some(source), _) => source.poll_progress(turn),
            (_, Some(source)) => Pin::new(source).poll_progress(turn),
            (None, None) => {}
        }
    }
}
