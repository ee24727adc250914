//! Many inners at once: the engine of `flat_map`, `merge` and the concurrent `map_async`.

use super::inners::{Halt, Inners};
use super::{Mapper, PREFETCH};
use crate::error::Result;
use crate::operator::inputs::{MAIN, Next, WakeQueue, is_delayed};
use crate::operator::thread::{Child, ChildSlot, Policy};
use crate::plumbing::{
    Consumer, Context, Hint, Horizon, Note, Notes, Operator, PollContext, Publisher, Scope, Source, Stamp, Stop,
    complete_if,
};
use pin_project::pin_project;
use std::pin::Pin;
use std::task::{Poll, Waker};
use tokio::task::coop::has_budget_remaining;

#[derive(Clone)]
pub struct FlatMap<M, const ORDERED: bool> {
    mapper: M,
    concurrency: usize,
    /// Whether the limit is only a default, which rises for a group that would otherwise never be read.
    makes_room_for_groups: bool,
}

impl<M, const ORDERED: bool> FlatMap<M, ORDERED> {
    /// How many inners `flat_map` runs at once.
    const DEFAULT_CONCURRENCY: usize = 256;

    #[inline]
    pub fn new(mapper: M, concurrency: usize) -> Self {
        Self { mapper, concurrency, makes_room_for_groups: false }
    }

    #[inline]
    pub fn with_default_concurrency(mapper: M) -> Self {
        Self { mapper, concurrency: Self::DEFAULT_CONCURRENCY, makes_room_for_groups: true }
    }
}

impl<T: Send + 'static, M: Mapper<T>, const ORDERED: bool> Operator<T> for FlatMap<M, ORDERED> {
    type Out = M::Out;
    type Source<S: Source<Item = T>> = FlatMapSource<Child<S>, M, M::Inner, ORDERED>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let upstream = Child::subscribe(upstream, scope, Policy::UpstreamOfInners(self.concurrency.min(PREFETCH)));
        FlatMapSource::new(Some(upstream), self, scope.context())
    }
}

#[pin_project(!Unpin)]
pub struct FlatMapSource<S, M, I: Source, const ORDERED: bool> {
    wakes: WakeQueue,
    #[pin]
    state: State<S, M, I, ORDERED>,
}

#[pin_project(!Unpin)]
struct State<S, M, I: Source, const ORDERED: bool> {
    /// Boxed, since a subscription is moved several times before it runs.
    inners: Box<Inners<I, ORDERED>>,
    #[pin]
    upstream: Option<S>,
    upstream_waker: Waker,
    settings: FlatMap<M, ORDERED>,
    context: Context,
    is_demanded: bool,
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I>, const ORDERED: bool> FlatMapSource<S, M, I, ORDERED> {
    #[inline]
    pub fn new(upstream: Option<S>, settings: FlatMap<M, ORDERED>, context: &Context) -> Self {
        let (mut inners, wakes, context) = (Box::new(Inners::new()), WakeQueue::default(), context.with_stamps());
        inners.queue.push_if(upstream.is_some(), MAIN);
        inners.queue.attend_ready_later();
        let upstream_waker = wakes.waker(MAIN);
        Self { wakes, state: State { inners, upstream, upstream_waker, settings, context, is_demanded: false } }
    }

    /// Adds an inner that is already subscribed to.
    pub fn enqueue(&mut self, inner: Child<I>) {
        let inners = &mut self.state.inners;
        let index = inners.vacancy(&self.wakes);
        inners.slots[index].child.set(ChildSlot::holding(inner));
        inners.occupy(index);
        inners.queue.push(index);
    }
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I>, const ORDERED: bool> State<S, M, I, ORDERED> {
    /// Gives the inputs their turns, until all wait.
    #[inline]
    fn take_turns(
        mut self: Pin<&mut Self>,
        wakes: &WakeQueue,
        outer: PollContext<'_>,
        consumer: &mut impl Consumer<I::Item>,
    ) -> Halt {
        let horizon = outer.nested_horizon(Some(wakes.is_woken()), true);
        loop {
            let this = self.as_mut().project();
            let queue = &mut this.inners.queue;
            queue.collect(wakes, false);
            let index = match queue.pop_unordered().map_or_else(|| queue.next(Some(outer)), Next::Input) {
                Next::Input(index) => index,
                Next::Own => return Halt::Failed,
                Next::Idle | Next::Held if wakes.park(outer.waker()) => {
                    queue.report_oldest(outer);
                    return Halt::Idle;
                }
                Next::Idle | Next::Held => continue,
            };
            let cx = queue.context(outer, &horizon);
            if queue.is_ordered() {
                horizon.limit.set(queue.limit());
                cx.set_stamp(queue.cause(index));
            }
            let halt = match index {
                MAIN => self.as_mut().start_inners(wakes, &horizon, cx, consumer),
                index => this.inners.drain(index, &horizon, cx, consumer),
            };
            cx.spend(1);
            if let Some(halt) = halt.or((cx.budget() == 0).then_some(Halt::Yielded)) {
                return halt;
            }
        }
    }

    /// The upstream's turn.
    #[inline]
    fn start_inners(
        mut self: Pin<&mut Self>,
        wakes: &WakeQueue,
        horizon: &Horizon<'_>,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<I::Item>,
    ) -> Option<Halt> {
        let mut this = self.as_mut().project();
        let (inners, FlatMap { mapper, concurrency, makes_room_for_groups }) = (&mut **this.inners, this.settings);
        let Some(mut upstream) = this.upstream.as_mut().as_pin_mut().filter(|_| inners.failure.is_none()) else {
            inners.queue.forget(MAIN);
            self.cancel_upstream(cx);
            return None;
        };
        if inners.queue.current().is_none() {
            inners.queue.begin(MAIN, None);
        }
        let upstream_cx = cx.with_waker(this.upstream_waker);
        let polled = 'starting: loop {
            if inners.occupied >= *concurrency {
                inners.upstream_needs_room = true;
                let cx = upstream_cx.without(Hint::SeeksEnd);
                break upstream.poll_progress(cx.hinting_if(*makes_room_for_groups, Hint::MakesRoom));
            }
            let index = inners.vacancy(wakes);
            // It may not overtake the inners that were started while the consumer was busy.
            inners.has_started_ahead &= inners.queue.has_unpolled();
            let is_next = inners.has_no_head() && !inners.has_started_ahead;
            let emits_at_once = is_next && !inners.queue.is_ordered();
            let slot = &mut inners.slots[index];
            let (mut child, inner_cx) = (slot.child.as_mut(), cx.with_waker(&slot.waker));
            // An inner that completes at once leaves its slot to the next, without any bookkeeping.
            let polled = loop {
                match upstream.as_mut().poll_next(upstream_cx) {
                    Poll::Ready(Some(Ok(item))) => mapper.start(item, this.context, PREFETCH, child.as_mut()),
                    Poll::Ready(Some(Err(error))) => break 'starting Poll::Ready(Err(error)),
                    Poll::Ready(None) => break 'starting Poll::Ready(Ok(())),
                    Poll::Pending => break 'starting Poll::Pending,
                }
                if !emits_at_once {
                    break None;
                }
                match child.as_mut().drain(inner_cx, consumer) {
                    Some(Poll::Ready(Stop::Complete)) => {}
                    polled => break polled,
                }
            };
            inners.occupy(index);
            match polled {
                Some(polled) => {
                    let halt = inners.follow_up(index, polled, cx.budget(), horizon, cx);
                    if inners.queue.current() != Some(MAIN) {
                        return halt;
                    }
                }
                // An item that follows from an earlier signal has been checked by no source, and may have to wait its turn.
                None if inners.queue.is_ordered() && cx.stamp().is_some_and(|stamp| !stamp.is_timer() && !cx.admits(&stamp)) => {
                    let cause = cx.stamp();
                    let own_cause = inners.in_order(cause);
                    inners.queue.set_cause(index, own_cause);
                    inners.read_ahead(index, true, cx);
                    cx.set_stamp(cause);
                }
                None if inners.queue.is_ordered() && !inners.has_started_ahead => {
                    let notes = horizon.take().1;
                    inners.learn(MAIN, notes);
                    inners.queue.has_more(MAIN, cx.stamp(), 1, false);
                    let cause = inners.in_order(inners.queue.cause(MAIN));
                    inners.queue.push_first(index, cause);
                    return None;
                }
                None => _ = inners.read_ahead(index, true, cx),
            }
            if inners.failure.is_some() {
                return None;
            }
        };
        let (report, notes) = horizon.take();
        let has_yielded = polled.is_pending() && (cx.has_yielded() || !has_budget_remaining());
        match has_yielded {
            true => inners.queue.has_more(MAIN, cx.stamp(), 1, is_delayed(report, notes)),
            false => inners.queue.waits(MAIN, report, notes),
        }
        self.after_upstream(polled, notes, cx.stamp());
        has_yielded.then_some(Halt::Yielded)
    }

    fn after_upstream(self: Pin<&mut Self>, polled: Poll<Result<()>>, notes: Notes, stamp: Option<Stamp>) {
        let mut this = self.project();
        this.inners.learn(MAIN, notes);
        this.inners.are_failing_groups |= notes.has(Note::GroupsFail);
        if notes.has(Note::GroupWaits) && this.inners.upstream_needs_room {
            this.settings.concurrency += 1;
            this.inners.make_room();
        }
        if let Poll::Ready(end) = polled {
            this.upstream.set(None);
            let stamp = this.inners.in_order(stamp);
            this.inners.on_upstream_end(end, stamp);
        }
    }

    /// Lets the woken inputs go before one that never waits, if that is due. A consumer that `is_busy` takes so few items
    /// that no source of unknown length may keep the others waiting.
    fn share_turns(self: Pin<&mut Self>, wakes: &WakeQueue, is_busy: bool, cx: PollContext<'_>) {
        let inners = self.project().inners;
        if !is_busy {
            inners.queue.collect(wakes, false);
            // The upstream emits nothing itself, so it loses nothing by going last.
            if !inners.queue.is_input_hot(MAIN) && inners.queue.cause(MAIN).is_none() && inners.queue.has_turn(MAIN) {
                inners.queue.defer(MAIN);
            }
        }
        if let Some(index) = inners.queue.contested(false).filter(|&index| index != MAIN)
            && (!is_busy || inners.is_full(index))
        {
            let notes = inners.inspect(index, cx);
            let is_unbounded = notes.has(Note::Unbounded) || notes.has(Note::Backlog);
            if inners.queue.must_give_way(notes, false) || is_busy && is_unbounded {
                inners.queue.defer(index);
            }
        }
    }

    /// Starts inners and reads ahead from them while the consumer is busy.
    fn read_ahead(mut self: Pin<&mut Self>, wakes: &WakeQueue, outer: PollContext<'_>) {
        if !ORDERED {
            self.as_mut().project().inners.queue.track();
        }
        loop {
            let this = self.as_mut().project();
            let cx = outer.hinting_if(this.inners.queue.is_hot(), Hint::NeedsStamps);
            if cx.budget() == 0 || !has_budget_remaining() {
                this.inners.queue.push_unattended();
                this.inners.queue.note_yield(outer);
                let _ = outer.yield_now::<()>();
                return;
            }
            match this.inners.queue.next_unattended() {
                Some(MAIN) => self.as_mut().start_inners_ahead(wakes, cx),
                Some(index) => _ = this.inners.read_ahead(index, *this.is_demanded, cx),
                None if wakes.park(outer.waker()) => return,
                None => this.inners.queue.collect_unattended(wakes),
            }
            cx.spend(1);
        }
    }

    fn start_inners_ahead(mut self: Pin<&mut Self>, wakes: &WakeQueue, cx: PollContext<'_>) {
        let mut this = self.as_mut().project();
        let (inners, FlatMap { mapper, concurrency, makes_room_for_groups }) = (&mut **this.inners, this.settings);
        let may_read = *this.is_demanded || inners.queue.is_input_hot(MAIN);
        let mut cause = inners.queue.cause(MAIN);
        let (polled, notes) = cx.with_waker(this.upstream_waker).gather_notes(|upstream_cx| {
            while let Some(upstream) = this.upstream.as_mut().as_pin_mut().filter(|_| inners.failure.is_none()) {
                cx.set_stamp(cause);
                inners.upstream_needs_room = inners.occupied >= *concurrency;
                if inners.upstream_needs_room || !may_read {
                    let makes_room = inners.upstream_needs_room && *makes_room_for_groups;
                    // Reading on to the upstream's end would find an error sooner than a waiting consumer does.
                    let cx = if inners.occupied > 0 { upstream_cx.without(Hint::SeeksEnd) } else { upstream_cx };
                    return upstream.poll_progress(cx.hinting_if(makes_room, Hint::MakesRoom));
                }
                let item = match upstream.poll_next(upstream_cx) {
                    Poll::Ready(Some(Ok(item))) => item,
                    Poll::Ready(end) => return Poll::Ready(end.transpose().map(drop)),
                    Poll::Pending => {
                        cause.take_if(|_| !cx.has_yielded());
                        return Poll::Pending;
                    }
                };
                cause = cx.stamp().filter(|stamp| !stamp.is_timer());
                let index = inners.vacancy(wakes);
                mapper.start(item, this.context, PREFETCH, inners.slots[index].child.as_mut());
                inners.occupy(index);
                inners.has_started_ahead |= cause.is_none();
                let own_cause = inners.in_order(cause);
                inners.queue.set_cause(index, own_cause);
                inners.queue.push_if(!*this.is_demanded, index);
                inners.read_ahead(index, *this.is_demanded, cx);
            }
            Poll::Pending
        });
        inners.queue.set_cause(MAIN, cause);
        if !may_read && notes.has(Note::Hot) {
            inners.queue.attend_later(MAIN);
        }
        // It may have more than it was read for, and is polled again when the consumer is back.
        inners.queue.push_if(inners.queue.is_ordered() || cx.has_yielded(), MAIN);
        self.as_mut().after_upstream(polled, notes, cx.stamp());
        if self.inners.failure.is_some() {
            self.cancel_upstream(cx);
        }
    }

    /// After an error.
    fn cancel_upstream(self: Pin<&mut Self>, cx: PollContext<'_>) {
        let mut this = self.project();
        if let Some(upstream) = this.upstream.as_mut().as_pin_mut() {
            let notes = cx.with_waker(this.upstream_waker).inspect(|cx| upstream.poll_progress(cx));
            this.inners.are_failing_groups |= notes.has(Note::GroupsFail);
            this.upstream.set(None);
        }
    }

    /// Once all from before the error has come out.
    #[cold]
    fn poll_failure(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.as_mut().cancel_upstream(cx);
        let this = self.project();
        this.inners.failed_at = this.inners.queue.own.take().or(this.inners.failed_at);
        match this.inners.retain_failing(cx) {
            true => Poll::Pending,
            false => {
                cx.set_stamp(this.inners.failed_at.filter(|_| this.inners.queue.is_hot()));
                Poll::Ready(this.inners.failure.clone().map_or(Ok(()), Err))
            }
        }
    }

    #[inline]
    fn poll_completion(&self, cx: PollContext<'_>) -> Poll<Result<()>> {
        let is_over = self.upstream.is_none() && self.inners.occupied == 0 && self.inners.failure.is_none();
        complete_if(is_over && self.inners.completed_at.is_none_or(|stamp| cx.admit(stamp)))
    }

    #[inline]
    fn follow_hints(self: Pin<&mut Self>, cx: PollContext<'_>) {
        let inners = self.project().inners;
        if cx.has_hint(Hint::NeedsStamps) && inners.queue.turn_hot() {
            inners.on_first_hot_source();
        }
    }

    /// Tells whoever polls this operator what it must know of the inputs.
    #[inline]
    fn leave_notes(&self, cx: PollContext<'_>) {
        if self.inners.queue.has_hot_input() {
            cx.note(Note::Hot);
        }
        if self.inners.has_overlap() {
            cx.note_overlap();
        }
    }
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I>, const ORDERED: bool> Source
    for FlatMapSource<S, M, I, ORDERED>
{
    type Item = I::Item;

    #[inline]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<I::Item>) -> Poll<Stop> {
        let this = self.project();
        let (wakes, mut state) = (&*this.wakes, this.state);
        if !std::mem::replace(state.as_mut().project().is_demanded, true) {
            state.as_mut().project().inners.queue.attend_ready_later();
        }
        state.as_mut().follow_hints(cx);
        let halt = loop {
            match state.as_mut().take_turns(wakes, cx, consumer) {
                Halt::Failed if state.as_mut().poll_failure(cx).is_pending() => {}
                halt => break halt,
            }
        };
        state.leave_notes(cx);
        match halt {
            Halt::Paused => Poll::Ready(Stop::Paused),
            Halt::Yielded => {
                let queue = &state.inners.queue;
                queue.note_yield(cx);
                // The caller takes the stamp for that of our next item, and reading ahead may have left a later one.
                if queue.has_hot_input() {
                    cx.set_stamp(queue.current().and_then(|index| queue.cause(index)));
                }
                state.share_turns(wakes, false, cx);
                cx.yield_now()
            }
            Halt::Idle if state.inners.failure.is_none() || state.inners.queue.own.is_some() => {
                state.poll_completion(cx).map(Stop::from)
            }
            Halt::Idle if state.inners.failed_at.is_some_and(|stamp| !cx.admit(stamp)) => Poll::Pending,
            Halt::Idle | Halt::Failed => state.poll_failure(cx).map(Stop::from),
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let this = self.project();
        let (wakes, mut state, stamp, cx) = (&*this.wakes, this.state, cx.stamp(), cx.without(Hint::MakesRoom));
        state.as_mut().follow_hints(cx);
        if cx.has_hint(Hint::WantsNotes) {
            let this = state.as_mut().project();
            let upstream_cx = cx.with_waker(this.upstream_waker);
            cx.pass_on(upstream_cx.inspect(|cx| this.upstream.as_pin_mut().map(|upstream| upstream.poll_progress(cx))));
            (0..this.inners.slots.len()).for_each(|index| cx.pass_on(this.inners.inspect(index, cx)));
        } else {
            state.as_mut().read_ahead(wakes, cx);
            if !cx.has_hint(Hint::BetweenItems) {
                state.as_mut().share_turns(wakes, true, cx);
            }
        }
        state.leave_notes(cx);
        cx.set_stamp(stamp);
        match state.inners.queue.own.or(state.inners.failed_at) {
            _ if state.inners.failure.is_none() => state.poll_completion(cx),
            _ if cx.has_yielded() => Poll::Pending,
            failed_at if state.inners.has_items() || failed_at.is_some_and(|stamp| !cx.admit(stamp)) => Poll::Pending,
            _ => state.poll_failure(cx),
        }
    }
}
