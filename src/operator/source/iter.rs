//! An iterator as a source.

use crate::error::Result;
use crate::plumbing::{Consumer, Note, PollContext, Source, Stop, complete_if};
use std::pin::Pin;
use std::task::Poll;

/// Whether a source with at most this many items left is as good as endless. Others are read to their end in one turn,
/// and their items count as having come with the signal that started them.
#[inline]
pub fn is_unbounded(most: Option<usize>) -> bool {
    most.is_none_or(|most| most >= 1 << 30)
}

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
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<I::Item>) -> Poll<Stop> {
        let items = &mut self.get_mut().0;
        if is_unbounded(items.size_hint().1) {
            cx.set_stamp(None);
        }
        while let run @ 1.. = cx.run_length() {
            for step in 0..run {
                let Some(item) = items.next() else {
                    cx.spend(step);
                    return Poll::Ready(Stop::Complete);
                };
                if consumer(item).is_break() {
                    cx.spend(step + 1);
                    return Poll::Ready(Stop::Paused);
                }
            }
            cx.spend(run);
        }
        cx.yield_now()
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let most = self.0.size_hint().1;
        if is_unbounded(most) {
            cx.note(Note::Unbounded);
        }
        complete_if(most == Some(0))
    }
}
