//! One poll of a subscription: its waker, and how much it may do before other work gets the thread.

use super::Runner;
use crate::error::Error;
use std::cell::Cell;
use std::task::{Context, Poll, Waker};

/// Steps that all the loops of a subscription may take between two yields.
const BUDGET: usize = 1024;

/// Steps that a side input may take however much the main one has spent.
const SIDE_BUDGET: usize = 64;

/// The state that all operators share during one poll.
pub struct Tally<'a> {
    budget: Cell<usize>,
    overlapped: Cell<bool>,
    runner: Option<&'a Runner>,
}

impl<'a> Tally<'a> {
    #[inline]
    pub fn fresh() -> Self {
        Self::resume(BUDGET)
    }

    /// Goes on with what an earlier poll left, for a consumer that takes one item per poll.
    #[inline]
    pub fn resume(budget: usize) -> Self {
        Self { budget: Cell::new(budget), overlapped: Cell::new(false), runner: None }
    }

    pub(super) fn of_task(runner: &'a Runner) -> Self {
        Self { runner: Some(runner), ..Self::fresh() }
    }

    #[inline]
    pub fn turn(&'a self, waker: &'a Waker) -> Turn<'a> {
        Turn { waker, tally: self }
    }

    #[inline]
    pub fn budget(&self) -> usize {
        self.budget.get()
    }

    /// Whether an operator called [`Turn::note_overlap`].
    #[inline]
    pub fn overlapped(&self) -> bool {
        self.overlapped.get()
    }
}

/// What a source is polled with.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    waker: &'a Waker,
    tally: &'a Tally<'a>,
}

impl<'a> Turn<'a> {
    #[inline]
    pub fn waker(self) -> &'a Waker {
        self.waker
    }

    #[inline]
    pub fn context(self) -> Context<'a> {
        Context::from_waker(self.waker)
    }

    #[inline]
    pub fn with_waker(self, waker: &'a Waker) -> Self {
        Self { waker, ..self }
    }

    #[inline]
    pub fn budget(self) -> usize {
        self.tally.budget()
    }

    #[inline]
    pub fn spend(self, steps: usize) {
        self.tally.budget.set(self.budget().saturating_sub(steps));
    }

    /// Takes one step of a loop, or yields if the budget is spent.
    #[inline]
    pub fn poll_step(self) -> Poll<()> {
        match self.budget().checked_sub(1) {
            Some(left) => {
                self.tally.budget.set(left);
                Poll::Ready(())
            }
            None => self.yield_now(),
        }
    }

    /// Gives up the thread, and asks for another turn.
    #[inline]
    pub fn yield_now<T>(self) -> Poll<T> {
        self.tally.budget.set(0);
        self.waker.wake_by_ref();
        Poll::Pending
    }

    /// Polls a side input on a budget of its own, so that an endless input beside it cannot starve it, or the reverse.
    #[inline(always)]
    pub fn aside<R>(self, poll: impl FnOnce() -> R) -> R {
        let budget = self.tally.budget.replace(self.budget().max(SIDE_BUDGET));
        let result = poll();
        self.tally.budget.set(budget);
        result
    }

    /// Says that an operator may emit while one of its inputs is waiting, and so needs `poll_progress` between items.
    #[inline]
    pub fn note_overlap(self) {
        self.tally.overlapped.set(true);
    }

    /// Whether the task was cancelled or moved during this poll, so that a prompt `Pending` is due. The wake-up that
    /// goes with it is seen to here: a moved task is polled anyway, but not an inner that has a waker of its own.
    #[inline]
    pub fn is_interrupted(self) -> bool {
        let is_stale = self.tally.runner.is_some_and(Runner::is_stale);
        if is_stale {
            self.waker.wake_by_ref();
        }
        is_stale
    }

    #[inline]
    pub fn is_cancelled(self) -> bool {
        self.tally.runner.is_some_and(|runner| runner.task().has_ended())
    }

    /// The error of a scheduler that refused this task.
    #[inline]
    pub fn take_rejection(self) -> Option<Error> {
        self.tally.runner?.take_rejection()
    }
}
