//! The primitives behind all state that threads share. The library's unit tests are loom models, and get loom's.

use std::sync::PoisonError;

#[cfg(test)]
use loom::sync as primitives;
#[cfg(not(test))]
use std::sync as primitives;

#[cfg(test)]
pub use crate::models::AtomicWaker;
#[cfg(not(test))]
pub use futures::task::AtomicWaker;
pub use primitives::MutexGuard;
pub use primitives::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};

/// A mutex without poisoning: panics are turned into errors elsewhere, and leave no state half-written.
#[derive(Default)]
pub struct Mutex<T>(primitives::Mutex<T>);

impl<T> Mutex<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(primitives::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets a recipe, which must be `Sync`, hold a value that is only `Send`.
impl<T: Clone> Clone for Mutex<T> {
    fn clone(&self) -> Self {
        Self::new(self.lock().clone())
    }
}
