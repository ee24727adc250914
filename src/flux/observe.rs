use crate::error::Error;
use crate::operator::step::observe::{self, OnSubscribe};
use crate::operator::step::transform;
use crate::plumbing::{Flux, Publisher, Shareable, Signal, SignalType};
use std::fmt::Debug;
use std::panic::Location;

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

    /// Calls `f` before subscribing upstream, so of several the last in the chain runs first.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// let second = send.clone();
    /// Flux::just(1).do_first(move || second.send(2).unwrap()).do_first(move || send.send(1).unwrap()).block_last()?;
    /// assert_eq!(Vec::from_iter(seen), [1, 2]);
    /// # ok(())
    /// ```
    #[doc(alias("doFirst"))]
    pub fn do_first(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(OnSubscribe { f, before: true })
    }

    /// Calls `f` when the upstream has been subscribed to, before any item.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, subscribed) = std::sync::mpsc::channel();
    /// Flux::<i32>::never().do_on_subscribe(move || send.send(true).unwrap()).subscribe(drop);
    /// assert!(subscribed.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnSubscribe"))]
    pub fn do_on_subscribe(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(OnSubscribe { f, before: false })
    }

    /// Calls `f` with each signal before it goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Flux::just(1).do_on_each(move |signal| send.send(format!("{signal:?}")).unwrap()).block_last()?;
    /// assert_eq!(Vec::from_iter(seen), ["Next(1)", "Complete"]);
    /// # ok(())
    /// ```
    #[doc(alias("doOnEach"))]
    pub fn do_on_each(self, f: impl FnMut(Signal<&T>) + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_each(f))
    }

    /// Calls `f` with an error before it goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// let _ = Flux::<i32>::error("boom").do_on_error(move |error| send.send(error.to_string()).unwrap()).block_last();
    /// assert_eq!(seen.recv()?, "boom");
    /// # ok(())
    /// ```
    #[doc(alias("doOnError", "inspect_err"))]
    pub fn do_on_error(self, f: impl FnOnce(&Error) + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_error(f))
    }

    /// Calls `f` when the upstream completes.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, completed) = std::sync::mpsc::channel();
    /// Flux::just(1).do_on_complete(move || send.send(true).unwrap()).block_last()?;
    /// assert!(completed.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnComplete"))]
    pub fn do_on_complete(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_complete(f))
    }

    /// Calls `f` if the subscriber leaves before the upstream has ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, cancelled) = std::sync::mpsc::channel();
    /// Flux::range(1, 9).do_on_cancel(move || send.send(true).unwrap()).block_first()?;
    /// assert!(cancelled.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnCancel"))]
    pub fn do_on_cancel(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_drop(true, f))
    }

    /// Calls `f` when the upstream completes or fails, before that goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ended) = std::sync::mpsc::channel();
    /// let _ = Flux::<i32>::error("boom").do_on_terminate(move || send.send(true).unwrap()).block_last();
    /// assert!(ended.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnTerminate"))]
    pub fn do_on_terminate(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_terminate(f))
    }

    /// Calls `f` when the upstream has completed or failed and the next operator has let go of it. That is before
    /// the subscriber hears of the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ended) = std::sync::mpsc::channel();
    /// Flux::just(1).do_after_terminate(move || send.send(true).unwrap()).block_last()?;
    /// assert!(ended.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doAfterTerminate"))]
    pub fn do_after_terminate(self, f: impl FnOnce() + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(observe::on_drop(false, f))
    }

    /// Adds `label` and the source location of this call to any error that passes. Its kind and cause stay.
    ///
    /// ```
    /// # use monoflux::*;
    /// let error = Flux::<i32>::error("boom").checkpoint("load prices").block_last().unwrap_err();
    /// assert!(error.to_string().starts_with("boom\n  through checkpoint `load prices` at "));
    /// ```
    #[track_caller]
    pub fn checkpoint(self, label: &str) -> Flux<T, impl Publisher<T> + use<T, P>> {
        self.lift(transform::checkpoint(label.into(), Location::caller()))
    }
}
