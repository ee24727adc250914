//! Random pipelines on real threads, with errors, panics, rejections and cancellations at random points.
//!
//! `MONOFLUX_CASES` says how many to run, and `MONOFLUX_SEED` the seed of the first; the others count up from it.
//! A seed fixes the pipeline but not the timing, so `MONOFLUX_ROUNDS` runs each case that many times.
//! `MONOFLUX_PATIENCE` is the number of seconds after which a case counts as hanging.

mod audit;
mod case;
mod draw;
mod ends;
mod law;
mod models;
mod proofs;
mod stages;
mod threads;
mod watch;

use case::{PATIENCE, Patience};
use draw::Draw;
use monoflux::Mono;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use tokio::runtime::Handle;

/// Most of a case's time goes to waiting for timers.
const CASES_AT_ONCE: usize = 8;
const FAILURES_SHOWN: usize = 8;

static FAILURES: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

#[test]
fn random_pipelines_keep_every_invariant() {
    let (first, cases) = (setting("MONOFLUX_SEED", 0), setting("MONOFLUX_CASES", 2000));
    let (rounds, started) = (setting("MONOFLUX_ROUNDS", 1), AtomicU64::new(0));
    let guard = Duration::from_secs(setting("MONOFLUX_PATIENCE", PATIENCE.to_end.as_secs()));
    let patience = Patience { to_end: guard, to_let_go: guard };
    // Takes the reports of errors that came after their subscriber had left.
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    // The library turns panics into errors, so only the hook is sure to hear of its own.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        FAILURES.lock().unwrap().push(panic.to_string());
        print(panic);
    }));

    let next_seed = || {
        let index = started.fetch_add(1, SeqCst) / rounds;
        (index < cases && FAILURES.lock().unwrap().len() < FAILURES_SHOWN).then_some(first + index)
    };
    let run_cases = || {
        while let Some(seed) = next_seed() {
            if let Err(failure) = case::run(Draw::new(seed), |draw| draw.pipeline(draw.room), patience) {
                let failure = format!("MONOFLUX_SEED={seed} MONOFLUX_CASES=1\n{failure}");
                // Past the test runner's capture, so that a long run that is cut short has still told of it.
                _ = writeln!(std::io::stderr(), "{failure}");
                FAILURES.lock().unwrap().push(failure);
            }
        }
    };
    std::thread::scope(|scope| (0..CASES_AT_ONCE).for_each(|_| _ = scope.spawn(run_cases)));

    let mut failures = FAILURES.lock().unwrap().clone();
    if failures.is_empty() {
        let library = Mono::from_fn(Handle::current).block().unwrap();
        failures = case::wait_for_none(guard, || case::tasks_left(&library).into_iter().collect());
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}
