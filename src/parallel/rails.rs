//! Operators that each rail applies for itself, with its own clone of the closure.

use super::{ParallelFlux, Plan};
use crate::error::{BoxError, Error};
use crate::flux::GroupedFlux;
use crate::operator::batch::Group;
use crate::operator::flatten::PREFETCH;
use crate::operator::positive;
use crate::operator::step::transform;
use crate::operator::thread::{PublishOn, SubscribeOn};
#[cfg(doc)]
use crate::plumbing::Flux;
use crate::plumbing::{IntoFlux, Shareable, Signal};
use crate::runtime::{Scheduler, Target};
use std::fmt::Debug;
use std::panic::Location;
use std::sync::Arc;

/// # On each rail
impl<T: Send + 'static> ParallelFlux<T> {
    /// Applies any operators to each rail, whose key is its number from 0.
    ///
    /// ```
    /// # use monoflux::*;
    /// let rails = ParallelFlux::from_rails([Flux::range(1, 2), Flux::range(1, 5)]);
    /// assert_eq!(rails.transform_groups(Flux::count).sequential().collect_list().block()?, [2, 5]);
    /// # ok(())
    /// ```
    #[doc(alias("transformGroups"))]
    pub fn transform_groups<Q: IntoFlux>(
        self,
        f: impl FnOnce(GroupedFlux<usize, T>) -> Q + Shareable,
    ) -> ParallelFlux<Q::Item> {
        let plan = move |assignment| {
            let Plan { feeder, source_has_failed, rails } = (self.plan)(assignment);
            let apply = |(index, rail)| f.clone()(Group::flux(index, rail)).into_flux().boxed();
            Plan { feeder, source_has_failed, rails: rails.into_iter().enumerate().map(apply).collect() }
        };
        ParallelFlux { plan: Arc::new(plan), parallelism: self.parallelism, is_bare: false }
    }

    /// Runs what follows on `scheduler`, each rail as a subscription of its own.
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = |_| std::thread::current().name().map(String::from);
    /// let names = Flux::just(1).parallel().run_on(Scheduler::single()).map(thread).sequential();
    /// assert_eq!(names.block_first()?.as_deref(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("runOn"))]
    #[track_caller]
    pub fn run_on(self, scheduler: impl Into<Scheduler>) -> Self {
        let (target, is_bare) = (Target::here(scheduler), self.is_bare);
        self.transform_groups(move |rail| match is_bare {
            true => rail.lift(SubscribeOn(target)).boxed(),
            false => rail.lift(PublishOn { target, prefetch: PREFETCH }).boxed(),
        })
    }

    /// [`Flux::map`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).parallel().map(|n| n * 2).sequential().collect_list().block()?, [2]);
    /// # ok(())
    /// ```
    pub fn map<U: Send + 'static>(self, f: impl FnMut(T) -> U + Shareable) -> ParallelFlux<U> {
        self.transform_groups(|rail| rail.map(f))
    }

    /// [`Flux::try_map`] on each rail. The first error cancels the other rails.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert!(Flux::just("x").parallel().try_map(str::parse::<i32>).then().block().is_err());
    /// ```
    pub fn try_map<U: Send + 'static, E: Into<BoxError> + 'static>(
        self,
        f: impl FnMut(T) -> Result<U, E> + Shareable,
    ) -> ParallelFlux<U> {
        self.transform_groups(|rail| rail.try_map(f).boxed())
    }

    /// [`Flux::filter`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).parallel().filter(|n| *n == 2).sequential().collect_list().block()?, [2]);
    /// # ok(())
    /// ```
    pub fn filter(self, keep: impl FnMut(&T) -> bool + Shareable) -> Self {
        self.transform_groups(|rail| rail.filter(keep))
    }

    /// [`Flux::flat_map`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(2).parallel().flat_map(|n| Flux::range(1, n)).sequential().collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn flat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> ParallelFlux<Q::Item> {
        self.transform_groups(|rail| rail.flat_map(f))
    }

    /// [`Flux::flat_map_concurrent`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(2).parallel().flat_map_concurrent(4, Mono::just).sequential().collect_list().block()?, [2]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[track_caller]
    pub fn flat_map_concurrent<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> ParallelFlux<Q::Item> {
        let concurrency = positive("concurrency", concurrency);
        self.transform_groups(move |rail| rail.flat_map_concurrent(concurrency, f))
    }

    /// [`Flux::flat_map_delay_error`] on each rail: its errors wait for that rail's end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let call = |n| if n == 1 { Mono::error("one") } else { Mono::just(n) };
    /// assert_eq!(Flux::range(1, 2).parallel_rails(1).flat_map_delay_error(4, call).sequential().on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `concurrency` is zero.
    #[track_caller]
    pub fn flat_map_delay_error<Q: IntoFlux>(
        self,
        concurrency: usize,
        f: impl FnMut(T) -> Q + Shareable,
    ) -> ParallelFlux<Q::Item> {
        let concurrency = positive("concurrency", concurrency);
        self.transform_groups(move |rail| rail.flat_map_delay_error(concurrency, f))
    }

    /// [`Flux::concat_map`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(2).parallel().concat_map(|n| Flux::range(1, n)).sequential().collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn concat_map<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> ParallelFlux<Q::Item> {
        self.transform_groups(|rail| rail.concat_map(f))
    }

    /// [`Flux::concat_map_delay_error`] on each rail: its errors wait for that rail's end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let call = |n| if n == 1 { Mono::error("one") } else { Mono::just(n) };
    /// assert_eq!(Flux::range(1, 2).parallel_rails(1).concat_map_delay_error(call).sequential().on_error_return(-1).collect_list().block()?, [2, -1]);
    /// # ok(())
    /// ```
    pub fn concat_map_delay_error<Q: IntoFlux>(self, f: impl FnMut(T) -> Q + Shareable) -> ParallelFlux<Q::Item> {
        self.transform_groups(|rail| rail.concat_map_delay_error(f))
    }

    /// [`Flux::fold_with`] on each rail, which then has one item.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sums = Flux::range(1, 4).parallel_rails(2).fold_with(|| 0, |sum, n| sum + n);
    /// assert_eq!(sums.reduce(|a, b| a + b).block()?, 10);
    /// # ok(())
    /// ```
    pub fn fold_with<A: Send + 'static>(
        self,
        initial: impl FnOnce() -> A + Shareable,
        combine: impl FnMut(A, T) -> A + Shareable,
    ) -> ParallelFlux<A> {
        self.transform_groups(|rail| rail.fold_with(initial, combine))
    }

    /// [`Flux::collect_with`] on each rail, which then has one item.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).parallel_rails(2).collect_with(Vec::new, Vec::push).sequential().count().block()?, 2);
    /// # ok(())
    /// ```
    pub fn collect_with<C: Send + 'static>(
        self,
        initial: impl FnOnce() -> C + Shareable,
        add: impl FnMut(&mut C, T) + Shareable,
    ) -> ParallelFlux<C> {
        self.transform_groups(|rail| rail.collect_with(initial, add))
    }

    /// Calls `f` with this `ParallelFlux`, to keep a chain going.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).parallel().apply(ParallelFlux::sequential).collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn apply<R>(self, f: impl FnOnce(Self) -> R) -> R {
        f(self)
    }

    /// Applies a reusable run of operators.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).parallel().transform(|rails| rails.map(|n| -n)).sequential().collect_list().block()?, [-1]);
    /// # ok(())
    /// ```
    pub fn transform<U>(self, f: impl FnOnce(Self) -> ParallelFlux<U>) -> ParallelFlux<U> {
        f(self)
    }

    /// [`Flux::log`] on each rail, with its number after `label`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::just(1).parallel().log("rail").sequential().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn log(self, label: &str) -> Self
    where
        T: Debug,
    {
        let label = label.to_owned();
        self.transform_groups(move |rail| {
            let label = format!("{label} {}", rail.key());
            rail.log(&label)
        })
    }

    /// [`Flux::checkpoint`] on each rail.
    ///
    /// ```
    /// # use monoflux::*;
    /// let failing = Flux::just("x").parallel().try_map(str::parse::<i32>).checkpoint("parse");
    /// assert!(failing.then().block().unwrap_err().to_string().contains("`parse`"));
    /// ```
    #[track_caller]
    pub fn checkpoint(self, label: &str) -> Self {
        let (label, location) = (Arc::from(label), Location::caller());
        self.transform_groups(move |rail| rail.lift(transform::checkpoint(label, location)))
    }
}

macro_rules! hooks {
    ($($name:ident($($bound:tt)+), $arguments:literal, $source:literal;)+) => {
        /// # Observing each rail
        impl<T: Send + 'static> ParallelFlux<T> {$(
            #[doc = concat!("[`Flux::", stringify!($name), "`] on each rail.\n\n```\n# use monoflux::*;")]
            /// let (send, called) = std::sync::mpsc::channel();
            #[doc = concat!("let rails = ParallelFlux::from_rails([", $source, "]);")]
            #[doc = concat!("let rails = rails.", stringify!($name), "(move |", $arguments, "| send.send(true).unwrap());")]
            /// rails.subscribe_all(|_: i32| (), drop, || ()).dispose();
            /// assert_eq!(called.recv(), Ok(true));
            /// ```
            pub fn $name(self, f: impl $($bound)+ + Shareable) -> Self {
                self.transform_groups(|rail| rail.$name(f))
            }
        )+}
    };
}

hooks! {
    do_on_subscribe(FnOnce()), "", "Flux::never()";
    do_on_next(FnMut(&T)), "_", "Flux::just(1)";
    do_on_each(FnMut(Signal<&T>)), "_", "Flux::just(1)";
    do_on_error(FnOnce(&Error)), "_", "Flux::error(\"boom\")";
    do_on_complete(FnOnce()), "", "Flux::empty()";
    do_on_cancel(FnOnce()), "", "Flux::never()";
    do_on_terminate(FnOnce()), "", "Flux::empty()";
    do_after_terminate(FnOnce()), "", "Flux::empty()";
}
