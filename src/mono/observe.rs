use crate::operator::once_ref;
use crate::operator::step::observe;
use crate::protocol::{Mono, Publisher, Shareable, SignalType};
use std::fmt::Debug;

/// # Observing
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Calls `f` with the value before it goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Mono::just(1).do_on_next(move |n| send.send(*n).unwrap()).block()?;
    /// assert_eq!(seen.recv()?, 1);
    /// # ok(())
    /// ```
    #[doc(alias("doOnNext", "inspect"))]
    #[inline]
    pub fn do_on_next(self, f: impl FnOnce(&T) + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::on_next(once_ref(f)))
    }

    /// Calls `f` exactly once, when the upstream has completed, failed or been cancelled, and has been dropped.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ending) = std::sync::mpsc::channel();
    /// Mono::just(1).do_finally(move |how| send.send(how).unwrap()).block()?;
    /// assert_eq!(ending.recv()?, SignalType::Complete);
    /// # ok(())
    /// ```
    #[doc(alias("doFinally"))]
    pub fn do_finally(self, f: impl FnOnce(SignalType) + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::finally(f))
    }

    /// Logs each signal and its thread's name; see [`Flux::log`](crate::Flux::log).
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(1).log("answer").block()?, 1);
    /// # ok(())
    /// ```
    pub fn log(self, label: &str) -> Mono<T, impl Publisher<T> + use<T, P>>
    where
        T: Debug,
    {
        self.lift(observe::log(label.into()))
    }
}
