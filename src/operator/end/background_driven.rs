//! A subscription whose work in flight goes on while its consumer is away between two items.

use crate::error::Error;
use crate::plumbing::{BoxSource, FollowUp, Hint, PollContext, PollState, Source, Stop, fill};
use crate::runtime;
use crate::runtime::{Executor, Job, Task};
use crate::sync::{Mutex, MutexGuard};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};

const POLLS_BEFORE_THE_HELPER: usize = 3;

/// The consumer and a helper task take the source in turns. The helper calls `poll_progress` after each wake-up that the
/// consumer has not attended to. It is woken even while the consumer waits, since `select!` may drop a pending `next()`
/// without a word to the stream.
pub struct BackgroundDriven<T> {
    shared: Arc<Shared<T>>,
    /// What the source is polled with, whoever polls it.
    waker: Waker,
    /// Whether the pipeline has ever had work in flight between items.
    overlaps: bool,
}

struct Shared<T>(Mutex<State<T>>);

struct State<T> {
    /// Absent while it is being polled.
    source: Option<BoxSource<T>>,
    /// Present while the consumer waits, until it is woken.
    consumer: Option<Waker>,
    /// Whether a consumer that waits is sure to come back.
    consumer_stays: bool,
    /// Whether the helper is to let a consumer that has just been woken go first.
    consumer_is_next: bool,
    woken: bool,
    /// Where the helper is to run, until it is first needed.
    executor: Option<Arc<dyn Executor>>,
    helper: Option<Arc<Task>>,
    idle_helper: Option<Waker>,
}

impl<T: Send + 'static> Shared<T> {
    fn update(self: &Arc<Self>, change: impl FnOnce(&mut State<T>)) {
        let mut state = self.0.lock();
        change(&mut state);
        self.pass_on_wake_up(state);
    }

    /// Not while the source is being polled: whoever puts it back sees to that.
    #[inline]
    fn pass_on_wake_up(self: &Arc<Self>, state: MutexGuard<'_, State<T>>) {
        if state.woken && state.source.is_some() {
            self.call_attendant(state);
        }
    }

    fn call_attendant(self: &Arc<Self>, mut state: MutexGuard<'_, State<T>>) {
        let consumer = state.consumer.take();
        state.consumer_is_next |= consumer.is_some();
        let needs_helper = !(state.consumer_stays && state.consumer_is_next);
        let idle_helper = state.idle_helper.take_if(|_| needs_helper);
        let new_helper = state
            .executor
            .take_if(|_| needs_helper)
            .map(|executor| (state.helper.insert(Task::new(Helper(self.clone()))).clone(), executor));
        drop(state);
        consumer.into_iter().chain(idle_helper).for_each(Waker::wake);
        if let Some((helper, executor)) = new_helper {
            helper.run_on(&*executor);
        }
    }
}

impl<T: Send + 'static> Wake for Shared<T> {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.update(|state| state.woken = true);
    }
}

impl<T: Send + 'static> BackgroundDriven<T> {
    pub fn new(source: BoxSource<T>, consumer_stays: bool) -> Self {
        let (source, (consumer, consumer_is_next, woken, executor, helper, idle_helper)) =
            (Some(source), Default::default());
        let state = State { source, consumer, consumer_stays, consumer_is_next, woken, executor, helper, idle_helper };
        let shared = Arc::new(Shared(Mutex::new(state)));
        Self { waker: shared.clone().into(), shared, overlaps: false }
    }

    /// From now on the helper may run, where the consumer is.
    #[cold]
    pub fn note_overlap(&mut self) {
        let executor = Some(runtime::ambient());
        self.overlaps = true;
        self.shared.0.lock().executor = executor;
    }

    /// For a consumer that got its item before the source was attended.
    pub fn step_away(&self) {
        let Some(mut source) = self.shared.0.lock().source.take() else { return };
        progress(&mut source, PollState::fresh().context(&self.waker));
        self.shared.update(|state| state.source = Some(source));
    }

    #[inline]
    pub fn poll_one(&mut self, item: &mut Option<T>, poll: &PollState<'_>, consumer: &Waker) -> Poll<Stop> {
        let mut state = self.shared.0.lock();
        state.consumer_is_next = false;
        let Some(mut source) = state.source.take() else {
            (state.consumer, state.woken) = (Some(consumer.clone()), true);
            return Poll::Pending;
        };
        state.woken = false;
        drop(state);
        let polled = Pin::new(&mut source).poll_drain(poll.context(&self.waker), &mut fill(item));
        if poll.follow_up() != FollowUp::Nothing && !self.overlaps {
            self.note_overlap();
        }
        match polled {
            Poll::Ready(Stop::Paused) => self.put_back_after_item(source, poll.context(&self.waker)),
            Poll::Ready(_) => {}
            Poll::Pending => {
                let consumer = Some(consumer.clone());
                self.shared.update(|state| (state.source, state.consumer) = (Some(source), consumer));
            }
        }
        polled
    }

    /// The source may have taken wake-ups that it has not acted on yet. If it has also woken itself, as windows do, a
    /// few more polls here are cheaper than waking the helper's thread.
    #[inline]
    fn put_back_after_item(&self, mut source: BoxSource<T>, cx: PollContext<'_>) {
        for polls_left in (0..POLLS_BEFORE_THE_HELPER).rev() {
            cx.aside(|cx| progress(&mut source, cx));
            let mut state = self.shared.0.lock();
            if !state.woken || polls_left == 0 {
                (state.source, state.consumer) = (Some(source), None);
                return self.shared.pass_on_wake_up(state);
            }
            state.woken = false;
        }
    }
}

impl<T> Drop for BackgroundDriven<T> {
    fn drop(&mut self) {
        let (helper, _executor) = {
            let mut state = self.shared.0.lock();
            (state.helper.take(), state.executor.take())
        };
        helper.into_iter().for_each(|helper| helper.cancel());
        let _source = self.shared.0.lock().source.take();
    }
}

/// The consumer may be back at once, and gets the end when it is.
fn progress<T: Send + 'static>(source: &mut BoxSource<T>, cx: PollContext<'_>) {
    let _ = Pin::new(source).poll_progress(cx.hinting(Hint::BetweenItems));
}

struct Helper<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Job for Helper<T> {
    fn poll(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        let mut state = self.0.0.lock();
        if state.woken && !state.consumer_stays && std::mem::take(&mut state.consumer_is_next) {
            drop(state);
            return cx.yield_now();
        }
        state.idle_helper = Some(cx.waker().clone());
        let needed = state.woken && state.consumer.is_none() && !state.consumer_is_next;
        let Some(mut source) = state.source.take_if(|_| needed) else { return Poll::Pending };
        state.woken = false;
        drop(state);
        progress(&mut source, cx.with_waker(&self.0.clone().into()));
        self.0.update(|state| state.source = Some(source));
        if cx.is_interrupted() {
            // The consumer left meanwhile, and found no source to drop.
            let _source = self.0.0.lock().source.take();
        }
        Poll::Pending
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        self.0.update(|state| (state.source, state.woken) = (Some(BoxSource::failed(error)), true));
    }

    /// The consumer can go on alone, on another runtime.
    fn abandon(self: Pin<&mut Self>, _: Error) {}
}
