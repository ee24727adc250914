//! Recursion without a call stack.

use crate::error::Result;
use crate::operator::thread::{Child, ChildSlot};
use crate::plumbing::{
    BoxSource, Consumer, Context, IntoFlux, Note, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop,
    fill,
};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Poll, ready};

#[derive(Clone)]
pub struct Expand<F> {
    pub children: F,
    pub depth_first: bool,
}

impl<T: Send + 'static, Q: IntoFlux<Item = T>, F: FnMut(&T) -> Q + Shareable> Operator<T> for Expand<F> {
    type Out = T;
    type Source<S: Source<Item = T>> = ExpandSource<Q, F>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> ExpandSource<Q, F> {
        let open = vec![Box::pin(ChildSlot::holding(Child::Boxed(BoxSource::new(upstream.subscribe(scope)))))];
        ExpandSource { open, spare: None, later: VecDeque::new(), settings: self, context: scope.context().clone() }
    }
}

type SeatOf<Q> = Pin<Box<ChildSlot<<<Q as IntoFlux>::Publisher as Publisher<<Q as IntoFlux>::Item>>::Source>>>;

pub struct ExpandSource<Q: IntoFlux, F> {
    /// The path from the root; only the last is being drained.
    open: Vec<SeatOf<Q>>,
    spare: Option<SeatOf<Q>>,
    later: VecDeque<Q>,
    settings: Expand<F>,
    context: Context,
}

impl<Q: IntoFlux, F> Unpin for ExpandSource<Q, F> {}

impl<Q: IntoFlux, F: FnMut(&Q::Item) -> Q + Shareable> Source for ExpandSource<Q, F> {
    type Item = Q::Item;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<Q::Item>) -> Poll<Stop> {
        let Self { open, spare, later, settings, context } = self.get_mut();
        cx.set_stamp(None);
        loop {
            ready!(cx.poll_step());
            if (settings.depth_first || open.is_empty())
                && let Some(next) = later.pop_front()
            {
                let mut child = spare.take().unwrap_or_else(|| Box::pin(ChildSlot::vacant()));
                child.as_mut().subscribe(next.into_flux().0, context, 0);
                open.push(child);
            }
            let Some((current, parents)) = open.split_last_mut() else { return Poll::Ready(Stop::Complete) };
            let mut item = None;
            let polled = current.as_mut().drain(cx, &mut fill(&mut item));
            let has_ended = match polled {
                // A `Mono` has ended with its value, and need not stay on the path.
                Some(Poll::Ready(Stop::Paused)) => Q::Publisher::SINGLE && !parents.is_empty(),
                Some(Poll::Ready(Stop::Complete)) | None => true,
                Some(Poll::Pending) if !cx.has_yielded() => {
                    parents.iter_mut().for_each(|parent| _ = cx.aside(|cx| parent.as_mut().poll_progress(cx)));
                    return Poll::Pending;
                }
                Some(stopped) => return stopped,
            };
            if has_ended {
                current.set(ChildSlot::vacant());
                *spare = open.pop();
            }
            if let Some(item) = item {
                later.push_back((settings.children)(&item));
                if consumer(item).is_break() {
                    return Poll::Ready(Stop::Paused);
                }
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let Self { open, later, .. } = self.get_mut();
        cx.note(Note::Unbounded);
        let mut end = Poll::Ready(Ok(()));
        // An end counts once those of all sources further down the path have.
        for child in open.iter_mut().rev() {
            let polled = child.as_mut().poll_progress(cx);
            if matches!(end, Poll::Ready(Ok(()))) {
                end = polled;
            }
        }
        if later.is_empty() { end } else { Poll::Pending }
    }
}
