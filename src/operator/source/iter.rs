//! An iterator as a source.

use crate::protocol::{Sink, Source, Stop, Turn};
use std::pin::Pin;
use std::task::Poll;

pub struct IterSource<I>(I);

impl<I> IterSource<I> {
    #[inline]
    pub fn new(items: impl IntoIterator<IntoIter = I>) -> Self {
        Self(items.into_iter())
    }
}

impl<I> Unpin for IterSource<I> {}

impl<I: Iterator<Item: Send + 'static> + Send + 'static> Source for IterSource<I> {
    type Item = I::Item;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> Poll<Stop> {
        let items = &mut self.get_mut().0;
        for step in 0..turn.budget() {
            let Some(item) = items.next() else {
                turn.spend(step);
                return Poll::Ready(Stop::Complete);
            };
            if sink(item).is_break() {
                turn.spend(step + 1);
                return Poll::Ready(Stop::Paused);
            }
        }
        turn.yield_now()
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}
