//! Rules that watch signals and change none.

use super::{Flow, gate, stage};
use crate::error::Error;
use crate::plumbing::{Operator, Publisher, Scope, Shareable, Signal, SignalType, Source, run_cleanup};
use crate::runtime::blocking::thread_name;
use std::fmt::{Arguments, Debug};
use std::sync::Arc;

#[inline]
pub fn on_next<T: Send + 'static>(mut f: impl FnMut(&T) + Shareable) -> impl Operator<T, Out = T> {
    stage(move |_| {
        move |item| {
            f(&item);
            Ok(Some(item))
        }
    })
}

/// Calls its closure when dropped, which is after the upstream is.
struct Finally<F: FnOnce(SignalType)> {
    f: Option<F>,
    ending: SignalType,
}

impl<F: FnOnce(SignalType)> Finally<F> {
    fn new(f: F) -> Self {
        Self { f: Some(f), ending: SignalType::Cancel }
    }

    #[inline]
    fn pass<T>(&mut self, signal: Signal<T>) -> Flow<T> {
        match signal {
            Signal::Next(_) => {}
            Signal::Complete => self.ending = SignalType::Complete,
            Signal::Error(_) => self.ending = SignalType::Error,
        }
        signal.or_end(Flow::Emit)
    }
}

impl<F: FnOnce(SignalType)> Drop for Finally<F> {
    fn drop(&mut self) {
        if let Some(f) = self.f.take() {
            run_cleanup(|| f(self.ending));
        }
    }
}

pub fn finally<T: Send + 'static>(f: impl FnOnce(SignalType) + Shareable) -> impl Operator<T, Out = T> {
    gate(move |_| {
        let mut finally = Finally::new(f);
        move |signal| finally.pass(signal)
    })
}

pub fn log<T: Debug + Send + 'static>(label: Arc<str>) -> impl Operator<T, Out = T> {
    let write = move |event: Arguments<'_>| tracing::info!(target: "monoflux", "[{}] {label}: {event}", thread_name());
    gate(move |_| {
        write(format_args!("subscribe"));
        let write_cancel = write.clone();
        let mut finally = Finally::new(move |ending| {
            if ending == SignalType::Cancel {
                write_cancel(format_args!("cancel"));
            }
        });
        move |signal| {
            match &signal {
                Signal::Next(item) => write(format_args!("next({item:?})")),
                Signal::Complete => write(format_args!("complete")),
                Signal::Error(error) => write(format_args!("error({error})")),
            }
            finally.pass(signal)
        }
    })
}

/// Shows `f` each signal.
pub fn on_each<T: Send + 'static>(mut f: impl FnMut(Signal<&T>) + Shareable) -> impl Operator<T, Out = T> {
    gate(move |_| {
        move |signal: Signal<T>| {
            f(signal.as_ref());
            signal.or_end(Flow::Emit)
        }
    })
}

/// Calls `f` with the end, before that goes on.
pub fn on_end<T: Send + 'static>(f: impl FnOnce(Option<&Error>) + Shareable) -> impl Operator<T, Out = T> {
    let mut f = Some(f);
    on_each(move |signal| match (f.take_if(|_| !matches!(signal, Signal::Next(_))), &signal) {
        (Some(f), Signal::Error(error)) => f(Some(error)),
        (Some(f), _) => f(None),
        (None, _) => {}
    })
}

pub fn on_error<T: Send + 'static>(f: impl FnOnce(&Error) + Shareable) -> impl Operator<T, Out = T> {
    on_end(move |error| {
        if let Some(error) = error {
            f(error)
        }
    })
}

pub fn on_complete<T: Send + 'static>(f: impl FnOnce() + Shareable) -> impl Operator<T, Out = T> {
    on_end(move |error| {
        if error.is_none() {
            f()
        }
    })
}

pub fn on_terminate<T: Send + 'static>(f: impl FnOnce() + Shareable) -> impl Operator<T, Out = T> {
    on_end(move |_| f())
}

/// Calls `f` with a `Mono`'s value, or when it completes without one.
pub fn on_success<T: Send + 'static>(f: impl FnOnce(Option<&T>) + Shareable) -> impl Operator<T, Out = T> {
    let mut f = Some(f);
    on_each(move |signal| match (f.take(), signal) {
        (Some(f), Signal::Next(value)) => f(Some(value)),
        (Some(f), Signal::Complete) => f(None),
        _ => {}
    })
}

/// Calls `f` when the subscription is dropped: if it was `cancelled`, or else if it was not.
pub fn on_drop<T: Send + 'static>(cancelled: bool, f: impl FnOnce() + Shareable) -> impl Operator<T, Out = T> {
    finally(move |ending| {
        if (ending == SignalType::Cancel) == cancelled {
            f()
        }
    })
}

/// Calls its closure just before subscribing upstream, or else just after.
#[derive(Clone)]
pub struct OnSubscribe<F> {
    pub f: F,
    pub before: bool,
}

impl<T: Send + 'static, F: FnOnce() + Shareable> Operator<T> for OnSubscribe<F> {
    type Out = T;
    type Source<S: Source<Item = T>> = S;

    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> P::Source {
        let mut f = Some(self.f);
        f.take_if(|_| self.before).into_iter().for_each(|f| f());
        let source = upstream.subscribe(scope);
        f.into_iter().for_each(|f| f());
        source
    }
}
