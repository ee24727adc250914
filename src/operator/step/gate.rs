//! The engine for rules that may end the stream early, or act on its end.

use crate::error::{Error, Result};
use crate::protocol::{Context, Operator, Publisher, Scope, Shareable, Signal, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// A rule's answer to a signal. A terminal signal is given again until the answer ends the stream.
pub enum Flow<U> {
    Emit(U),
    Skip,
    /// Emit this, then complete.
    Last(U),
    End(Result<()>),
}

impl<U> Flow<U> {
    pub const COMPLETE: Self = Self::End(Ok(()));

    #[inline]
    pub fn fail(error: Error) -> Self {
        Self::End(Err(error))
    }
}

impl<T> Signal<T> {
    /// Answers an item by `on_next`, and lets an end pass.
    #[inline]
    pub(crate) fn or_end<U>(self, on_next: impl FnOnce(T) -> Flow<U>) -> Flow<U> {
        match self {
            Self::Next(item) => on_next(item),
            Self::Complete => Flow::COMPLETE,
            Self::Error(error) => Flow::fail(error),
        }
    }
}

/// The operator that runs the rule made by `make` for each subscription. The rule is dropped after the upstream.
#[inline]
pub fn gate<T: Send + 'static, U: Send + 'static, R>(
    make: impl FnOnce(&Context) -> R + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(Signal<T>) -> Flow<U> + Send + 'static,
{
    gate_if(true, make)
}

/// Like [`gate`], but unless it is `open` it completes without subscribing upstream.
#[inline]
pub fn gate_if<T: Send + 'static, U: Send + 'static, R>(
    open: bool,
    make: impl FnOnce(&Context) -> R + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(Signal<T>) -> Flow<U> + Send + 'static,
{
    Gated { open, make }
}

#[derive(Clone)]
struct Gated<M> {
    open: bool,
    make: M,
}

impl<T: Send + 'static, U: Send + 'static, R, M> Operator<T> for Gated<M>
where
    M: FnOnce(&Context) -> R + Shareable,
    R: FnMut(Signal<T>) -> Flow<U> + Send + 'static,
{
    type Out = U;
    type Source<S: Source<Item = T>> = Gate<S, R>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let rule = (self.make)(scope.context());
        Gate { upstream: if self.open { Some(upstream.subscribe(scope)) } else { None }, rule, ending: None }
    }
}

#[pin_project(!Unpin)]
struct Gate<S, R> {
    #[pin]
    upstream: Option<S>,
    rule: R,
    /// The upstream's end, while the rule is still answering it.
    ending: Option<Result<()>>,
}

impl<U: Send + 'static, S: Source, R: FnMut(Signal<S::Item>) -> Flow<U> + Send + 'static> Source for Gate<S, R> {
    type Item = U;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<U>) -> Poll<Stop> {
        let mut this = self.project();
        let mut verdict = None;
        if let Some(upstream) = this.upstream.as_mut().as_pin_mut() {
            let stop = ready!(upstream.poll_drain(turn, &mut on_items(this.rule, sink, &mut verdict)));
            match stop.into_end() {
                None if verdict.is_none() => return Poll::Ready(Stop::Paused),
                end => *this.ending = end,
            }
            this.upstream.set(None);
        }
        loop {
            let flow = match (verdict.take(), &*this.ending) {
                (Some(verdict), _) => verdict,
                (None, Some(end)) => {
                    ready!(turn.poll_step());
                    (this.rule)(Signal::of_end(end.clone()))
                }
                (None, None) => Flow::COMPLETE,
            };
            let item = match flow {
                Flow::Emit(item) => item,
                Flow::Skip => continue,
                Flow::Last(item) => {
                    *this.ending = None;
                    item
                }
                Flow::End(end) => return Poll::Ready(end.into()),
            };
            if sink(item).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        if let Some(upstream) = self.project().upstream.as_pin_mut() {
            upstream.poll_progress(turn);
        }
    }
}

/// Keeps a final answer in `verdict`, so that the upstream is dropped before its last item goes on.
#[inline]
fn on_items<T, U>(
    rule: &mut impl FnMut(Signal<T>) -> Flow<U>,
    sink: &mut impl Sink<U>,
    verdict: &mut Option<Flow<U>>,
) -> impl Sink<T> {
    #[inline(always)]
    move |item| match rule(Signal::Next(item)) {
        Flow::Emit(item) => sink(item),
        Flow::Skip => Continue(()),
        last => {
            *verdict = Some(last);
            Break(())
        }
    }
}
