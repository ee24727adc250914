//! Runs one pipeline to its end, and then waits for all that it held to be let go.

use crate::audit::INJECTED;
use crate::draw::{Draw, Stage};
use crate::ends::{Consumer, Leave};
use crate::law::same;
use crate::watch::{Role, Watch};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};
use tokio::runtime::Handle;

/// Guards against hangs, far above any time that a passing case takes.
#[derive(Clone, Copy)]
pub struct Patience {
    pub to_end: Duration,
    pub to_let_go: Duration,
}

pub const PATIENCE: Patience = Patience { to_end: Duration::from_secs(60), to_let_go: Duration::from_secs(60) };

/// Fails with what went wrong, and the pipeline whose last stage is `stage`.
pub fn run(mut draw: Draw, stage: Stage, patience: Patience) -> Result<(), String> {
    let consumer = Consumer::draw(&mut draw);
    draw.room.may_hang = matches!(consumer.leave, Leave::After(_));
    let pipeline = stage(&mut draw);
    let Draw { audit, threads, description, .. } = draw;
    let runtime = threads.into_runtime();

    let watch = Watch::new("the subscriber", &audit);
    watch.hold_to(same());
    let (done, ended) = mpsc::channel();
    let consume = {
        let audit = audit.clone();
        move || consumer.consume(watch.input(Role::Upstream, pipeline), watch, audit)
    };
    thread::spawn(move || done.send(catch_unwind(AssertUnwindSafe(consume))));

    let mut violations = match ended.recv_timeout(patience.to_end) {
        Err(_) => vec!["it hangs".into()],
        Ok(Err(panic)) if panic.downcast_ref() != Some(&INJECTED) => vec!["the subscriber's thread panicked".into()],
        Ok(_) => wait_for_none(patience.to_let_go, || {
            audit.leftovers().into_iter().chain(runtime.as_ref().and_then(|on| tasks_left(on.handle()))).collect()
        }),
    };
    if !violations.is_empty() {
        violations.extend(audit.open_watches());
    }
    violations.extend(audit.violations());
    runtime.into_iter().for_each(|runtime| runtime.shutdown_background());
    if violations.is_empty() { Ok(()) } else { Err(format!("{}\n{description}", violations.join("\n"))) }
}

pub fn tasks_left(runtime: &Handle) -> Option<String> {
    let count = runtime.metrics().num_alive_tasks();
    (count > 0).then(|| format!("left behind: Task x {count}"))
}

/// Gives what is still left when patience runs out.
pub fn wait_for_none(patience: Duration, leftovers: impl Fn() -> Vec<String>) -> Vec<String> {
    let start = Instant::now();
    loop {
        let left = leftovers();
        if left.is_empty() || start.elapsed() > patience {
            return left;
        }
        thread::sleep(Duration::from_micros(300) + start.elapsed() / 4);
    }
}
