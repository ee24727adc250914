//! From rails back to one stream.

use super::{Assignment, ParallelFlux, Plan};
use crate::error::Error;
use crate::flux::GroupedFlux;
use crate::operator::batch::Group;
use crate::operator::end::{self, Disposable};
use crate::operator::source::one_shot;
use crate::operator::thread::{Child, Policy};
use crate::plumbing::{Context, Flux, Mono, Scope, Shareable};
use std::cmp::Ordering;
use std::convert::identity;
use std::iter::once_with;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, OnceLock};

/// # Joining the rails
///
/// An error of a rail cancels the others. An error of the source reaches every rail after its items, and is
/// passed on once they have all ended, unless each has recovered from it.
impl<T: Send + 'static> ParallelFlux<T> {
    fn join(
        self,
        assignment: Assignment,
        combine: impl Fn(Vec<Flux<T>>) -> Flux<T> + Send + Sync + 'static,
    ) -> Flux<T> {
        let subscribe = move || {
            let Plan { feeder, source_has_failed, rails } = (self.plan)(assignment);
            let first_error = Arc::new(OnceLock::new());
            let (kept, delayed) =
                (first_error.clone(), move || first_error.get().cloned().map_or_else(Flux::empty, Flux::error));
            let is_delayed = move |error: &Error| {
                source_has_failed.load(Acquire) && {
                    kept.get_or_init(|| error.clone());
                    true
                }
            };
            let rails = rails.into_iter().map(|rail| rail.on_error_complete_if(is_delayed.clone()).boxed());
            let feeder = feeder.then_many(Flux::empty()).boxed();
            Flux::merge([feeder, combine(rails.collect())]).concat_with(Flux::defer(delayed))
        };
        Flux::defer(subscribe).boxed()
    }

    /// Emits the items of all rails as they come.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).parallel().sequential().count().block()?, 3);
    /// # ok(())
    /// ```
    pub fn sequential(self) -> Flux<T> {
        self.join(Assignment::FirstFree, |rails| Flux::merge(rails).boxed())
    }

    /// Merges rails that are each in the order of `compare` into one stream in that order. The rails get their items in
    /// turn, and an item comes out once every rail has a later one or has ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let squares = Flux::range(1, 4).parallel().run_on(Scheduler::parallel()).map(|n| n * n);
    /// assert_eq!(squares.ordered_by(Ord::cmp).collect_list().block()?, [1, 4, 9, 16]);
    /// # ok(())
    /// ```
    #[doc(alias("ordered"))]
    pub fn ordered_by(self, compare: impl FnMut(&T, &T) -> Ordering + Shareable) -> Flux<T> {
        self.join(Assignment::InTurn, move |rails| Flux::merge_comparing_by(rails, compare.clone()))
    }

    /// Sorts each rail when it has completed, and merges them.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([3, 1, 2]).parallel().sorted_by(Ord::cmp).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    #[doc(alias("sorted"))]
    pub fn sorted_by(self, compare: impl FnMut(&T, &T) -> Ordering + Shareable) -> Flux<T> {
        self.collect_sorted_list_by(compare).flat_map_iter(|items| items).boxed()
    }

    /// All items in the order of `compare`; each rail sorts its own.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_iter([3, 1, 2]).parallel().collect_sorted_list_by(Ord::cmp).block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    pub fn collect_sorted_list_by(self, compare: impl FnMut(&T, &T) -> Ordering + Shareable) -> Mono<Vec<T>> {
        let on_rail = compare.clone();
        // The standard sort finds the sorted runs, and only merges them.
        let runs = self.transform_groups(|rail| rail.collect_sorted_list_by(on_rail)).sequential();
        runs.flat_map_iter(|run| run).collect_sorted_list_by(compare).boxed()
    }

    /// Reduces each rail, and then their results; empty if there is no item. `combine` must not depend on order.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).parallel().reduce(|a, b| a + b).block()?, 10);
    /// # ok(())
    /// ```
    pub fn reduce(self, combine: impl FnMut(T, T) -> T + Shareable) -> Mono<T> {
        let on_rail = combine.clone();
        self.transform_groups(|rail| rail.reduce(on_rail)).sequential().reduce(combine).boxed()
    }

    /// Drops the items, and gives `()` when all rails have completed.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::range(1, 4).parallel().then().block().is_ok());
    /// ```
    pub fn then(self) -> Mono<()> {
        self.transform_groups(Flux::then).sequential().then().boxed()
    }

    /// Emits each rail as a `Flux` whose key is its number. It completes at once; the source runs as a task of its
    /// own until every rail has ended or been dropped, and its error goes to each of them.
    ///
    /// ```
    /// # use monoflux::*;
    /// let counts = Flux::range(1, 4).parallel_rails(2).groups().flat_map(Flux::count);
    /// assert_eq!(counts.reduce(|a, b| a + b).block()?, 4);
    /// # ok(())
    /// ```
    pub fn groups(self) -> Flux<GroupedFlux<usize, T>> {
        let subscribe = move |context: &Context| {
            let Plan { feeder, rails, .. } = (self.plan)(Assignment::FirstFree);
            // A hot source is subscribed to now, but nothing is read before a rail is asked for.
            let context = context.outliving();
            let feeder = Child::subscribe(feeder.0, &mut Scope::new(&context), Policy::Inner(0)).into_boxed();
            let start = move || {
                end::subscribe(one_shot(feeder, identity), &context, drop, end::report_failure);
                rails.into_iter().enumerate().map(|(index, rail)| Group::flux(index, rail))
            };
            Flux::once_iter(once_with(start).flatten())
        };
        Flux::defer_contextual(subscribe).boxed()
    }

    /// Starts the rails, each of which calls its own clone of `on_next`; see [`Flux::subscribe`].
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::range(1, 3).parallel().run_on(Scheduler::parallel()).subscribe(move |n| send.send(n).unwrap());
    /// assert_eq!(seen.iter().sum::<i32>(), 6);
    /// ```
    #[track_caller]
    pub fn subscribe(self, on_next: impl FnMut(T) + Shareable) -> Disposable {
        self.map(on_next).then().subscribe(drop)
    }

    /// Like [`subscribe`](Self::subscribe), with callbacks that are called once for all rails together.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, completed) = std::sync::mpsc::channel();
    /// Flux::range(1, 3).parallel().subscribe_all(drop, drop, move || send.send(true).unwrap());
    /// assert!(completed.recv()?);
    /// # ok(())
    /// ```
    #[track_caller]
    pub fn subscribe_all(
        self,
        on_next: impl FnMut(T) + Shareable,
        on_error: impl FnOnce(Error) + Send + 'static,
        on_complete: impl FnOnce() + Send + 'static,
    ) -> Disposable {
        self.map(on_next).then().subscribe_all(drop, on_error, on_complete)
    }
}
