//! An iterator as a source.

use crate::protocol::{Sink, Source, Stop, Turn};
use std::pin::Pin;
use std::task::Poll;

pub struct IterSource<I>(pub I);

impl<I> Unpin for IterSource<I> {}

impl<I: Iterator<Item: Send + 'static> + Send + 'static> Source for IterSource<I> {
    type Item = I::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> Poll<Stop> {
        let items = &mut self.get_mut().0;
        for step in 0..turn.budget() {
            let stop = match items.next().map(&mut *sink) {
                Some(flow) if flow.is_continue() => continue,
                Some(_) => Stop::Paused,
                None => Stop::Complete,
            };
            turn.spend(step + usize::from(matches!(stop, Stop::Paused)));
            return Poll::Ready(stop);
        }
        turn.yield_now()
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}
