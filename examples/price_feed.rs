//! One feed of prices, shared by a consumer that needs every tick and a slow one that only needs the latest.

use monoflux::{BoxError, Flux, Mono, Scheduler};
use std::time::Duration;

const TICKS: u32 = 40;

fn main() -> Result<(), BoxError> {
    let (recorded, shown) = run(true)?;
    println!(
        "the recorder got all {} prices; the dashboard showed {}, ending with the last",
        recorded.len(),
        shown.len()
    );
    Ok(())
}

/// A callback API, as an exchange's client library would have.
fn connect_to_exchange(mut on_price: impl FnMut(u32) + Send + 'static) {
    std::thread::spawn(move || {
        for tick in 0..TICKS {
            std::thread::sleep(Duration::from_millis(10));
            on_price(10_000 + tick * 7 % 23 + tick);
        }
    });
}

fn run(prints: bool) -> Result<(Vec<u32>, Vec<u32>), BoxError> {
    // The feed completes when the callback, and the sink in it, is dropped. It connects once both have subscribed.
    let feed = Flux::create(|sink| connect_to_exchange(move |cents| sink.next(cents))).publish().ref_count(2);

    let recorder = feed.clone().collect_list();
    let draw = move |cents: u32| {
        let redraw = Mono::from_fn(move || {
            std::thread::sleep(Duration::from_millis(75));
            if prints {
                println!("dashboard: {}.{:02}", cents / 100, cents % 100);
            }
            cents
        });
        redraw.subscribe_on(Scheduler::bounded_elastic())
    };
    // Without `on_backpressure_latest`, the dashboard would in time hold the recorder back.
    let dashboard = feed.on_backpressure_latest().concat_map(draw).collect_list();
    Ok(recorder.zip_with(dashboard).block()?)
}

#[test]
fn the_slow_consumer_skips_prices_but_ends_on_the_last() -> Result<(), BoxError> {
    let (recorded, shown) = run(false)?;
    assert_eq!(recorded.len(), TICKS as usize);
    assert!(shown.len() < recorded.len() && shown.last() == recorded.last());
    Ok(())
}
