//! Recursion and nesting, on a small stack.

use crate::support::*;
use futures::StreamExt;
use monoflux::{ErrorKind, Flux, IntoFlux, Mono, Scheduler};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Beyond the limit on nesting, so that only a recursion which does not nest gets there.
const STEPS: u64 = 40_000;

fn on_small_stack<R: Send + 'static>(test: impl FnOnce() -> R + Send + 'static) -> R {
    guarded(|| std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap())
}

/// Makes the step `n` of a recursion, from the rest of it.
type Step = fn(u64, Flux<u64>) -> Flux<u64>;

fn recurse(n: u64, last: u64, step: Step) -> Flux<u64> {
    if n == last { Flux::just(n) } else { step(n, Flux::defer(move || recurse(n + 1, last, step)).boxed()) }
}

const STEPS_WITH_AN_ITEM: [Step; 5] = [
    |n, rest| Flux::just(n).concat_with(rest).boxed(),
    |n, rest| Flux::concat([Flux::just(n), rest]).boxed(),
    |n, rest| rest.start_with(Flux::just(n)).boxed(),
    |n, rest| Mono::just(n).flat_map_many(move |n| Flux::just(n).concat_with(rest)).boxed(),
    |n, rest| Flux::just(n).concat_with(Flux::error("next")).on_error_resume(move |_| rest).boxed(),
];

const SILENT_STEPS: [Step; 5] = [
    |_, rest| rest,
    |_, rest| Flux::empty().switch_if_empty(rest).boxed(),
    |_, rest| Flux::<()>::empty().then_many(rest).boxed(),
    |_, rest| Flux::error("next").on_error_resume(move |_| rest).boxed(),
    |_, rest| rest.delay_subscription(ms(0)).boxed(),
];

#[test]
fn paging_goes_a_million_deep_in_constant_memory() {
    fn page(n: u64, alive: Arc<()>, most_alive: Arc<AtomicUsize>) -> Flux<u64> {
        most_alive.fetch_max(Arc::strong_count(&alive), Relaxed);
        let next = move || if n < 999_999 { page(n + 1, alive.clone(), most_alive.clone()) } else { Flux::empty() };
        Flux::just(n).concat_with(Flux::defer(next)).boxed()
    }
    let most_alive = Arc::new(AtomicUsize::new(0));
    let pages = page(0, Arc::default(), most_alive.clone());
    assert_eq!(on_small_stack(|| pages.count().block()).unwrap(), 1_000_000);
    assert!(most_alive.load(Relaxed) < 5);
}

#[test]
fn tail_recursion_through_each_sequencing_operator_does_not_nest() {
    let steps = STEPS_WITH_AN_ITEM.map(|step| (step, 0)).into_iter().chain(SILENT_STEPS.map(|step| (step, STEPS)));
    for (index, (step, first)) in steps.enumerate() {
        let (blocked, iterated) = on_small_stack(move || {
            let items = recurse(0, STEPS, step);
            (
                items.clone().collect_list().block().unwrap(),
                items.blocking_iter().map(Result::unwrap).collect::<Vec<_>>(),
            )
        });
        assert!(blocked.into_iter().eq(first..=STEPS) && iterated.into_iter().eq(first..=STEPS), "step {index}");
    }
}

#[test]
fn tail_recursion_of_a_mono_does_not_nest() {
    type Step = fn(Mono<u64>) -> Mono<u64>;
    fn count_up(n: u64, step: Step) -> Mono<u64> {
        if n == STEPS { Mono::just(n) } else { step(Mono::defer(move || count_up(n + 1, step)).boxed()) }
    }
    let steps: [Step; 6] = [
        |rest| rest,
        |rest| Mono::just(()).flat_map(move |()| rest).boxed(),
        |rest| Mono::just(()).flat_map(move |()| Mono::just(()).flat_map(move |()| rest)).boxed(),
        |rest| Mono::just(()).then_mono(rest).boxed(),
        |rest| Mono::empty().switch_if_empty(rest).boxed(),
        |rest| Mono::error("next").on_error_resume(move |_| rest).boxed(),
    ];
    for step in steps {
        assert_eq!(on_small_stack(move || count_up(0, step).map(|n| n + 1).block()).unwrap(), STEPS + 1);
    }
}

#[test]
fn a_recursion_goes_on_while_its_consumer_is_away() {
    on_virtual_time(async {
        let mut items = Flux::just(0).concat_with(recurse(0, STEPS, SILENT_STEPS[2])).into_stream();
        assert_eq!(items.next().await.unwrap().unwrap(), 0);
        tokio::time::sleep(ms(10)).await;
        assert_eq!(items.next().await.unwrap().unwrap(), STEPS);
    });
}

#[test]
fn a_recursion_with_a_scheduler_at_each_step_keeps_few_tasks() {
    const PAGES: u64 = 3000;
    type Page = fn(u64, &Scheduler, Flux<u64>) -> Flux<u64>;
    fn pages(n: u64, pool: Scheduler, page: Page) -> Flux<u64> {
        let again = pool.clone();
        if n == PAGES {
            Flux::empty()
        } else {
            page(n, &pool, Flux::defer(move || pages(n + 1, again.clone(), page)).boxed())
        }
    }
    let kinds: [Page; 3] = [
        |n, pool, rest| Mono::just(n).subscribe_on(pool).into_flux().concat_with(rest).boxed(),
        |n, pool, rest| Flux::just(n).concat_with(rest).subscribe_on(pool).boxed(),
        |n, pool, rest| Mono::just(n).publish_on(pool).flat_map_many(move |n| Flux::just(n).concat_with(rest)).boxed(),
    ];
    for page in kinds {
        let pool = Scheduler::pool("pages").core_threads(2).build().unwrap();
        let watched = pool.clone();
        let all = pages(0, pool, page).map(move |n| (n, watched.metrics().completed)).collect_list();
        let all = guarded(|| all.block()).unwrap();
        assert!(all.iter().map(|&(n, _)| n).eq(0..PAGES));
        assert!(all.iter().all(|&(n, tasks_over)| n < tasks_over + 10));
    }
}

#[test]
fn a_mono_still_completes_before_its_value_goes_on_from_a_recursion() {
    let log = Log::new();
    let (ended, mapped) = (log.pusher(), log.pusher());
    let last = Mono::just(1).do_finally(move |_| ended("end")).boxed();
    let recursion = (0..3).fold(last, |rest, _| Mono::just(()).flat_map(move |()| rest).boxed());
    recursion.map(move |_| mapped("value")).block().unwrap();
    assert_eq!(log.all(), ["end", "value"]);
}

#[test]
fn other_recursion_works_up_to_the_limit_and_is_an_error_beyond_it() {
    fn depth(n: u64) -> Mono<u64> {
        if n == 0 { Mono::just(0) } else { Mono::defer(move || depth(n - 1)).map(|depth| depth + 1).boxed() }
    }
    assert_eq!(on_small_stack(|| depth(32_000).block()).unwrap(), 32_000);
    let error = on_small_stack(|| depth(u64::MAX).retry(3).block()).unwrap_err();
    assert!(error.kind() == ErrorKind::TooDeep && error.to_string().contains("32768"), "{error}");
}

#[test]
fn expand_deep_polls_a_waiting_parent_only_when_that_is_woken() {
    on_virtual_time(async {
        let polls = Arc::new(AtomicUsize::new(0));
        let counted = polls.clone();
        let children = move |&n: &u64| {
            let counted = counted.clone();
            let silent = std::future::poll_fn(move |_| {
                counted.fetch_add(1, Relaxed);
                std::task::Poll::Pending
            });
            Mono::from_future(silent).into_flux().merge_with(after(1, n + 1))
        };
        assert_eq!(Flux::just(0).expand_deep(children).take(20_000).count().await.unwrap(), 20_000);
        assert!(polls.load(Relaxed) < 100_000);
    });
}

#[test]
fn an_error_with_a_long_chain_of_causes_can_be_printed_and_dropped() {
    let failing = (0..20_000).fold(Mono::<()>::error("root"), |inner, _| inner.checkpoint("step").boxed());
    let message = on_small_stack(|| format!("{:?}", failing.block().unwrap_err()));
    assert_eq!(message.matches("step").count(), 20_000);
}
