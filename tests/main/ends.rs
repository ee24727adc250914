//! `subscribe`, `.await` and `into_stream`.

use crate::support::*;
use futures::StreamExt;
use monoflux::{Flux, Mono, SignalType};

#[test]
fn a_subscription_outlives_its_disposable() {
    let (values, endings) = (Log::new(), Log::new());
    drop(Mono::<i32>::never().do_finally(endings.pusher()).subscribe(drop));
    drop(after(5, 7).subscribe(values.pusher()));
    assert_eq!((values.wait_for(1), endings.len()), (vec![7], 0));
}

#[test]
fn a_subscription_ends_with_the_runtime_that_it_went_on_in() {
    let endings = Log::new();
    let subscription =
        one_thread_runtime().block_on(async { Mono::<i32>::never().do_finally(endings.pusher()).subscribe(drop) });
    assert!(subscription.is_disposed());
    assert_eq!(endings.all(), [SignalType::Cancel]);
}

#[test]
fn an_endless_subscription_returns_and_can_be_disposed_of() {
    let endings = Log::new();
    let spinner = endless().filter(|_| false).do_finally(endings.pusher());
    guarded(|| spinner.subscribe(drop).dispose());
    assert_eq!(endings.wait_for(1), [SignalType::Cancel]);
}

#[test]
fn nothing_runs_before_subscription() {
    let calls = Log::new();
    let push = calls.pusher();
    let mono = Mono::from_fn(move || push(())).subscribe_on(event_loop("a")).timeout(ms(1)).retry(1);
    drop((mono.clone(), mono.clone().into_future(), mono.flux().take(0).into_stream()));
    assert_eq!(calls.len(), 0);
}

#[test]
fn each_subscription_gets_fresh_closure_state() {
    let mut count = 0;
    let counted = Flux::range(0, 2).map(move |_| {
        count += 1;
        count
    });
    assert_eq!(counted.clone().concat_with(counted).collect_list().block().unwrap(), [1, 2, 1, 2]);
}

#[test]
fn an_always_ready_stream_yields_to_its_task() {
    on_virtual_time(async {
        let (sibling, mut items) = (tokio::spawn(async {}), endless().into_stream());
        while !sibling.is_finished() {
            items.next().await;
        }
    });
}

#[test]
fn log_shows_each_signal_with_its_thread() {
    let lines = guarded(|| {
        traced(|| {
            Flux::range(1, 9).log("up").take(1).concat_with(Flux::error("boom")).log("down").block_last().unwrap_err();
            Mono::<i32>::empty().log("none").block_optional().unwrap();
        })
    });
    let expected = [
        "down: subscribe",
        "up: subscribe",
        "up: next(1)",
        "up: cancel",
        "down: next(1)",
        "down: error(boom)",
        "none: subscribe",
        "none: complete",
    ];
    assert_eq!(lines, expected.map(|event| format!("INFO monoflux: [caller] {event}")));
}
