use crate::error::Error;
use crate::operator::once_ref;
use crate::operator::step::observe;
use crate::plumbing::{Mono, Publisher, Shareable, Signal, SignalType};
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

    /// Calls `f` before subscribing upstream.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, began) = std::sync::mpsc::channel();
    /// Mono::<i32>::never().do_first(move || send.send(true).unwrap()).subscribe(drop);
    /// assert!(began.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doFirst"))]
    pub fn do_first(self, f: impl FnOnce() + Shareable) -> Mono<T, impl Publisher<T>> {
        self.raw().do_first(f).assume_mono()
    }

    /// Calls `f` when the upstream has been subscribed to.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, subscribed) = std::sync::mpsc::channel();
    /// Mono::<i32>::never().do_on_subscribe(move || send.send(true).unwrap()).subscribe(drop);
    /// assert!(subscribed.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnSubscribe"))]
    pub fn do_on_subscribe(self, f: impl FnOnce() + Shareable) -> Mono<T, impl Publisher<T>> {
        self.raw().do_on_subscribe(f).assume_mono()
    }

    /// Calls `f` with the value, or with `None` on an empty completion.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Mono::<i32>::empty().do_on_success(move |value| send.send(value.copied()).unwrap()).block_optional()?;
    /// assert_eq!(seen.recv()?, None);
    /// # ok(())
    /// ```
    #[doc(alias("doOnSuccess"))]
    pub fn do_on_success(self, f: impl FnOnce(Option<&T>) + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::on_success(f))
    }

    /// Calls `f` with each signal: the value, if any, and the end.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// Mono::just(1).do_on_each(move |signal| send.send(format!("{signal:?}")).unwrap()).block()?;
    /// assert_eq!(Vec::from_iter(seen), ["Next(1)", "Complete"]);
    /// # ok(())
    /// ```
    #[doc(alias("doOnEach"))]
    pub fn do_on_each(self, f: impl FnMut(Signal<&T>) + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::on_each(f))
    }

    /// Calls `f` with an error before it goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, seen) = std::sync::mpsc::channel();
    /// let _ = Mono::<i32>::error("boom").do_on_error(move |error| send.send(error.to_string()).unwrap()).block();
    /// assert_eq!(seen.recv()?, "boom");
    /// # ok(())
    /// ```
    #[doc(alias("doOnError", "inspect_err"))]
    pub fn do_on_error(self, f: impl FnOnce(&Error) + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::on_error(f))
    }

    /// Calls `f` if the subscriber leaves before the upstream has ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, cancelled) = std::sync::mpsc::channel();
    /// Mono::<i32>::never().do_on_cancel(move || send.send(true).unwrap()).subscribe(drop).dispose();
    /// assert!(cancelled.recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnCancel"))]
    pub fn do_on_cancel(self, f: impl FnOnce() + Shareable) -> Mono<T, impl Publisher<T>> {
        self.raw().do_on_cancel(f).assume_mono()
    }

    /// Calls `f` when the upstream completes or fails, before that goes on.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ended) = std::sync::mpsc::channel();
    /// Mono::just(1).do_on_terminate(move || send.send(true).unwrap()).block()?;
    /// assert!(ended.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doOnTerminate"))]
    pub fn do_on_terminate(self, f: impl FnOnce() + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(observe::on_terminate(f))
    }

    /// Calls `f` when the upstream has ended and been let go of; see
    /// [`Flux::do_after_terminate`](crate::Flux::do_after_terminate).
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ended) = std::sync::mpsc::channel();
    /// Mono::just(1).do_after_terminate(move || send.send(true).unwrap()).block()?;
    /// assert!(ended.try_recv()?);
    /// # ok(())
    /// ```
    #[doc(alias("doAfterTerminate"))]
    pub fn do_after_terminate(self, f: impl FnOnce() + Shareable) -> Mono<T, impl Publisher<T>> {
        self.raw().do_after_terminate(f).assume_mono()
    }

    /// Adds `label` and the source location of this call to any error that passes. Its kind and cause stay.
    ///
    /// ```
    /// # use monoflux::*;
    /// let error = Mono::<i32>::error("boom").checkpoint("load user").block().unwrap_err();
    /// assert!(error.to_string().contains("checkpoint `load user` at "));
    /// ```
    #[track_caller]
    pub fn checkpoint(self, label: &str) -> Mono<T, impl Publisher<T> + use<T, P>> {
        self.raw().checkpoint(label).assume_mono()
    }
}
