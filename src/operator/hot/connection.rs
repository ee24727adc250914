//! One subscription to an upstream, shared through a hub: the engine of `publish`, `replay`, `share` and `cache`.
//!
//! The upstream is read by a [`Pump`], so it depends on no one subscriber's polling.

use super::pump::{Pump, Startup};
use super::{Expiry, Lifetime};
use crate::channel::{Hub, HubReader, Mode, Retention};
use crate::error::{Error, Result};
use crate::operator::end::{self, CancelOnDrop, Disposable};
use crate::operator::source::leaf;
use crate::plumbing::{BoxSource, Consumer, Context, Flux, Hint, Mono, Note, PollContext, Scope, Source, Stop};
use crate::runtime::{Job, Task};
use crate::sync::Mutex;
use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Poll, ready};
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
    pump: Arc<Pump<T>>,
    expiry: Expiry,
    link: Mutex<Link>,
}

enum Link {
    Unconnected,
    /// With the handle that users get.
    Connected(Disposable),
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
            let connection =
                Arc::new(Connection { pump: Pump::new(hub.clone()), hub, expiry: Expiry::default(), link });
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
        Flux::new(leaf(move |scope| this.attach(start, scope))).boxed()
    }

    fn attach(self: Arc<Self>, start: Start, scope: &Scope<'_>) -> BoxSource<T> {
        let (connection, reader, connects, _grace_timer) = self.with_current(start, |current| {
            current.subscribers += 1;
            current.subscriptions += 1;
            let connects = match start {
                Start::Manually | Start::Once => false,
                Start::At(count) => current.subscriptions >= count,
                Start::Counted { subscribers, .. } => current.subscribers >= subscribers,
            };
            (
                current.connection.clone(),
                current.connection.hub.subscribe(scope.context().needs_stamps()),
                connects,
                current.grace_timer.take(),
            )
        });
        let context = &scope.context().without_inherited();
        let mut reader = reader.expect("a multicast hub takes any number of subscribers");
        reader.join(scope);
        if reader.is_stamped() {
            connection.pump.require_stamps();
        }
        // Another input of the same pipeline may be about to subscribe too.
        let startup = if reader.is_stamped() { Startup::AtFirstPoll } else { Startup::FirstItem };
        let member = Member { reader: Some(reader), connector: self, connection, start, context: context.clone() };
        if connects && matches!(*member.connection.link.lock(), Link::Unconnected) {
            member.connector.start(&member.connection, context, startup);
        }
        BoxSource::new(member)
    }

    pub fn connect(&self, context: &Context) -> Disposable {
        self.start(
            &self.with_current(Start::Manually, |current| current.connection.clone()),
            context,
            Startup::AllItems,
        )
    }

    /// Like `connect`, for subscribers that are about to be polled, and so can read the upstream themselves.
    pub fn connect_for_subscribers(&self, context: &Context) -> Disposable {
        let (connection, is_awaited) =
            self.with_current(Start::Once, |current| (current.connection.clone(), current.subscribers > 0));
        self.start(&connection, context, if is_awaited { Startup::FirstItem } else { Startup::AllItems })
    }

    /// Subscribes upstream, unless this connection has.
    fn start(&self, connection: &Arc<Connection<T>>, context: &Context, startup: Startup) -> Disposable {
        let mut link = connection.link.lock();
        let handle = match &*link {
            Link::Connected(handle) => return handle.clone(),
            Link::Unconnected => Disposable(Task::new(CutOnDrop(Arc::downgrade(connection)))),
            Link::Ended | Link::Cut => {
                let handle = Disposable(Task::new(CutOnDrop::<T>(Weak::new())));
                handle.dispose();
                return handle;
            }
        };
        *link = Link::Connected(handle.clone());
        drop(link);
        let upstream = self.upstream.clone();
        let upstream =
            self.lifetime.iter().fold(upstream, |upstream, lifetime| lifetime(upstream, connection.expiry.clone()));
        let guard = CutGuard(connection.clone());
        connection.pump.connect(upstream, context, startup, move || guard.0.close(Link::Ended));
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
            connection.close(Link::Cut);
        }
    }
}

/// Each subscriber holds the connector, so none is left.
impl<T> Drop for Connector<T> {
    fn drop(&mut self) {
        self.current.get_mut().iter().for_each(|current| current.connection.hub.mark_unreachable());
    }
}

impl<T: Send + 'static> Connection<T> {
    /// `how` is `Ended` or `Cut`.
    fn close(&self, how: Link) {
        let mut link = self.link.lock();
        if !matches!(*link, Link::Connected(_)) {
            return;
        }
        let is_cut = matches!(how, Link::Cut);
        let previous = std::mem::replace(&mut *link, how);
        drop(link);
        if is_cut {
            self.hub.abandon("the shared source was disconnected");
        }
        self.pump.close();
        if let Link::Connected(handle) = previous {
            handle.dispose();
        }
    }
}

/// Cuts the connection if its task is dropped without an end, as when its runtime shuts down.
struct CutGuard<T: Send + 'static>(Arc<Connection<T>>);

impl<T: Send + 'static> Drop for CutGuard<T> {
    fn drop(&mut self) {
        self.0.close(Link::Cut);
    }
}

/// The job behind a connection's `Disposable`. It is never run, only cancelled.
struct CutOnDrop<T: Send + 'static>(Weak<Connection<T>>);

impl<T: Send + 'static> Job for CutOnDrop<T> {
    fn poll(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<()> {
        Poll::Pending
    }

    fn fail(self: Pin<&mut Self>, _: Error) {}
}

impl<T: Send + 'static> Drop for CutOnDrop<T> {
    fn drop(&mut self) {
        self.0.upgrade().into_iter().for_each(|connection| connection.close(Link::Cut));
    }
}

/// A subscriber, counted.
struct Member<T: Send + 'static> {
    /// Taken only on drop.
    reader: Option<HubReader<T>>,
    connector: Arc<Connector<T>>,
    connection: Arc<Connection<T>>,
    start: Start,
    context: Context,
}

impl<T: Send + 'static> Source for Member<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let (reader, pump) = self.get_mut().parts(cx);
        loop {
            let is_pumping = !reader.has_signal() && ready!(pump.run_for_subscriber(cx));
            if is_pumping && !reader.has_signal() {
                continue;
            }
            // The reader would leave its waker after the last item, and be woken by its own next call of the pump.
            let mut is_paused = false;
            let mut emit = |item| {
                is_paused = consumer(item).is_break();
                if is_paused || is_pumping { Break(()) } else { Continue(()) }
            };
            match Pin::new(&mut *reader).poll_drain(cx, &mut emit) {
                Poll::Ready(Stop::Paused) if !is_paused => {}
                Poll::Pending if !cx.has_yielded() && pump.has_work() && !reader.has_signal() => {}
                polled => return polled,
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let (reader, pump) = self.get_mut().parts(cx);
        if !cx.has_hint(Hint::BetweenItems) {
            pump.run_in_background();
        }
        if pump.may_be_endless() {
            cx.note(Note::Unbounded);
        }
        Pin::new(reader).poll_progress(cx)
    }
}

impl<T: Send + 'static> Member<T> {
    fn parts(&mut self, cx: PollContext<'_>) -> (&mut HubReader<T>, &Arc<Pump<T>>) {
        let (reader, pump) = (self.reader.as_mut().expect("taken only on drop"), &self.connection.pump);
        if cx.has_hint(Hint::NeedsStamps) && !reader.is_stamped() {
            pump.require_stamps();
        }
        reader.follow_hints(cx);
        (reader, pump)
    }

    fn leave(&self) {
        let (connector, connection) = (self.connector.clone(), self.connection.clone());
        let with_own = |visit: &mut dyn FnMut(&mut Current<T>)| {
            let mut current = self.connector.current.lock();
            if let Some(current) = current.as_mut().filter(|current| Arc::ptr_eq(&current.connection, &self.connection))
            {
                visit(current);
            }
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

impl<T: Send + 'static> Drop for Member<T> {
    fn drop(&mut self) {
        self.leave();
        self.reader = None;
        // The others that are subscribed go on with the upstream themselves, in their order.
        match self.connection.hub.subscriber_count() {
            0 => self.connection.pump.run_in_background(),
            _ => self.connection.pump.pass_on(),
        }
    }
}
