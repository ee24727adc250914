//! Rules that watch signals and change none.

use super::{Flow, gate, stage};
use crate::protocol::{Operator, Shareable, Signal, SignalType};
use crate::scheduler::blocking::thread_name;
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
        self.f.take().into_iter().for_each(|f| f(self.ending));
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
