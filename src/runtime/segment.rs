//! The placement that a [`Scope`] brings back from a chain.
//!
//! `publish_on` and `subscribe_on` give their segment a [`Placement`]; whoever consumes the segment then runs it there.

use super::{Executor, LocalExecutor, Placement};
use crate::plumbing::{Context, Scope};
use std::any::Any;
use std::sync::Arc;

#[derive(Clone, Default)]
struct Segment {
    /// With the placement's epoch when this scope last had a say in it.
    placement: Option<(Arc<Placement>, usize)>,
    origin: Option<Origin>,
    /// Counts the operators that have chosen a scheduler, or may do so later.
    choices: usize,
    /// Whether an operator downstream has already asked the upstream for its scheduler.
    is_announced: bool,
}

/// What runs the part above the first `publish_on`.
#[derive(Clone)]
enum Origin {
    SubscribedOn(Arc<dyn Executor>),
    Subscriber(Arc<LocalExecutor>),
}

impl Scope<'_> {
    #[inline]
    fn segment(&self) -> Option<&Segment> {
        self.segment.as_ref()?.downcast_ref()
    }

    fn segment_mut(&mut self) -> &mut Segment {
        let segment: &mut dyn Any = &mut **self.segment.get_or_insert_with(|| Box::new(Segment::default()));
        segment.downcast_mut().expect("only this module fills the field")
    }

    /// The placement, which has no executor yet if only a late subscription may choose one.
    #[inline]
    pub fn any_placement(&self) -> Option<&Arc<Placement>> {
        self.segment()?.placement.as_ref().map(|(placement, _)| placement)
    }

    /// The placement, if a scheduler has been chosen.
    #[inline]
    pub fn placement(&self) -> Option<&Arc<Placement>> {
        self.any_placement().filter(|placement| placement.is_chosen())
    }

    /// The executor of the nearest `subscribe_on` downstream.
    pub fn subscribed_on(&self) -> Option<&Arc<dyn Executor>> {
        if let Origin::SubscribedOn(executor) = self.segment()?.origin.as_ref()? { Some(executor) } else { None }
    }

    /// Whether the segment runs where blocking calls are expected.
    #[inline]
    pub fn may_block(&self) -> bool {
        self.any_placement().is_some_and(|placement| placement.is_for_blocking())
    }

    /// What the consumer of this chain must poll, besides its last segment.
    pub fn local_executor(&self) -> Option<&Arc<LocalExecutor>> {
        if let Origin::Subscriber(local) = self.segment()?.origin.as_ref()? { Some(local) } else { None }
    }

    /// Has this segment polled by `executor`.
    pub fn place_on(&mut self, executor: Arc<dyn Executor>) {
        let segment = self.segment_mut();
        segment.choices += 1;
        match &segment.placement {
            Some((placement, epoch)) => placement.move_to(executor, *epoch),
            None => segment.placement = Some((Placement::new(Some(executor)), 0)),
        }
    }

    /// Lets a late subscription move this segment, for a recipe that does not know its scheduler before then.
    pub fn place_later(&mut self) {
        let segment = self.segment_mut();
        segment.choices += 1;
        if segment.placement.is_none() {
            segment.placement = Some((Placement::new(None), 0));
            segment.origin.get_or_insert_with(|| Origin::Subscriber(Arc::default()));
        }
    }

    /// Calls `announce`, unless an operator downstream has. Asking again at each level would take quadratic time.
    pub fn announce_once(&mut self, announce: impl FnOnce(&mut Self)) {
        if !self.segment().is_some_and(|segment| segment.is_announced) {
            announce(self);
        }
    }

    /// Subscribes, and tells whether that placed the segment, or may do so later.
    #[inline]
    pub fn watch_placement<S>(&mut self, subscribe: impl FnOnce(&mut Self) -> S) -> (S, bool) {
        let choices = |scope: &Self| scope.segment().map_or(0, |segment| segment.choices);
        let before = choices(self);
        let source = subscribe(self);
        (source, choices(self) != before)
    }

    /// The scope of the segment above a `publish_on`, and what runs it if it gets no placement.
    pub fn above_cut(&mut self) -> (Self, Arc<dyn Executor>) {
        let origin = self.segment_mut().origin.get_or_insert_with(|| Origin::Subscriber(Arc::default())).clone();
        let executor = match &origin {
            Origin::SubscribedOn(executor) => executor.clone(),
            Origin::Subscriber(local) => local.clone(),
        };
        let mut above = Self::new(self.context());
        above.segment_mut().origin = Some(origin);
        (above, executor)
    }

    /// Prepares a restored scope for a new attempt, which brings the segment back from a migration.
    pub fn renew(&mut self) {
        if let Segment { placement: Some((placement, epoch)), origin, .. } = self.segment_mut() {
            *epoch = placement.come_back();
            // It is too late to hand anything to the subscriber.
            *origin = origin.take().or_else(|| placement.executor().map(Origin::SubscribedOn));
        }
    }

    /// Keeps this scope for a subscription that happens later in the same segment.
    #[inline]
    pub fn save(&self) -> SavedScope {
        SavedScope { context: self.context().clone(), segment: self.segment().cloned().map(Box::new) }
    }
}

/// A [`Scope`] that outlives the call to `subscribe`.
pub struct SavedScope {
    context: Context,
    segment: Option<Box<Segment>>,
}

impl SavedScope {
    /// Runs the unplaced part above a later `publish_on` on the segment's present executor.
    pub fn originating_here(mut self) -> Self {
        if let Some(segment) = &mut self.segment {
            let executor = segment.placement.as_ref().and_then(|(placement, _)| placement.executor());
            segment.origin = executor.map(Origin::SubscribedOn);
        }
        self
    }

    /// Notes that the upstream has been asked for its scheduler.
    pub fn announced(mut self) -> Self {
        self.segment.get_or_insert_default().is_announced = true;
        self
    }

    /// The scope as it was saved. It cannot undo a migration that has happened since.
    pub fn restore(&self) -> Scope<'_> {
        let mut scope = Scope::new(&self.context);
        scope.segment = self.segment.clone().map(|segment| segment as _);
        scope
    }
}
