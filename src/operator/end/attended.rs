//! A subscription whose work in flight goes on while its consumer is away between two items.

use crate::error::{Error, Result};
use crate::protocol::{BoxSource, Job, Source, Tally, Task, Turn};
use crate::scheduler;
use crate::sync::Mutex;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};

/// The consumer and a helper task take the source in turns. Wake-ups go to the consumer while it waits for an item,
/// and otherwise to the helper, which calls `poll_progress`.
pub struct Attended<T> {
    shared: Arc<Shared<T>>,
    /// What the source is polled with, whoever polls it.
    waker: Waker,
    helper: Arc<Task>,
}

struct Shared<T>(Mutex<State<T>>);

struct State<T> {
    /// Absent while it is being polled.
    source: Option<BoxSource<T>>,
    /// Present while the consumer waits.
    consumer: Option<Waker>,
    helper: Option<Waker>,
    woken: bool,
}

impl<T> State<T> {
    /// Who must hear of a wake-up. Nobody while the source is being polled: `put_back` sees to it.
    fn attendant(&mut self) -> Option<Waker> {
        (self.woken && self.source.is_some()).then(|| self.consumer.clone().or_else(|| self.helper.take()))?
    }
}

impl<T> Shared<T> {
    fn update(&self, change: impl FnOnce(&mut State<T>)) {
        let mut state = self.0.lock();
        change(&mut state);
        let attendant = state.attendant();
        drop(state);
        attendant.into_iter().for_each(Waker::wake);
    }

    fn put_back(&self, source: BoxSource<T>, consumer: Option<Waker>) {
        self.update(|state| (state.source, state.consumer) = (Some(source), consumer));
    }
}

impl<T> Wake for Shared<T> {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.update(|state| state.woken = true);
    }
}

impl<T: Send + 'static> Attended<T> {
    pub fn new(source: BoxSource<T>) -> Self {
        let shared =
            Arc::new(Shared(Mutex::new(State { source: Some(source), consumer: None, helper: None, woken: false })));
        let helper = Task::new(Helper(shared.clone()));
        helper.run_on(&*scheduler::ambient());
        Self { waker: shared.clone().into(), shared, helper }
    }

    /// For a consumer that got its item before the source was attended.
    pub fn step_away(&self) {
        self.waker.wake_by_ref();
    }

    pub fn poll_next(&self, tally: &Tally<'_>, consumer: &Waker) -> Poll<Option<Result<T>>> {
        let mut state = self.shared.0.lock();
        let Some(mut source) = state.source.take() else {
            (state.consumer, state.woken) = (Some(consumer.clone()), true);
            return Poll::Pending;
        };
        state.woken = false;
        drop(state);
        let turn = tally.turn(&self.waker);
        let polled = Pin::new(&mut source).poll_next(turn);
        match polled {
            Poll::Ready(Some(Ok(_))) => {
                // The source may have taken wake-ups that it has not acted on yet.
                turn.aside(|| Pin::new(&mut source).poll_progress(turn));
                self.shared.put_back(source, None);
            }
            Poll::Ready(_) => {}
            Poll::Pending => self.shared.put_back(source, Some(consumer.clone())),
        }
        polled
    }
}

impl<T> Drop for Attended<T> {
    fn drop(&mut self) {
        self.helper.cancel();
        let _source = self.shared.0.lock().source.take();
    }
}

struct Helper<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Job for Helper<T> {
    fn poll(self: Pin<&mut Self>, turn: Turn<'_>) -> Poll<()> {
        let mut state = self.0.0.lock();
        state.helper = Some(turn.waker().clone());
        let needed = state.woken && state.consumer.is_none();
        let Some(mut source) = state.source.take_if(|_| needed) else { return Poll::Pending };
        state.woken = false;
        drop(state);
        Pin::new(&mut source).poll_progress(turn.with_waker(&self.0.clone().into()));
        self.0.update(|state| state.source = Some(source));
        if turn.is_interrupted() {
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
