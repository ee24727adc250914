//! Running a source that has a placement as a task there, and reading it from another.

use crate::channel::{Demand, Receiver, link};
use crate::error::Result;
use crate::plumbing::{BoxSource, Consumer, Drained, PollContext, Scope, Source, Stop, Tail};
use crate::runtime::{InlinePoller, LocalExecutor, Placement};
use crate::sync::Mutex;
use std::num::NonZeroU64;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// Makes a whole chain, which was subscribed to in `scope`, safe to poll on any thread.
#[cold]
pub fn as_own_segment<T: Send + 'static>(source: BoxSource<T>, demand: Demand, scope: &Scope<'_>) -> BoxSource<T> {
    start(source, demand, scope, scope.local_executor().cloned())
}

/// Runs an operator's upstream beside the operator, on the executor that they share.
#[cold]
pub fn as_own_task<T: Send + 'static>(source: BoxSource<T>, demand: Demand, scope: &Scope<'_>) -> BoxSource<T> {
    start(source, demand, scope, None)
}

fn start<T: Send + 'static>(
    source: BoxSource<T>,
    demand: Demand,
    scope: &Scope<'_>,
    local: Option<Arc<LocalExecutor>>,
) -> BoxSource<T> {
    let placement = scope.any_placement().expect("the segment has a placement");
    let local = local.map(|local| LocalTasks(local, placement.clone()));
    let link = Link { demand, local, awaiter: scope.context().awaiter() };
    match placement.is_chosen() {
        true => run_placed(source, link, placement),
        false => BoxSource::new(UntilPlaced { source, inline: Some((placement.poll_inline(), link)) }),
    }
}

/// How a source is to be read once it is a task.
struct Link {
    demand: Demand,
    local: Option<LocalTasks>,
    awaiter: Option<NonZeroU64>,
}

fn run_placed<T: Send + 'static>(
    source: BoxSource<T>,
    Link { demand, local, awaiter }: Link,
    placement: &Arc<Placement>,
) -> BoxSource<T> {
    // A source that reads ahead must stay, since its successor might not.
    let successor = matches!(demand, Demand::Single | Demand::Ahead(0)).then(Successor::default);
    let source = match successor.clone() {
        Some(successor) => BoxSource::new(UntilRemoteTail { source, successor }),
        None => source,
    };
    let receiver = link(source, demand);
    receiver.task().set_awaiter(awaiter);
    placement.admit(receiver.task());
    BoxSource::new(Remote { task: Some(RemoteTask { receiver, local, successor }), rest: BoxSource::Ready(None) })
}

type Successor<T> = Arc<Mutex<Option<BoxSource<T>>>>;

/// Ends a task whose remaining work is only to pass on another task's signals, and leaves that one to its reader. A
/// recursion with a scheduler at each step would otherwise pass each item through all earlier steps.
struct UntilRemoteTail<T> {
    source: BoxSource<T>,
    successor: Successor<T>,
}

impl<T: Send + 'static> UntilRemoteTail<T> {
    fn poll_hand_over(&mut self) -> Poll<()> {
        let Some(tail) = Pin::new(&mut self.source).take_tail(Tail::Remote) else { return Poll::Pending };
        self.source = BoxSource::Ready(None);
        *self.successor.lock() = Some(tail);
        Poll::Ready(())
    }
}

impl<T: Send + 'static> Source for UntilRemoteTail<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match Pin::new(&mut self.source).poll_drain(cx, consumer) {
            Poll::Pending => self.poll_hand_over().map(|()| Stop::Complete),
            stop => stop,
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        match Pin::new(&mut self.source).poll_progress(cx) {
            Poll::Pending => self.poll_hand_over().map(Ok),
            end => end,
        }
    }
}

/// The signals of a task, and then those of its successor.
struct Remote<T> {
    task: Option<RemoteTask<T>>,
    rest: BoxSource<T>,
}

/// The receiver is dropped first, so that a cancellation does not reach it as the end of the local tasks.
struct RemoteTask<T> {
    receiver: Receiver<T>,
    local: Option<LocalTasks>,
    successor: Option<Successor<T>>,
}

/// The start of a chain, above its first `publish_on`, which is polled by the consumer of its end.
struct LocalTasks(Arc<LocalExecutor>, Arc<Placement>);

impl Drop for LocalTasks {
    fn drop(&mut self) {
        self.0.leave();
    }
}

impl<T: Send + 'static> Remote<T> {
    /// Ready with `None` once it is the turn of `rest`.
    fn poll_task(
        &mut self,
        cx: PollContext<'_>,
        poll: impl FnOnce(Pin<&mut Receiver<T>>) -> Poll<Stop>,
    ) -> Poll<Option<Stop>> {
        let Some(task) = &mut self.task else { return Poll::Ready(None) };
        if let Some(LocalTasks(local, _)) = &task.local {
            local.poll(cx);
        }
        let stop = ready!(poll(Pin::new(&mut task.receiver)));
        let successor = task.successor.as_ref().filter(|_| matches!(stop, Stop::Complete));
        let Some(successor) = successor.and_then(|successor| successor.lock().take()) else {
            return Poll::Ready(Some(stop));
        };
        (self.task, self.rest) = (None, successor);
        Poll::Ready(None)
    }
}

impl<T: Send + 'static> Source for Remote<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match self.as_mut().drain_to_tail(Tail::Exact, cx, consumer) {
            Drained::Polled(polled) => polled,
            Drained::Tail(rest) => {
                self.rest = rest;
                Pin::new(&mut self.rest).poll_drain(cx, consumer)
            }
        }
    }

    fn drain_to_tail(
        mut self: Pin<&mut Self>,
        _: Tail,
        cx: PollContext<'_>,
        consumer: &mut impl Consumer<T>,
    ) -> Drained<T> {
        match self.poll_task(cx, |receiver| receiver.poll_drain(cx, consumer)) {
            Poll::Ready(None) => Drained::Tail(self.rest.take()),
            Poll::Ready(Some(stop)) => Drained::Polled(Poll::Ready(stop)),
            Poll::Pending => Drained::Polled(Poll::Pending),
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        match ready!(self.poll_task(cx, |receiver| receiver.poll_progress(cx).map(Stop::from))) {
            Some(stop) => Poll::Ready(stop.into_end().unwrap_or(Ok(()))),
            None => Pin::new(&mut self.rest).poll_progress(cx),
        }
    }

    fn take_tail(mut self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<T>> {
        let Some(task) = &mut self.task else { return Pin::new(&mut self.rest).take_tail(wanted) };
        if wanted != Tail::Remote || task.local.as_ref().is_some_and(|LocalTasks(local, _)| !local.is_idle()) {
            return None;
        }
        // The next reader may be an event loop, which must not get the blocking start of a later attempt.
        if let Some(LocalTasks(local, placement)) = &task.local.take() {
            local.hand_off(placement.executor()?);
        }
        Some(BoxSource::new(Self { task: self.task.take(), rest: BoxSource::Ready(None) }))
    }
}

/// A source that its consumer polls itself, until a late subscription in it chooses a scheduler.
struct UntilPlaced<T> {
    source: BoxSource<T>,
    inline: Option<(InlinePoller, Link)>,
}

impl<T: Send + 'static> UntilPlaced<T> {
    fn poll_with<R>(&mut self, cx: PollContext<'_>, poll: impl FnOnce(Pin<&mut BoxSource<T>>) -> Poll<R>) -> Poll<R> {
        let polled = poll(Pin::new(&mut self.source));
        if polled.is_pending()
            && let Some((poller, link)) = self.inline.take_if(|(poller, ..)| poller.placement().is_chosen())
        {
            self.source = run_placed(self.source.take(), link, poller.placement());
            return cx.yield_now();
        }
        polled
    }
}

impl<T: Send + 'static> Source for UntilPlaced<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        self.get_mut().poll_with(cx, |source| source.poll_drain(cx, consumer))
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.get_mut().poll_with(cx, |source| source.poll_progress(cx))
    }

    fn take_tail(mut self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<T>> {
        self.inline.is_none().then(|| Pin::new(&mut self.source).take_tail(wanted))?
    }
}

/// Holds back a late subscription that has chosen a scheduler, until the operators below it have moved there.
pub fn after_move<T: Send + 'static>(source: BoxSource<T>, placement: &Arc<Placement>) -> BoxSource<T> {
    BoxSource::new(AfterMove { source, placement: placement.clone() })
}

struct AfterMove<T> {
    source: BoxSource<T>,
    placement: Arc<Placement>,
}

impl<T: Send + 'static> Source for AfterMove<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        if self.placement.must_move() {
            return cx.yield_now();
        }
        Pin::new(&mut self.get_mut().source).poll_drain(cx, consumer)
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if self.placement.must_move() {
            return cx.yield_now();
        }
        Pin::new(&mut self.get_mut().source).poll_progress(cx)
    }

    fn take_tail(mut self: Pin<&mut Self>, wanted: Tail) -> Option<BoxSource<T>> {
        (!self.placement.must_move()).then(|| Pin::new(&mut self.source).take_tail(wanted))?
    }
}
