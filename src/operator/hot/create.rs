//! A source that a callback pushes into.

use crate::channel::{Hub, HubReader};
use crate::error::{Error, Result};
use crate::operator::end::CancelOnDrop;
use crate::plumbing::{BoxSource, Consumer, PollContext, Scope, SignalType, Source, Stop, run_cleanup};
use crate::runtime;
use crate::runtime::{Job, Placement, Purpose, Task};
use crate::sync::{AtomicUsize, Ordering::Relaxed};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

/// Subscribes to `hub` and runs `produce`: at once, or behind `subscribe_on` as a job of its own, so that items and
/// cancellation flow while it is still running. `on_drop` hears how the subscription ended.
pub fn create<T: Send + 'static>(
    hub: Arc<Hub<T>>,
    produce: impl FnOnce() + Send + 'static,
    on_drop: impl FnOnce(SignalType) + Send + 'static,
    scope: &Scope<'_>,
) -> BoxSource<T> {
    let reader = match hub.subscribe(false) {
        Ok(reader) => Some(reader),
        Err(error) => return BoxSource::failed(error),
    };
    let polls = Arc::new(AtomicUsize::new(0));
    let mut created =
        Created { reader, ending: SignalType::Cancel, on_drop: Some(Box::new(on_drop)), polls, producer: None };
    let Some(executor) = scope.subscribed_on().cloned() else {
        // What it emits at once is like the items of a cold source, and goes before those of later inputs.
        produce();
        created.reader().join(scope);
        return BoxSource::new(created);
    };
    created.reader().join(scope);
    let task = Task::new(Producer { produce: Some(Box::new(produce)), hub: hub.clone() });
    // Behind a placement, the subscription has been admitted already.
    let purpose = if scope.placement().is_some() { Purpose::Companion } else { Purpose::NewWork };
    task.new_runner(None, purpose).into_iter().for_each(|runner| executor.spawn(runner));
    if let Some(placement) =
        scope.placement().filter(|placement| placement.executor().and_then(|executor| executor.fallback()).is_some())
    {
        runtime::library().spawn(rescue(Arc::downgrade(&task), hub, created.polls.clone(), placement.clone()));
    }
    created.producer = Some(CancelOnDrop(task));
    BoxSource::new(created)
}

/// Moves the segment to spare threads if the producer holds the only thread on which it could take its items.
async fn rescue<T>(producer: Weak<Task>, hub: Arc<Hub<T>>, polls: Arc<AtomicUsize>, placement: Arc<Placement>) {
    let mut wait = Duration::from_millis(50);
    while producer.upgrade().is_some_and(|task| !task.has_ended()) {
        let (was_woken, before) = (hub.has_woken_subscriber(), polls.load(Relaxed));
        tokio::time::sleep(wait).await;
        // The count is even between polls that found nothing, so a consumer that is merely slow stays where it is.
        if was_woken && before % 2 == 0 && placement.migrate(None, || polls.load(Relaxed) == before) {
            return;
        }
        wait = (wait * 2).min(Duration::from_secs(1));
    }
}

struct Producer<T> {
    produce: Option<Box<dyn FnOnce() + Send>>,
    hub: Arc<Hub<T>>,
}

impl<T: Send + 'static> Job for Producer<T> {
    fn poll(mut self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<()> {
        self.produce.take().into_iter().for_each(|produce| produce());
        Poll::Ready(())
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        let _ = self.hub.try_end(Err(error));
    }
}

struct Created<T> {
    reader: Option<HubReader<T>>,
    ending: SignalType,
    on_drop: Option<Box<dyn FnOnce(SignalType) + Send>>,
    polls: Arc<AtomicUsize>,
    producer: Option<CancelOnDrop>,
}

impl<T> Created<T> {
    fn reader(&mut self) -> &mut HubReader<T> {
        self.reader.as_mut().expect("taken only on drop")
    }
}

impl<T: Send + 'static> Source for Created<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let busy = self.polls.load(Relaxed) | 1;
        self.polls.store(busy, Relaxed);
        let polled = Pin::new(self.reader()).poll_drain(cx, consumer);
        match polled {
            Poll::Ready(Stop::Complete) => self.ending = SignalType::Complete,
            Poll::Ready(Stop::Failed(_)) => self.ending = SignalType::Error,
            Poll::Ready(Stop::Paused) => {}
            Poll::Pending => self.polls.store(busy.wrapping_add(1), Relaxed),
        }
        polled
    }

    fn poll_progress(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let polled = Pin::new(self.reader()).poll_progress(cx);
        if let Poll::Ready(end) = &polled {
            self.ending = if end.is_ok() { SignalType::Complete } else { SignalType::Error };
        }
        polled
    }
}

impl<T> Drop for Created<T> {
    fn drop(&mut self) {
        self.reader = None;
        if let Some(on_drop) = self.on_drop.take() {
            run_cleanup(|| on_drop(self.ending));
        }
    }
}
