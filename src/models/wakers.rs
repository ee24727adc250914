//! Inners that are woken from other threads.

use super::*;
use crate::Mono;
use crate::sync::{AtomicBool, Ordering::*};
use std::sync::Arc;
use std::task::Poll;

/// Gives `value` once a thread of its own has said so.
fn from_thread(value: i32) -> Mono<i32> {
    let shared = Arc::new((AtomicBool::new(false), AtomicWaker::new()));
    let remote = shared.clone();
    spawn(move || {
        remote.0.store(true, Release);
        remote.1.wake();
    });
    let ready = poll_fn(move |cx| {
        shared.1.register(cx.waker());
        if shared.0.load(Acquire) { Poll::Ready(value) } else { Poll::Pending }
    });
    Mono::from_future(ready).boxed()
}

#[test]
fn flat_map_hears_every_wake_up() {
    model(|| {
        let (mut items, failure) = drain(subscribe(Flux::range(1, 2).flat_map(from_thread).boxed()));
        items.sort_unstable();
        assert_eq!((items, failure), (vec![1, 2], None));
    });
}

#[test]
fn side_inputs_hear_every_wake_up() {
    model(|| assert_eq!(drain(subscribe(Flux::zip_all([from_thread(1), from_thread(2)]))), (vec![vec![1, 2]], None)));
}
