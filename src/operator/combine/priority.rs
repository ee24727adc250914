//! Of the items that are ready when the consumer asks, the least.

use super::many::Inputs;
use super::tournament::Tournament;
use crate::error::Error;
use crate::operator::conduct::Sides;
use crate::operator::source::publisher;
use crate::protocol::{Flux, Shareable, Sink, Source, Stop, Turn};
use std::cmp::Ordering;
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn merge_priority<T: Send + 'static>(
    inputs: Inputs<T>,
    compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> Flux<T> {
    Flux::new(publisher(move |scope| Priority {
        heads: (0..inputs.count()).map(|_| None).collect(),
        ranking: Tournament::of(inputs.count()),
        inputs: inputs.subscribe(scope),
        compare,
        demanded: false,
        is_in_round: false,
        failure: None,
    }))
    .boxed()
}

struct Priority<T, F> {
    /// Each is paused while it has a head.
    inputs: Sides<T>,
    heads: Vec<Option<T>>,
    ranking: Tournament,
    compare: F,
    demanded: bool,
    /// Whether some of the inputs that were woken have yet to be asked.
    is_in_round: bool,
    failure: Option<Error>,
}

impl<T, F> Unpin for Priority<T, F> {}

impl<T: Send + 'static, F: FnMut(&T, &T) -> Ordering> Priority<T, F> {
    fn replace_head(&mut self, index: usize, item: Option<T>) -> Option<T> {
        let Self { inputs, heads, ranking, compare, .. } = self;
        let has_item = item.is_some();
        let previous = std::mem::replace(&mut heads[index], item);
        let head = |index: usize| heads[index].as_ref().expect("only inputs with an item are compared");
        ranking.replay(index, has_item, |a, b| compare(head(a), head(b)));
        inputs.set_paused(index, has_item);
        previous
    }

    /// Asks each input that has no head and was woken.
    fn poll_heads(&mut self, turn: Turn<'_>) -> Poll<()> {
        // A round that the budget cut short is finished first, or an input that always yields would prolong it.
        if !self.is_in_round {
            self.inputs.collect_woken(turn);
        }
        while let Some((id, signal)) = self.inputs.next_signal(true, turn) {
            match signal.transpose() {
                Ok(item) => _ = self.replace_head(id.index, item),
                Err(error) => {
                    self.inputs.cancel_all();
                    self.failure = Some(error);
                }
            }
        }
        self.is_in_round = self.inputs.has_runnable();
        if self.is_in_round { turn.yield_now() } else { Poll::Ready(()) }
    }
}

impl<T: Send + 'static, F: FnMut(&T, &T) -> Ordering + Send + 'static> Source for Priority<T, F> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        turn.note_overlap();
        self.demanded = true;
        loop {
            ready!(self.poll_heads(turn));
            match self.ranking.least().and_then(|index| self.replace_head(index, None)).map(&mut *sink) {
                Some(flow) if flow.is_break() => return Poll::Ready(Stop::Paused),
                Some(_) => {}
                None if self.inputs.is_empty() => {
                    return Poll::Ready(self.failure.take().map_or(Stop::Complete, Stop::Failed));
                }
                None if self.inputs.collect_woken(turn) => {}
                None => return Poll::Pending,
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        while self.demanded && self.poll_heads(turn).is_ready() && self.inputs.collect_woken(turn) {}
        self.inputs.poll_progress(turn);
    }
}
