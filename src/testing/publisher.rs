use crate::channel::{Hub, Mode};
use crate::operator::hot::subscribers_of;
use crate::sync::Mutex;
use crate::{BoxError, Error, Flux, Mono, Signal};
use std::fmt;
use std::sync::Arc;

/// A source that a test drives by hand, and that knows who is subscribed. It queues signals without bound.
///
/// ```
/// # use monoflux::*;
/// use monoflux::testing::{StepVerifier, TestPublisher};
///
/// let source = TestPublisher::create();
/// let driver = source.clone();
/// StepVerifier::create(source.flux().take(1))
///     .then(move || _ = driver.next(7))
///     .expect_next(7)
///     .verify_complete();
/// source.assert_cancelled().assert_no_subscribers();
/// ```
pub struct TestPublisher<T>(Arc<Mutex<State<T>>>);

struct State<T> {
    replays: bool,
    buffers: bool,
    /// What a new subscriber gets first.
    history: Vec<Signal<T>>,
    queues: Vec<Arc<Hub<T>>>,
    subscribers: usize,
    cancellations: usize,
}

impl<T: Clone + Send + 'static> TestPublisher<T> {
    /// A hot publisher: a subscriber gets the items from then on, and the end.
    pub fn create() -> Self {
        Self::new(false)
    }

    /// A cold publisher: each subscriber gets all signals from the start.
    pub fn create_cold() -> Self {
        Self::new(true)
    }

    /// Like [`create_cold`](Self::create_cold), but an item that finds its subscriber not asking is an `Overflow` error.
    pub fn create_cold_non_buffering() -> Self {
        let publisher = Self::create_cold();
        publisher.0.lock().buffers = false;
        publisher
    }

    fn new(replays: bool) -> Self {
        Self(Arc::new(Mutex::new(State {
            buffers: true,
            replays,
            history: Vec::new(),
            queues: Vec::new(),
            subscribers: 0,
            cancellations: 0,
        })))
    }

    /// The signals, as a `Flux`.
    pub fn flux(&self) -> Flux<T> {
        let shared = self.0.clone();
        let subscribe = move || {
            let (queue, mut state, shared) = (Hub::unicast(Mode::buffered(usize::MAX)), shared.lock(), shared.clone());
            state.history.iter().for_each(|signal| _ = send(&queue, signal.clone()));
            state.queues.push(queue.clone());
            state.subscribers += 1;
            subscribers_of(queue).do_finally(move |ending| {
                let mut state = shared.lock();
                state.subscribers -= 1;
                state.cancellations += usize::from(ending == crate::SignalType::Cancel);
            })
        };
        let flux = Flux::defer(subscribe).boxed();
        if self.0.lock().buffers { flux } else { flux.on_backpressure_error().boxed() }
    }

    /// The first item, as a `Mono`.
    pub fn mono(&self) -> Mono<T> {
        self.flux().next().boxed()
    }

    /// Emits `item`.
    pub fn next(&self, item: T) -> &Self {
        self.send(Signal::Next(item))
    }

    /// Emits `items` and completes.
    pub fn emit(&self, items: impl IntoIterator<Item = T>) -> &Self {
        items.into_iter().fold(self, Self::next).complete()
    }

    /// Completes. Later signals reach nobody.
    pub fn complete(&self) -> &Self {
        self.send(Signal::Complete)
    }

    /// Fails. Later signals reach nobody.
    pub fn error(&self, error: impl Into<BoxError> + 'static) -> &Self {
        self.send(Signal::Error(Error::new(error)))
    }

    fn send(&self, signal: Signal<T>) -> &Self {
        let mut state = self.0.lock();
        state.queues.retain(|queue| send(queue, signal.clone()));
        if state.replays || !matches!(signal, Signal::Next(_)) {
            state.history.push(signal);
        }
        self
    }

    /// Panics unless someone is subscribed.
    #[track_caller]
    pub fn assert_subscribers(&self) -> &Self {
        assert!(self.counts().0 > 0, "expected a subscriber, but there is none");
        self
    }

    /// Panics unless exactly `count` are subscribed.
    #[track_caller]
    pub fn assert_subscriber_count(&self, count: usize) -> &Self {
        assert_eq!(self.counts().0, count, "the number of subscribers");
        self
    }

    /// Panics if anyone is subscribed.
    #[track_caller]
    pub fn assert_no_subscribers(&self) -> &Self {
        self.assert_subscriber_count(0)
    }

    /// Panics unless a subscriber has cancelled.
    #[track_caller]
    pub fn assert_cancelled(&self) -> &Self {
        assert!(self.counts().1 > 0, "expected a cancellation, but there was none");
        self
    }

    /// Panics unless exactly `count` subscribers have cancelled.
    #[track_caller]
    pub fn assert_cancelled_count(&self, count: usize) -> &Self {
        assert_eq!(self.counts().1, count, "the number of cancellations");
        self
    }

    /// Panics if any subscriber has cancelled.
    #[track_caller]
    pub fn assert_not_cancelled(&self) -> &Self {
        self.assert_cancelled_count(0)
    }
}

/// Tells whether the subscriber is still there to take it.
fn send<T>(queue: &Hub<T>, signal: Signal<T>) -> bool {
    match signal {
        Signal::Next(item) => queue.try_emit(item).is_ok(),
        Signal::Complete => queue.try_end(Ok(())).is_ok(),
        Signal::Error(error) => queue.try_end(Err(error)).is_ok(),
    }
}

impl<T> TestPublisher<T> {
    fn counts(&self) -> (usize, usize) {
        let state = self.0.lock();
        (state.subscribers, state.cancellations)
    }
}

impl<T> Clone for TestPublisher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for TestPublisher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subscribers, cancellations) = self.counts();
        write!(f, "TestPublisher({subscribers} subscribers, {cancellations} cancellations)")
    }
}
