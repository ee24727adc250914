use super::{Empty, Many, One};
use crate::channel::{Hub, Mode, Retention, WhenFull};
use crate::operator::positive;
use std::time::Duration;

/// Makes sinks; see the [`sinks`](crate::sinks) module.
#[derive(Debug)]
#[doc(alias("Subject", "Processor"))]
pub enum Sinks {}

impl Sinks {
    /// A sink for one result.
    pub fn one<T: Clone + Send + 'static>() -> One<T> {
        One::new()
    }

    /// A sink for one signal without a value.
    pub fn empty() -> Empty {
        Empty(One::new())
    }

    /// The kinds of sink for many items. A capacity or a count of zero panics in each of them.
    pub fn many() -> ManySpec {
        ManySpec(())
    }
}

/// Who gets the items of a [`Many`].
#[derive(Clone, Copy, Debug)]
pub struct ManySpec(());

impl ManySpec {
    /// One subscriber, ever. Items need not be `Clone`; once it has left, emits fail with `Cancelled`.
    pub fn unicast(self) -> UnicastSpec {
        UnicastSpec(())
    }

    /// Any number of subscribers, who come and go, and each get the items from then on.
    pub fn multicast(self) -> MulticastSpec {
        MulticastSpec(())
    }

    /// Like [`multicast`](Self::multicast), but a new subscriber first gets earlier items.
    pub fn replay(self) -> ReplaySpec {
        ReplaySpec(())
    }
}

/// The buffer of a unicast sink.
#[derive(Clone, Copy, Debug)]
pub struct UnicastSpec(());

impl UnicastSpec {
    /// Holds up to exactly `capacity` items, before the subscriber comes too.
    #[track_caller]
    pub fn on_backpressure_buffer<T: Send + 'static>(self, capacity: usize) -> Many<T> {
        Many::new(Hub::unicast(Mode::buffered(positive("capacity", capacity))))
    }

    /// Holds items without bound.
    pub fn on_backpressure_buffer_unbounded<T: Send + 'static>(self) -> Many<T> {
        self.on_backpressure_buffer(usize::MAX)
    }

    /// Takes an item only if the subscriber is there and has taken the one before.
    pub fn on_backpressure_error<T: Send + 'static>(self) -> Many<T> {
        Many::new(Hub::unicast(Mode::direct(1, WhenFull::Refuse)))
    }
}

/// What a multicast sink does about a subscriber that is `capacity` items behind.
#[derive(Clone, Copy, Debug)]
pub struct MulticastSpec(());

impl MulticastSpec {
    /// Refuses the item. While nobody is subscribed, up to `capacity` items wait for the next subscriber, and so do
    /// those that the last one left unread.
    #[track_caller]
    pub fn on_backpressure_buffer<T: Clone + Send + 'static>(self, capacity: usize) -> Many<T> {
        Many::new(Hub::multicast(Mode::buffered(positive("capacity", capacity))))
    }

    /// Refuses the item, as it does while nobody is subscribed.
    #[track_caller]
    pub fn direct_all_or_nothing<T: Clone + Send + 'static>(self, capacity: usize) -> Many<T> {
        Many::new(Hub::multicast(Mode::direct(positive("capacity", capacity), WhenFull::Refuse)))
    }

    /// Lets that subscriber miss the item. It is refused only if nobody would get it.
    #[track_caller]
    pub fn direct_best_effort<T: Clone + Send + 'static>(self, capacity: usize) -> Many<T> {
        Many::new(Hub::multicast(Mode::direct(positive("capacity", capacity), WhenFull::Skip)))
    }
}

/// What a replay sink keeps. Unless that is everything or the latest item, it refuses an item while a subscriber is 256 behind.
#[derive(Clone, Copy, Debug)]
pub struct ReplaySpec(());

impl ReplaySpec {
    /// Every item, without bound.
    pub fn all<T: Clone + Send + 'static>(self) -> Many<T> {
        self.limit(usize::MAX)
    }

    /// The last item. It always takes a new one: a subscriber that is 256 items behind misses the oldest of those.
    pub fn latest<T: Clone + Send + 'static>(self) -> Many<T> {
        Many::new(Hub::multicast(Mode { when_full: WhenFull::Displace, ..Mode::replaying(Retention::last(1)) }))
    }

    /// The last item, which at first is `initial`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let level = Sinks::many().replay().latest_or("info");
    /// assert_eq!(level.as_flux().block_first()?, "info");
    /// # ok(())
    /// ```
    #[doc(alias("BehaviorSubject"))]
    pub fn latest_or<T: Clone + Send + 'static>(self, initial: T) -> Many<T> {
        let sink = self.latest();
        sink.try_emit_next(initial).expect("a new replay sink has room");
        sink
    }

    /// The last `count` items.
    #[track_caller]
    pub fn limit<T: Clone + Send + 'static>(self, count: usize) -> Many<T> {
        self.limit_size_and_age(count, Duration::MAX)
    }

    /// The items that are younger than `age`. Older ones are dropped at the next emit or subscription.
    pub fn limit_age<T: Clone + Send + 'static>(self, age: Duration) -> Many<T> {
        self.limit_size_and_age(usize::MAX, age)
    }

    /// The last `count` items, of those that are younger than `age`.
    #[track_caller]
    pub fn limit_size_and_age<T: Clone + Send + 'static>(self, count: usize, age: Duration) -> Many<T> {
        Many::new(Hub::multicast(Mode::replaying(Retention { count: positive("count", count), age })))
    }
}
