//! The stall detector.

use crate::support::*;
use monoflux::{Flux, Mono, Scheduler, Stall};

fn watched(builder: monoflux::EventLoopBuilder) -> (Scheduler, Log<Stall>) {
    let (scheduler, stalls) = (builder.threads(1).build().unwrap(), Log::new());
    let push = stalls.pusher();
    scheduler.on_stall(move |stall| push(stall.clone()));
    (scheduler, stalls)
}

#[test]
fn a_stall_is_reported_once_while_it_lasts_with_its_thread_time_and_line() {
    for builder in [Scheduler::event_loop("nio"), Scheduler::event_loop("nio").allow_block()] {
        let (nio, stalls) = watched(builder);
        for round in 1..=2 {
            let (latch, done) = (Latch::new(), Log::new());
            let (call, line) = (latch.call().subscribe_on(&nio), line!());
            call.subscribe(done.pusher());
            let stall = stalls.wait_for(round).remove(round - 1);
            let location = stall.location.unwrap();
            assert_eq!((&*stall.thread, location.file(), location.line()), ("nio-1", file!(), line));
            assert!(stall.elapsed >= ms(100));
            std::thread::sleep(ms(250));
            assert_eq!(stalls.len(), round);
            latch.open();
            done.wait_for(1);
        }
    }
}

#[test]
fn a_plain_tokio_task_that_holds_the_loop_is_reported_too() {
    let ((nio, stalls), latch) = (watched(Scheduler::event_loop("nio").stall_threshold(ms(200))), Latch::new());
    let held = latch.clone();
    nio.schedule(|| drop(tokio::spawn(async move { held.wait() }))).unwrap();
    assert!(stalls.wait_for(1)[0].to_string().ends_with("a tokio task"));
    latch.open();
}

#[test]
fn a_loop_that_is_busy_or_idle_but_not_held_is_not_reported() {
    let (nio, stalls) = watched(Scheduler::event_loop("nio").stall_threshold(ms(400)));
    let busy_task = Mono::from_future_fn(|| tokio::spawn(endless().take_for(ms(700)).then().into_future()));
    Flux::interval(ms(500)).next().then_mono(busy_task).subscribe_on(nio).block().unwrap().unwrap().unwrap();
    assert_eq!(stalls.len(), 0);
}
