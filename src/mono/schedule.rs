use crate::operator::step::Settled;
use crate::operator::thread::{CancelOn, PublishOn, SubscribeOn};
use crate::plumbing::{IntoFlux, Lift, Mono, Publisher};
use crate::runtime::{Scheduler, Target};

/// # Threads
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Runs everything *downstream* on `scheduler`; see [`Flux::publish_on`](crate::Flux::publish_on).
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = |_| std::thread::current().name().map(String::from);
    /// assert_eq!(Mono::just(1).publish_on(Scheduler::single()).map(thread).block()?.as_deref(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("publishOn", "observeOn"))]
    #[track_caller]
    pub fn publish_on(self, scheduler: impl Into<Scheduler>) -> Mono<T, Lift<Settled<P>, PublishOn, T>> {
        self.into_flux().publish_on(scheduler).assume_mono()
    }

    /// Runs the source on `scheduler`; see [`Flux::subscribe_on`](crate::Flux::subscribe_on).
    ///
    /// ```
    /// # use monoflux::*;
    /// let thread = Mono::from_fn(|| std::thread::current().name().map(String::from));
    /// let name = thread.subscribe_on(Scheduler::bounded_elastic()).block()?;
    /// assert!(name.is_some_and(|name| name.starts_with("bounded-elastic-")));
    /// # ok(())
    /// ```
    #[doc(alias("subscribeOn"))]
    #[track_caller]
    pub fn subscribe_on(self, scheduler: impl Into<Scheduler>) -> Mono<T, Lift<P, SubscribeOn, T>> {
        self.lift(SubscribeOn(Target::here(scheduler)))
    }

    /// Drops the upstream on `scheduler` if it is cancelled, for a source whose cleanup blocks.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, thread) = std::sync::mpsc::channel();
    /// let source = Mono::<i32>::never().do_on_cancel(move || send.send(std::thread::current()).unwrap());
    /// source.cancel_on(Scheduler::single()).subscribe(drop).dispose();
    /// assert_eq!(thread.recv()?.name(), Some("single-1"));
    /// # ok(())
    /// ```
    #[doc(alias("cancelOn"))]
    pub fn cancel_on(self, scheduler: impl Into<Scheduler>) -> Mono<T, Lift<P, CancelOn, T>> {
        self.lift(CancelOn(scheduler.into()))
    }
}
