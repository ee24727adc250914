//! A `Flux` split into rails that work side by side.

mod join;
mod rails;
mod share_out;

use crate::operator::positive;
use crate::plumbing::{Flux, IntoFlux, Publisher};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A `Flux` split into *rails*, each of which takes the next items as it becomes free. Order is kept only within a
/// rail. Nothing runs in parallel before [`run_on`](Self::run_on).
///
/// ```
/// # use monoflux::*;
/// let squares = Flux::range(1_u64, 100).parallel().run_on(Scheduler::parallel()).map(|n| n * n);
/// assert_eq!(squares.reduce(|a, b| a + b).block()?, 338_350);
/// # ok(())
/// ```
#[must_use = "a ParallelFlux does nothing until it is subscribed to"]
pub struct ParallelFlux<T> {
    plan: Arc<dyn Fn(Assignment) -> Plan<T> + Send + Sync>,
    parallelism: usize,
    /// Whether the rails do nothing yet but take items, and so can move to a scheduler as they are.
    is_bare: bool,
}

/// The parts of one subscription.
struct Plan<T> {
    /// Runs the source, and emits nothing. The source's error goes to the rails.
    feeder: Flux<()>,
    source_has_failed: Arc<AtomicBool>,
    rails: Vec<Flux<T>>,
}

/// Which rail gets an item.
#[derive(Clone, Copy, PartialEq)]
enum Assignment {
    FirstFree,
    /// Each that is not full in turn, for a consumer that waits until every rail has an item.
    InTurn,
}

/// # Rails
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Splits into a rail for each core.
    ///
    /// ```
    /// # use monoflux::*;
    /// let doubled = Flux::range(1, 4).parallel().run_on(Scheduler::parallel()).map(|n| n * 2).sequential();
    /// assert_eq!(doubled.collect_sorted_list().block()?, [2, 4, 6, 8]);
    /// # ok(())
    /// ```
    #[doc(alias("par_bridge"))]
    pub fn parallel(self) -> ParallelFlux<T> {
        self.parallel_rails(crate::runtime::cores())
    }

    /// Splits into `rails` rails. The upstream stays where it was, and makes up to 256 items ahead for each.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 4).parallel_rails(3).parallelism(), 3);
    /// ```
    ///
    /// # Panics
    ///
    /// If `rails` is zero.
    #[track_caller]
    pub fn parallel_rails(self, rails: usize) -> ParallelFlux<T> {
        ParallelFlux::from_flux(self, rails)
    }
}

impl<T: Send + 'static> ParallelFlux<T> {
    /// [`Flux::parallel_rails`] for a `Flux` or a `Mono`.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(ParallelFlux::from_flux(Mono::just(1), 2).sequential().collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `rails` is zero.
    #[track_caller]
    pub fn from_flux(source: impl IntoFlux<Item = T>, rails: usize) -> Self {
        let (source, parallelism) = (source.into_flux().boxed(), positive("rails", rails));
        Self {
            plan: Arc::new(move |assignment| share_out::plan(source.clone(), parallelism, assignment)),
            parallelism,
            is_bare: true,
        }
    }

    /// Makes a rail of each source.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(ParallelFlux::from_rails([Flux::just(1), Flux::just(2)]).sequential().collect_list().block()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn from_rails(sources: impl IntoIterator<Item: IntoFlux<Item = T>>) -> Self {
        let rails: Vec<_> = sources.into_iter().map(|source| source.into_flux().boxed()).collect();
        Self {
            parallelism: rails.len(),
            plan: Arc::new(move |_| Plan {
                feeder: Flux::empty(),
                source_has_failed: Arc::default(),
                rails: rails.clone(),
            }),
            is_bare: false,
        }
    }

    /// The number of rails.
    pub fn parallelism(&self) -> usize {
        self.parallelism
    }
}

impl<T> Clone for ParallelFlux<T> {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), ..*self }
    }
}

impl<T> fmt::Debug for ParallelFlux<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ParallelFlux<{}>({} rails)", std::any::type_name::<T>(), self.parallelism)
    }
}
