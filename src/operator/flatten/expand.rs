//! Recursion without a call stack.

use crate::operator::thread::{Local, Seat};
use crate::protocol::{
    BoxSource, Context, IntoFlux, Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn, fill,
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
        let open = vec![Box::pin(Seat::holding(Local::Boxed(BoxSource::new(upstream.subscribe(scope)))))];
        ExpandSource { open, spare: None, later: VecDeque::new(), settings: self, context: scope.context().clone() }
    }
}

type SeatOf<Q> = Pin<Box<Seat<<<Q as IntoFlux>::Publisher as Publisher<<Q as IntoFlux>::Item>>::Source>>>;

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

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<Q::Item>) -> Poll<Stop> {
        let Self { open, spare, later, settings, context } = self.get_mut();
        loop {
            ready!(turn.poll_step());
            if (settings.depth_first || open.is_empty())
                && let Some(next) = later.pop_front()
            {
                let mut seat = spare.take().unwrap_or_else(|| Box::pin(Seat::vacant()));
                seat.as_mut().subscribe(next.into_flux().0, context, 0);
                open.push(seat);
            }
            let Some((current, parents)) = open.split_last_mut() else { return Poll::Ready(Stop::Complete) };
            let mut item = None;
            let polled = current.as_mut().drain(turn, &mut fill(&mut item));
            let has_ended = match polled {
                // A `Mono` has ended with its value, and need not stay on the path.
                Some(Poll::Ready(Stop::Paused)) => Q::Publisher::SINGLE && !parents.is_empty(),
                Some(Poll::Ready(Stop::Complete)) | None => true,
                Some(Poll::Pending) if turn.budget() > 0 => {
                    parents.iter_mut().for_each(|parent| parent.as_mut().poll_progress(turn));
                    return Poll::Pending;
                }
                // It may have spent its last step on finding that it has to wait, and the parents need their turn.
                Some(Poll::Pending) => return turn.yield_now(),
                Some(stopped) => return stopped,
            };
            if has_ended {
                current.set(Seat::vacant());
                *spare = open.pop();
            }
            if let Some(item) = item {
                later.push_back((settings.children)(&item));
                if sink(item).is_break() {
                    return Poll::Ready(Stop::Paused);
                }
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        self.get_mut().open.iter_mut().for_each(|seat| seat.as_mut().poll_progress(turn));
    }
}
