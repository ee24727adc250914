//! Four jobs for a pool with one thread and room for two more, under each rejection policy.

mod support;

use monoflux::{BoxError, Mono, RejectionPolicy, Scheduler};
use std::sync::mpsc;
use std::time::Duration;
use support::Timeline;

const WORK: Duration = Duration::from_millis(200);

fn main() -> Result<(), BoxError> {
    use RejectionPolicy::*;
    for policy in [Abort, Discard, DiscardOldest, CallerRuns, Wait] {
        let (timeline, rejected) = run(policy)?;
        timeline.print(&format!("{policy:?}"));
        rejected.iter().for_each(|(job, error)| println!("  job {job} failed: {error}"));
    }
    Ok(())
}

/// Gives the jobs that ran, and those that did not with their errors.
fn run(policy: RejectionPolicy) -> Result<(Timeline, Vec<(i32, String)>), BoxError> {
    let pool = Scheduler::pool("db").core_threads(1).queue_capacity(2).rejection_policy(policy).build()?;
    let (timeline, (started, first_started)) = (Timeline::start(), mpsc::channel());
    let (failures, failed) = mpsc::channel();
    for number in 1..=4 {
        let (timeline, started, failures) = (timeline.clone(), started.clone(), failures.clone());
        let work = Mono::from_fn(move || {
            let end = timeline.begin(format!("job {number}"));
            let _ = started.send(());
            std::thread::sleep(WORK);
            end();
        });
        work.subscribe_on(&pool).subscribe_all(
            |()| {},
            move |error| _ = failures.send((number, error.to_string())),
            || {},
        );
        if number == 1 {
            // Once it has the thread, the queue is empty.
            first_started.recv()?;
        }
    }
    drop(failures);
    // The channel closes when every job has ended.
    let rejected = failed.iter().collect();
    Ok((timeline, rejected))
}

#[cfg(test)]
#[path = "support/overlap.rs"]
mod overlap;

#[test]
fn each_policy_loses_the_job_that_it_says_and_only_caller_runs_overlaps() -> Result<(), BoxError> {
    use RejectionPolicy::*;
    for (policy, lost, at_once) in [
        (Abort, Some(4), 1),
        (Discard, Some(4), 1),
        (DiscardOldest, Some(2), 1),
        (CallerRuns, None, 2),
        (Wait, None, 1),
    ] {
        let (timeline, rejected) = run(policy)?;
        assert_eq!(Vec::from_iter(rejected.iter().map(|(job, _)| *job)), Vec::from_iter(lost), "{policy:?}");
        assert_eq!(timeline.lanes().len() + rejected.len(), 4);
        assert_eq!(
            (overlap::most_at_once(&timeline), overlap::threads(&timeline).len()),
            (at_once, at_once),
            "{policy:?}"
        );
    }
    Ok(())
}
