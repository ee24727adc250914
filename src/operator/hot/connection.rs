//! One subscription to an upstream, shared through a hub: the engine of `publish`, `replay`, `share` and `cache`.
//!
//! The upstream runs as a task of its own, so it depends on no one subscriber's polling.

use super::pump::pump;
use super::{Expiry, Hub, Lifetime, Mode, Retention};
use crate::error::{Error, Result};
use crate::operator::end::{self, CancelOnDrop, Disposable};
use crate::operator::source::publisher;
use crate::protocol::{BoxSource, Context, Flux, Job, Mono, Sink, Source, Stop, Task, Turn};
use crate::sync::Mutex;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

/// When subscribers connect and disconnect.
#[derive(Clone, Copy)]
pub enum Start {
    Manually,
    /// Manually, and never again: a subscriber that comes after a cut gets its error.
    Once,
    /// At this many subscriptions, and for good.
    At(usize),
    /// At this many subscribers, until there has been none for the grace period.
    Counted {
        subscribers: usize,
        grace: Duration,
        keeps_result: bool,
    },
}

pub struct Connector<T> {
    upstream: Flux<T>,
    mode: Mode,
    new_hub: fn(Mode) -> Arc<Hub<T>>,
    lifetime: Option<Lifetime<T>>,
    current: Mutex<Option<Current<T>>>,
}

struct Current<T> {
    connection: Arc<Connection<T>>,
    subscribers: usize,
    subscriptions: usize,
    grace_timer: Option<CancelOnDrop>,
}

struct Connection<T> {
    hub: Arc<Hub<T>>,
    expiry: Expiry,
    link: Mutex<Link>,
}

enum Link {
    Unconnected,
    /// With the handle that users get, and the subscription once it has started.
    Connected(Disposable, Option<Disposable>),
    Ended,
    Cut,
}

impl<T: Send + 'static> Connector<T> {
    pub fn new(upstream: Flux<T>, mode: Mode, lifetime: Option<Lifetime<T>>) -> Arc<Self>
    where
        T: Clone,
    {
        Arc::new(Self { upstream, mode, new_hub: Hub::multicast, lifetime, current: Mutex::new(None) })
    }

    /// Runs `visit` under the lock, on a connection that is fit for a newcomer.
    fn with_current<R>(&self, start: Start, visit: impl FnOnce(&mut Current<T>) -> R) -> R {
        let mut current = self.current.lock();
        let _outdated = current.take_if(|current| self.is_outdated(&current.connection, start));
        let result = visit(current.get_or_insert_with(|| {
            let (hub, link) = ((self.new_hub)(self.mode), Mutex::new(Link::Unconnected));
            let connection = Arc::new(Connection { hub, expiry: Expiry::default(), link });
            Current { connection, subscribers: 0, subscriptions: 0, grace_timer: None }
        }));
        drop(current);
        result
    }

    fn is_outdated(&self, connection: &Connection<T>, start: Start) -> bool {
        if matches!(start, Start::Once) {
            return false;
        }
        let restarts = self.mode.retention == Retention::NONE && !matches!(start, Start::At(_));
        matches!(*connection.link.lock(), Link::Cut)
            || connection.expiry.has_passed()
            || restarts && connection.hub.is_spent()
    }

    pub fn flux(self: &Arc<Self>, start: Start) -> Flux<T> {
        let this = self.clone();
        Flux::new(publisher(move |scope| this.attach(start, scope.context()))).boxed()
    }

    fn attach(self: Arc<Self>, start: Start, context: &Context) -> Member<T> {
        let (connection, reader, connects, _grace_timer) = self.with_current(start, |current| {
            current.subscribers += 1;
            current.subscriptions += 1;
            let connects = match start {
                Start::Manually | Start::Once => false,
                Start::At(count) => current.subscriptions >= count,
                Start::Counted { subscribers, .. } => current.subscribers >= subscribers,
            };
            (current.connection.clone(), current.connection.hub.subscribe(), connects, current.grace_timer.take())
        });
        let reader = reader.map_or_else(BoxSource::failed, BoxSource::new);
        let member = Member { reader, connector: self, connection, start, context: context.clone() };
        if connects && matches!(*member.connection.link.lock(), Link::Unconnected) {
            member.connector.start(&member.connection, context);
        }
        member
    }

    pub fn connect(&self, context: &Context) -> Disposable {
        self.start(&self.with_current(Start::Manually, |current| current.connection.clone()), context)
    }

    /// Subscribes upstream, unless this connection has.
    fn start(&self, connection: &Arc<Connection<T>>, context: &Context) -> Disposable {
        let mut link = connection.link.lock();
        let handle = match &*link {
            Link::Connected(handle, _) => return handle.clone(),
            Link::Unconnected => Disposable(Task::new(CutOnDrop(Arc::downgrade(connection)))),
            Link::Ended | Link::Cut => {
                let handle = Disposable(Task::new(CutOnDrop::<T>(Weak::new())));
                handle.dispose();
                return handle;
            }
        };
        *link = Link::Connected(handle.clone(), None);
        drop(link);
        let upstream = self.upstream.clone();
        let upstream =
            self.lifetime.iter().fold(upstream, |upstream, lifetime| lifetime(upstream, connection.expiry.clone()));
        let (pump, guard) = (pump(upstream, connection.hub.clone()), CutGuard(connection.clone()));
        let running = end::subscribe(pump, context, drop, move |end| guard.0.close(Some(end)));
        let mut link = connection.link.lock();
        if let Link::Connected(_, slot) = &mut *link {
            *slot = Some(running);
        } else {
            drop(link);
            running.dispose();
        }
        handle
    }

    /// Cuts the connection if it is still the current one, and still has no subscriber.
    fn cut_if_unused(&self, connection: &Arc<Connection<T>>, keeps_result: bool) {
        let keeps = || keeps_result && connection.hub.is_spent();
        let unused = self
            .current
            .lock()
            .take_if(|now| Arc::ptr_eq(&now.connection, connection) && now.subscribers == 0 && !keeps());
        if unused.is_some() {
            connection.close(None);
        }
    }
}

/// Each subscriber holds the connector, so none is left.
impl<T> Drop for Connector<T> {
    fn drop(&mut self) {
        self.current.get_mut().iter().for_each(|current| current.connection.hub.mark_unreachable());
    }
}

impl<T> Connection<T> {
    /// Ends with the upstream's `end`, or without one is cut.
    fn close(&self, end: Option<Result<()>>) {
        let mut link = self.link.lock();
        if !matches!(*link, Link::Connected(..)) {
            return;
        }
        let previous = std::mem::replace(&mut *link, if end.is_some() { Link::Ended } else { Link::Cut });
        drop(link);
        match end {
            Some(end) => _ = self.hub.try_end(end),
            None => self.hub.abandon("the shared source was disconnected"),
        }
        if let Link::Connected(handle, running) = previous {
            running.iter().chain([&handle]).for_each(Disposable::dispose);
        }
    }
}

/// Cuts the connection if its task is dropped without an end, as when its runtime shuts down.
struct CutGuard<T>(Arc<Connection<T>>);

impl<T> Drop for CutGuard<T> {
    fn drop(&mut self) {
        self.0.close(None);
    }
}

/// The job behind a connection's `Disposable`. It is never run, only cancelled.
struct CutOnDrop<T>(Weak<Connection<T>>);

impl<T: Send + 'static> Job for CutOnDrop<T> {
    fn poll(self: Pin<&mut Self>, _: Turn<'_>) -> Poll<()> {
        Poll::Pending
    }

    fn fail(self: Pin<&mut Self>, _: Error) {}
}

impl<T> Drop for CutOnDrop<T> {
    fn drop(&mut self) {
        self.0.upgrade().into_iter().for_each(|connection| connection.close(None));
    }
}

/// A subscriber, counted.
struct Member<T: Send + 'static> {
    reader: BoxSource<T>,
    connector: Arc<Connector<T>>,
    connection: Arc<Connection<T>>,
    start: Start,
    context: Context,
}

impl<T: Send + 'static> Source for Member<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        Pin::new(&mut self.reader).poll_drain(turn, sink)
    }

    fn poll_progress(self: Pin<&mut Self>, _: Turn<'_>) {}
}

impl<T: Send + 'static> Drop for Member<T> {
    fn drop(&mut self) {
        let (connector, connection) = (self.connector.clone(), self.connection.clone());
        let with_own = |visit: &mut dyn FnMut(&mut Current<T>)| {
            let mut current = self.connector.current.lock();
            current
                .as_mut()
                .filter(|current| Arc::ptr_eq(&current.connection, &self.connection))
                .into_iter()
                .for_each(visit);
        };
        let mut was_last = false;
        with_own(&mut |current| {
            current.subscribers -= 1;
            was_last = current.subscribers == 0;
        });
        let Start::Counted { grace, keeps_result, .. } = self.start else { return };
        if was_last && grace.is_zero() {
            connector.cut_if_unused(&connection, keeps_result);
        } else if was_last {
            let cut = move |_| connector.cut_if_unused(&connection, keeps_result);
            let mut timer = Some(CancelOnDrop(end::subscribe(Mono::delay(grace).0, &self.context, cut, drop).0));
            with_own(&mut |current| std::mem::swap(&mut current.grace_timer, &mut timer));
        }
    }
}
