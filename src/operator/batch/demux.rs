//! Deals a stream out to windows or groups, which are emitted as `Flux`es of their own.
//!
//! The outer subscription reads the upstream, both when it is asked for a group and, in `poll_progress`, when a group's
//! subscriber is waiting. If it is cancelled while groups are still wanted, a task takes over.

use super::stall::StallWatch;
use crate::channel::{GroupWriters, Traffic};
use crate::error::{Error, Result};
use crate::operator::flatten::PREFETCH;
use crate::operator::source::around;
use crate::operator::thread::{KeptStart, subscribe_outliving};
use crate::plumbing::{
    Consumer, Flux, Hint, Note, Origin, PollContext, Publisher, Scope, Shareable, SignalQueue, Source, Stamp, Stamper,
    Stop, consumer_fn,
};
use crate::runtime;
use crate::runtime::{Job, Task};
use crate::sync::Ordering::Acquire;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::Poll;

/// Decides which group each item goes to.
pub trait Router<I, T>: Send + 'static {
    type Group: Send + 'static;

    /// Whether the groups are those of keys, which can be opened again.
    const IS_KEYED: bool;

    /// Gives what to emit if it has opened a group.
    fn route(&mut self, item: I, writers: &mut GroupWriters<T>) -> Option<Self::Group>;

    /// Gives a new group for what the cancelled ones have left.
    fn reopen(&mut self, _: &mut GroupWriters<T>, _opened: &mut SignalQueue<Self::Group>) {}
}

pub fn demux<I: Send + 'static, T: Send + 'static, R: Router<I, T>>(
    upstream: Flux<I, impl Publisher<I>>,
    make: impl FnOnce() -> R + Shareable,
) -> Flux<R::Group> {
    let subscribe = move |upstream, scope: &mut Scope<'_>| {
        // A window that is open from the start comes before all that is sent from now on.
        let cause = (!R::IS_KEYED && scope.context().needs_stamps()).then(|| Stamp::now(Origin::Made));
        let (upstream, start) = subscribe_outliving(upstream, scope, PREFETCH);
        // Its consumer must stay in this task, to hear when a group is waiting for room.
        scope.add_hot_sources(1);
        Outer(Some(Demux {
            upstream: Some(Box::pin(upstream)),
            start,
            router: make(),
            writers: GroupWriters::new(R::IS_KEYED),
            opened: SignalQueue::default(),
            end: None,
            stamper: scope.context().needs_stamps().then(Stamper::default),
            cause,
            has_waited: false,
            stalls: StallWatch::default(),
        }))
    };
    Flux::new(around(upstream.0, subscribe)).boxed()
}

struct Demux<S: Source, T, R: Router<S::Item, T>> {
    upstream: Option<Pin<Box<S>>>,
    start: KeptStart,
    router: R,
    writers: GroupWriters<T>,
    opened: SignalQueue<R::Group>,
    /// The end of the outer `Flux`, which waits while a group may still hand items on.
    end: Option<(Result<()>, Option<Stamp>)>,
    /// Present once anything downstream compares stamps.
    stamper: Option<Stamper>,
    /// The stamp of the upstream's last item, if the next may follow from the same signal.
    cause: Option<Stamp>,
    has_waited: bool,
    stalls: StallWatch,
}

impl<S: Source, T, R: Router<S::Item, T>> Unpin for Demux<S, T, R> {}

impl<S: Source, T, R: Router<S::Item, T>> Demux<S, T, R> {
    /// Reads one batch if someone is waiting for it, and tells whether another may follow at once.
    fn read(&mut self, is_asked: bool, cx: PollContext<'_>) -> bool {
        let traffic = &self.writers.traffic;
        traffic.driver.register(cx.waker());
        if cx.has_hint(Hint::NeedsStamps) || traffic.needs_stamps.load(Acquire) {
            self.stamper.get_or_insert_default();
        }
        if self.stamper.is_some() {
            cx.note(Note::Hot);
        }
        if self.writers.any_cancelled() {
            self.router.reopen(&mut self.writers, &mut self.opened);
            return true;
        }
        let Some(upstream) = &mut self.upstream else { return false };
        let traffic = &*self.writers.traffic;
        let is_starving = traffic.starving.load(Acquire) > 0;
        let group_waits = R::IS_KEYED && !is_asked && is_starving && !self.opened.is_empty();
        if group_waits && cx.has_hint(Hint::MakesRoom) {
            cx.note(Note::GroupWaits);
        }
        let cx = cx.hinting_if(self.stamper.is_some(), Hint::NeedsStamps).without(Hint::WaitsForOther);
        cx.set_stamp(self.cause);
        let polled = match self.stalls.may_read(traffic, is_starving || is_asked, group_waits, cx) {
            Ok(true) => self.read_batch(cx),
            Ok(false) => upstream.as_mut().poll_progress(cx.hinting(Hint::BetweenItems)).map(Some),
            Err(error) => Poll::Ready(Some(Err(error))),
        };
        match polled {
            Poll::Ready(Some(end)) => {
                cx.note_filled_groups();
                self.finish(end, cx.stamp());
            }
            // The readers that this batch has woken go first.
            Poll::Ready(None) if self.cause.is_none() && self.opened.is_empty() => {
                return self.writers.stamp.is_none_or(|last| cx.admit(last.branch(0)));
            }
            Poll::Ready(None) => {}
            Poll::Pending => return !self.opened.is_empty() && is_asked,
        }
        true
    }

    #[inline]
    fn read_batch(&mut self, cx: PollContext<'_>) -> Poll<Option<Result<()>>> {
        let Self { upstream: Some(upstream), router, writers, opened, stamper, has_waited, .. } = self else {
            return Poll::Pending;
        };
        let mut has_routed = false;
        let origin = if *has_waited { Origin::Read } else { Origin::Made };
        let mut route = consumer_fn(
            #[inline(always)]
            |item| {
                has_routed = true;
                if R::IS_KEYED && writers.any_cancelled() {
                    router.reopen(writers, opened);
                }
                if let Some(stamper) = stamper {
                    writers.stamp = Some(stamper.next(cx.stamp(), origin));
                }
                match router.route(item, writers) {
                    Some(group) => opened.push(group, writers.stamp),
                    None if writers.should_flush => {}
                    None => return Continue(()),
                }
                Break(())
            },
        );
        let polled = upstream.as_mut().poll_drain(cx, &mut route);
        drop(route);
        self.has_waited = polled.is_pending() && !cx.has_yielded();
        self.cause = cx.stamp().filter(|stamp| !self.has_waited && !stamp.is_timer());
        self.writers.flush();
        if has_routed {
            cx.note_filled_groups();
        }
        polled.map(Stop::into_end)
    }

    fn finish(&mut self, end: Result<()>, cause: Option<Stamp>) {
        self.upstream = None;
        let mut stamp = || self.stamper.as_mut().map(|stamper| stamper.next(cause, Origin::Made));
        self.writers.end_all(&end, &mut stamp);
        self.end = Some((end, stamp()));
    }

    /// Once every group has been emitted, and none can come back.
    fn poll_end(&mut self, cx: PollContext<'_>) -> Poll<Result<()>> {
        let Traffic { unfinished, has_failed, .. } = &*self.writers.traffic;
        if has_failed.load(Acquire) {
            cx.note(Note::GroupsFail);
        }
        let is_settled = !R::IS_KEYED || unfinished.load(Acquire) == 0;
        match &self.end {
            Some((end, stamp)) if is_settled && self.opened.is_empty() && stamp.is_none_or(|stamp| cx.admit(stamp)) => {
                Poll::Ready(end.clone())
            }
            _ => Poll::Pending,
        }
    }
}

/// Once the outer subscriber has left.
impl<S: Source, T: Send + 'static, R: Router<S::Item, T>> Job for Demux<S, T, R> {
    fn poll(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        while self.read(false, cx) {
            self.opened.clear();
        }
        self.opened.clear();
        if self.writers.traffic.wanted.load(Acquire) == 0 { Poll::Ready(()) } else { Poll::Pending }
    }

    fn fail(mut self: Pin<&mut Self>, error: Error) {
        self.finish(Err(error), None);
    }
}

struct Outer<S: Source, T: Send + 'static, R: Router<S::Item, T>>(Option<Demux<S, T, R>>);

impl<S: Source, T: Send + 'static, R: Router<S::Item, T>> Source for Outer<S, T, R> {
    type Item = R::Group;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<R::Group>) -> Poll<Stop> {
        let demux = self.get_mut().0.as_mut().expect("taken only on drop");
        cx.note_overlap();
        cx.note(Note::Groups);
        if demux.stamper.is_some() {
            cx.note(Note::Hot);
        }
        loop {
            let waiting = demux.opened.len();
            let polled = demux.opened.poll_drain(cx, consumer);
            if demux.opened.len() < waiting {
                demux.stalls.group_was_taken();
            }
            if let Some(polled) = polled {
                return polled;
            }
            if !demux.read(true, cx) {
                return demux.poll_end(cx).map(Stop::from);
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let demux = self.get_mut().0.as_mut().expect("taken only on drop");
        match &mut demux.upstream {
            Some(upstream) if cx.has_hint(Hint::WantsNotes) => _ = upstream.as_mut().poll_progress(cx),
            _ => cx.keeping_stamp(|| while demux.read(false, cx) {}),
        }
        demux.poll_end(cx)
    }
}

impl<S: Source, T: Send + 'static, R: Router<S::Item, T>> Drop for Outer<S, T, R> {
    fn drop(&mut self) {
        let Some(mut demux) = self.0.take() else { return };
        demux.opened.clear();
        // Open groups without an upstream mean that dropping it has panicked.
        if demux.writers.traffic.wanted.load(Acquire) > 0 && demux.upstream.is_some() && !std::thread::panicking() {
            demux.start.adopt();
            Task::new(demux).run_on(&*runtime::ambient());
        }
    }
}
