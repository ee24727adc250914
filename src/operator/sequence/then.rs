//! One source and then, depending on how it ended, a second. The first is dropped before the second starts.

use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{
    BoxSource, Cause, Consumer, Context, Drained, Hint, Operator, PollContext, Publisher, Scope, Shareable, Source,
    Stop, Tail,
};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// A second source, or an end.
pub type Choice<P> = ControlFlow<Result<()>, P>;

/// What follows the first source, and what becomes of that source's items.
pub trait Continuation<T>: Shareable {
    type Out: Send + 'static;
    type Memory: Default + Send + 'static;
    type Next: Publisher<Self::Out>;

    fn on_item(memory: &mut Self::Memory, item: T) -> Option<Self::Out>;
    fn choose(self, end: Result<()>, memory: Self::Memory) -> Choice<Self::Next>;
}

#[derive(Clone)]
pub struct Then<F>(pub F);

impl<T: Send + 'static, F: Continuation<T>> Operator<T> for Then<F> {
    type Out = F::Out;
    type Source<S: Source<Item = T>> = ThenSource<S, F, F::Memory, <F::Next as Publisher<F::Out>>::Source>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let continuation = Some((self.0, scope.context().clone()));
        ThenSource::First { source: upstream.subscribe(scope), continuation, memory: Default::default() }
    }
}

#[pin_project(!Unpin, project = Phase)]
pub enum ThenSource<S, F, M, N: Source> {
    First {
        #[pin]
        source: S,
        continuation: Option<(F, Context)>,
        memory: M,
    },
    Ended(Result<()>, Cause),
    Second(#[pin] Child<N>, Cause),
}

impl<S: Source, M: Default + Send + 'static, N: Source, F> Source for ThenSource<S, F, M, N>
where
    F: Continuation<S::Item, Out = N::Item, Memory = M, Next: Publisher<N::Item, Source = N>>,
{
    type Item = N::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<N::Item>) -> Poll<Stop> {
        if let Break(polled) = self.as_mut().drain_to_second(cx, consumer) {
            return polled;
        }
        self.second().poll_drain(cx, consumer)
    }

    #[inline(always)]
    fn drain_to_tail(
        mut self: Pin<&mut Self>,
        wanted: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        if let Break(polled) = self.as_mut().drain_to_second(cx, consumer) {
            return Drained::Polled(polled);
        }
        self.second().drain_to_tail(wanted, cx, consumer)
    }

    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        match self.project() {
            Phase::Second(source, cause) if cause.is_none() => source.take_tail(wanted),
            _ => None,
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if let Phase::First { source, .. } = self.as_mut().project() {
            let end = ready!(source.poll_progress(cx.hinting(Hint::SeeksEnd)));
            self.as_mut().go_on(end);
            if let Phase::Second(_, cause) | Phase::Ended(_, cause) = self.as_mut().project() {
                cause.keep(cx);
            }
            if matches!(*self, Self::Second(..)) {
                ready!(cx.poll_continuation());
            }
        }
        match self.project() {
            Phase::Second(source, cause) => {
                ready!(cause.poll_admit(cx));
                source.poll_progress(cx)
            }
            Phase::Ended(end, cause) => cause.poll_admit(cx).map(|()| end.clone()),
            Phase::First { .. } => unreachable!("the first source has ended"),
        }
    }
}

impl<S: Source, M: Default, N: Source, F> ThenSource<S, F, M, N>
where
    F: Continuation<S::Item, Out = N::Item, Memory = M, Next: Publisher<N::Item, Source = N>>,
{
    /// Continues once it is the turn of the second source.
    #[inline(always)]
    fn drain_to_second(
        mut self: Pin<&mut Self>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<N::Item>,
    ) -> ControlFlow<Poll<Stop>> {
        if let Phase::First { source, memory, .. } = self.as_mut().project() {
            let Poll::Ready(stop) = source.poll_drain(cx, &mut remembering::<_, F>(memory, consumer)) else {
                return Break(Poll::Pending);
            };
            let Some(end) = stop.into_end() else {
                cx.note_continuation();
                return Break(Poll::Ready(Stop::Paused));
            };
            self.as_mut().go_on(end);
        }
        match self.project() {
            Phase::Second(_, cause) => {
                if cause.poll_take(cx).is_ready() {
                    Continue(())
                } else {
                    Break(Poll::Pending)
                }
            }
            Phase::Ended(end, cause) => Break(cause.poll_take(cx).map(|()| std::mem::replace(end, Ok(())).into())),
            Phase::First { .. } => unreachable!("the first source has ended"),
        }
    }

    #[inline(always)]
    fn second(self: Pin<&mut Self>) -> Pin<&mut Child<N>> {
        let Phase::Second(source, _) = self.project() else { unreachable!("`drain_to_second` has continued") };
        source
    }

    #[inline(always)]
    fn go_on(mut self: Pin<&mut Self>, end: Result<()>) {
        let Phase::First { continuation, memory, .. } = self.as_mut().project() else { return };
        let (continuation, context) = continuation.take().expect("the first source ends once");
        let memory = std::mem::take(memory);
        self.set(Self::Ended(Ok(()), Cause::default()));
        match continuation.choose(end, memory) {
            Continue(next) => self.set(Self::Second(
                Child::subscribe(next, &mut Scope::new(&context), Policy::Inner(0)),
                Cause::default(),
            )),
            Break(end) => self.set(Self::Ended(end, Cause::default())),
        }
    }
}

#[inline]
fn remembering<T, F: Continuation<T>>(
    memory: &mut F::Memory,
    consumer: &mut impl Consumer<F::Out>,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| F::on_item(memory, item).map_or(Continue(()), &mut *consumer)
}
