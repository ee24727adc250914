//! Which of many inputs has the least item, in time that is logarithmic in their number.

use std::cmp::Ordering;

/// A binary tree in an array. Each node holds the winner among the inputs below it.
pub struct Tournament(Vec<Option<usize>>);

impl Tournament {
    pub fn of(inputs: usize) -> Self {
        Self(vec![None; 2 * inputs.next_power_of_two()])
    }

    /// The earliest on a tie.
    #[inline]
    pub fn least(&self) -> Option<usize> {
        self.0[1]
    }

    /// Plays the matches of `input` again after its item has changed. `compare` gets inputs that have one.
    #[inline]
    pub fn replay(&mut self, input: usize, has_item: bool, mut compare: impl FnMut(usize, usize) -> Ordering) {
        let mut node = self.0.len() / 2 + input;
        self.0[node] = has_item.then_some(input);
        while node > 1 {
            node /= 2;
            self.0[node] = match (self.0[2 * node], self.0[2 * node + 1]) {
                (Some(earlier), Some(later)) => Some(if compare(earlier, later).is_gt() { later } else { earlier }),
                (earlier, later) => earlier.or(later),
            };
        }
    }
}
