//! Operators that read their upstream at its own pace, and deal with the items that nobody is asking for.

use crate::error::{Error, ErrorKind, Result};
use crate::operator::select::{Event, SelectState, Upstream::Detached, select};
use crate::operator::thread::{Child, Policy};
use crate::operator::time::timer::deadline;
use crate::plumbing::{
    Consumer, Hint, Note, Operator, Origin, PollContext, Publisher, Scope, Shareable, SignalQueue, Source, Stamp, Stop,
};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;

/// A consumer that is not known to be waiting for anything, such as one that blocks its thread, counts as busy once it has
/// been behind for this long.
const BUSY_AFTER: Duration = Duration::from_millis(1);

/// What a full buffer does about one more item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverflowStrategy {
    /// Cancels the source, and fails with [`ErrorKind::Overflow`] after the buffered items.
    Error,
    /// Drops the new item.
    DropLatest,
    /// Drops the oldest item to make room.
    DropOldest,
}

#[cold]
pub fn overflow(capacity: usize) -> Error {
    Error::of_kind(
        ErrorKind::Overflow,
        format!("an item came while the subscriber was not asking and {capacity} were waiting"),
    )
}

pub fn buffer<T: Send + 'static>(
    capacity: usize,
    strategy: OverflowStrategy,
    on_overflow: impl FnMut(T) + Shareable,
) -> impl Operator<T, Out = T> {
    Overflow { capacity, strategy, on_overflow }
}

#[derive(Clone)]
struct Overflow<F> {
    capacity: usize,
    strategy: OverflowStrategy,
    on_overflow: F,
}

impl<T: Send + 'static, F: FnMut(T) + Shareable> Operator<T> for Overflow<F> {
    type Out = T;
    type Source<S: Source<Item = T>> = OverflowSource<S, F>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let upstream = Some(scope.with_stamps(|scope| Child::subscribe(upstream, scope, Policy::UpstreamOfTimer)));
        let buffer = Buffer { settings: self, signals: SignalQueue::default(), behind_since: None };
        OverflowSource { upstream, buffer, has_waited: false, is_hot: false }
    }
}

#[pin_project(!Unpin)]
struct OverflowSource<S: Source, F> {
    #[pin]
    upstream: Option<Child<S>>,
    buffer: Buffer<S::Item, F>,
    has_waited: bool,
    is_hot: bool,
}

struct Buffer<T, F> {
    settings: Overflow<F>,
    signals: SignalQueue<T>,
    /// When the consumer was given the first item since it last had to wait for one.
    behind_since: Option<Instant>,
}

impl<T, F: FnMut(T)> Buffer<T, F> {
    fn is_late(&self, arrival: Option<Instant>) -> bool {
        arrival.zip(self.behind_since).is_some_and(|(arrival, since)| arrival >= since + BUSY_AFTER)
    }

    /// Applies the strategy to the items beyond the capacity. Breaks if that is the end.
    fn trim(&mut self) -> ControlFlow<()> {
        let Self { settings: Overflow { capacity, strategy, on_overflow }, signals, .. } = self;
        if signals.len() <= *capacity {
            return Continue(());
        }
        if *strategy == OverflowStrategy::DropOldest {
            while signals.len() > *capacity {
                signals.displace_front().into_iter().for_each(&mut *on_overflow);
            }
            return Continue(());
        }
        let is_error = *strategy == OverflowStrategy::Error;
        let (stamp, excess) = (signals.back_stamp(), signals.split_off(*capacity));
        // After the first item too many, the source would have been cancelled.
        excess.into_iter().take(if is_error { 1 } else { usize::MAX }).for_each(on_overflow);
        if is_error {
            signals.replace_end(Err(overflow(*capacity)), stamp);
            return Break(());
        }
        Continue(())
    }
}

impl<S: Source, F: FnMut(S::Item)> OverflowSource<S, F> {
    /// Reads all that has arrived. An item that a synchronous source makes for a consumer that is not `busy` goes to
    /// `consumer`, or else ends the reading. Breaks if the consumer pauses.
    fn read(
        self: Pin<&mut Self>,
        is_busy: bool,
        cx: PollContext<'_>,
        mut consumer: Option<&mut dyn Consumer<S::Item>>,
    ) -> ControlFlow<()> {
        let mut this = self.project();
        let Some(upstream) = this.upstream.as_mut().as_pin_mut() else { return Continue(()) };
        let (buffer, mut flow) = (&mut *this.buffer, Continue(()));
        let is_asked = consumer.is_some();
        cx.set_stamp(None);
        let (polled, notes) = cx.gather_notes(|inner_cx| {
            upstream.poll_drain(inner_cx, &mut |item| {
                let has_come = std::mem::take(this.has_waited) && !is_asked;
                let stamp = cx.stamp().filter(|stamp| !stamp.is_timer());
                let stamp = stamp.or_else(|| has_come.then(|| Stamp::now(Origin::Read)));
                let arrival = stamp.and_then(|stamp| stamp.arrival());
                if let Some(consumer) = consumer.as_mut().filter(|_| stamp.is_none() && buffer.signals.is_empty()) {
                    flow = consumer(item);
                    return flow;
                }
                let is_unasked = is_busy || buffer.is_late(arrival);
                if arrival.is_some() && buffer.behind_since.is_none() {
                    buffer.behind_since = Some(Instant::now());
                }
                buffer.signals.push(item, stamp);
                match is_unasked {
                    true => buffer.trim(),
                    false if arrival.is_some() => Continue(()),
                    false => Break(()),
                }
            })
        });
        *this.is_hot |= notes.has(Note::Hot);
        *this.has_waited = polled.is_pending() && (!cx.has_yielded() || *this.has_waited);
        if let Poll::Ready(Some(end)) = polled.map(Stop::into_end) {
            buffer.signals.finish(end, cx.stamp().filter(|stamp| !stamp.is_timer()));
        }
        if buffer.signals.end().is_some() {
            this.upstream.set(None);
        }
        flow
    }

    fn leave_notes(&self, cx: PollContext<'_>) {
        cx.note_overlap();
        if self.is_hot || self.buffer.signals.front_stamp().is_some() {
            cx.note(Note::Hot);
        }
    }
}

impl<S: Source, F: FnMut(S::Item) + Send + 'static> Source for OverflowSource<S, F> {
    type Item = S::Item;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<S::Item>) -> Poll<Stop> {
        loop {
            // Hot items are judged before the next is given out, since the consumer may have blocked the thread.
            let is_paused = (self.is_hot || self.buffer.signals.is_empty())
                && self.as_mut().read(false, cx, Some(consumer)).is_break();
            self.leave_notes(cx);
            let buffer = self.as_mut().project().buffer;
            if !is_paused && !buffer.signals.has_signal() {
                buffer.behind_since.take_if(|_| !cx.has_yielded());
                return Poll::Pending;
            }
            if !is_paused && (!buffer.signals.admit_front(cx) || buffer.signals.is_empty()) {
                return buffer.signals.poll_end(cx).map(Stop::from);
            }
            if is_paused || buffer.signals.pop().is_some_and(|item| consumer(item).is_break()) {
                return Poll::Ready(Stop::Paused);
            }
            std::task::ready!(cx.poll_step());
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let is_busy = !cx.has_hint(Hint::BetweenItems);
        let mut this = self.as_mut().project();
        if !cx.has_hint(Hint::WantsNotes) && (*this.has_waited || this.buffer.signals.is_empty()) {
            this.buffer.behind_since.get_or_insert_with(Instant::now);
        }
        if is_busy && this.buffer.trim().is_break() {
            this.upstream.set(None);
        }
        let may_read = is_busy || *this.is_hot || *this.has_waited || this.buffer.signals.is_empty();
        match this.upstream.as_pin_mut() {
            Some(_) if may_read && !cx.has_hint(Hint::WantsNotes) => {
                _ = cx.keeping_stamp(|| self.as_mut().read(is_busy, cx, None))
            }
            Some(upstream) => _ = cx.keeping_stamp(|| upstream.poll_progress(cx)),
            None => {}
        }
        self.leave_notes(cx);
        self.buffer.signals.poll_end(cx)
    }
}

/// Emits each item with its deadline.
pub fn buffer_with_ttl<T: Send + 'static>(
    ttl: Duration,
    capacity: usize,
    mut on_evict: impl FnMut(T) + Shareable,
) -> impl Operator<T, Out = (Option<Instant>, T)> {
    select(Detached, move |state, _| {
        (state.eager_upstream, state.read_ahead, state.drops_when_busy) = (true, usize::MAX, true);
        let mut completed = false;
        move |event, state: &mut SelectState<(Option<Instant>, T), ()>| {
            let now = Instant::now();
            match event {
                Event::Item(item) => state.emit((deadline(state.time(), ttl), item)),
                Event::Complete => completed = true,
                _ => {}
            }
            let is_expired = |&(due, _): &(Option<Instant>, T)| due.is_some_and(|due| due <= now);
            while state.waiting().len() > capacity || state.waiting().front().is_some_and(is_expired) {
                state.take_oldest().into_iter().for_each(|(_, item)| on_evict(item));
            }
            state.set_timer_at(state.waiting().front().and_then(|&(due, _)| due));
            if completed {
                state.complete_when_drained();
            }
        }
    })
}

pub fn limit_rate<T: Send + 'static>(prefetch: usize) -> impl Operator<T, Out = T> {
    select(Detached, move |state, _| {
        (state.fills_ahead, state.read_ahead) = (true, prefetch);
        |event, state: &mut SelectState<T, ()>| {
            if let Event::Item(item) = event { state.emit(item) } else { state.complete() }
        }
    })
}
