//! Blocking an event loop serializes its work. Judged by the order of recorded events, on real threads.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler};
use proptest::prelude::*;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Start,
    End,
    Bystander,
}

/// A task that takes the given milliseconds without blocking.
type Work = Box<dyn Fn(u64) -> Mono<()>>;

#[derive(Clone)]
struct Recorder {
    events: Log<Event>,
    threads: Log<String>,
}

impl Recorder {
    fn new() -> Self {
        Self { events: Log::new(), threads: Log::new() }
    }

    fn note(&self, event: Event) {
        self.threads.push(thread_name());
        self.events.push(event);
    }

    fn around(&self, task: Mono<()>) -> Mono<()> {
        let (starting, ending) = (self.clone(), self.clone());
        let started = Mono::from_fn(move || starting.note(Event::Start));
        started.flat_map(|()| task).do_on_next(move |()| ending.note(Event::End)).boxed()
    }

    fn most_at_once(&self) -> usize {
        let mut running = 0;
        let step = |event| {
            running = running + usize::from(event == Event::Start) - usize::from(event == Event::End);
            running
        };
        self.events.all().into_iter().map(step).max().unwrap()
    }

    /// Whether the bystander ran while a task was under way.
    fn bystander_got_in(&self) -> bool {
        let events = self.events.all();
        let before = &events[..events.iter().position(|&event| event == Event::Bystander).unwrap()];
        let count = |kind| before.iter().filter(|&&event| event == kind).count();
        count(Event::Start) > count(Event::End)
    }

    /// Puts an unrelated task on `scheduler` once `started` events have been recorded.
    fn bystander(&self, scheduler: &Scheduler, started: usize) -> Mono<()> {
        let (waiting, noting) = (self.clone(), self.clone());
        let ready =
            Mono::from_fn(move || drop(waiting.events.wait_for(started))).subscribe_on(Scheduler::bounded_elastic());
        ready.publish_on(scheduler).map(move |()| noting.note(Event::Bystander)).boxed()
    }
}

fn blockable(threads: usize) -> Scheduler {
    Scheduler::event_loop("nio").threads(threads).allow_block().build().unwrap()
}

fn blocking(task: Mono<()>) -> Mono<()> {
    Mono::try_from_fn(move || task.clone().block()).boxed()
}

/// Runs all tasks, and gives the time that took.
fn run(tasks: impl IntoIterator<Item = Mono<()>>) -> Duration {
    let start = Instant::now();
    Flux::merge(tasks).then().block_timeout(PATIENCE).unwrap();
    start.elapsed()
}

fn timer() -> Work {
    Box::new(|millis| after(millis, ()))
}

#[cfg(feature = "client")]
fn http() -> Work {
    use crate::support::server::{Server, respond};
    static CLIENT: std::sync::LazyLock<monoflux::WebClient> = std::sync::LazyLock::new(|| {
        let slow = Server::start(|request, socket| {
            std::thread::sleep(ms(request.target()[1..].parse().unwrap()));
            respond(socket, 200, "application/json", b"true")
        });
        slow.client()
    });
    Box::new(|millis| CLIENT.get(&format!("/{millis}")).retrieve().body_to_mono::<bool>().then().boxed())
}

fn check_block_serializes(work: &Work, durations: &[u64], loops: usize) {
    let (recorder, event_loop) = (Recorder::new(), blockable(loops));
    let tasks =
        durations.iter().map(|&millis| blocking(recorder.around(work(millis))).subscribe_on(&event_loop).boxed());
    let total = run(tasks.chain([recorder.bystander(&event_loop, 1)]));
    assert!(recorder.most_at_once() <= loops, "{:?}", recorder.events.all());
    assert!(total * loops as u32 >= ms(durations.iter().sum()));
    assert!(loops > 1 || !recorder.bystander_got_in(), "{:?}", recorder.events.all());
}

fn check_composition_overlaps(work: &Work, durations: &[u64]) {
    let recorder = Recorder::new();
    // No task may end before all have started, however slow the machine; a loop that served them in turn would hang.
    let all_started = std::sync::Arc::new(tokio::sync::Barrier::new(durations.len()));
    let task = |&millis| {
        let all_started = all_started.clone();
        recorder.around(work(millis).map_async(|()| async move { _ = all_started.wait().await }).boxed())
    };
    let tasks: Vec<_> = durations.iter().map(task).collect();
    run([Flux::from_iter(tasks).flat_map(|task| task).subscribe_on(blockable(1)).then().boxed()]);
    assert_eq!(recorder.most_at_once(), durations.len());
    assert_eq!(recorder.threads.all(), vec!["nio-1"; 2 * durations.len()]);
}

fn durations() -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(1..12_u64, 2..7)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn block_serializes_timers(durations in durations(), loops in 2..4_usize) {
        check_block_serializes(&timer(), &durations, 1);
        check_block_serializes(&timer(), &durations, loops);
    }

    #[cfg(feature = "client")]
    #[test]
    fn block_serializes_http_calls(durations in durations(), loops in 2..4_usize) {
        check_block_serializes(&http(), &durations, 1);
        check_block_serializes(&http(), &durations, loops);
    }

    #[test]
    fn composed_timers_are_all_in_flight_on_one_thread(durations in durations()) {
        check_composition_overlaps(&timer(), &durations);
    }

    #[cfg(feature = "client")]
    #[test]
    fn composed_http_calls_are_all_in_flight_at_the_server(durations in durations()) {
        use crate::support::server::{Server, respond};
        check_composition_overlaps(&http(), &durations);
        let all_arrived = std::sync::Arc::new(std::sync::Barrier::new(durations.len()));
        let client = Server::start(move |_, socket| {
            all_arrived.wait();
            respond(socket, 200, "application/json", b"true")
        })
        .client();
        let call = client.get("/").retrieve().body_to_mono::<bool>().then().boxed();
        check_composition_overlaps(&(Box::new(move |_| call.clone()) as Work), &durations);
    }

    #[test]
    fn a_mono_around_a_blocking_call_still_serializes(durations in durations()) {
        let (recorder, event_loop) = (Recorder::new(), event_loop("nio"));
        let call = |&millis| recorder.around(Mono::from_fn(move || std::thread::sleep(ms(millis))).boxed());
        let calls = Flux::from_iter(Vec::from_iter(durations.iter().map(call))).flat_map(|call| call);
        let total = run([calls.subscribe_on(&event_loop).then().boxed(), recorder.bystander(&event_loop, 1)]);
        prop_assert_eq!(recorder.most_at_once(), 1);
        prop_assert!(total >= ms(durations.iter().sum()) && !recorder.bystander_got_in());
    }

    #[test]
    fn bounded_elastic_overlaps_blocking_calls_and_frees_the_loop(durations in durations()) {
        let (recorder, event_loop, latch) = (Recorder::new(), event_loop("nio"), Latch::new());
        let pool = Scheduler::new_bounded_elastic("elastic", 20, 100);
        let call = |&millis| {
            let blocks = latch.call().map(move |()| std::thread::sleep(ms(millis))).boxed();
            recorder.around(blocks).subscribe_on(&pool).boxed()
        };
        let calls = Flux::from_iter(Vec::from_iter(durations.iter().map(call))).flat_map(|call| call);
        // The calls return only after the loop has served the bystander.
        let bystander = recorder.bystander(&event_loop, durations.len()).map(move |()| latch.open());
        run([calls.subscribe_on(&event_loop).then().boxed(), bystander.boxed()]);
        prop_assert_eq!(recorder.most_at_once(), durations.len());
        prop_assert!(recorder.bystander_got_in());
    }

    #[test]
    fn a_default_loop_refuses_block_before_the_task_starts(millis in 1..100_000_u64, loops in 1..4_usize) {
        let (recorder, event_loop) = (Recorder::new(), Scheduler::event_loop("http-nio").threads(loops).build().unwrap());
        for number in 1..=loops {
            let error = blocking(recorder.around(after(millis, ()))).subscribe_on(&event_loop).block().unwrap_err();
            prop_assert_eq!(error.kind(), ErrorKind::BlockingRefused);
            let thread = format!("`http-nio-{number}`");
            prop_assert!(error.to_string().contains(&thread));
        }
        prop_assert_eq!(recorder.events.len(), 0);
    }
}
