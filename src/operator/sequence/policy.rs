//! The rules of the [`Resubscribe`] engine.

use super::resubscribe::{Attempts, Resubscribe};
use crate::error::Result;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{BoxSource, Context, Flux, Operator, PollContext, Scope, Shareable, Source};
use futures_channel::mpsc;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::Poll;

/// Goes again at once, while `again` is true of the end.
pub fn resubscribe_while<T: Send + 'static>(
    again: impl FnMut(&Result<()>) -> bool + Shareable,
) -> impl Operator<T, Out = T> {
    Resubscribe(|_: &Context| While(again))
}

/// Goes again at most `times` times: after errors, or else after completions.
pub fn resubscribe_times<T: Send + 'static>(mut times: Option<usize>, after_errors: bool) -> impl Operator<T, Out = T> {
    resubscribe_while(move |end| {
        let again = end.is_err() == after_errors && times != Some(0);
        times = times.map(|left| left.saturating_sub(1));
        again
    })
}

struct While<F>(F);

impl<F: FnMut(&Result<()>) -> bool + Send + 'static> Attempts for While<F> {
    fn on_end(&mut self, end: Result<()>, _: u64) -> ControlFlow<Result<()>> {
        if (self.0)(&end) { Continue(()) } else { Break(end) }
    }
}

/// Sends what `describe` makes of each end, and of the number of items before it, through a companion. Each item of
/// the companion allows one more attempt, and its end is the end. A companion that `only_answers` is not started before
/// it has an end to answer.
pub fn resubscribe_when<T: Send + 'static, X: Send + 'static>(
    describe: impl FnMut(Result<()>, u64, &Context) -> ControlFlow<Result<()>, X> + Shareable,
    make_companion: impl FnOnce(Flux<X>) -> Flux<()> + Shareable,
    only_answers: bool,
) -> impl Operator<T, Out = T> {
    Resubscribe(move |context: &Context| {
        let (make_companion, companion) = (Some(make_companion), BoxSource::Ready(None));
        let mut policy = Accompanied { describe, make_companion, ends: None, companion, context: context.clone() };
        if !only_answers {
            policy.start_companion();
        }
        policy
    })
}

struct Accompanied<F, M, X> {
    describe: F,
    make_companion: Option<M>,
    ends: Option<mpsc::UnboundedSender<X>>,
    companion: BoxSource<()>,
    context: Context,
}

impl<F, M: FnOnce(Flux<X>) -> Flux<()>, X: Send + 'static> Accompanied<F, M, X> {
    fn start_companion(&mut self) {
        let Some(make_companion) = self.make_companion.take() else { return };
        let (ends, received) = mpsc::unbounded();
        self.ends = Some(ends);
        self.companion = Child::subscribe(
            make_companion(Flux::from_stream(received).boxed()).0,
            &mut Scope::new(&self.context),
            Policy::Inner(0),
        )
        .into_boxed();
    }
}

impl<X: Send + 'static, F, M: FnOnce(Flux<X>) -> Flux<()> + Send + 'static> Attempts for Accompanied<F, M, X>
where
    F: FnMut(Result<()>, u64, &Context) -> ControlFlow<Result<()>, X> + Send + 'static,
{
    fn on_end(&mut self, end: Result<()>, items: u64) -> ControlFlow<Result<()>> {
        let end = (self.describe)(end, items, &self.context)?;
        self.start_companion();
        // A companion is free to ignore the ends.
        drop(self.ends.as_ref().map(|ends| ends.unbounded_send(end)));
        Continue(())
    }

    fn poll_permission(&mut self, cx: PollContext<'_>) -> Poll<ControlFlow<Result<()>>> {
        Pin::new(&mut self.companion).poll_next(cx).map(|next| match next {
            Some(Ok(())) => Continue(()),
            end => Break(end.unwrap_or(Ok(()))),
        })
    }

    fn poll_progress(&mut self, cx: PollContext<'_>) {
        let _ = cx.keeping_stamp(|| Pin::new(&mut self.companion).poll_progress(cx));
    }
}
