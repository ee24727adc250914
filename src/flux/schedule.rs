use crate::operator::positive;
use crate::operator::thread::{CancelOn, PublishOn, SubscribeOn};
use crate::plumbing::{Flux, Lift, Publisher};
use crate::runtime::{Scheduler, Target};

/// # Threads
///
/// These take a `Scheduler` or a reference to one.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Runs everything *downstream* on `scheduler`, up to the next `publish_on`. The upstream stays where it was, and
    /// makes up to 256 items ahead.
    ///
    /// ```text
    /// source -- map(f) -- publish_on(a) -- map(g) -- subscriber
    /// '----- caller -----'             '------- a -------'
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = |_| std::thread::current().name().map(String::from);
    /// let name = Flux::just(1).publish_on(Scheduler::single()).map(thread).block_first()?;
    /// assert_eq!(name.as_deref(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("publishOn", "observeOn", "observe_on"))]
    #[track_caller]
    pub fn publish_on(self, scheduler: impl Into<Scheduler>) -> Flux<T, Lift<P, PublishOn, T>> {
        self.publish_on_with_prefetch(scheduler, PublishOn::PREFETCH)
    }

    /// Like [`publish_on`](Self::publish_on), with the upstream at most `prefetch` items ahead, and never over 4,096.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 3).publish_on_with_prefetch(Scheduler::single(), 1).collect_list().block()?, [1, 2, 3]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `prefetch` is zero.
    #[track_caller]
    pub fn publish_on_with_prefetch(
        self,
        scheduler: impl Into<Scheduler>,
        prefetch: usize,
    ) -> Flux<T, Lift<P, PublishOn, T>> {
        self.lift(PublishOn { target: Target::here(scheduler), prefetch: positive("prefetch", prefetch) })
    }

    /// Subscribes on `scheduler`, and so runs the source there, and everything below it up to the first `publish_on`.
    /// Of several, the one nearest the source wins.
    ///
    /// ```text
    /// source -- map(f) -- subscribe_on(a) -- map(g) -- subscriber
    /// '--------------------------- a ---------------------------'
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = |_| std::thread::current().name().map(String::from);
    /// let name = Flux::just(1).map(thread).subscribe_on(Scheduler::single()).block_first()?;
    /// assert_eq!(name.as_deref(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("subscribeOn"))]
    #[track_caller]
    pub fn subscribe_on(self, scheduler: impl Into<Scheduler>) -> Flux<T, Lift<P, SubscribeOn, T>> {
        self.lift(SubscribeOn(Target::here(scheduler)))
    }

    /// Drops the upstream on `scheduler` if it is cancelled, for a source whose cleanup blocks.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, thread) = std::sync::mpsc::channel();
    /// let source = Flux::range(1, 9).do_on_cancel(move || send.send(std::thread::current()).unwrap());
    /// source.cancel_on(Scheduler::single()).block_first()?;
    /// assert_eq!(thread.recv()?.name(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("cancelOn", "unsubscribeOn"))]
    pub fn cancel_on(self, scheduler: impl Into<Scheduler>) -> Flux<T, Lift<P, CancelOn, T>> {
        self.lift(CancelOn(scheduler.into()))
    }
}
