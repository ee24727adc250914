//! Moves a segment to a scheduler, and subscribes to its upstream there.

use super::Child;
use super::head::Head;
use crate::error::{Error, Result};
use crate::plumbing::{BoxSource, Consumer, Operator, PollContext, Publisher, Scope, Source, Stop, Tail};
use crate::runtime::Target;
use pin_project::pin_project;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::task::Poll;

#[derive(Clone)]
pub struct SubscribeOn(pub Target);

impl<T: Send + 'static> Operator<T> for SubscribeOn {
    type Out = T;
    type Source<S: Source<Item = T>> = Child<Head<Late<S>>>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        if self.0.is_immediate() {
            return Child::Boxed(BoxSource::new(upstream.subscribe(scope)));
        }
        self.0.place(scope);
        let saved = scope.save().originating_here();
        Child::Fused(Head::new(Late::Waiting(Some(Box::new(move || upstream.subscribe(&mut saved.restore()))))))
    }

    fn announce(&self, scope: &mut Scope<'_>) -> bool {
        self.0.place(scope)
    }
}

/// Subscribes at its first poll, which is on the scheduler.
#[pin_project(!Unpin, project = Phase)]
pub enum Late<S> {
    Waiting(Option<Box<dyn FnOnce() -> S + Send>>),
    Running(#[pin] S),
}

impl<S: Source> Late<S> {
    /// `None` if the upstream has moved the segment to another scheduler.
    #[inline]
    fn source(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Option<Pin<&mut S>> {
        if let Phase::Waiting(waiting) = self.as_mut().project() {
            let subscribe = waiting.take()?;
            self.set(Self::Running(subscribe()));
        }
        match self.project() {
            Phase::Running(source) if !cx.is_interrupted() => Some(source),
            _ => None,
        }
    }
}

impl<S: Source> Source for Late<S> {
    type Item = S::Item;

    /// A panic upstream becomes an error signal here, where the operators below can still handle it.
    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        let mut in_consumer = false;
        let drain = || {
            self.source(cx)
                .map_or(Poll::Pending, |source| source.poll_drain(cx, &mut marking(&mut in_consumer, consumer)))
        };
        catch_unwind(AssertUnwindSafe(drain)).unwrap_or_else(|panic| match in_consumer {
            true => resume_unwind(panic),
            false => Poll::Ready(Stop::Failed(Error::from_panic(panic))),
        })
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.source(cx).map_or(Poll::Pending, |source| source.poll_progress(cx))
    }

    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        if let Phase::Running(source) = self.project() { source.take_tail(wanted) } else { None }
    }
}

#[inline]
fn marking<T>(in_consumer: &mut bool, consumer: &mut impl Consumer<T>) -> impl Consumer<T> {
    #[inline(always)]
    move |item| {
        *in_consumer = true;
        let flow = consumer(item);
        *in_consumer = false;
        flow
    }
}
