//! Subscriptions with their types erased.

use super::{Consumer, Drained, PollContext, Source, Stop, Tail, complete_if, emit_last};
use crate::depth::{Level, Nested, nested, with_enough_stack};
use crate::error::{Error, Result};
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Poll, ready};

/// A subscription of any type.
pub enum BoxSource<T> {
    Ready(Option<T>),
    Erased(Erased<T>),
}

pub struct Erased<T> {
    source: Nested<Pin<Box<dyn ErasedSource<T>>>>,
    /// What may take the place of `source`.
    accepts: Tail,
}

impl<T> Unpin for BoxSource<T> {}

impl<T: Send + 'static> BoxSource<T> {
    #[cold]
    pub fn failed(error: Error) -> Self {
        Self::new(Failed(error, PhantomData))
    }

    pub fn never() -> Self {
        Self::new(Never(PhantomData))
    }

    #[inline]
    pub fn erased(source: Pin<Box<impl Source<Item = T>>>) -> Self {
        Self::Erased(Erased { source: Nested::new(source), accepts: Tail::Exact })
    }

    /// Leaves a source that has completed.
    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Ready(None))
    }

    #[inline]
    pub fn new(source: impl Source<Item = T>) -> Self {
        source.into_boxed()
    }

    fn go_on_with(&mut self, mut tail: Self) {
        if let (Self::Erased(present), Self::Erased(tail)) = (&*self, &mut tail) {
            tail.accepts = present.accepts;
        }
        *self = tail;
    }

    fn drain_erased(&mut self, cx: PollContext<'_>, consumer: ErasedConsumer<'_, T>) -> Poll<Stop> {
        let level = Level::enter();
        loop {
            let (source, accepts) = match self {
                Self::Ready(item) => return emit_last(item.take(), &mut &mut *consumer),
                Self::Erased(Erased { source, accepts }) => (source.as_mut(), *accepts),
            };
            let drained = match level.checks_stack() {
                // An item goes back out through all the levels, on top of the stack that they took on the way in.
                true => cx.afresh(&level, || {
                    let mut has_emitted = false;
                    let mut emit = |item| {
                        has_emitted = true;
                        with_enough_stack(|| consumer(item))
                    };
                    let drained = with_enough_stack(|| source.drain_erased(accepts, cx, &mut emit));
                    let is_idle = !has_emitted && matches!(drained, Drained::Polled(Poll::Pending));
                    (drained, is_idle)
                }),
                false => source.drain_erased(accepts, cx, consumer),
            };
            match drained {
                Drained::Polled(polled) => return polled,
                Drained::Tail(tail) => self.go_on_with(tail),
            }
            ready!(cx.poll_step());
        }
    }
}

impl<T: Send + 'static> Source for BoxSource<T> {
    type Item = T;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match self.get_mut() {
            Self::Ready(item) => emit_last(item.take(), consumer),
            erased => erased.drain_erased(cx, consumer),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.get_mut();
        let (polled, tail) = match this {
            Self::Ready(item) => return complete_if(item.is_none()),
            Self::Erased(Erased { source, accepts }) => {
                let (level, mut poll) = (Level::enter(), || source.as_mut().progress_erased(*accepts, cx));
                if level.checks_stack() { cx.afresh(&level, || (with_enough_stack(poll), true)) } else { poll() }
            }
        };
        if let Some(tail) = tail {
            this.go_on_with(tail);
        }
        polled
    }

    #[inline]
    fn mark_settled(&mut self) {
        if let Self::Erased(erased) = self {
            erased.accepts = Tail::Unsettled;
        }
    }

    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<Self> {
        match (self.get_mut(), wanted) {
            (Self::Erased(erased), Tail::Remote) => nested(|| erased.source.as_mut().take_remote_tail()),
            (_, Tail::Remote) => None,
            (this, _) => Some(this.take()),
        }
    }

    #[inline(always)]
    fn drain_to_tail(self: Pin<&mut Self>, _: Tail, _: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Drained<T> {
        match self.get_mut() {
            Self::Ready(item) => Drained::Polled(emit_last(item.take(), consumer)),
            erased => Drained::Tail(erased.take()),
        }
    }

    #[inline]
    fn into_boxed(self) -> Self {
        self
    }
}

struct Never<T>(PhantomData<fn() -> T>);

impl<T: Send + 'static> Source for Never<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, _: PollContext<'_>, _: &mut impl Consumer<T>) -> Poll<Stop> {
        Poll::Pending
    }

    fn poll_progress(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<Result<()>> {
        Poll::Pending
    }
}

struct Failed<T>(Error, PhantomData<fn() -> T>);

impl<T: Send + 'static> Source for Failed<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, _: PollContext<'_>, _: &mut impl Consumer<T>) -> Poll<Stop> {
        Poll::Ready(Stop::Failed(self.0.clone()))
    }

    fn poll_progress(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<Result<()>> {
        Poll::Ready(Err(self.0.clone()))
    }
}

type ErasedConsumer<'a, T> = &'a mut dyn FnMut(T) -> ControlFlow<()>;

trait ErasedSource<T>: Send {
    fn drain_erased(
        self: Pin<&mut Self>,
        accepts: Tail,
        cx: PollContext<'_>,
        consumer: ErasedConsumer<'_, T>,
    ) -> Drained<T>;
    fn progress_erased(
        self: Pin<&mut Self>,
        accepts: Tail,
        cx: PollContext<'_>,
    ) -> (Poll<Result<()>>, Option<BoxSource<T>>);
    fn take_remote_tail(self: Pin<&mut Self>) -> Option<BoxSource<T>>;
}

impl<S: Source> ErasedSource<S::Item> for S {
    fn drain_erased(
        self: Pin<&mut Self>,
        accepts: Tail,
        cx: PollContext<'_>,
        mut consumer: ErasedConsumer<'_, S::Item>,
    ) -> Drained<S::Item> {
        self.drain_to_tail(accepts, cx, &mut consumer)
    }

    fn progress_erased(
        mut self: Pin<&mut Self>,
        accepts: Tail,
        cx: PollContext<'_>,
    ) -> (Poll<Result<()>>, Option<BoxSource<S::Item>>) {
        (self.as_mut().poll_progress(cx), self.take_tail(accepts))
    }

    fn take_remote_tail(self: Pin<&mut Self>) -> Option<BoxSource<S::Item>> {
        self.take_tail(Tail::Remote)
    }
}
