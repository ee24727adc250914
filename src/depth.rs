//! Keeping deeply nested pipelines from overflowing the stack.
//!
//! Fused operators nest only as deep as their types do. All other nesting goes through a box, a waker or the cause of an error, and each of
//! those is a [`Level`].

use std::cell::Cell;

/// Deeper nesting is refused, so that a recursion without an end fails before it has used up the memory.
pub const MAX_DEPTH: usize = 32_768;

/// Only one level in this many looks at the stack, so that ordinary pipelines never do.
const LEVELS_PER_CHECK: usize = 8;

/// Beyond this depth a poll is not cut short for the time or the steps that deeper levels take. Each operator attends to
/// its inputs after a yield, which takes quadratic time there.
const VERY_DEEP: usize = 256;

/// The stack that must be left for the levels until the next check, and for the user's closures in them.
const RED_ZONE: usize = 512 << 10;
const NEW_STACK: usize = 4 << 20;

thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

/// One level of nesting on this thread, until it is dropped.
pub struct Level(usize);

impl Level {
    #[inline]
    pub fn enter() -> Self {
        let depth = DEPTH.get() + 1;
        DEPTH.set(depth);
        Self(depth)
    }

    #[inline]
    pub fn checks_stack(&self) -> bool {
        self.0.is_multiple_of(LEVELS_PER_CHECK)
    }

    pub fn is_very_deep(&self) -> bool {
        self.0 > VERY_DEEP
    }

    #[inline]
    pub fn is_too_deep(&self) -> bool {
        self.0 > MAX_DEPTH
    }

    #[inline]
    pub fn run<R>(&self, run: impl FnOnce() -> R) -> R {
        if self.checks_stack() { with_enough_stack(run) } else { run() }
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

/// Calls `run`, which may come back here any number of times.
#[inline]
pub fn nested<R>(run: impl FnOnce() -> R) -> R {
    Level::enter().run(run)
}

#[cold]
#[inline(never)]
pub fn with_enough_stack<R>(run: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(RED_ZONE, NEW_STACK, run)
}

/// A pointer to something that may own any number of others like it, and so is dropped as a [`Level`].
#[derive(Clone)]
pub struct Nested<P>(Option<P>);

impl<P> Nested<P> {
    #[inline]
    pub fn new(pointer: P) -> Self {
        Self(Some(pointer))
    }

    #[inline]
    pub fn into_inner(mut self) -> P {
        self.0.take().expect("taken only by value")
    }
}

impl<P> std::ops::Deref for Nested<P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        self.0.as_ref().expect("taken only by value")
    }
}

impl<P> std::ops::DerefMut for Nested<P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut P {
        self.0.as_mut().expect("taken only by value")
    }
}

impl<P> Drop for Nested<P> {
    #[inline]
    fn drop(&mut self) {
        if let Some(pointer) = self.0.take() {
            drop_nested(pointer);
        }
    }
}

#[inline(never)]
fn drop_nested<P>(pointer: P) {
    nested(|| drop(pointer));
}
