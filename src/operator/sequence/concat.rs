//! Sources one after the other. Boxed, they form a flat list, so that a chain built in a loop needs no deep stack.

use super::continuation::OnComplete;
use super::then::Then;
use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{
    BoxSource, Boxed, Cause, Consumer, Context, Drained, Hint, Operator, PollContext, Publisher, Scope, Source, Stop,
    Tail,
};
use pin_project::pin_project;
use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

#[derive(Clone)]
pub struct Concat<A, B>(pub A, pub B);

impl<T: Send + 'static, A: Publisher<T>, B: Publisher<T>> Publisher<T> for Concat<A, B> {
    type Source = <Then<OnComplete<B>> as Operator<T>>::Source<A::Source>;

    #[inline]
    fn subscribe(self, scope: &mut Scope<'_>) -> Self::Source {
        Then(OnComplete(self.1)).subscribe(self.0, scope)
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.announce(scope);
    }

    fn into_boxed(self) -> Boxed<T> {
        Boxed::new(List::of(self.0.into_boxed()).join(List::of(self.1.into_boxed())))
    }
}

pub struct List<T>(pub VecDeque<Boxed<T>>);

impl<T: Send + 'static> List<T> {
    fn of(recipe: Boxed<T>) -> Self {
        recipe.downcast().unwrap_or_else(|recipe| Self([recipe].into()))
    }

    /// Moves the shorter list, so that appending and prepending in a loop both take linear time.
    fn join(mut self, mut back: Self) -> Self {
        if self.0.len() >= back.0.len() {
            self.0.append(&mut back.0);
            return self;
        }
        self.0.into_iter().rev().for_each(|recipe| back.0.push_front(recipe));
        back
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Publisher<T> for List<T> {
    type Source = ListSource<T>;

    fn subscribe(mut self, scope: &mut Scope<'_>) -> ListSource<T> {
        let current = Child::Fused(self.0.pop_front().unwrap_or_else(Boxed::empty).subscribe(scope));
        ListSource { current: Some(current), rest: self.0, context: scope.context().clone(), cause: Cause::default() }
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        self.0.front().into_iter().for_each(|first| first.announce(scope));
    }
}

#[pin_project(!Unpin)]
pub struct ListSource<T: Send + 'static> {
    #[pin]
    current: Option<Child<BoxSource<T>>>,
    rest: VecDeque<Boxed<T>>,
    context: Context,
    cause: Cause,
}

impl<T: Send + 'static> ListSource<T> {
    /// Drops the source that has completed, and only then subscribes to the next.
    fn go_on(self: Pin<&mut Self>) {
        let mut this = self.project();
        this.current.set(None);
        this.current.set(
            this.rest.pop_front().map(|next| Child::subscribe(next, &mut Scope::new(this.context), Policy::Inner(0))),
        );
    }

    /// Continues once it is the turn of the last source.
    #[inline]
    fn drain_to_last(
        mut self: Pin<&mut Self>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<T>,
    ) -> Poll<ControlFlow<Stop>> {
        ready!(self.as_mut().project().cause.poll_take(cx));
        while !self.rest.is_empty()
            && let Some(current) = self.as_mut().project().current.as_pin_mut()
        {
            match ready!(current.poll_drain(cx, consumer)) {
                Stop::Complete => self.as_mut().go_on(),
                stop => {
                    cx.note_continuation();
                    return Poll::Ready(Break(stop));
                }
            }
            ready!(cx.poll_step());
        }
        Poll::Ready(Continue(()))
    }
}

impl<T: Send + 'static> Source for ListSource<T> {
    type Item = T;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match (ready!(self.as_mut().drain_to_last(cx, consumer)), self.project().current.as_pin_mut()) {
            (Break(stop), _) => Poll::Ready(stop),
            (Continue(()), Some(last)) => last.poll_drain(cx, consumer),
            (Continue(()), None) => Poll::Ready(Stop::Complete),
        }
    }

    #[inline(always)]
    fn drain_to_tail(
        mut self: Pin<&mut Self>,
        wanted: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Drained<Self::Item> {
        match (self.as_mut().drain_to_last(cx, consumer), self.project().current.as_pin_mut()) {
            (Poll::Ready(Continue(())), Some(last)) => last.drain_to_tail(wanted, cx, consumer),
            (polled, _) => Drained::Polled(polled.map(|flow| flow.break_value().unwrap_or(Stop::Complete))),
        }
    }

    #[inline]
    fn take_tail(self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<Self::Item>> {
        let this = self.project();
        this.current.as_pin_mut().filter(|_| this.rest.is_empty() && this.cause.is_none())?.take_tail(wanted)
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        ready!(self.cause.poll_admit(cx));
        loop {
            let current_cx = cx.hinting_if(!self.rest.is_empty(), Hint::SeeksEnd);
            let Some(current) = self.as_mut().project().current.as_pin_mut() else { return Poll::Ready(Ok(())) };
            ready!(current.poll_progress(current_cx))?;
            self.as_mut().project().cause.keep(cx);
            self.as_mut().go_on();
            if self.current.is_some() {
                ready!(cx.poll_continuation());
            }
        }
    }
}
