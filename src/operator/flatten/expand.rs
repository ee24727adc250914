//! Recursion without a call stack.

use crate::operator::thread::isolate;
use crate::protocol::{
    BoxSource, Context, Flux, IntoFlux, Operator, Publisher, Scope, Shareable, Sink, Source, Stop, Turn,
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
    type Source<S: Source<Item = T>> = ExpandSource<T, F>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> ExpandSource<T, F> {
        let open = vec![BoxSource::new(upstream.subscribe(scope))];
        ExpandSource { open, later: VecDeque::new(), settings: self, context: scope.context().clone() }
    }
}

pub struct ExpandSource<T, F> {
    /// The path from the root; only the last is being drained.
    open: Vec<BoxSource<T>>,
    later: VecDeque<Flux<T>>,
    settings: Expand<F>,
    context: Context,
}

impl<T, F> Unpin for ExpandSource<T, F> {}

impl<T: Send + 'static, Q: IntoFlux<Item = T>, F: FnMut(&T) -> Q + Shareable> Source for ExpandSource<T, F> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let Self { open, later, settings, context } = self.get_mut();
        loop {
            ready!(turn.poll_step());
            if (settings.depth_first || open.is_empty())
                && let Some(next) = later.pop_front()
            {
                open.push(isolate(next.0, context, 0).flatten());
            }
            let Some((current, parents)) = open.split_last_mut() else { return Poll::Ready(Stop::Complete) };
            match Pin::new(current).poll_next(turn) {
                Poll::Ready(Some(Ok(item))) => {
                    // A `Mono` has ended with its value, and need not stay on the path.
                    if <Q::Publisher as Publisher<T>>::SINGLE && !parents.is_empty() {
                        open.pop();
                    }
                    later.push_back((settings.children)(&item).into_flux().boxed());
                    if sink(item).is_break() {
                        return Poll::Ready(Stop::Paused);
                    }
                }
                Poll::Ready(Some(Err(error))) => return Poll::Ready(Stop::Failed(error)),
                Poll::Ready(None) => drop(open.pop()),
                Poll::Pending if turn.budget() == 0 => return Poll::Pending,
                Poll::Pending => {
                    parents.iter_mut().for_each(|parent| Pin::new(parent).poll_progress(turn));
                    return Poll::Pending;
                }
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        self.get_mut().open.iter_mut().for_each(|source| Pin::new(source).poll_progress(turn));
    }
}
