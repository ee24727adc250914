//! Three tasks of five steps each, started from one event loop: blocking it, not blocking it, and on a pool.

mod support;

use monoflux::{BoxError, Flux, Mono, Scheduler, Stall};
use std::sync::mpsc;
use std::time::Duration;
use support::Timeline;

const STEP: Duration = Duration::from_millis(60);

fn main() -> Result<(), BoxError> {
    let (timeline, stalls) = run(sleeping)?;
    timeline.print("1. thread::sleep holds the loop, so A, B and C run in turn");
    stalls.iter().for_each(|stall| println!("  stall: {stall}"));

    run(delaying)?.0.print("2. delay frees the loop between steps, so they interleave on it");
    run(on_a_pool()?)?.0.print("3. on a pool, the same sleeps overlap on three threads");
    Ok(())
}

fn sleeping() -> Mono<()> {
    Flux::range(0, 5).for_each(|_| std::thread::sleep(STEP)).boxed()
}

fn delaying() -> Mono<()> {
    Flux::range(0, 5).delay_elements(STEP).then().boxed()
}

fn on_a_pool() -> Result<impl Fn() -> Mono<()> + Clone + Send + Sync, BoxError> {
    let pool = Scheduler::pool("worker").core_threads(3).build()?;
    Ok(move || sleeping().subscribe_on(&pool).boxed())
}

fn run(steps: impl Fn() -> Mono<()> + Clone + Send + Sync + 'static) -> Result<(Timeline, Vec<Stall>), BoxError> {
    let event_loop = Scheduler::new_single("nio")?;
    let (report, stalls) = mpsc::channel();
    event_loop.on_stall(move |stall| drop(report.send(stall.clone())));

    let timeline = Timeline::start();
    let lanes = timeline.clone();
    let task = move |name| {
        let end = lanes.begin(format!("task {name}"));
        steps().map(|()| end())
    };
    Flux::from_iter(['A', 'B', 'C']).flat_map(task).subscribe_on(event_loop).then().block()?;
    Ok((timeline, stalls.try_iter().collect()))
}

#[cfg(test)]
#[path = "support/overlap.rs"]
mod overlap;

#[test]
fn only_sleeping_on_the_loop_serializes_the_tasks_and_it_is_reported() -> Result<(), BoxError> {
    let (timeline, stalls) = run(sleeping)?;
    assert_eq!(overlap::most_at_once(&timeline), 1);
    assert!(stalls[0].location.is_some_and(|location| location.file() == file!()));

    let (timeline, _) = run(delaying)?;
    assert_eq!((overlap::most_at_once(&timeline), overlap::threads(&timeline).len()), (3, 1));

    let (timeline, _) = run(on_a_pool()?)?;
    assert_eq!((overlap::most_at_once(&timeline), overlap::threads(&timeline).len()), (3, 3));
    Ok(())
}
