//! Runs of consecutive integers.

use super::iter::is_unbounded;
use super::leaf;
use crate::error::Result;
use crate::plumbing::{Consumer, Note, PollContext, Publisher, Shareable, Source, Stop, complete_if};
use std::fmt::Display;
use std::pin::Pin;
use std::task::Poll;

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
                let fits = |steps| self.checked_add(steps).is_some();
                u64::try_from(count).ok().filter(|_| fits(count) || fits(count - 1))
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
    leaf(move |_| RangeSource { next: start, left: length, has_paused: false })
}

/// Unlike an iterator it knows its length, so its loop has one exit and can be vectorized.
struct RangeSource<T> {
    next: T,
    left: u64,
    has_paused: bool,
}

impl<T> Unpin for RangeSource<T> {}

impl<T: Integer> Source for RangeSource<T> {
    type Item = T;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        let this = self.get_mut();
        if is_unbounded(this.left.try_into().ok()) {
            cx.set_stamp(None);
        }
        loop {
            let Self { next, left, has_paused } = *this;
            let run = left.min(cx.run_length() as u64);
            let mut sent = 0;
            let mut paused = false;
            while sent < run && !paused {
                if has_paused {
                    // This consumer takes an item at a time, and would pay to start a vector loop for each.
                    std::hint::black_box(());
                }
                paused = consumer(next.offset(sent)).is_break();
                sent += 1;
            }
            if sent == left && !paused {
                // Whatever loop started this source has paid for one step.
                if sent > 1 {
                    cx.spend(sent as usize);
                }
                return Poll::Ready(Stop::Complete);
            }
            *this = Self { next: next.offset(sent), left: left - sent, has_paused: paused };
            cx.spend(sent as usize);
            if paused {
                return Poll::Ready(Stop::Paused);
            }
            if cx.budget() == 0 {
                return cx.yield_now();
            }
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        if is_unbounded(self.left.try_into().ok()) {
            cx.note(Note::Unbounded);
        }
        complete_if(self.left == 0)
    }
}

#[cold]
#[track_caller]
fn refuse<T: Integer>(start: T, count: T) -> ! {
    panic!("`count` is negative or runs past the end of the type in range({start}, {count})")
}
