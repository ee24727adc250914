//! Recipes over values that cannot be cloned.

use super::leaf;
use crate::error::{Error, ErrorKind};
use crate::operator::thread::Child;
use crate::plumbing::{BoxSource, Publisher, Shareable, Source};
use crate::sync::Mutex;
use std::ops::Deref;
use std::sync::Arc;

/// An `Arc` that allocates at its first clone. Most recipes made inside a `flat_map` are never cloned.
pub struct LazyArc<X>(Mutex<Option<Handle<X>>>);

pub enum Handle<X> {
    Sole(X),
    Shared(Arc<X>),
}

impl<X> LazyArc<X> {
    #[inline]
    pub fn new(value: X) -> Self {
        Self(Mutex::new(Some(Handle::Sole(value))))
    }

    #[inline]
    pub fn into_handle(self) -> Handle<X> {
        self.0.into_inner().expect("only `clone` takes the handle, and puts it back")
    }
}

impl<X> Clone for LazyArc<X> {
    fn clone(&self) -> Self {
        let mut handle = self.0.lock();
        let shared = handle.take().map(|handle| match handle {
            Handle::Sole(value) => Arc::new(value),
            Handle::Shared(shared) => shared,
        });
        *handle = shared.clone().map(Handle::Shared);
        Self(Mutex::new(shared.map(Handle::Shared)))
    }
}

impl<X> Deref for Handle<X> {
    type Target = X;

    #[inline]
    fn deref(&self) -> &X {
        match self {
            Self::Sole(value) => value,
            Self::Shared(shared) => shared,
        }
    }
}

/// A value that only one of its holders can take.
pub struct OneShot<X>(LazyArc<Mutex<Option<X>>>);

impl<X> OneShot<X> {
    #[inline]
    pub fn new(value: X) -> Self {
        Self(LazyArc::new(Mutex::new(Some(value))))
    }

    /// Starts a source from the value for the first subscriber, and gives any other an error.
    #[inline]
    pub fn start<S: Source>(self, start: impl FnOnce(X) -> S) -> Child<S> {
        let value = match self.0.into_handle() {
            Handle::Sole(slot) => slot.into_inner(),
            Handle::Shared(slot) => slot.lock().take(),
        };
        value.map(start).map_or_else(|| Child::Boxed(BoxSource::failed(already_consumed())), Child::Fused)
    }
}

impl<X> Clone for OneShot<X> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// The recipe of [`OneShot::start`].
#[inline]
pub fn one_shot<X: Send + 'static, S: Source>(
    value: X,
    start: impl FnOnce(X) -> S + Shareable,
) -> impl Publisher<S::Item> {
    let value = OneShot::new(value);
    leaf(move |_| value.start(start))
}

#[cold]
fn already_consumed() -> Error {
    let why =
        "this source can be subscribed to only once; build it inside `defer` to get a new one for each subscriber";
    Error::of_kind(ErrorKind::AlreadyConsumed, why)
}
