//! A short tour of operator chaining.

use monoflux::{BoxError, Flux, Mono, Scheduler};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// A plain `Mono<T>` is the type for signatures; `boxed()` gives it.
fn price_after(millis: u64) -> Mono<u64> {
    Mono::delay(Duration::from_millis(millis)).map(move |_| millis).boxed()
}

fn main() -> Result<(), BoxError> {
    let squares = Flux::range(1, 1000).map(|n| n * n).filter(|n| n % 2 == 1).take(4);
    println!("odd squares:    {:?}", squares.clone().collect_list().block()?);
    println!("again, summed:  {}", squares.fold(0, |sum, n| sum + n).block()?);

    let delays = Flux::from_iter([90, 30, 60]);
    println!("concat_map:     {:?}", delays.clone().concat_map(price_after).collect_list().block()?);
    println!("flat_map:       {:?}", delays.flat_map(price_after).collect_list().block()?);
    println!("zip_with:       {:?}", price_after(20).zip_with(Mono::just("EUR")).block()?);

    let attempts = AtomicU32::new(0);
    let flaky = Mono::try_from_fn(move || match attempts.fetch_add(1, Relaxed) + 1 {
        3 => Ok("worked at the third attempt"),
        _ => Err("not yet"),
    });
    println!("retry:          {}", flaky.retry(5).block()?);

    let cached = price_after(5000).timeout(Duration::from_millis(50)).on_error_resume(|_| Mono::just(0));
    println!("timeout:        fell back to {}", cached.block()?);

    tracing_subscriber::fmt().without_time().init();
    println!("log, before and after publish_on:");
    Flux::range(1, 2).log("before").publish_on(Scheduler::single()).log("after").block_last()?;
    Ok(())
}
