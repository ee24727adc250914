//! Moves signals from an upstream to a hub, while that has room.
//!
//! A task does that whenever the upstream wakes it. A subscriber that has nothing left does it too, one item at a time.
//! So a synchronous upstream keeps in step with its subscribers, and one that compares stamps never has to guess whether
//! an older signal is still on its way.

use crate::channel::{Demand, Hub, Ticket};
use crate::depth::nested;
use crate::error::{Error, Result};
use crate::operator::end::Unstarted;
use crate::operator::thread::as_own_segment;
use crate::plumbing::{
    BoxSource, Consumer, Context, Flux, Hint, Note, Notes, Origin, PollContext, PollState, Publisher, Scope, Source,
    Stamp, Stamper, Stop, without_current_context,
};
use crate::runtime::{self, Task};
use crate::sync::{AtomicBool, Mutex, MutexGuard, Ordering::*};
use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, OnceLock, Weak};
use std::task::{Poll, Wake, Waker, ready};
use tokio::time::Instant;

/// How much is read before `connect` returns.
#[derive(Clone, Copy, PartialEq)]
pub enum Startup {
    AtFirstPoll,
    FirstItem,
    /// Until the upstream or the hub has to wait.
    AllItems,
}

pub struct Pump<T> {
    hub: Arc<Hub<T>>,
    state: Mutex<State<T>>,
    /// Whether the upstream may have a signal, or is being polled. Written under the lock.
    has_work: AtomicBool,
    /// Whether the task's runtime may stand still while subscribers elsewhere wait. They are then woken as well, and the
    /// upstream's timers and sockets belong to the library's runtime.
    may_be_idle: OnceLock<bool>,
}

struct State<T> {
    /// Absent while it is being polled.
    upstream: Option<Box<Upstream<T>>>,
    is_connected: bool,
    is_closed: bool,
    is_woken: bool,
    /// Whether the upstream has a signal that it could not give yet. Subscribers must not take that for none.
    is_delayed: bool,
    /// Since when the upstream has been known to have a hot source, which is earlier than any signal still on its way.
    hot_since: Option<Instant>,
    needs_stamps: bool,
    /// Whether the upstream has a scheduler, where only the task may poll it.
    is_placed: bool,
    unstarted: Option<Unstarted>,
    task: Option<Arc<Task>>,
    task_waker: Option<Waker>,
    /// Whether the task was woken, and found a subscriber polling the upstream.
    task_was_turned_away: bool,
    /// Subscribers that hold their other inputs back until the present poll of the upstream is over.
    waiting: Vec<Waker>,
}

struct Upstream<T> {
    source: BoxSource<T>,
    waker: Waker,
    ticket: Ticket,
    stamper: Stamper,
    /// The stamp of the last item, if the next may follow from the same signal.
    cause: Option<Stamp>,
    origin: Origin,
    on_end: Box<dyn FnOnce() + Send>,
}

impl<T: Send + 'static> Pump<T> {
    pub fn new(hub: Arc<Hub<T>>) -> Arc<Self> {
        let (is_connected, is_closed, is_woken, is_delayed, hot_since, needs_stamps, is_placed) = Default::default();
        let (upstream, unstarted, task, task_waker, task_was_turned_away, waiting) = Default::default();
        let state = State {
            upstream,
            is_connected,
            is_closed,
            is_woken,
            is_delayed,
            hot_since,
            needs_stamps,
            is_placed,
            unstarted,
            task,
            task_waker,
            task_was_turned_away,
            waiting,
        };
        Arc::new(Self { hub, state: Mutex::new(state), has_work: AtomicBool::new(false), may_be_idle: OnceLock::new() })
    }

    /// Subscribes to `upstream`. `on_end` is called when that has ended, and dropped uncalled if it is lost.
    pub fn connect(
        self: &Arc<Self>,
        upstream: Flux<T>,
        context: &Context,
        startup: Startup,
        on_end: impl FnOnce() + Send + 'static,
    ) {
        let context = if self.state.lock().needs_stamps { context.with_stamps() } else { context.clone() }.outliving();
        self.may_be_idle.get_or_init(runtime::may_be_idle);
        let (mut scope, connected_at) = (Scope::new(&context), context.needs_stamps().then(Instant::now));
        let mut source = self.on_live_runtime(|| upstream.0.subscribe(&mut scope));
        if !scope.is_plain() && scope.placement().is_none() {
            // Subscribers may poll it until it chooses a scheduler, and from then on they poll a link to it.
            source = as_own_segment(source, Demand::Ahead(0), &scope);
            scope.segment = None;
        }
        let upstream = Box::new(Upstream {
            source,
            waker: Arc::new(PumpWaker(Arc::downgrade(self))).into(),
            ticket: Ticket::default(),
            stamper: Stamper::default(),
            cause: None,
            origin: Origin::Made,
            on_end: Box::new(on_end),
        });
        let failed = self.clone();
        let on_failure = move |end: Result<()>| end.unwrap_or_else(|error| failed.fail(error));
        let unstarted = Unstarted::new(Background(self.clone()), &scope, drop, on_failure);
        let mut state = self.state.lock();
        if state.is_closed {
            drop(state);
            return unstarted.task.cancel();
        }
        (state.upstream, state.task, state.unstarted) = (Some(upstream), Some(unstarted.task.clone()), Some(unstarted));
        (state.is_connected, state.is_woken, state.is_placed) = (true, true, !scope.is_plain());
        state.hot_since = connected_at.filter(|_| scope.hot_sources() > 0 && scope.is_plain());
        self.has_work.store(true, SeqCst);
        drop(state);
        match startup {
            Startup::AtFirstPoll => self.hub.alert_subscribers(false),
            Startup::FirstItem => {
                let state = PollState::fresh();
                let _ = self.run_for_subscriber(state.context(Waker::noop()));
                self.pass_on();
            }
            Startup::AllItems => self.run_in_background(),
        }
    }

    fn may_be_idle(&self) -> bool {
        self.may_be_idle.get() == Some(&true)
    }

    fn on_live_runtime<R>(&self, run: impl FnOnce() -> R) -> R {
        let _entered = self.may_be_idle().then(|| runtime::library().enter());
        without_current_context(run)
    }

    /// Has the upstream stamp its signals from now on.
    pub fn require_stamps(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let is_waiting = !std::mem::replace(&mut state.needs_stamps, true) && state.is_connected && !state.is_woken;
        if is_waiting {
            state.is_woken = true;
            self.has_work.store(true, SeqCst);
            drop(state);
            let _ = self.run_for_subscriber(PollState::fresh().context(Waker::noop()));
            self.run_in_background();
        }
    }

    #[inline]
    pub fn has_work(&self) -> bool {
        self.has_work.load(SeqCst)
    }

    /// Whether a subscriber might never be done reading the upstream.
    pub fn may_be_endless(&self) -> bool {
        self.has_work() && self.state.lock().hot_since.is_none()
    }

    /// Reads one item for a subscriber that has none, and tells whether it has polled the upstream. `Pending` if the
    /// subscriber is to wait for another thread's poll, or to yield.
    pub fn run_for_subscriber(self: &Arc<Self>, cx: PollContext<'_>) -> Poll<bool> {
        if !self.has_work() {
            return Poll::Ready(false);
        }
        let mut state = self.state.lock();
        if cx.budget() == 0 {
            let is_hot = state.hot_since.is_some();
            drop(state);
            return if is_hot { cx.poll_hot_step() } else { cx.poll_step() }.map(|()| false);
        }
        cx.spend(1);
        if state.is_placed {
            self.has_work.store(false, SeqCst);
            let unstarted = state.unstarted.take();
            drop(state);
            drop(self.on_live_runtime(|| unstarted.map(Unstarted::start)));
            return Poll::Ready(false);
        }
        if (state.upstream.is_none() || state.is_delayed && !state.is_woken) && !state.is_closed {
            state.waiting.push(cx.waker().clone());
            if let Some(since) = state.hot_since {
                cx.report(Stamp::timer(since));
                cx.note(Note::Delayed);
            }
            return Poll::Pending;
        }
        let own = PollState::resume(cx.budget());
        self.run(state, false, own.context(Waker::noop()));
        cx.spend(cx.budget() - own.budget().min(cx.budget()));
        Poll::Ready(true)
    }

    /// Has the task go on with what the subscribers have left undone.
    pub fn run_in_background(&self) {
        if self.has_work() {
            let mut state = self.state.lock();
            let (unstarted, waker) = (state.unstarted.take(), state.task_waker.take());
            let is_placed = state.is_placed;
            self.has_work.fetch_and(!is_placed, SeqCst);
            drop(state);
            let start = || unstarted.map(Unstarted::start);
            drop(if is_placed { self.on_live_runtime(start) } else { start() });
            if let Some(waker) = waker {
                waker.wake();
            }
        }
    }

    /// Has the subscribers that are waiting go on with what another has left undone.
    pub fn pass_on(&self) {
        if self.has_work() {
            self.hub.alert_subscribers(false);
        }
    }

    /// Polls the upstream if it has been woken, outside the lock.
    fn run(&self, mut state: MutexGuard<'_, State<T>>, is_task: bool, cx: PollContext<'_>) {
        let is_woken = state.is_woken;
        let Some(mut upstream) = state.upstream.take_if(|_| is_woken) else {
            state.task_was_turned_away |= is_task && is_woken;
            return;
        };
        state.is_woken = false;
        let cx = cx.hinting_if(state.needs_stamps, Hint::NeedsStamps);
        drop(state);
        let poll = || self.on_live_runtime(|| cx.gather_notes(|cx| upstream.poll(&self.hub, is_task, cx)));
        let (polled, notes) = catch_unwind(AssertUnwindSafe(poll))
            .unwrap_or_else(|panic| (Poll::Ready(Some(Err(Error::from_panic(panic)))), Notes::default()));
        if let Poll::Ready(Some(end)) = polled {
            return self.finish(*upstream, end, cx.stamp());
        }
        let mut state = self.state.lock();
        if state.is_closed {
            drop(state);
            return self.hub.leave(&mut upstream.ticket);
        }
        state.upstream = Some(upstream);
        state.is_woken |= polled.is_ready();
        state.is_delayed = notes.has(Note::Delayed);
        if notes.has(Note::Hot) && !state.is_placed {
            state.hot_since.get_or_insert_with(Instant::now);
        }
        self.has_work.store((state.is_woken || state.is_delayed) && !state.is_placed, SeqCst);
        // A subscriber goes on with an upstream that has not had to wait, and the task with one that has.
        let is_waiting = polled.is_pending() && !cx.has_yielded();
        let is_for_task = is_task || is_waiting || state.task_was_turned_away;
        state.task_was_turned_away = false;
        let unstarted = state.unstarted.take_if(|_| is_waiting);
        let wakes_task = state.is_woken && is_for_task;
        let task = state.task_waker.take_if(|_| wakes_task);
        let waiting = std::mem::take(&mut state.waiting);
        drop(state);
        waiting.into_iter().chain(task).for_each(Waker::wake);
        if wakes_task && self.may_be_idle() {
            self.pass_on();
        }
        drop(unstarted.map(Unstarted::start));
    }

    fn finish(&self, upstream: Upstream<T>, end: Result<()>, cause: Option<Stamp>) {
        let Upstream { source, mut ticket, mut stamper, origin, on_end, .. } = upstream;
        let dropped = catch_unwind(AssertUnwindSafe(|| drop(source))).map_err(Error::from_panic);
        self.hub.leave(&mut ticket);
        let _ = self.hub.end(end.and(dropped), |subscribers| stamp(&mut stamper, cause, origin, subscribers));
        on_end();
    }

    /// For a task that its scheduler has refused.
    fn fail(&self, error: Error) {
        let upstream = self.state.lock().upstream.take();
        match upstream {
            Some(upstream) => self.finish(*upstream, Err(error), None),
            None => _ = self.hub.try_end(Err(error)),
        }
    }

    /// Cancels the upstream and the task. An upstream that is being polled is dropped after that.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        self.has_work.store(false, SeqCst);
        let (upstream, task, _unstarted) = (state.upstream.take(), state.task.take(), state.unstarted.take());
        let (waiting, _waker) = (std::mem::take(&mut state.waiting), state.task_waker.take());
        drop(state);
        waiting.into_iter().for_each(Waker::wake);
        if let Some(mut upstream) = upstream {
            self.hub.leave(&mut upstream.ticket);
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(upstream))) {
                Error::from_panic(panic).report_unhandled();
            }
        }
        if let Some(task) = task {
            task.cancel();
        }
    }
}

/// What a synchronous upstream makes for its only subscriber is no different from that subscriber's own cold source.
fn stamp(stamper: &mut Stamper, cause: Option<Stamp>, origin: Origin, subscribers: usize) -> Option<Stamp> {
    (cause.is_some() || origin != Origin::Made || subscribers > 1).then(|| stamper.next(cause, origin))
}

impl<T: Send + 'static> Upstream<T> {
    /// Ready with `None` if it has stopped after one item, as it does unless it `reads_all`.
    fn poll(&mut self, hub: &Hub<T>, reads_all: bool, cx: PollContext<'_>) -> Poll<Option<Result<()>>> {
        let Self { source, waker, ticket, stamper, cause, origin, .. } = self;
        let cx = cx.with_waker(waker);
        cx.set_stamp(*cause);
        loop {
            match hub.poll_room(ticket, waker) {
                Poll::Ready(Ok(())) => {}
                Poll::Ready(Err(_)) => return Poll::Ready(Some(Ok(()))),
                Poll::Pending => {
                    *origin = (*origin).max(Origin::Read);
                    return Pin::new(source).poll_progress(cx.hinting(Hint::SeeksEnd)).map(Some);
                }
            }
            // With one producer, room that was there stays, so only an end can refuse the item.
            let mut is_refused = false;
            let mut forward = |item| {
                is_refused = hub.emit(item, ticket, |count| stamp(stamper, cx.stamp(), *origin, count), false).is_err();
                if !is_refused && reads_all && hub.poll_room(ticket, waker).is_ready() {
                    Continue(())
                } else {
                    Break(())
                }
            };
            let polled = Pin::new(&mut *source).poll_drain(cx, &mut forward);
            let is_waiting = polled.is_pending() && !cx.has_yielded();
            *cause = cx.stamp().filter(|stamp| !is_waiting && !stamp.is_timer());
            if is_waiting {
                *origin = Origin::Sent;
            }
            match ready!(polled).into_end() {
                Some(end) => return Poll::Ready(Some(end)),
                None if is_refused => return Poll::Ready(Some(Ok(()))),
                None if reads_all => {}
                None => {
                    let end = cx.aside(|cx| Pin::new(source).poll_progress(cx.hinting(Hint::BetweenItems)));
                    return Poll::Ready(if let Poll::Ready(end) = end { Some(end) } else { None });
                }
            }
        }
    }
}

struct PumpWaker<T>(Weak<Pump<T>>);

impl<T: Send + 'static> Wake for PumpWaker<T> {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let Some(pump) = self.0.upgrade() else { return };
        let mut state = pump.state.lock();
        state.is_woken = true;
        pump.has_work.store(!state.is_placed && !state.is_closed, SeqCst);
        // Whoever is polling the upstream sees to a wake-up in the meantime.
        let (is_idle, is_hot) = (state.upstream.is_some(), state.hot_since.is_some());
        let task = state.task_waker.take_if(|_| is_idle);
        drop(state);
        if is_hot || is_idle && pump.may_be_idle() {
            nested(|| pump.hub.alert_subscribers(!pump.may_be_idle()));
        }
        if let Some(task) = task {
            task.wake();
        }
    }
}

/// The pump as the source of its task. It emits nothing, and is cancelled at the end.
struct Background<T: Send + 'static>(Arc<Pump<T>>);

impl<T: Send + 'static> Source for Background<T> {
    type Item = ();

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, _: &mut impl Consumer<()>) -> Poll<Stop> {
        self.poll_progress(cx).map(Stop::from)
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let mut state = self.0.state.lock();
        let _previous = state.task_waker.replace(cx.waker().clone());
        self.0.run(state, true, cx);
        Poll::Pending
    }
}

/// The upstream goes with its task, as when that one's runtime shuts down.
impl<T: Send + 'static> Drop for Background<T> {
    fn drop(&mut self) {
        self.0.close();
    }
}
