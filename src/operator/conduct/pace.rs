//! How often a stream that never waits looks at the clock, which costs as much as dozens of items.

use std::time::Duration;
use tokio::time::Instant;

pub const MOST_ITEMS_UNSEEN: usize = 256;
const BRISK: Duration = Duration::from_micros(200);

/// The consumer may be slow too, so an item that it takes counts as this many.
pub const EMITTED_ITEM: usize = 16;

/// Looks after every item, and at doubling intervals for as long as the items come briskly.
#[derive(Default)]
pub struct Pace {
    items_unseen: usize,
    last_look: Option<Instant>,
}

impl Pace {
    #[inline]
    pub fn items_unseen(&self) -> usize {
        self.items_unseen
    }

    pub fn look(&mut self) -> Instant {
        let now = Instant::now();
        let is_brisk = self.last_look.replace(now).is_some_and(|last| now < last + BRISK);
        self.items_unseen = if is_brisk { (self.items_unseen * 2 + 1).min(MOST_ITEMS_UNSEEN) } else { 0 };
        now
    }
}
