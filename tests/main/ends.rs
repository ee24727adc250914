//! `subscribe`, `.await` and `into_stream`.

use crate::support::*;
use futures::StreamExt;
use monoflux::{Flux, Mono, SignalType, Subscriber, Subscription};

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

/// Requests `first` items, and one more after each; cancels at `last`.
struct Stepper {
    first: u64,
    last: u64,
    events: Log<String>,
}

impl Subscriber<u64> for Stepper {
    fn on_subscribe(&mut self, subscription: &Subscription) {
        subscription.request(self.first);
    }

    fn on_next(&mut self, item: u64, subscription: &Subscription) {
        self.events.push(item.to_string());
        if item == self.last { subscription.cancel() } else { subscription.request(self.first) }
    }

    fn on_complete(&mut self) {
        self.events.push("complete".into());
    }
}

#[test]
fn a_subscriber_requests_and_cancels_from_its_own_callback() {
    for (first, last, expected) in
        [(1, 1, &["0", "1"][..]), (u64::MAX, 1, &["0", "1"]), (1, 9, &["0", "1", "2", "complete"])]
    {
        let events = Log::new();
        Flux::range(0, 3).subscribe_with(Stepper { first, last, events: events.clone() });
        assert_eq!(events.all(), expected);
    }
}

#[test]
fn nothing_is_pulled_until_a_request_comes_from_another_thread() {
    let (events, endings) = (Log::new(), Log::new());
    let subscription =
        endless().do_finally(endings.pusher()).subscribe_with(Stepper { first: 0, last: 9, events: events.clone() });
    assert_eq!(events.len(), 0);
    subscription.request(2);
    assert_eq!(events.wait_for(2), ["0", "1"]);
    subscription.cancel();
    assert_eq!((endings.wait_for(1), events.len()), (vec![SignalType::Cancel], 2));
}

#[test]
fn dropping_a_blocking_iterator_cancels_and_an_event_loop_is_refused() {
    let endings = Log::new();
    assert_eq!(endless().do_finally(endings.pusher()).blocking_iter().take(3).count(), 3);
    assert_eq!(endings.all(), [SignalType::Cancel]);
    let refused: Vec<_> = one_thread_runtime().block_on(async { endless().blocking_iter().collect() });
    assert!(matches!(&refused[..], [Err(error)] if error.kind() == monoflux::ErrorKind::BlockingRefused));
}

#[test]
fn a_lagging_broadcast_receiver_is_an_error() {
    let (sender, receiver) = tokio::sync::broadcast::channel(1);
    (1..=2).for_each(|n| _ = sender.send(n));
    assert_eq!(Flux::from_broadcast(receiver).block_first().unwrap_err().kind(), monoflux::ErrorKind::Overflow);
}

#[test]
fn the_subscribers_span_follows_the_work_across_threads() {
    let lines = traced(|| {
        let dispatch = tracing::dispatcher::get_default(Clone::clone);
        let work =
            Mono::from_blocking(move || tracing::dispatcher::with_default(&dispatch, || tracing::info!("working")));
        tracing::info_span!("request").in_scope(|| work.block()).unwrap();
    });
    assert!(matches!(&lines[..], [line] if line.contains("request:")), "{lines:?}");
}
