//! Cuts that leave at most one batch open.

use super::Batch;
use crate::operator::conduct::{Desk, Event, Quiet, Upstream, conduct};
use crate::protocol::{Flux, Operator, Shareable};
use std::time::Duration;

/// Where an item goes.
#[derive(Clone, Copy)]
pub enum Place {
    Inside,
    /// In the open batch, which then closes.
    Last,
    /// In a new batch.
    First,
    /// Nowhere; the batch closes.
    Separator,
}

/// What closes a batch, besides its items.
#[derive(Clone, Default)]
pub struct Limits {
    size: Option<usize>,
    /// Counted from the batch's opening.
    age: Option<Duration>,
    boundary: Option<Flux<()>>,
    /// Whether a batch opens as soon as the last has closed, rather than at its first item.
    always_open: bool,
}

impl Limits {
    pub fn size(size: usize) -> Self {
        Self { size: Some(size), ..Self::default() }
    }

    pub fn period(period: Duration) -> Self {
        Self { age: Some(period), always_open: true, ..Self::default() }
    }

    pub fn size_or_age(size: usize, age: Duration, always_open: bool) -> Self {
        Self { size: Some(size), age: Some(age), always_open, boundary: None }
    }

    pub fn boundary(boundary: Flux<()>) -> Self {
        Self { boundary: Some(boundary), always_open: true, ..Self::default() }
    }
}

struct Tumbler<B> {
    limits: Limits,
    batch: Option<B>,
    opened: u64,
    /// Items in the open batch, or else in the last.
    length: usize,
}

impl<B> Tumbler<B> {
    /// Out of line, to keep the path of an item short.
    #[inline(never)]
    fn open<T>(&mut self, desk: &mut Desk<B::Out, ()>)
    where
        B: Batch<T>,
    {
        self.opened += 1;
        desk.upstream_was_read = !self.limits.always_open;
        match self.limits.age {
            Some(age) if self.limits.always_open => desk.restart_timer(age),
            Some(age) => desk.set_timer_soon(age),
            None => {}
        }
        self.batch = Some(B::open(self.opened, std::mem::take(&mut self.length), &mut desk.waiting));
    }

    fn cut<T>(&mut self, desk: &mut Desk<B::Out, ()>)
    where
        B: Batch<T>,
    {
        self.batch.take().into_iter().for_each(|batch| batch.close(&mut desk.waiting));
        desk.set_timer_at(None);
        if self.limits.always_open {
            self.open(desk);
        }
    }

    /// Handles any event but an item.
    fn react<T>(&mut self, event: Event<T, ()>, desk: &mut Desk<B::Out, ()>)
    where
        B: Batch<T>,
    {
        match event {
            // A slow consumer would otherwise find each window expired, and never get an item.
            Event::Timer if !desk.upstream_was_read => self.limits.age.into_iter().for_each(|age| desk.set_timer(age)),
            Event::Timer | Event::SideItem(..) => self.cut(desk),
            _ => {
                self.limits.always_open = false;
                self.cut(desk);
                desk.complete();
            }
        }
    }
}

#[inline]
pub fn by_limits<T: Send + 'static, B: Batch<T>>(limits: Limits) -> impl Operator<T, Out = B::Out> {
    tumble::<T, B, _>(limits, || |_: &T| Place::Inside)
}

/// Each item for which `test` gives `answer` goes to `place`.
pub fn by_match<T: Send + 'static, B: Batch<T>>(
    mut test: impl FnMut(&T) -> bool + Shareable,
    answer: bool,
    place: Place,
) -> impl Operator<T, Out = B::Out> {
    tumble::<T, B, _>(Limits::default(), move || {
        move |item: &T| if test(item) == answer { place } else { Place::Inside }
    })
}

pub fn by_key<T: Send + 'static, B: Batch<T>, K: PartialEq + Send + 'static>(
    mut key: impl FnMut(&T) -> K + Shareable,
) -> impl Operator<T, Out = B::Out> {
    tumble::<T, B, _>(Limits::default(), move || {
        let mut previous = None;
        move |item: &T| {
            let key = Some(key(item));
            if std::mem::replace(&mut previous, key) == previous { Place::Inside } else { Place::First }
        }
    })
}

#[inline]
fn tumble<T: Send + 'static, B: Batch<T>, F: FnMut(&T) -> Place + Send + 'static>(
    mut limits: Limits,
    make_placer: impl FnOnce() -> F + Shareable,
) -> impl Operator<T, Out = B::Out> {
    let upstream =
        if limits.age.is_some() || limits.boundary.is_some() { Upstream::Detached } else { Upstream::Inline };
    conduct(upstream, move |desk, _| {
        limits.boundary.take().into_iter().for_each(|boundary| _ = desk.watch(boundary));
        // Items count as having come when they are ready, so the next timed batch fills while the consumer is busy.
        desk.read_ahead = limits.age.is_some().into();
        let (mut place_of, size) = (make_placer(), limits.size.unwrap_or(usize::MAX));
        let mut tumbler = Tumbler::<B> { limits, batch: None, opened: 0, length: 0 };
        tumbler.cut(desk);
        #[inline(always)]
        move |event, desk: &mut Desk<B::Out, ()>| {
            let Event::Item(item) = event else {
                tumbler.react(event, desk);
                return Quiet(false);
            };
            let place = place_of(&item);
            if matches!(place, Place::First) {
                tumbler.cut(desk);
            }
            let was_open = tumbler.batch.is_some();
            if !was_open {
                tumbler.open(desk);
            }
            if let Some(batch) = tumbler.batch.as_mut().filter(|_| !matches!(place, Place::Separator)) {
                batch.push(item, &mut desk.waiting);
                tumbler.length += 1;
            }
            let closes = matches!(place, Place::Last | Place::Separator) || tumbler.length == size;
            if closes {
                tumbler.cut(desk);
            }
            Quiet(B::GATHERS && was_open && !closes && matches!(place, Place::Inside))
        }
    })
}
