//! Errors keep their place, and never vanish.

use crate::support::*;
use futures::executor::block_on;
use monoflux::{BoxError, Error, ErrorKind, Flux, Mono, Scheduler};

#[test]
fn a_failure_that_races_the_last_completion_wins() {
    let ends = [Mono::<i32>::empty(), Mono::error("lost")].map(|end| end.subscribe_on(Scheduler::parallel()));
    let raced = Flux::merge(ends.clone()).boxed();
    let flat = Flux::from_iter(ends).flat_map(|end| end).boxed();
    for race in [raced, flat] {
        assert!(guarded(move || (0..10_000).all(|_| race.clone().then().block().is_err())));
    }
}

#[test]
fn two_failures_give_one_signal() {
    let both = Flux::merge(
        [Mono::<i32>::error("down"), Mono::error("down")].map(|end| end.subscribe_on(Scheduler::parallel())),
    );
    assert_eq!(block_on(signals(both)), (vec![], Some("down".into())));
}

#[test]
fn a_panic_on_another_thread_is_an_error_after_the_earlier_items() {
    let explode = |n| if n == 3 { panic!("three") } else { n };
    let below = Flux::range(1, 5).publish_on(Scheduler::single()).map(explode).boxed();
    let above = Flux::range(1, 5)
        .map(explode)
        .subscribe_on(Scheduler::bounded_elastic())
        .publish_on(Scheduler::single())
        .boxed();
    for flux in [below, above] {
        assert_eq!(block_on(signals(flux.clone())), (vec![1, 2], Some("a closure panicked: three".into())));
        assert_eq!(flux.collect_list().block().unwrap_err().kind(), ErrorKind::Panic);
    }
}

#[test]
fn a_panic_above_subscribe_on_can_be_recovered_from() {
    let call = Mono::from_fn(|| panic!("driver")).subscribe_on(Scheduler::bounded_elastic());
    assert_eq!(call.on_error_resume(|error| Mono::just(error.kind())).block().unwrap(), ErrorKind::Panic);
}

#[test]
fn an_error_or_a_panic_without_a_handler_is_reported_once() {
    let lines = traced(|| {
        Flux::<i32>::error("first").subscribe(drop);
        Mono::just(1).subscribe(|_| panic!("second"));
        Flux::<i32>::error("handled").subscribe_all(drop, drop, || ());
    });
    assert!(
        matches!(&lines[..], [a, b] if a.starts_with("ERROR") && a.contains("first") && b.contains("second")),
        "{lines:?}"
    );
}

#[test]
fn an_error_waits_behind_queued_items() {
    let failing = Flux::range(1, 3).concat_with(Flux::error("late")).boxed();
    let queues =
        [failing.clone().publish_on(Scheduler::single()).boxed(), Flux::just(failing).flat_map(|inner| inner).boxed()];
    for queue in queues {
        assert_eq!(block_on(signals(queue.concat_map(|n| after(5, n)))), (vec![1, 2, 3], Some("late".into())));
    }
}

#[test]
fn an_ordered_result_never_overtakes_a_lost_one() {
    on_virtual_time(async {
        let work = |n: u64| async move {
            after(if n == 1 { 50 } else { 10 - n }, ()).await.and(if n == 2 { Err(Error::new("two")) } else { Ok(n) })
        };
        assert_eq!(signals(Flux::range(1, 3).try_map_async_ordered(3, work)).await, (vec![], Some("two".into())));
    });
}

#[test]
fn recovery_inside_flat_map_is_not_affected_by_later_operators() {
    let inner =
        |n| Mono::just(n).try_map(|n| if n == 2 { Err("two") } else { Ok(n) }).on_error_resume(|_| Mono::just(0));
    let flux = Flux::range(1, 3).flat_map(inner).on_error_resume(|_| Flux::just(9)).retry(3);
    assert_eq!(flux.collect_list().block().unwrap(), [1, 0, 3]);
}

#[test]
fn long_retries_and_concatenations_need_no_deep_stack() {
    guarded(|| {
        let attempts = std::sync::atomic::AtomicU32::new(0);
        let flaky = Mono::try_from_fn(move || match attempts.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
            100_000 => Ok("at last"),
            _ => Err("not yet"),
        });
        assert_eq!(flaky.retry(100_000).block().unwrap(), "at last");

        let joins: [fn(Flux<i32>, i32) -> Flux<i32>; 3] = [
            |chain, n| chain.concat_with(Flux::just(n)).boxed(),
            |chain, n| Flux::just(9_999 - n).concat_with(chain).boxed(),
            |chain, n| chain.merge_with(Flux::just(n)),
        ];
        for join in joins {
            drop((0..10_000).fold(Flux::empty(), join));
            assert_eq!(
                (0..10_000).fold(Flux::empty(), join).collect_list().block().unwrap(),
                Vec::from_iter(0..10_000)
            );
        }
    });
}

#[test]
fn each_subscriber_gets_its_own_retries() {
    let attempts = Log::new();
    let push = attempts.pusher();
    let failing = Mono::from_fn(move || push(())).try_map(|()| Err::<(), _>("down")).retry(3);
    assert!(failing.clone().block().is_err() && failing.block().is_err());
    assert_eq!(attempts.len(), 8);
}

#[test]
fn retrying_a_one_shot_source_names_defer_and_keeps_the_first_failure() {
    let once = Mono::try_from_future(async { Err::<i32, _>(std::io::Error::other("refused")) });
    let error = guarded(|| once.retry(usize::MAX).block()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AlreadyConsumed);
    assert!(error.to_string().contains("`defer`") && error.to_string().contains("refused"), "{error}");
    assert!(error.downcast_ref::<std::io::Error>().is_some());
}

#[test]
fn an_error_is_never_wrapped_in_itself() {
    let timeout = Mono::<i32>::never().block_timeout(ms(1)).unwrap_err();
    let rewrapped =
        [Error::new(timeout.clone()), BoxError::from(timeout.clone()).into(), std::io::Error::other(timeout).into()];
    assert!(rewrapped.iter().all(|error| error.kind() == ErrorKind::Timeout));
}

#[test]
fn a_cleanup_that_panics_too_does_not_silence_a_panic() {
    let failing = || Flux::just(1).do_finally(|_| panic!("cleanup")).map(|_| -> i32 { panic!("first") });
    let cuts: [fn(Flux<i32>) -> Flux<i32>; 3] = [
        |flux| flux,
        |flux| flux.publish_on(Scheduler::parallel()).boxed(),
        |flux| flux.next().publish_on(Scheduler::parallel()).flux().boxed(),
    ];
    for cut in cuts {
        let errors = Log::new();
        let push = errors.pusher();
        cut(failing().boxed()).subscribe_all(drop, move |error| push(error.to_string()), || ());
        assert_eq!(errors.wait_for(1), ["a closure panicked: first"]);
    }
}

#[test]
fn concatenating_in_a_loop_takes_linear_time_at_either_end() {
    // Moving the whole list each time would take many minutes.
    let grow = |chain: Flux<i32>, n| Flux::just(n).concat_with(chain.concat_with(Flux::just(n)).boxed()).boxed();
    assert_eq!(guarded(move || (0..100_000).fold(Flux::empty(), grow).count().block()).unwrap(), 200_000);
}
