//! Long fused chains must stay within the compiler's default limits, in release too.

use monoflux::{Flux, Mono, Scheduler};
use std::time::Duration;

macro_rules! ten_times {
    ($chain:expr, $($operators:tt)*) => {
        $chain $($operators)* $($operators)* $($operators)* $($operators)* $($operators)*
            $($operators)* $($operators)* $($operators)* $($operators)* $($operators)*
    };
}

#[test]
fn a_hundred_mixed_operators_build_and_run() {
    let chain = ten_times!(Flux::range(0_u64, 3),
        .map(|n| n + 1).filter(|n| *n > 0).concat_map(Mono::just).take(9).flat_map(|n| Mono::just(n + 1))
        .on_error_resume(Flux::error).map_async(|n| async move { n + 1 }).timeout(Duration::from_secs(60))
        .do_finally(|_| ()).publish_on(Scheduler::parallel()));
    assert_eq!(chain.collect_list().block().unwrap(), [30, 31, 32]);
}

#[test]
fn a_hundred_mono_operators_build_and_run() {
    let chain = ten_times!(Mono::just(0_u64),
        .map(|n| n + 1).filter(|n| *n > 0).flat_map(Mono::just).map(|n| n + 1).do_on_next(|_| ())
        .map(|n| n + 1).try_map(monoflux::ok).map(|n| n + 1).on_error_resume(Mono::error).map(|n| n + 1));
    assert_eq!(chain.block().unwrap(), 50);
}
