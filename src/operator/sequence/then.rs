//! One source and then, depending on how it ended, a second. The first is dropped before the second starts.

use crate::error::Result;
use crate::operator::thread::{Local, isolate};
use crate::protocol::{Context, Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// A second source, or an end.
pub type Choice<P> = ControlFlow<Result<()>, P>;

/// What follows the first source, and what becomes of that source's items.
pub trait Sequel<T>: Shareable {
    type Out: Send + 'static;
    type Memory: Default + Send + 'static;
    type Next: Publisher<Self::Out>;

    fn on_item(memory: &mut Self::Memory, item: T) -> Option<Self::Out>;
    fn choose(self, end: Result<()>, memory: Self::Memory) -> Choice<Self::Next>;
}

#[derive(Clone)]
pub struct Then<F>(pub F);

impl<T: Send + 'static, F: Sequel<T>> Operator<T> for Then<F> {
    type Out = F::Out;
    type Source<S: Source<Item = T>> = ThenSource<S, F, F::Memory, <F::Next as Publisher<F::Out>>::Source>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let sequel = Some((self.0, scope.context().clone()));
        ThenSource::First { source: upstream.subscribe(scope), sequel, memory: Default::default() }
    }
}

#[pin_project(!Unpin, project = Phase)]
pub enum ThenSource<S, F, M, N: Source> {
    First {
        #[pin]
        source: S,
        sequel: Option<(F, Context)>,
        memory: M,
    },
    Between,
    Second(#[pin] Local<N>),
}

impl<S: Source, M: Default + Send + 'static, N: Source, F> Source for ThenSource<S, F, M, N>
where
    F: Sequel<S::Item, Out = N::Item, Memory = M, Next: Publisher<N::Item, Source = N>>,
{
    type Item = N::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<N::Item>) -> Poll<Stop> {
        if let Phase::First { source, sequel, memory } = self.as_mut().project() {
            let stop = ready!(source.poll_drain(turn, &mut remembering::<_, F>(memory, sink)));
            let Some(end) = stop.into_end() else { return Poll::Ready(Stop::Paused) };
            let (memory, (sequel, context)) =
                (std::mem::take(memory), sequel.take().expect("the first source ends once"));
            self.set(Self::Between);
            match sequel.choose(end, memory) {
                Continue(next) => self.set(Self::Second(isolate(next, &context, 0))),
                Break(end) => return Poll::Ready(end.into()),
            }
        }
        match self.project() {
            Phase::Second(source) => source.poll_drain(turn, sink),
            _ => Poll::Ready(Stop::Complete),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        match self.project() {
            Phase::First { source, .. } => source.poll_progress(turn),
            Phase::Between => {}
            Phase::Second(source) => source.poll_progress(turn),
        }
    }
}

#[inline]
fn remembering<T, F: Sequel<T>>(memory: &mut F::Memory, sink: &mut impl Sink<F::Out>) -> impl Sink<T> {
    #[inline(always)]
    move |item| F::on_item(memory, item).map_or(Continue(()), &mut *sink)
}
