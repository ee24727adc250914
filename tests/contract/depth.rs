//! Each operator, folded onto itself. An overflow of the stack would abort the whole test binary.

use crate::*;
use monoflux::ErrorKind;

/// The source waits once, so that a wake-up passes through all levels too.
fn folded(entry: &Entry, folds: usize) -> Flux<Item> {
    let source = counted(Mono::just(1).delay_element(Duration::from_millis(1)));
    (0..folds).fold(source, |upstream, _| entry.chained(upstream).take(1).boxed())
}

#[test]
fn each_can_be_nested_deeper_than_the_stack() {
    for_each_operator(async |entry| {
        let outcome = folded(entry, 50).count().await;
        assert!(!outcome.is_err_and(|error| error.kind() == ErrorKind::TooDeep));
    });
}

/// Each fold is at least four levels. A quick run takes only some of the operators.
#[test]
fn each_can_be_cloned_subscribed_to_polled_and_dropped_when_it_is_nested_beyond_the_limit() {
    for_each_operator(async |entry| {
        let quick = ["map", "flat_map", "merge_with", "zip_with", "window", "share", "retry", "timeout"];
        let is_drawn = is_thorough() || quick.iter().any(|name| entry.name == format!("Flux::{name}"));
        // These have no upstream, and their real thread may outlast the test's check for leaks.
        if !is_drawn || entry.name.ends_with("from_blocking") {
            return;
        }
        let flux = folded(entry, if is_thorough() { 100_000 } else { 9000 });
        let mut count = Box::pin(flux.clone().count().into_future());
        let polled = futures::poll!(&mut count);
        assert!(
            !matches!(&polled, std::task::Poll::Ready(Err(error)) if error.kind() == ErrorKind::Panic),
            "{polled:?}"
        );
        drop((count, flux));
    });
}
