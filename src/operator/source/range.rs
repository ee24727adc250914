//! Runs of consecutive integers.

use super::{IterSource, publisher};
use crate::protocol::{Publisher, Shareable};
use std::fmt::Display;

/// A built-in integer type of up to 64 bits, as [`Flux::range`](crate::Flux::range) counts in.
pub trait Integer: Copy + Display + Shareable {
    /// `count`, if it is not negative and the last value of the run fits the type.
    #[doc(hidden)]
    fn run_length(self, count: Self) -> Option<u64>;

    #[doc(hidden)]
    fn offset(self, by: u64) -> Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            #[inline]
            fn run_length(self, count: Self) -> Option<u64> {
                u64::try_from(count).ok().filter(|_| count == 0 || self.checked_add(count - 1).is_some())
            }

            #[inline]
            fn offset(self, by: u64) -> Self {
                self.wrapping_add(by as Self)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[inline]
#[track_caller]
pub fn range<T: Integer>(start: T, count: T) -> impl Publisher<T> {
    let Some(length) = start.run_length(count) else { refuse(start, count) };
    publisher(move |_| IterSource((0..length).map(move |index| start.offset(index))))
}

#[cold]
#[track_caller]
fn refuse<T: Integer>(start: T, count: T) -> ! {
    panic!("`count` is negative or runs past the end of the type in range({start}, {count})")
}
