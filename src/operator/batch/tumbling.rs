//! Cuts that leave at most one batch open.

use super::Batch;
use crate::operator::select::{Event, Handler, SelectState, Upstream, select_with};
use crate::plumbing::{Flux, Operator, PollContext, Shareable};
use std::time::Duration;

/// Where an item goes.
#[derive(Clone, Copy, PartialEq)]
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

struct Tumbler<B, F> {
    limits: Limits,
    size: usize,
    place_of: F,
    batch: Option<B>,
    opened: u64,
    last_length: usize,
}

impl<B, F> Tumbler<B, F> {
    fn open<T>(&mut self, state: &mut SelectState<B::Out, ()>) -> B
    where
        B: Batch<T>,
    {
        self.opened += 1;
        match self.limits.age {
            Some(age) if self.limits.always_open => state.restart_timer(age),
            Some(age) => state.set_timer(age),
            None => {}
        }
        B::open(self.opened, self.last_length, state.out())
    }

    fn cut<T>(&mut self, state: &mut SelectState<B::Out, ()>)
    where
        B: Batch<T>,
    {
        if let Some(batch) = self.batch.take() {
            self.last_length = batch.length();
            batch.close(state.out());
        }
        state.set_timer_at(None);
        if self.limits.always_open {
            self.batch = Some(self.open(state));
        }
    }

    /// Out of line, to keep the path of a gathered item short.
    #[cold]
    #[inline(never)]
    fn put<T>(&mut self, item: T, place: Place, state: &mut SelectState<B::Out, ()>)
    where
        B: Batch<T>,
    {
        if place == Place::First {
            self.cut(state);
        }
        if self.batch.is_none() {
            self.batch = Some(self.open(state));
        }
        let batch = self.batch.as_mut().expect("opened above");
        if place != Place::Separator {
            batch.push(item, state.out());
        }
        if matches!(place, Place::Last | Place::Separator) || batch.length() == self.size {
            self.cut(state);
        }
    }
}

impl<T, B: Batch<T>, F: FnMut(&T) -> Place + Send + 'static> Handler<T, B::Out, ()> for Tumbler<B, F> {
    /// The open batch, and the length from which its next item is its last.
    type Locals = (Option<B>, usize);

    fn on_event(&mut self, event: Event<T, ()>, state: &mut SelectState<B::Out, ()>) {
        match event {
            Event::Timer | Event::SideItem(..) => self.cut(state),
            _ => {
                self.limits.always_open = false;
                self.cut(state);
                state.complete();
            }
        }
    }

    #[inline(always)]
    fn take_locals(&mut self) -> Self::Locals {
        (self.batch.take(), self.size - 1)
    }

    #[inline(always)]
    fn restore_locals(&mut self, (batch, _): Self::Locals) {
        self.batch = batch;
    }

    #[inline(always)]
    fn on_item(
        &mut self,
        (batch, nearly_full): &mut Self::Locals,
        item: T,
        state: &mut SelectState<B::Out, ()>,
        cx: PollContext,
    ) -> bool {
        let place = (self.place_of)(&item);
        match batch {
            Some(open) if place == Place::Inside && open.length() < *nearly_full && open.has_room() => {
                open.push(item, state.out());
                false
            }
            _ => {
                state.begin_event(cx.stamp());
                self.batch = batch.take();
                self.put(item, place, state);
                *batch = self.batch.take();
                true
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
    select_with(upstream, move |state, _| {
        limits.boundary.take().into_iter().for_each(|boundary| state.watch(boundary));
        // Items count as having come when they are ready, so the next timed batch fills while the consumer is busy.
        (state.fills_ahead, state.upstream_first) = (limits.age.is_some(), true);
        let size = limits.size.unwrap_or(usize::MAX);
        let mut tumbler =
            Tumbler::<B, F> { limits, size, place_of: make_placer(), batch: None, opened: 0, last_length: 0 };
        tumbler.cut(state);
        tumbler
    })
}
