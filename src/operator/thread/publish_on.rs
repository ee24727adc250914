//! Starts a new segment on a scheduler.

use super::Child;
use super::head::Head;
use crate::channel::{Demand, Receiver, link};
use crate::plumbing::{BoxSource, Operator, Publisher, Scope, Source};
use crate::runtime::Target;

#[derive(Clone)]
pub struct PublishOn {
    pub target: Target,
    pub prefetch: usize,
}

impl PublishOn {
    pub const PREFETCH: usize = 256;
}

impl<T: Send + 'static> Operator<T> for PublishOn {
    type Out = T;
    type Source<S: Source<Item = T>> = Child<Head<Receiver<T>>>;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        let subscribe = |scope: &mut Scope<'_>| BoxSource::new(upstream.subscribe(scope));
        if self.target.is_immediate() {
            return Child::Boxed(subscribe(scope));
        }
        let (mut above, origin) = scope.above_cut();
        let receiver = link(subscribe(&mut above), Demand::of::<T, P>(self.prefetch));
        receiver.task().set_awaiter(scope.context().awaiter());
        if !above.any_placement().is_some_and(|placement| placement.admit(receiver.task())) {
            receiver.task().run_on(&*origin);
        }
        self.target.place(scope);
        Child::Fused(Head::new(receiver))
    }

    fn announce(&self, scope: &mut Scope<'_>) -> bool {
        if !self.target.is_immediate() {
            scope.above_cut();
        }
        self.target.place(scope)
    }
}
