use crate::operator::step::observe;
use crate::protocol::{Flux, Publisher, Shareable, SignalType};
use std::fmt::Debug;

/// # Observing
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Calls `f` with each item before it goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::range(1, 2).do_on_next(move |n| send.send(*n).unwrap()).block_last()?;
    /// assert_eq!(Vec::from_iter(seen), [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("doOnNext", "inspect", "tap"))]
    #[inline]
    pub fn do_on_next(self, f: impl FnMut(&T) + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_next(f))
    }

    /// Calls `f` exactly once, when the upstream has completed, failed or been cancelled, and has been dropped.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ending) = std::sync::mpsc::channel();
    /// Flux::range(1, 9).do_finally(move |how| send.send(how).unwrap()).block_first()?;
    /// assert_eq!(ending.recv()?, SignalType::Cancel);
    /// # ok(())
    /// ```
    #[doc(alias("doFinally", "finalize"))]
    pub fn do_finally(self, f: impl FnOnce(SignalType) + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::finally(f))
    }

    /// Logs each signal and its thread's name through `tracing`, at level INFO with the target `monoflux`.
    ///
    /// ```
    /// # use monoflux::*;
    /// // [main] numbers: subscribe
    /// // [main] numbers: next(1)
    /// // [main] numbers: complete
    /// assert_eq!(Flux::just(1).log("numbers").collect_list().block()?, [1]);
    /// # ok(())
    /// ```
    pub fn log(self, label: &str) -> Flux<T, impl Publisher<T> + use<T, P>>
    where
        T: Debug,
    {
        self.lift(observe::log(label.into()))
    }
}
