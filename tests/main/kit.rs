//! The test kit itself.

use crate::support::*;
use monoflux::testing::{StepVerifier, StepVerifierOptions, TestPublisher, marbles};
use monoflux::{Context, ErrorKind, Flux, Mono, Retry, Scheduler};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);

fn failure<T: std::fmt::Debug + Send + 'static>(script: StepVerifier<T>) -> String {
    *catch_unwind(AssertUnwindSafe(|| script.verify_within(ms(300))))
        .expect_err("the script passed")
        .downcast()
        .unwrap()
}

#[test]
fn a_failure_shows_both_sides_and_the_line_of_the_step() {
    let script = StepVerifier::create(Flux::range(1, 3)).expect_next(1);
    let (script, line) = (script.expect_next(5).described_as("second"), line!());
    let text = failure(script.expect_complete());
    assert!(text.starts_with(&format!("verification failed at {}:{line}", file!())), "{text}");
    let table = "    expected        | actual\n    next(1)         | next(1)\n  > second: next(5) | next(2)\n    complete        |\n";
    assert!(text.ends_with(table), "{text}");
}

#[test]
fn each_kind_of_expectation_can_fail() {
    let script = || StepVerifier::with_virtual_time(marbles("-a#", HOUR));
    let cases = [
        (script().expect_complete(), "next('a')"),
        (script().expect_error(), "next('a')"),
        (script().expect_next_count(2), "1 items, then error"),
        (script().expect_next_matches(|letter| *letter == 'b'), "next('a')"),
        (script().expect_no_event(HOUR * 2), "after 3600s"),
        (script().expect_next('a').expect_error_kind(ErrorKind::Timeout), "marble error"),
        (script().expect_next('a').expect_error_of::<std::io::Error>(), "marble error"),
        (script().record().expect_next('a').expect_recorded_matches(<[_]>::is_empty), "['a']"),
        (script().expect_accessible_context(|context| context.len() == 1), "Context {}"),
        (script().then_cancel().expect_next('a'), "has ended"),
        (StepVerifier::with_initial_request(Flux::just('a'), 0).expect_next('a'), "then_request"),
        (StepVerifier::with_virtual_time(Flux::never()).expect_next('a'), "of real time"),
        (StepVerifier::create(endless().map(|_| 'a')).then_consume_while(|_| true), "of real time"),
    ];
    for (script, actual) in cases {
        let text = failure(script);
        assert!(text.lines().any(|row| row.starts_with("  >") && row.contains(actual)), "{text}");
    }
}

#[test]
fn only_what_is_requested_is_made() {
    let made = Log::new();
    let push = made.pusher();
    StepVerifier::with_initial_request(endless().do_on_next(move |&n| push(n)), 2)
        .expect_next_count(2)
        .then_request(1)
        .then_cancel()
        .verify();
    assert_eq!(made.all(), [0, 1, 2]);
}

#[test]
fn virtual_time_replaces_the_schedulers_and_skips_an_hours_backoff() {
    let source =
        Mono::<()>::error("down").delay_subscription(HOUR).subscribe_on(Scheduler::parallel()).timeout(HOUR * 2);
    let retried = source.retry_when(Retry::fixed_delay(2, HOUR)).publish_on(Scheduler::bounded_elastic());
    assert_eq!(
        StepVerifier::with_virtual_time(retried).expect_error_kind(ErrorKind::RetryExhausted).verify(),
        HOUR * 5
    );
}

#[test]
fn the_virtual_clock_stands_still_during_a_blocking_call() {
    let call = Mono::try_from_blocking(|| after(20, 7).block()).timeout(Duration::from_secs(10));
    assert_eq!(StepVerifier::with_virtual_time(call).expect_next(7).verify_complete(), Duration::ZERO);
}

#[tokio::test]
async fn scripts_run_inside_an_async_test() {
    StepVerifier::create(after(1, 1)).expect_next(1).verify_complete();
    StepVerifier::with_virtual_time(Mono::delay(HOUR)).expect_next(0).verify_complete();
    StepVerifier::with_virtual_time(Mono::delay(HOUR)).expect_next(0).verify_async().await;
    let on_this_runtime = Mono::try_from_future(tokio::spawn(async { 2 }));
    StepVerifier::create(on_this_runtime).expect_next(2).expect_complete().verify_async().await;
}

#[test]
fn the_context_is_seen_as_the_source_sees_it() {
    let options = StepVerifierOptions { context: Context::new().put(1_u8), ..Default::default() };
    StepVerifier::with_options(Mono::just(()).context_write(|context| context.put('x')), options)
        .expect_accessible_context(|context| context.get::<u8>() == Some(&1) && context.get() == Some(&'x'))
        .verify();
    StepVerifier::with_virtual_time(Mono::just(()).context_write(|_| Context::new()))
        .expect_no_accessible_context()
        .verify();
}

#[test]
fn a_hot_publisher_reaches_present_subscribers_and_a_cold_one_all() {
    let (hot, cold) = (TestPublisher::create(), TestPublisher::create_cold());
    hot.next(1).assert_no_subscribers();
    let early = StepVerifier::create(hot.flux()).verify_later();
    hot.assert_subscriber_count(1).next(2).error("down");
    early.expect_next(2).expect_error_message("down").verify();
    hot.assert_not_cancelled();
    cold.emit([1, 2]);
    StepVerifier::create(cold.flux().repeat(1)).expect_next_sequence([1, 2, 1, 2]).verify_complete();
    StepVerifier::create(cold.mono()).expect_next(1).verify_complete();
    assert!(catch_unwind(AssertUnwindSafe(|| _ = cold.assert_subscribers())).is_err());
}

#[test]
fn a_publisher_without_a_buffer_overflows() {
    let publisher = TestPublisher::create_cold_non_buffering();
    publisher.emit([1, 2]);
    let script = StepVerifier::with_initial_request(publisher.flux(), 1).expect_next(1).then_await(Duration::ZERO);
    script.expect_error_kind(ErrorKind::Overflow).verify();
}

#[test]
fn a_malformed_marble_diagram_is_refused() {
    assert!(
        ["(a", "a)", "((a))", "|a"].into_iter().all(|diagram| catch_unwind(|| drop(marbles(diagram, HOUR))).is_err())
    );
}
