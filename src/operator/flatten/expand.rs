//! Recursion without a call stack.

use crate::error::Result;
use crate::operator::inputs::WakeQueue;
use crate::operator::thread::{Child, ChildSlot};
use crate::plumbing::{
    BoxSource, Consumer, Context, IntoFlux, Note, Operator, PollContext, Publisher, Scope, Shareable, Source, Stop,
    complete_if, fill,
};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Poll, Waker, ready};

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
        ExpandSource {
            open,
            parents: Parents::default(),
            spare: None,
            later: VecDeque::new(),
            settings: self,
            context: scope.context().clone(),
        }
    }
}

type SlotOf<Q> = Pin<Box<ChildSlot<<<Q as IntoFlux>::Publisher as Publisher<<Q as IntoFlux>::Item>>::Source>>>;

pub struct ExpandSource<Q: IntoFlux, F> {
    /// The path from the root; only the last is being drained.
    open: Vec<SlotOf<Q>>,
    parents: Parents,
    spare: Option<SlotOf<Q>>,
    later: VecDeque<Q>,
    settings: Expand<F>,
    context: Context,
}

/// Keeps the work in flight going in the sources above the last. Polling them all each time would take quadratic time.
#[derive(Default)]
struct Parents {
    wakes: WakeQueue,
    /// One for each depth.
    wakers: Vec<Waker>,
    /// So many, from the root, have been polled with their own waker since they were last drained.
    attended: usize,
}

impl Parents {
    fn poll_progress<S: Source>(&mut self, path: &mut [Pin<Box<ChildSlot<S>>>], cx: PollContext<'_>) {
        let mut due: VecDeque<_> = (self.attended.min(path.len())..path.len()).collect();
        self.attended = path.len();
        self.wakers.extend((self.wakers.len()..path.len()).map(|depth| self.wakes.waker(depth)));
        self.wakes.collect(&mut due);
        for depth in due.into_iter().filter(|&depth| depth < self.attended) {
            let _ = cx.with_waker(&self.wakers[depth]).aside(|cx| path[depth].as_mut().poll_progress(cx));
        }
        if !self.wakes.park(cx.waker()) {
            cx.waker().wake_by_ref();
        }
    }
}

impl<Q: IntoFlux, F> Unpin for ExpandSource<Q, F> {}

impl<Q: IntoFlux, F: FnMut(&Q::Item) -> Q + Shareable> Source for ExpandSource<Q, F> {
    type Item = Q::Item;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<Q::Item>) -> Poll<Stop> {
        let Self { open, parents, spare, later, settings, context } = self.get_mut();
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
            let Some((current, above)) = open.split_last_mut() else { return Poll::Ready(Stop::Complete) };
            parents.attended = parents.attended.min(above.len());
            let mut item = None;
            let polled = current.as_mut().drain(cx, &mut fill(&mut item));
            let has_ended = match polled {
                // A `Mono` has ended with its value, and need not stay on the path.
                Some(Poll::Ready(Stop::Paused)) => Q::Publisher::SINGLE && !above.is_empty(),
                Some(Poll::Ready(Stop::Complete)) | None => true,
                Some(Poll::Pending) if !cx.has_yielded() => {
                    parents.poll_progress(above, cx);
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
        let Self { open, parents, later, .. } = self.get_mut();
        cx.note(Note::Unbounded);
        // An end counts once those of all sources further down the path have.
        while let Some((current, above)) = open.split_last_mut() {
            parents.attended = parents.attended.min(above.len());
            match current.as_mut().poll_progress(cx) {
                Poll::Ready(Ok(())) => _ = open.pop(),
                Poll::Ready(failure) if later.is_empty() => return Poll::Ready(failure),
                _ => {
                    parents.poll_progress(above, cx);
                    return Poll::Pending;
                }
            }
        }
        complete_if(later.is_empty())
    }
}
