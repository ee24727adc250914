//! The primitives behind all state that threads share. The library's unit tests are loom models, and get loom's.

#[cfg(test)]
use {crate::models as locks, loom::sync::atomic};
#[cfg(not(test))]
use {parking_lot as locks, std::sync::atomic};

#[cfg(test)]
pub use crate::models::AtomicWaker;
pub use atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};
#[cfg(not(test))]
pub use futures_util::task::AtomicWaker;
pub use locks::MutexGuard;

/// parking_lot's mutex, which backs off under contention where the standard one makes system calls.
///
/// It has no poisoning: panics are turned into errors elsewhere, and leave no state half-written.
#[derive(Default)]
pub struct Mutex<T>(locks::Mutex<T>);

impl<T> Mutex<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(locks::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock()
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    #[inline]
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

/// Lets a recipe, which must be `Sync`, hold a value that is only `Send`.
impl<T: Clone> Clone for Mutex<T> {
    fn clone(&self) -> Self {
        Self::new(self.lock().clone())
    }
}
