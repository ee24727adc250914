//! `Retry`, and resources.

use crate::support::*;
use monoflux::testing::StepVerifier;
use monoflux::{Context, ErrorKind, Flux, Mono, Outcome, Retry, Scheduler, Sinks};
use std::time::Duration;

/// The milliseconds between the attempts of `source`, and the error that ends them.
fn gaps(source: Flux<()>, retry: Retry) -> (Vec<u64>, monoflux::Error) {
    let (starts, errors) = (Log::new(), Log::new());
    let (start, fail) = (starts.pusher(), errors.pusher());
    StepVerifier::with_virtual_time(
        source.do_first(move || start(tokio::time::Instant::now())).retry_when(retry).then(),
    )
    .expect_error_satisfies(move |error| fail(error.clone()))
    .verify();
    (starts.all().windows(2).map(|pair| (pair[1] - pair[0]).as_millis() as u64).collect(), errors.all().remove(0))
}

#[test]
fn backoff_doubles_up_to_its_cap_and_keeps_the_last_cause() {
    let (gaps, error) = gaps(Flux::error("down"), Retry::backoff(200, ms(10)).max_backoff(ms(1000)).jitter(0.0));
    assert_eq!(gaps, [vec![10, 20, 40, 80, 160, 320, 640], vec![1000; 193]].concat());
    assert_eq!((error.kind(), error.underlying().to_string()), (ErrorKind::RetryExhausted, "down".into()));
}

#[test]
fn jitter_varies_the_delay_within_its_bounds() {
    let (gaps, _) = gaps(Flux::error("down"), Retry::backoff(2000, ms(10)).max_backoff(ms(1000)));
    assert!(gaps.iter().all(|gap| (10..=1000).contains(gap)) && gaps[7..].iter().all(|gap| *gap >= 500));
    assert!(gaps[7..].iter().any(|gap| *gap < 900));
}

#[test]
fn an_item_resets_the_count_and_the_delay_of_transient_errors() {
    let attempts = std::sync::atomic::AtomicU32::new(0);
    let item_at_third = Flux::defer(move || {
        Flux::just(()).take(usize::from(attempts.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 2))
    });
    let source = item_at_third.concat_with(Flux::error("down")).boxed();
    assert_eq!(gaps(source, Retry::backoff(3, ms(10)).jitter(0.0).transient_errors(true)).0, [10, 20, 10, 20, 40]);
}

#[test]
fn no_attempt_starts_after_the_deadline() {
    let (gaps, error) = gaps(Flux::error("down"), Retry::fixed_delay(99, ms(40)).deadline(ms(100)));
    assert_eq!((gaps, error.kind()), (vec![40, 40], ErrorKind::RetryExhausted));
}

#[test]
fn filters_combine_and_let_other_errors_pass_unchanged() {
    let picky = Retry::max(1)
        .filter(|error| error.to_string() == "a")
        .modify_error_filter(|error, earlier| earlier || error.to_string() == "b");
    let picky = picky.on_retry_exhausted(|signal| format!("{} twice", signal.failure()));
    let outcomes = ["a", "b", "c"].map(|message| gaps(Flux::error(message), picky.clone()).1.to_string());
    assert_eq!(outcomes, ["a twice", "b twice", "c"]);
}

#[test]
fn hooks_run_around_the_delay_with_both_contexts() {
    on_virtual_time(async {
        let (clock, events) = (Stopwatch::start(), Log::new());
        let hook = |name| {
            let push = events.pusher();
            move |signal: &monoflux::RetrySignal| {
                let (user, label) = (signal.context().get::<u8>().unwrap(), signal.context().get::<char>().unwrap());
                push(format!("{name} {} {user}{label} at {}", signal.total_retries(), clock.ms()));
            }
        };
        let retry = Retry::fixed_delay(1, ms(10)).with_context(Context::new().put('x')).do_before_retry(hook("before"));
        let retry = retry.do_before_retry_async(|_| Mono::delay(ms(5))).do_after_retry(hook("after"));
        Mono::<()>::error("down").retry_when(retry).context_write(|context| context.put(7_u8)).await.unwrap_err();
        assert_eq!(events.all(), ["before 0 7x at 0", "after 0 7x at 15"]);
    });
}

#[test]
fn hooks_run_on_the_chosen_scheduler() {
    let threads = Log::new();
    let push = threads.pusher();
    let retry = Retry::max(1).scheduler(Scheduler::single()).do_before_retry(move |_| push(thread_name()));
    Mono::<()>::error("down").retry_when(retry).block().unwrap_err();
    assert_eq!(threads.all(), ["single-1"]);
}

#[test]
fn a_cancel_during_a_backoff_allows_no_further_attempt() {
    let attempts = Log::new();
    let push = attempts.pusher();
    let retried = Mono::<()>::error("down").do_first(move || push(())).retry_when(Retry::fixed_delay(9, ms(100)));
    StepVerifier::with_virtual_time(retried).expect_timeout(ms(150)).then_await(Duration::from_secs(9)).verify();
    assert_eq!(attempts.len(), 2);
}

#[test]
fn what_was_acquired_is_released_exactly_once_wherever_the_cancel_falls() {
    for (cancel_at, expected) in
        [(0, "Cancel"), (10, "Cancel"), (20, "Cancel"), (40, "Cancel"), (75, "Complete"), (99, "Complete")]
    {
        on_virtual_time(async move {
            let (clock, events) = (Stopwatch::start(), Log::new());
            let (acquired, released) = (events.pusher(), events.pusher());
            let acquire = after(20, ()).do_on_next(move |()| acquired("acquired".to_owned()));
            let release = move |(), outcome: Outcome| {
                Mono::defer_contextual(move |context| {
                    after(10, format!("{outcome:?} {}", context.get::<u8>().unwrap()))
                })
                .map(released)
            };
            let used = Mono::using_when_outcome(acquire, |()| after(50, ()), release)
                .context_write(|context| context.put(7_u8));
            let finished = tokio::time::timeout(ms(cancel_at), used).await.is_ok();
            assert_eq!((finished, clock.ms()), (cancel_at > 80, cancel_at.min(80)));
            tokio::time::sleep(ms(1000)).await;
            assert_eq!(events.all(), ["acquired".to_owned(), format!("{expected} 7")]);
        });
    }
}

#[test]
fn a_failed_release_does_not_hide_a_failed_use() {
    let both = Flux::<()>::using_when(Mono::just(()), |()| Flux::error("use"), |()| Mono::<()>::error("release"));
    let error = both.block_last().unwrap_err();
    assert_eq!(Vec::from_iter(error.errors().iter().map(ToString::to_string)), ["use", "release"]);
}

#[test]
fn a_panic_while_using_a_resource_still_releases_it() {
    let released = Log::new();
    let (now, later) = (released.pusher(), released.pusher());
    let explode = |_: &i32| -> Flux<()> { panic!("use") };
    let uses = [
        Flux::using(|| 1, explode, now).boxed(),
        Flux::using_when(Mono::just(2), explode, |n| Mono::just(n).map(later)).boxed(),
    ];
    for used in uses {
        assert_eq!(used.subscribe_on(Scheduler::single()).block_last().unwrap_err().kind(), ErrorKind::Panic);
    }
    assert_eq!(released.wait_for(2), [1, 2]);
}

#[test]
fn long_repeats_and_expansions_need_no_deep_stack() {
    let next = |n: &u32| Mono::just_or_empty((*n < 100_000).then_some(n + 1));
    let long = [
        Mono::just(0).repeat(100_000).boxed(),
        Mono::just(0).expand(next).boxed(),
        Mono::just(0).expand_deep(next).boxed(),
        Mono::just(0).expand_deep(move |n| next(n).flux().boxed()).boxed(),
    ];
    for flux in long {
        assert_eq!(guarded(|| flux.count().block()).unwrap(), 100_001);
    }
}

#[test]
fn a_checkpoint_adds_its_line_and_keeps_the_cause() {
    let (failing, line) = (Mono::just("x").try_map(str::parse::<i32>).checkpoint("parse"), line!());
    let error = failing.checkpoint("outer").block().unwrap_err();
    assert!(
        error.to_string().contains(&format!("`parse` at {}:{line}", file!())) && error.to_string().contains("`outer`")
    );
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
}

#[test]
fn a_fallback_for_a_timeout_ignores_timeouts_further_upstream() {
    let inner = Mono::<i32>::never().timeout(ms(10));
    StepVerifier::with_virtual_time(inner.timeout_or(ms(99), Mono::just(1)))
        .expect_error_kind(ErrorKind::Timeout)
        .verify();
}

#[test]
fn a_cleanup_that_panics_inside_the_use_does_not_prevent_the_release() {
    let released = Log::new();
    let push = released.pusher();
    let used = Flux::using_when(
        Mono::just(()),
        |()| endless().do_finally(|_| panic!("cleanup")),
        move |()| Mono::just(()).map(push),
    );
    assert_eq!(used.block_first().unwrap(), 0);
    assert_eq!(released.wait_for(1), [()]);
}

#[test]
fn a_release_outlives_the_event_loop_on_which_it_began() {
    let (nio, may_finish, released) = (event_loop("nio"), Sinks::empty(), Log::new());
    let release = may_finish.as_mono().map(released.pusher());
    let used = Flux::using_when(Mono::just(()), |()| endless(), |()| release);
    assert_eq!(used.subscribe_on(&nio).block_first().unwrap(), 0);
    nio.dispose();
    nio.dispose_gracefully().block_timeout(PATIENCE).unwrap();
    may_finish.emit_empty();
    assert_eq!(released.wait_for(1), [()]);
}

#[test]
fn a_rejection_that_comes_before_the_first_request_can_be_recovered_from() {
    let disposed = event_loop("a");
    disposed.dispose();
    StepVerifier::with_initial_request(Flux::just(1).subscribe_on(disposed).on_error_return(7), 0)
        .then_await(ms(50))
        .then_request(1)
        .expect_next(7)
        .verify_complete();
}
