//! Pairs from two inputs.

use super::input::Input;
use crate::error::Result;
use crate::operator::flatten::PREFETCH;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{
    Consumer, Flux, Hint, Limit, Note, Operator, PollContext, Publisher, Scope, Source, Stamp, Stop,
};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::Poll;

pub struct ZipWith<U, Q>(pub Flux<U, Q>);

impl<U, Q: Clone> Clone for ZipWith<U, Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static, U: Send + 'static, Q: Publisher<U>> Operator<T> for ZipWith<U, Q> {
    type Out = (T, U);
    type Source<S: Source<Item = T>> = Zip<S, Q::Source>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        scope.with_stamps(
            #[inline(always)]
            |scope| {
                let left = Input::new(Child::subscribe(upstream, scope, Policy::Upstream(PREFETCH)));
                Zip {
                    left,
                    right: Input::new(Child::subscribe(self.0.0, scope, Policy::Inner(PREFETCH))),
                    has_waited: false,
                    is_waiting: false,
                    is_hot: false,
                    latest: None,
                    held_back: None,
                    is_delayed: false,
                }
            },
        )
    }
}

#[pin_project(!Unpin)]
pub struct Zip<A: Source, B: Source> {
    #[pin]
    left: Input<A>,
    #[pin]
    right: Input<B>,
    has_waited: bool,
    /// Whether the inputs have been read ahead since the last pair. A waiting input is then polled only once each time, or
    /// nested zips would take exponential time.
    is_waiting: bool,
    is_hot: bool,
    /// The stamp of the last pair, which the end follows even if an input had ended long before.
    latest: Option<Stamp>,
    /// The oldest signal that an input has reported and not given yet. Nothing later may pass.
    held_back: Option<Stamp>,
    /// Whether an input has yielded before it could say that, so that an end must wait.
    is_delayed: bool,
}

type Pair<A, B> = (<A as Source>::Item, <B as Source>::Item);

impl<A: Source, B: Source> Zip<A, B> {
    /// The stamp of the next pair, if both its items are there.
    #[inline]
    fn pair(&self) -> Option<Option<Stamp>> {
        (self.left.has_item() && self.right.has_item()).then(|| self.left.front_stamp().max(self.right.front_stamp()))
    }

    /// The older of the inputs' ends, unless a pair came before it. An error does not wait for unpaired items.
    fn end(&self) -> Option<(Option<Stamp>, Result<()>)> {
        let ends = self.left.end().into_iter().chain(self.right.end());
        let (stamp, end) = ends.min_by_key(|(stamp, end)| (*stamp, end.is_ok()))?;
        self.pair().is_none_or(|pair| stamp.is_some() && stamp < pair).then_some((stamp, end))
    }

    fn admit(&self, stamp: Option<Stamp>, cx: PollContext<'_>) -> bool {
        stamp.is_none_or(|stamp| self.held_back.is_none_or(|older| stamp <= older) && cx.admit(stamp))
    }

    fn poll_end(&self, cx: PollContext<'_>) -> Poll<Result<()>> {
        match self.end() {
            Some((Some(_), _)) if self.is_delayed => Poll::Pending,
            Some((stamp, end)) if self.admit(stamp.max(self.latest), cx) => Poll::Ready(end),
            _ => Poll::Pending,
        }
    }

    /// The next pair, or else the end, of inputs that are not in step.
    #[inline(never)]
    fn poll_queued(
        mut self: Pin<&mut Self>,
        cause: Option<Stamp>,
        cx: PollContext<'_>,
    ) -> Poll<Result<Pair<A, B>, Result<()>>> {
        // After a yield the left input must wait for its next turn, or it would never give one up.
        if cx.has_yielded() || cx.budget() == 0 {
            if self.is_hot {
                cx.note(Note::Delayed);
            }
            return cx.yield_now();
        }
        cx.spend(1);
        // An error that came before a stamped pair may wait behind one of its items.
        if self.pair().is_none_or(|pair| pair.is_some()) && self.end().is_none_or(|(stamp, _)| stamp.is_some()) {
            self.as_mut().read_ahead(cx);
        }
        cx.set_stamp(cause);
        if self.end().is_some() {
            return self.poll_end(cx).map(Err);
        }
        if !self.pair().is_some_and(|stamp| self.admit(stamp, cx)) {
            return Poll::Pending;
        }
        let this = self.project();
        *this.is_waiting = false;
        Poll::Ready(this.left.pop().zip(this.right.pop()).ok_or(Ok(())))
    }

    fn read_ahead(self: Pin<&mut Self>, outer: PollContext<'_>) {
        let horizon = outer.nested_horizon(None, true);
        horizon.limit.set(Limit::Open { granted: None, next: None });
        let cx = outer.within(&horizon);
        let mut this = self.project();
        (*this.has_waited, *this.is_waiting) = (true, true);
        cx.note_overlap();
        this.left.as_mut().read_ahead(!this.right.has_item(), cx);
        let mut left = horizon.take();
        let newest_right = this.right.back_stamp();
        this.right.as_mut().read_ahead(!this.left.has_item(), cx);
        let right = horizon.take();
        // Another thread may have sent to the left input, and then to the right one, since the left was read.
        if this.right.back_stamp() != newest_right {
            outer.pass_on(left.1);
            this.left.read_ahead(false, cx);
            left = horizon.take();
        }
        *this.is_hot |= left.1.has(Note::Hot) || right.1.has(Note::Hot) || this.latest.is_some();
        let report = left.0.into_iter().chain(right.0).min();
        (*this.held_back, *this.is_delayed) = (report, left.1.has(Note::Delayed) || right.1.has(Note::Delayed));
        [left.1, right.1].into_iter().for_each(|notes| outer.pass_on(notes));
        if let Some(stamp) = report {
            outer.report(stamp);
        }
    }
}

impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline]
    fn poll_drain(
        mut self: Pin<&mut Self>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<Self::Item>,
    ) -> Poll<Stop> {
        let cause = cx.stamp();
        loop {
            let mut this = self.as_mut().project();
            // These describe the last `read_ahead`, and the inputs are about to be read again.
            (*this.held_back, *this.is_delayed) = (None, false);
            let pair = if !*this.is_waiting && !this.left.has_queue() && !this.right.has_queue() {
                let left = this.left.as_mut().pop().or_else(|| this.left.as_mut().read(cx));
                if left.is_none() && this.left.has_completed() && cause.is_none() && this.latest.is_none() {
                    return Poll::Ready(Stop::Complete);
                }
                if left.is_none() && this.left.end().is_some() && cx.stamp() == cause {
                    return self.poll_end(cx).map(Stop::from);
                }
                let left_stamp = cx.stamp();
                let right = cx.aside(
                    #[inline(always)]
                    |cx| this.right.as_mut().pop().or_else(|| this.right.as_mut().read(cx)),
                );
                match (left, right) {
                    (Some(left), Some(right)) if left_stamp.is_none() || left_stamp == cx.stamp() => {
                        Some((left, right))
                    }
                    (left, right) => {
                        if let Some(left) = left {
                            this.left.push(left, left_stamp);
                        }
                        if let Some(right) = right {
                            this.right.push(right, cx.stamp());
                        }
                        None
                    }
                }
            } else {
                None
            };
            let pair = match pair {
                Some(pair) => pair,
                None => match std::task::ready!(self.as_mut().poll_queued(cause, cx)) {
                    Ok(pair) => pair,
                    Err(end) => return Poll::Ready(end.into()),
                },
            };
            if cx.stamp().is_some() {
                *self.as_mut().project().latest = self.latest.max(cx.stamp());
                cx.set_stamp(self.latest);
            }
            if consumer(pair).is_break() {
                return Poll::Ready(Stop::Paused);
            }
            cx.set_stamp(cause);
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let stamp = cx.stamp();
        let ((), notes) = cx.gather_notes(|cx| {
            let this = self.as_mut().project();
            if !*this.has_waited || cx.has_hint(Hint::WantsNotes) {
                this.left.poll_progress(cx);
                this.right.poll_progress(cx);
            }
        });
        cx.pass_on(notes);
        if (self.has_waited || notes.has(Note::Hot)) && !cx.has_hint(Hint::WantsNotes) {
            cx.pass_on(cx.gather_notes(|cx| self.as_mut().read_ahead(cx)).1);
        }
        cx.set_stamp(stamp);
        self.poll_end(cx)
    }
}
