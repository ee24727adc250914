//! One input of `zip_with`, which keeps its type so that it can be fused.

use crate::error::Result;
use crate::operator::flatten::PREFETCH;
use crate::operator::thread::Child;
use crate::plumbing::{Hint, PollContext, SignalQueue, Source, Stamp, Stop, fill};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

/// A source, and the signals read ahead from it.
#[pin_project(!Unpin)]
pub struct Input<S: Source> {
    #[pin]
    source: Option<Child<S>>,
    /// A first item without a stamp. It is apart from `rest`, so that inputs that keep in step allocate nothing.
    head: Option<S::Item>,
    /// It also holds an error, or a completion that has a stamp.
    rest: Option<Box<SignalQueue<S::Item>>>,
}

impl<S: Source> Input<S> {
    #[inline]
    pub fn new(source: Child<S>) -> Self {
        Self { source: Some(source), head: None, rest: None }
    }

    #[inline]
    fn len(&self) -> usize {
        usize::from(self.head.is_some()) + self.rest.as_ref().map_or(0, |rest| rest.len())
    }

    #[inline]
    pub fn has_item(&self) -> bool {
        self.len() > 0
    }

    /// Whether any of its signals waits in the queue, and so may have a stamp.
    #[inline]
    pub fn has_queue(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.has_signal())
    }

    #[inline]
    pub fn front_stamp(&self) -> Option<Stamp> {
        self.rest.as_ref().filter(|_| self.head.is_none())?.front_stamp()
    }

    /// The stamp of the last signal that was read ahead.
    pub fn back_stamp(&self) -> Option<Stamp> {
        self.rest.as_ref().filter(|rest| rest.has_signal())?.back_stamp()
    }

    /// Whether it has completed, without a stamp.
    #[inline]
    pub fn has_completed(&self) -> bool {
        self.source.is_none() && !self.has_queue()
    }

    /// The end that this input brings to the zip: its error, even if items are left, or its completion after them.
    #[inline]
    pub fn end(&self) -> Option<(Option<Stamp>, Result<()>)> {
        let ended = self.rest.as_ref().and_then(|rest| Some((rest.back_stamp(), rest.end()?.clone())));
        let (stamp, end) = ended.or(self.source.is_none().then_some((None, Ok(()))))?;
        (end.is_err() || !self.has_item()).then_some((stamp, end))
    }

    #[inline(always)]
    pub fn pop(self: Pin<&mut Self>) -> Option<S::Item> {
        let this = self.project();
        this.head.take().or_else(|| this.rest.as_mut()?.pop())
    }

    #[inline]
    pub fn push(self: Pin<&mut Self>, item: S::Item, stamp: Option<Stamp>) {
        match stamp.is_none() && !self.has_item() {
            true => *self.project().head = Some(item),
            false => self.project().rest.get_or_insert_default().push(item, stamp),
        }
    }

    /// Reads up to the prefetch, which also brings an end or an error to light while another input is waited for.
    pub fn read_ahead(mut self: Pin<&mut Self>, is_other_empty: bool, cx: PollContext<'_>) {
        cx.aside(|cx| {
            cx.set_stamp(None);
            while self.len() < PREFETCH {
                let Some(item) = self.as_mut().read(cx) else { return };
                self.as_mut().push(item, cx.stamp());
            }
            self.poll_progress(cx.hinting_if(is_other_empty, Hint::WaitsForOther));
        });
    }

    pub fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) {
        cx.set_stamp(None);
        if let Some(Poll::Ready(end)) =
            self.as_mut().project().source.as_pin_mut().map(|source| source.poll_progress(cx))
        {
            self.finish(end, cx);
        }
    }

    #[inline]
    fn finish(self: Pin<&mut Self>, end: Result<()>, cx: PollContext<'_>) {
        let mut this = self.project();
        this.source.set(None);
        if end.is_err() || cx.stamp().is_some() {
            this.rest.get_or_insert_default().finish(end, cx.stamp());
        }
    }

    /// An item that the source has ready.
    #[inline(always)]
    pub fn read(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Option<S::Item> {
        let mut item = None;
        let polled = self.as_mut().project().source.as_pin_mut()?.poll_drain(cx, &mut fill(&mut item));
        if let Poll::Ready(Some(end)) = polled.map(Stop::into_end) {
            self.finish(end, cx);
        }
        item
    }
}
