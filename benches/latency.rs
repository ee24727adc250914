//! A trickle of 1,000 items a second across `publish_on` and across a tokio channel: each item's trip, the CPU time
//! that it costs, and what is used once it has stopped.

#[path = "common/record.rs"]
mod record;

use cpu_time::{ProcessTime, ThreadTime};
use monoflux::{Flux, Mono, Scheduler};
use record::record;
use std::thread;
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Handle};

/// The contenders take turns, so that both meet the same noise.
const ROUNDS: usize = 20;
const ITEMS_PER_ROUND: usize = 250;

/// The time at which each item leaves the calling thread.
fn departures() -> impl Iterator<Item = Instant> {
    (0..ITEMS_PER_ROUND).map(|_| {
        thread::sleep(Duration::from_millis(1));
        Instant::now()
    })
}

fn across_publish_on(receiving: &Scheduler) -> Vec<Duration> {
    Flux::from_iter_with(departures).publish_on(receiving).map(|sent| sent.elapsed()).collect_list().block().unwrap()
}

fn across_channel(receiving: &Handle) -> Vec<Duration> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel::<Instant>(256);
    let trips = receiving.spawn(async move {
        let mut trips = Vec::new();
        while let Some(sent) = receiver.recv().await {
            trips.push(sent.elapsed());
        }
        trips
    });
    departures().for_each(move |sent| sender.try_send(sent).unwrap());
    futures::executor::block_on(trips).unwrap()
}

#[derive(Default)]
struct Samples {
    trips: Vec<Duration>,
    cpu: Duration,
}

impl Samples {
    fn add(&mut self, round: impl FnOnce() -> Vec<Duration>) {
        let start = ProcessTime::now();
        let trips = round();
        self.cpu += start.elapsed();
        assert_eq!(trips.len(), ITEMS_PER_ROUND);
        self.trips.extend(trips);
    }

    fn report(mut self, contender: &str) {
        self.trips.sort();
        let items = self.trips.len();
        let figures = [
            ("latency_median", self.trips[items / 2]),
            ("latency_p99", self.trips[items * 99 / 100]),
            ("trickle_cpu", self.cpu / items as u32),
        ];
        for (workload, time) in figures {
            println!("{workload}: {contender} {time:?}");
            record(workload, contender, time.as_secs_f64() * 1e6);
        }
    }
}

/// The CPU time of all other threads in a second in which pipelines wait on each kind of scheduler.
fn idle_cpu() -> Duration {
    let waiting = Flux::range(0, 100_000).concat_with(Flux::never()).subscribe_on(Scheduler::bounded_elastic());
    let waiting = waiting.publish_on(Scheduler::parallel()).timeout(Duration::from_secs(3600));
    waiting.merge_with(Mono::never().subscribe_on(Scheduler::single())).subscribe(drop);
    thread::sleep(Duration::from_secs(1));
    let (own, all) = (ThreadTime::now(), ProcessTime::now());
    thread::sleep(Duration::from_secs(1));
    all.elapsed().saturating_sub(own.elapsed())
}

fn main() {
    let scheduler = Scheduler::event_loop("receiving").threads(1).build().unwrap();
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let handle = runtime.handle().clone();
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));

    let (mut ours, mut theirs) = (Samples::default(), Samples::default());
    for _ in 0..ROUNDS {
        ours.add(|| across_publish_on(&scheduler));
        theirs.add(|| across_channel(&handle));
    }
    ours.report("monoflux");
    theirs.report("tokio-mpsc");

    let idle = idle_cpu();
    println!("idle_cpu: {idle:?}");
    record("idle_cpu", "monoflux", idle.as_secs_f64() * 1e6);
}
