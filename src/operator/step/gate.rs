//! The engine for rules that may end the stream early, or act on its end.

use crate::error::{Error, Result};
use crate::plumbing::{
    Cause, Consumer, Context, Operator, PollContext, Publisher, Scope, Shareable, Signal, Source, Stop,
};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

/// A rule's answer to a signal. A terminal signal is given again until the answer ends the stream.
pub enum Flow<U> {
    Emit(U),
    Skip,
    /// Emit this, then end.
    Last(U, Result<()>),
    End(Result<()>),
}

impl<U> Flow<U> {
    pub const COMPLETE: Self = Self::End(Ok(()));

    #[inline]
    pub fn last(item: U) -> Self {
        Self::Last(item, Ok(()))
    }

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
    gate_opening(move |context| (None, make(context)))
}

/// Like [`gate`], with an answer that comes before any signal. If that is an end, the upstream is not subscribed to.
#[inline]
pub fn gate_opening<T: Send + 'static, U: Send + 'static, R>(
    make: impl FnOnce(&Context) -> (Option<Flow<U>>, R) + Shareable,
) -> impl Operator<T, Out = U>
where
    R: FnMut(Signal<T>) -> Flow<U> + Send + 'static,
{
    Gated(make)
}

#[derive(Clone)]
struct Gated<M>(M);

impl<T: Send + 'static, U: Send + 'static, R, M> Operator<T> for Gated<M>
where
    M: FnOnce(&Context) -> (Option<Flow<U>>, R) + Shareable,
    R: FnMut(Signal<T>) -> Flow<U> + Send + 'static,
{
    type Out = U;
    type Source<S: Source<Item = T>> = Gate<S, R, U>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let (next, rule) = (self.0)(scope.context());
        let upstream = if matches!(next, Some(Flow::End(_))) { None } else { Some(upstream.subscribe(scope)) };
        Gate { upstream, rule, next, ending: Ok(()), cause: Cause::default() }
    }
}

#[pin_project(!Unpin)]
struct Gate<S, R, U> {
    #[pin]
    upstream: Option<S>,
    rule: R,
    /// An answer that has yet to be acted on.
    next: Option<Flow<U>>,
    /// How the upstream ended.
    ending: Result<()>,
    cause: Cause,
}

impl<U: Send + 'static, S: Source, R: FnMut(Signal<S::Item>) -> Flow<U> + Send + 'static> Source for Gate<S, R, U> {
    type Item = U;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<U>) -> Poll<Stop> {
        let mut this = self.project();
        ready!(this.cause.poll_take(cx));
        loop {
            let item = match (this.next.take(), this.upstream.as_mut().as_pin_mut()) {
                (Some(Flow::Emit(item)), _) => item,
                (Some(Flow::Skip), _) => continue,
                (Some(Flow::Last(item, end)), _) => {
                    *this.next = Some(Flow::End(end));
                    item
                }
                (Some(Flow::End(end)), _) => return Poll::Ready(end.into()),
                (None, Some(upstream)) => {
                    let mut verdict = None;
                    let stop = ready!(upstream.poll_drain(cx, &mut on_items(this.rule, consumer, &mut verdict)));
                    match stop.into_end() {
                        Some(end) => *this.ending = end,
                        None if verdict.is_none() => return Poll::Ready(Stop::Paused),
                        None => *this.next = verdict,
                    }
                    this.upstream.set(None);
                    continue;
                }
                (None, None) => {
                    let flow = (this.rule)(Signal::of_end(this.ending.clone()));
                    let may_go_on = matches!(flow, Flow::Emit(_) | Flow::Skip);
                    *this.next = Some(flow);
                    if may_go_on {
                        ready!(cx.poll_step());
                    }
                    continue;
                }
            };
            if consumer(item).is_break() {
                return Poll::Ready(Stop::Paused);
            }
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let mut this = self.project();
        ready!(this.cause.poll_admit(cx));
        if let Some(upstream) = this.upstream.as_mut().as_pin_mut() {
            let end = ready!(upstream.poll_progress(cx));
            // An opening answer comes before the end.
            if this.next.is_some() {
                return Poll::Pending;
            }
            *this.ending = end;
            this.cause.keep(cx);
            this.upstream.set(None);
        }
        match this.next.get_or_insert_with(|| (this.rule)(Signal::of_end(this.ending.clone()))) {
            Flow::End(end) => Poll::Ready(end.clone()),
            _ => Poll::Pending,
        }
    }
}

/// Keeps a final answer in `verdict`, so that the upstream is dropped before its last item goes on.
#[inline]
fn on_items<T, U>(
    rule: &mut impl FnMut(Signal<T>) -> Flow<U>,
    consumer: &mut impl Consumer<U>,
    verdict: &mut Option<Flow<U>>,
) -> impl Consumer<T> {
    #[inline(always)]
    move |item| match rule(Signal::Next(item)) {
        Flow::Emit(item) => consumer(item),
        Flow::Skip => Continue(()),
        last => {
            *verdict = Some(last);
            Break(())
        }
    }
}
