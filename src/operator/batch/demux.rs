//! Deals a stream out to lanes, which are emitted as `Flux`es of their own.
//!
//! The outer subscription reads the upstream, both when it is asked for a lane and, in `poll_progress`, when a lane's
//! subscriber is waiting. If it is cancelled while lanes are still wanted, a task takes over.

use super::lane::Traffic;
use super::lanes::{HELD_ITEMS, Lanes};
use crate::error::{Error, ErrorKind, Result};
use crate::operator::flatten::PREFETCH;
use crate::operator::source::publisher;
use crate::operator::thread::{KeptStart, detach_lasting};
use crate::operator::time::timer::{Timer, deadline};
use crate::protocol::{Flux, Job, Publisher, Scope, Shareable, Sink, Source, Stop, Task, Turn, sink_fn};
use crate::scheduler;
use crate::sync::Ordering::Acquire;
use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;

/// How long nobody may take one of the `HELD_ITEMS` before the stream fails: if they are for lanes without a subscriber, and if
/// they are for a subscriber that may just be slow.
const PATIENCE_UNSUBSCRIBED: Duration = Duration::from_secs(5);
const PATIENCE_SUBSCRIBED: Duration = Duration::from_secs(60);

/// How long items may be gathered, from an upstream that never waits, before their lanes get them.
const GATHERING: Duration = Duration::from_millis(1);

/// The router made by `make` puts each item in a lane, and returns what to emit if it opened one.
pub fn demux<I: Send + 'static, T: Send + 'static, U: Send + 'static, R>(
    upstream: Flux<I, impl Publisher<I>>,
    make: impl FnOnce() -> R + Shareable,
) -> Flux<U>
where
    R: FnMut(I, &mut Lanes<T>) -> Option<U> + Send + 'static,
{
    let subscribe = move |scope: &mut Scope<'_>| {
        let (upstream, start) = detach_lasting(upstream.0, scope, PREFETCH);
        Outer(Some(Demux {
            upstream: Some(Box::pin(upstream)),
            start,
            route: make(),
            lanes: Lanes::new(),
            opened: VecDeque::new(),
            end: None,
            gathering_since: None,
            stalled_since: None,
            timer: Box::pin(Timer::default()),
        }))
    };
    Flux::new(publisher(subscribe)).boxed()
}

struct Demux<S, T, U, R> {
    upstream: Option<Pin<Box<S>>>,
    start: KeptStart,
    route: R,
    lanes: Lanes<T>,
    opened: VecDeque<U>,
    end: Option<Result<()>>,
    gathering_since: Option<Instant>,
    stalled_since: Option<Instant>,
    timer: Pin<Box<Timer>>,
}

impl<S, T, U, R> Unpin for Demux<S, T, U, R> {}

impl<S: Source, T, U, R: FnMut(S::Item, &mut Lanes<T>) -> Option<U>> Demux<S, T, U, R> {
    /// Reads one batch if someone is waiting for it, and tells whether another may follow at once.
    fn read(&mut self, asked: bool, turn: Turn<'_>) -> bool {
        let Self { upstream: Some(upstream), route, lanes, opened, .. } = self else { return false };
        lanes.traffic.driver.register(turn.waker());
        let Traffic { held_items, starving, full, .. } = &*lanes.traffic;
        let (starving, full) = (starving.load(Acquire) > 0, full.load(Acquire) > 0);
        let wanted = starving || asked && !full;
        if !wanted || held_items.load(Acquire) >= HELD_ITEMS {
            upstream.as_mut().poll_progress(turn);
            lanes.flush();
            self.stalled_since = wanted.then(|| self.stalled_since.unwrap_or_else(Instant::now));
            return self.give_up_if_stalled(if full { PATIENCE_SUBSCRIBED } else { PATIENCE_UNSUBSCRIBED }, turn);
        }
        self.stalled_since = None;
        let polled = upstream.as_mut().poll_drain(
            turn,
            &mut sink_fn(
                #[inline(always)]
                |item| match route(item, lanes) {
                    Some(lane) => {
                        opened.push_back(lane);
                        Break(())
                    }
                    None if lanes.should_flush => Break(()),
                    None => Continue(()),
                },
            ),
        );
        let yielded = polled.is_pending() && turn.budget() == 0;
        if !yielded || self.gathering_since.get_or_insert_with(Instant::now).elapsed() >= GATHERING {
            self.gathering_since = None;
            lanes.flush();
        } else {
            // The upstream may have spent its last step on finding that it has to wait.
            turn.waker().wake_by_ref();
        }
        polled.map(|stop| stop.into_end().into_iter().for_each(|end| self.finish(end))).is_ready()
    }

    fn give_up_if_stalled(&mut self, patience: Duration, turn: Turn<'_>) -> bool {
        let due = self.stalled_since.and_then(|since| deadline(since, patience));
        let expired = self.timer.as_mut().poll_until(due, turn).is_ready();
        if expired {
            let why = format!(
                "{HELD_ITEMS} items are waiting in groups or windows that nobody reads; subscribe to more of them at once, as with `flat_map_concurrent`"
            );
            self.finish(Err(Error::of_kind(ErrorKind::Overflow, why)));
        }
        expired
    }

    fn finish(&mut self, end: Result<()>) {
        self.upstream = None;
        self.lanes.end_all(&end);
        self.end = Some(end);
    }
}

/// Once the outer subscriber has left.
impl<S: Source, T: Send + 'static, U: Send + 'static, R> Job for Demux<S, T, U, R>
where
    R: FnMut(S::Item, &mut Lanes<T>) -> Option<U> + Send + 'static,
{
    fn poll(mut self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        while self.read(false, turn) {
            self.opened.clear();
        }
        if self.lanes.traffic.wanted.load(Acquire) == 0 { Poll::Ready(()) } else { Poll::Pending }
    }

    fn fail(mut self: Pin<&mut Self>, error: Error) {
        self.finish(Err(error));
    }
}

struct Outer<S, T, U, R>(Option<Demux<S, T, U, R>>)
where
    Demux<S, T, U, R>: Job;

impl<S: Source, T: Send + 'static, U: Send + 'static, R> Source for Outer<S, T, U, R>
where
    R: FnMut(S::Item, &mut Lanes<T>) -> Option<U> + Send + 'static,
{
    type Item = U;

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<U>) -> Poll<Stop> {
        let demux = self.get_mut().0.as_mut().expect("taken only on drop");
        turn.note_overlap();
        loop {
            while let Some(lane) = demux.opened.pop_front() {
                if sink(lane).is_break() {
                    return Poll::Ready(Stop::Paused);
                }
            }
            if let Some(end) = demux.end.take() {
                return Poll::Ready(end.into());
            }
            if !demux.read(true, turn) {
                return Poll::Pending;
            }
            // The lanes' subscribers get their last items before the error cancels them.
            if matches!(demux.end, Some(Err(_))) {
                return turn.yield_now();
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        self.get_mut().0.iter_mut().for_each(|demux| while demux.read(false, turn) {});
    }
}

impl<S, T, U, R> Drop for Outer<S, T, U, R>
where
    Demux<S, T, U, R>: Job,
{
    fn drop(&mut self) {
        let Some(mut demux) = self.0.take() else { return };
        demux.opened.clear();
        // Open lanes without an upstream mean that dropping it has panicked.
        if demux.lanes.traffic.wanted.load(Acquire) > 0 && demux.upstream.is_some() && !std::thread::panicking() {
            demux.start.adopt();
            Task::new(demux).run_on(&*scheduler::ambient());
        }
    }
}
