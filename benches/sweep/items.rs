//! The kinds of item: a word, one that owns heap memory, and one that is costly to move.

use std::fmt::Debug;
use std::hash::Hash;

pub trait Item: Clone + Debug + Hash + Ord + Send + Sync + Unpin + 'static {
    const NAME: &'static str;

    fn new(number: u64) -> Self;
    fn number(&self) -> u64;
}

impl Item for u64 {
    const NAME: &'static str = "u64";

    fn new(number: u64) -> Self {
        number
    }

    fn number(&self) -> u64 {
        *self
    }
}

/// Five letters, of six bits each, that sort as their numbers do.
impl Item for String {
    const NAME: &'static str = "String";

    fn new(number: u64) -> Self {
        String::from_iter([24, 18, 12, 6, 0].map(|shift| char::from(b'0' + (number >> shift & 63) as u8)))
    }

    fn number(&self) -> u64 {
        self.bytes().fold(0, |number, letter| number << 6 | u64::from(letter - b'0'))
    }
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Large([u64; 32]);

impl Item for Large {
    const NAME: &'static str = "Large";

    fn new(number: u64) -> Self {
        Self([number; 32])
    }

    fn number(&self) -> u64 {
        self.0[0]
    }
}
