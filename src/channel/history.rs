//! The items that a late subscriber gets first.

use std::collections::VecDeque;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub struct Retention {
    pub count: usize,
    pub age: Duration,
}

impl Retention {
    pub const ALL: Self = Self::last(usize::MAX);
    pub const NONE: Self = Self::last(0);

    pub const fn last(count: usize) -> Self {
        Self { count, age: Duration::MAX }
    }
}

pub struct History<T> {
    retention: Retention,
    pub items: VecDeque<T>,
    /// When each item came, if that matters.
    times: VecDeque<Instant>,
}

impl<T> History<T> {
    pub fn new(retention: Retention) -> Self {
        Self { retention, items: VecDeque::new(), times: VecDeque::new() }
    }

    /// Items that no longer belong go to `evicted`, to be dropped outside the lock.
    pub fn push(&mut self, item: T, evicted: &mut Vec<T>) {
        self.items.push_back(item);
        if self.retention.age != Duration::MAX {
            self.times.push_back(Instant::now());
        }
        self.trim(evicted);
    }

    pub fn trim(&mut self, evicted: &mut Vec<T>) {
        let Retention { count, age } = self.retention;
        while self.items.len() > count || self.times.front().is_some_and(|time| time.elapsed() >= age) {
            self.times.pop_front();
            evicted.extend(self.items.pop_front());
        }
    }
}
