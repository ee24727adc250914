//! What `subscribe` carries up a chain, and the placement that it brings back.
//!
//! A *segment* is a run of operators between two thread cuts, polled as one task. `publish_on` and `subscribe_on`
//! give their segment a [`Home`]; whoever consumes the segment then runs it there.

use super::{Caller, Context, Executor, Home};
use std::sync::Arc;

/// The subscriber's side of a segment that is being subscribed to.
pub struct Scope<'a> {
    context: &'a Context,
    /// Absent in most subscriptions, which so pay nothing for threads.
    place: Option<Box<Place>>,
    hot_sources: usize,
}

#[derive(Clone, Default)]
struct Place {
    /// With the home's epoch when this scope last had a say in it.
    home: Option<(Arc<Home>, usize)>,
    origin: Option<Origin>,
    placements: usize,
}

/// What runs the part above the first `publish_on`.
#[derive(Clone)]
enum Origin {
    SubscribedOn(Arc<dyn Executor>),
    Caller(Arc<Caller>),
}

impl<'a> Scope<'a> {
    #[inline]
    pub fn new(context: &'a Context) -> Self {
        Self { context, place: None, hot_sources: 0 }
    }

    #[inline]
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// Whether no operator has asked for a scheduler.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.place.is_none()
    }

    #[inline]
    pub fn home(&self) -> Option<&Arc<Home>> {
        self.place.as_ref()?.home.as_ref().map(|(home, _)| home)
    }

    /// The executor of the nearest `subscribe_on` downstream.
    pub fn subscribed_on(&self) -> Option<&Arc<dyn Executor>> {
        if let Origin::SubscribedOn(executor) = self.place.as_ref()?.origin.as_ref()? { Some(executor) } else { None }
    }

    /// Whether the segment runs where blocking calls are expected.
    pub fn may_block(&self) -> bool {
        self.home().is_some_and(|home| home.executor().is_for_blocking())
    }

    /// What the consumer of this chain must poll, besides its last segment.
    pub fn caller(&self) -> Option<&Arc<Caller>> {
        if let Origin::Caller(caller) = self.place.as_ref()?.origin.as_ref()? { Some(caller) } else { None }
    }

    /// Has this segment polled by `executor`.
    pub fn place_on(&mut self, executor: Arc<dyn Executor>) {
        let place = self.place.get_or_insert_default();
        place.placements += 1;
        match &place.home {
            Some((home, epoch)) => home.move_to(executor, *epoch),
            None => place.home = Some((Home::new(executor), 0)),
        }
    }

    /// Subscribes, and tells whether that placed the segment.
    #[inline]
    pub fn watch_placement<S>(&mut self, subscribe: impl FnOnce(&mut Self) -> S) -> (S, bool) {
        let placements = |scope: &Self| scope.place.as_ref().map_or(0, |place| place.placements);
        let before = placements(self);
        let source = subscribe(self);
        (source, placements(self) != before)
    }

    /// Subscribes in the same segment with another context.
    #[inline]
    pub fn with_context<S>(&mut self, context: &Context, subscribe: impl FnOnce(&mut Scope<'_>) -> S) -> S {
        let mut inner = Scope { context, place: self.place.take(), hot_sources: self.hot_sources };
        let source = subscribe(&mut inner);
        (self.place, self.hot_sources) = (inner.place, inner.hot_sources);
        source
    }

    /// Subscribes for an operator that compares the order or the times of signals.
    #[inline]
    pub fn with_stamps<S>(&mut self, subscribe: impl FnOnce(&mut Scope<'_>) -> S) -> S {
        self.with_context(&self.context.with_stamps(), subscribe)
    }

    /// How many hot sources have been subscribed to in this segment.
    pub fn hot_sources(&self) -> usize {
        self.hot_sources
    }

    pub fn add_hot_sources(&mut self, count: usize) {
        self.hot_sources += count;
    }

    /// The scope of the segment above a `publish_on`, and what runs it if it gets no home.
    pub fn above_cut(&mut self) -> (Self, Arc<dyn Executor>) {
        let place = self.place.get_or_insert_default();
        let origin = place.origin.get_or_insert_with(|| Origin::Caller(Arc::default())).clone();
        let executor = match &origin {
            Origin::SubscribedOn(executor) => executor.clone(),
            Origin::Caller(caller) => caller.clone(),
        };
        let place = Place { origin: Some(origin), ..Place::default() };
        (Self { context: self.context, place: Some(Box::new(place)), hot_sources: 0 }, executor)
    }

    /// Keeps this scope for a subscription that happens later in the same segment.
    pub fn save(&self) -> SavedScope {
        SavedScope { context: self.context.clone(), place: self.place.clone() }
    }
}

/// A [`Scope`] that outlives the call to `subscribe`.
pub struct SavedScope {
    context: Context,
    place: Option<Box<Place>>,
}

impl SavedScope {
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Whether the segment is a task with a home, which a late subscription can move.
    pub fn can_move(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.home.is_some())
    }

    /// Runs the unplaced part above a later `publish_on` on the segment's present executor.
    pub fn originating_here(mut self) -> Self {
        if let Some(place) = &mut self.place {
            place.origin = place.home.as_ref().map(|(home, _)| Origin::SubscribedOn(home.executor()));
        }
        self
    }

    /// The scope as it was saved. It cannot undo an evacuation that has happened since.
    pub fn restore(&self) -> Scope<'_> {
        Scope { context: &self.context, place: self.place.clone(), hot_sources: 0 }
    }

    /// The scope for a new attempt, which brings the segment back from an evacuation.
    pub fn renew(&self) -> Scope<'_> {
        let mut scope = self.restore();
        if let Some(Place { home: Some((home, epoch)), origin, .. }) = scope.place.as_deref_mut() {
            *epoch = home.come_back();
            // It is too late to hand anything to the caller.
            origin.get_or_insert_with(|| Origin::SubscribedOn(home.executor()));
        }
        scope
    }
}
