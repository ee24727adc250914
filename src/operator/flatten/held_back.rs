//! Each item waits for a source of its own, which says whether it passes.

use super::ConcatMap;
use super::mapper::Sources;
use crate::error::Result;
use crate::plumbing::{
    Consumer, IntoFlux, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop, complete_if, emit_last,
};
use pin_project::pin_project;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Poll, ready};

#[inline]
pub fn filter_when<T: Send + 'static, Q: IntoFlux<Item = bool>>(
    keep: impl FnMut(&T) -> Q + Shareable,
) -> impl Operator<T, Out = T> {
    holding_back(keep, |answer| Some(answer == Some(true)))
}

#[inline]
pub fn delay_until<T: Send + 'static, Q: IntoFlux>(f: impl FnMut(&T) -> Q + Shareable) -> impl Operator<T, Out = T> {
    holding_back(f, |item| item.is_none().then_some(true))
}

/// `decide` gets the items of the source that `f` makes, and `None` when it completes, until it gives a verdict.
#[inline]
fn holding_back<T: Send + 'static, Q: IntoFlux>(
    mut f: impl FnMut(&T) -> Q + Shareable,
    decide: impl Fn(Option<Q::Item>) -> Option<bool> + Copy + Shareable,
) -> impl Operator<T, Out = T> {
    ConcatMap(Sources {
        subscribe: move |item, scope: &mut Scope<'_>| HeldBack {
            judge: Some(f(&item).into_flux().0.subscribe(scope)),
            item: Some(item),
            decide,
        },
        is_single: true,
    })
}

#[pin_project(!Unpin)]
struct HeldBack<S, T, D> {
    #[pin]
    judge: Option<S>,
    item: Option<T>,
    decide: D,
}

impl<S: Source, T: Send + 'static, D: Fn(Option<S::Item>) -> Option<bool> + Send + 'static> Source
    for HeldBack<S, T, D>
{
    type Item = T;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let mut this = self.project();
        let Some(judge) = this.judge.as_mut().as_pin_mut() else { return Poll::Ready(Stop::Complete) };
        let mut verdict = None;
        let stop = ready!(judge.poll_drain(cx, &mut |answer| {
            verdict = (this.decide)(Some(answer));
            if verdict.is_some() { Break(()) } else { Continue(()) }
        }));
        if let Stop::Failed(_) = stop {
            return Poll::Ready(stop);
        }
        this.judge.set(None);
        let passes = verdict.or_else(|| (this.decide)(None)) == Some(true);
        emit_last(this.item.take().filter(|_| passes), consumer)
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        match this.judge.as_pin_mut().map(|judge| judge.poll_progress(cx)) {
            Some(Poll::Ready(Err(error))) => Poll::Ready(Err(error)),
            judged => complete_if(judged.is_none()),
        }
    }
}
