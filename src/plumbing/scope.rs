//! What `subscribe` carries up a chain.

use super::Context;
use std::any::Any;
use std::cell::Cell;

/// The subscriber's side of a *segment*: a run of operators between two thread cuts.
pub struct Scope<'a> {
    context: &'a Context,
    /// Where the segment runs, which only `runtime` looks into. Most subscriptions have none, and pay nothing for it.
    pub(crate) segment: Option<Box<dyn Any + Send>>,
    hot_sources: Cell<usize>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub fn new(context: &'a Context) -> Self {
        Self { context, segment: None, hot_sources: Cell::new(0) }
    }

    #[inline]
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// Whether no operator has asked for a scheduler, or may do so later.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.segment.is_none()
    }

    /// Subscribes in the same segment with another context.
    #[inline]
    pub fn with_context<S>(&mut self, context: &Context, subscribe: impl FnOnce(&mut Scope<'_>) -> S) -> S {
        let mut inner = Scope { context, segment: self.segment.take(), hot_sources: self.hot_sources.clone() };
        let source = subscribe(&mut inner);
        (self.segment, self.hot_sources) = (inner.segment, inner.hot_sources);
        source
    }

    /// Subscribes for an operator that compares the order or the times of signals.
    #[inline]
    pub fn with_stamps<S>(&mut self, subscribe: impl FnOnce(&mut Scope<'_>) -> S) -> S {
        self.with_context(&self.context.with_stamps(), subscribe)
    }

    /// How many hot sources have been subscribed to in this segment.
    pub fn hot_sources(&self) -> usize {
        self.hot_sources.get()
    }

    pub fn add_hot_sources(&self, count: usize) {
        self.hot_sources.set(self.hot_sources() + count);
    }
}
