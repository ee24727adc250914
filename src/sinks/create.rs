use super::producer::Producer;
use super::{EmitError, Reason};
use crate::channel::{Hub, Mode, WhenFull};
use crate::error::BoxError;
use crate::operator::hot::backpressure::overflow;
use crate::operator::hot::{OverflowStrategy, create};
use crate::operator::positive;
use crate::operator::source::leaf;
use crate::plumbing::{Context, Flux, Mono, Publisher, Shareable, SignalType};
use crate::sync::Mutex;
use std::fmt;
use std::sync::Arc;

const DEFAULT_CAPACITY: usize = 1 << 20;

/// # From callbacks
impl<T: Send + 'static> Flux<T> {
    /// Calls `produce` for each subscriber with a sink, which it can clone and keep. Up to 1,048,576 items wait for
    /// the subscriber; one more is an `Overflow` error.
    ///
    /// Behind `subscribe_on`, `produce` is a job of its own, so it may block until it sees the cancellation.
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// let readings = Flux::create(|sink| {
    ///     for n in 1.. {
    ///         if sink.is_cancelled() {
    ///             break;
    ///         }
    ///         sink.next(n);
    ///         std::thread::sleep(Duration::from_millis(1));
    ///     }
    /// });
    /// assert_eq!(readings.subscribe_on(Scheduler::bounded_elastic()).take(3).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("push"))]
    pub fn create(produce: impl FnOnce(FluxSink<T>) + Shareable) -> Flux<T, impl Publisher<T>> {
        Self::create_with_overflow(DEFAULT_CAPACITY, OverflowStrategy::Error, produce)
    }

    /// Like [`create`](Self::create), with up to `capacity` items waiting and then `strategy`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let latest = Flux::create_with_overflow(1, OverflowStrategy::DropOldest, |sink| (1..=9).for_each(|n| sink.next(n)));
    /// assert_eq!(latest.collect_list().block()?, [9]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `capacity` is zero.
    #[track_caller]
    pub fn create_with_overflow(
        capacity: usize,
        strategy: OverflowStrategy,
        produce: impl FnOnce(FluxSink<T>) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        created(positive("capacity", capacity), strategy, true, produce)
    }
}

/// # From callbacks
impl<T: Send + 'static> Mono<T> {
    /// Calls `produce` for each subscriber with a sink for the result, which it can keep; see [`Flux::create`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let answer = Mono::create(|sink| drop(std::thread::spawn(move || sink.success(42))));
    /// assert_eq!(answer.block()?, 42);
    /// # ok(())
    /// ```
    pub fn create(produce: impl FnOnce(MonoSink<T>) + Shareable) -> Mono<T, impl Publisher<T>> {
        created(1, OverflowStrategy::Error, false, |sink| produce(MonoSink(sink))).assume_mono()
    }
}

fn created<T: Send + 'static>(
    capacity: usize,
    strategy: OverflowStrategy,
    may_just_leave: bool,
    produce: impl FnOnce(FluxSink<T>) + Shareable,
) -> Flux<T, impl Publisher<T>> {
    let when_full = if strategy == OverflowStrategy::DropOldest { WhenFull::Displace } else { WhenFull::Refuse };
    Flux::new(leaf(move |scope| {
        let (hub, ending) = (
            Hub::unicast(Mode { when_full, ..Mode::buffered(capacity) }),
            Arc::new(Mutex::new(Ending::Awaited(Vec::new()))),
        );
        let (producer, context) = (Producer::new(hub.clone(), may_just_leave), scope.context().clone());
        let sink = FluxSink {
            producer,
            ending: ending.clone(),
            context,
            fails_at: (strategy == OverflowStrategy::Error).then_some(capacity),
        };
        let on_drop = move |how| {
            let before = std::mem::replace(&mut *ending.lock(), Ending::Known(how));
            if let Ending::Awaited(hooks) = before {
                hooks.into_iter().for_each(|hook| hook(how));
            }
        };
        create(hub, move || produce(sink), on_drop, scope)
    }))
}

enum Ending {
    Awaited(Vec<Box<dyn FnOnce(SignalType) + Send>>),
    Known(SignalType),
}

/// The sink of one subscription to [`Flux::create`]. When its last clone is dropped, the stream completes.
pub struct FluxSink<T> {
    producer: Producer<T>,
    ending: Arc<Mutex<Ending>>,
    context: Context,
    /// The capacity, if passing it is an error.
    fails_at: Option<usize>,
}

impl<T: Send + 'static> FluxSink<T> {
    /// Emits `item`, or follows the overflow strategy. After the end or a cancellation it is dropped.
    pub fn next(&self, item: T) {
        if let (Err((Reason::Overflow, _)), Some(capacity)) = (self.producer.hub().try_emit(item), self.fails_at) {
            let _ = self.producer.try_end(Err(overflow(capacity)));
        }
    }

    /// Emits `item` when there is room, unless the strategy is to drop the oldest, which always makes room.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped before it is ready, the item has not been emitted, and is dropped.
    pub async fn emit_next(&self, item: T) -> Result<(), EmitError<T>> {
        self.producer.emit(item).await
    }

    /// Completes after the items so far.
    pub fn complete(&self) {
        let _ = self.producer.try_end(Ok(()));
    }

    /// Fails after the items so far.
    pub fn error(&self, error: impl Into<BoxError> + 'static) {
        self.producer.fail(error);
    }

    /// Whether further items would reach nobody: the subscriber has left, or the stream has ended.
    pub fn is_cancelled(&self) -> bool {
        self.producer.hub().is_closed()
    }

    /// Calls `hook` if the subscriber leaves before the end; at once if it has.
    pub fn on_cancel(&self, hook: impl FnOnce() + Send + 'static) {
        self.on_ending(move |how| {
            if how == SignalType::Cancel {
                hook()
            }
        });
    }

    /// Calls `hook` when the subscription is over, however it ended; at once if it is.
    pub fn on_dispose(&self, hook: impl FnOnce() + Send + 'static) {
        self.on_ending(move |_| hook());
    }

    fn on_ending(&self, hook: impl FnOnce(SignalType) + Send + 'static) {
        let how = match &mut *self.ending.lock() {
            Ending::Awaited(hooks) => return hooks.push(Box::new(hook)),
            Ending::Known(how) => *how,
        };
        hook(how);
    }

    /// The subscriber's context.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

impl<T> Clone for FluxSink<T> {
    fn clone(&self) -> Self {
        Self { producer: self.producer.clone(), ending: self.ending.clone(), context: self.context.clone(), ..*self }
    }
}

impl<T> fmt::Debug for FluxSink<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FluxSink").finish_non_exhaustive()
    }
}

/// The sink of one subscription to [`Mono::create`]. The first result wins. If its last clone is dropped without one,
/// the subscriber fails with [`Abandoned`](crate::ErrorKind::Abandoned).
pub struct MonoSink<T>(FluxSink<T>);

impl<T: Send + 'static> MonoSink<T> {
    /// Gives `value`.
    pub fn success(&self, value: T) {
        let _ = self.0.producer.hub().try_emit_last(value);
    }

    /// Completes without a value.
    pub fn empty(&self) {
        self.0.complete();
    }

    /// Fails.
    pub fn error(&self, error: impl Into<BoxError> + 'static) {
        self.0.error(error);
    }

    /// Whether a result would reach nobody: the subscriber has left, or there is one.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Calls `hook` if the subscriber leaves before the result; at once if it has.
    pub fn on_cancel(&self, hook: impl FnOnce() + Send + 'static) {
        self.0.on_cancel(hook);
    }

    /// Calls `hook` when the subscription is over, however it ended; at once if it is.
    pub fn on_dispose(&self, hook: impl FnOnce() + Send + 'static) {
        self.0.on_dispose(hook);
    }

    /// The subscriber's context.
    pub fn context(&self) -> &Context {
        self.0.context()
    }
}

impl<T> Clone for MonoSink<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for MonoSink<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MonoSink").finish_non_exhaustive()
    }
}
