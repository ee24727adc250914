//! Each invariant, broken on purpose.

use crate::audit::{INJECTED, Item, OWN_THREAD};
use crate::case::{self, PATIENCE, Patience};
use crate::draw::{Draw, Room, Stage, stage};
use crate::law::{lanes, same};
use crate::watch::Watch;
use monoflux::{Flux, Mono, Scheduler, Signal};
use std::mem::forget;
use std::time::Duration;

const BRIEF: Duration = Duration::from_millis(20);

/// Tries several seeds, since some of them draw an empty source or no runtime.
#[track_caller]
fn assert_caught(violation: &str, patience: Patience, stage: Stage) {
    let run = |seed| {
        let mut draw = Draw::new(seed);
        (draw.room, draw.is_watched, draw.has_faults) = (Room { items: 9, stages: 1, may_hang: false }, true, false);
        case::run(draw, stage, patience).err()
    };
    assert!((0..40).filter_map(run).any(|report| report.contains(violation)), "nothing reported `{violation}`");
}

#[test]
fn a_hang_is_caught() {
    let patience = Patience { to_end: BRIEF, ..PATIENCE };
    assert_caught("it hangs", patience, stage!(same() => |audit| Flux::never().start_with(Flux::just(audit.item(0)))));
}

#[test]
fn a_wrong_result_is_caught() {
    let merged = stage!(lanes(|inputs| vec![inputs.up(), inputs.other()]) => |up, other| up.merge_with(other).skip(1));
    let cases = [
        ("out of order", stage!(same() => |up| up.sort_by(|a, b| b.value.cmp(&a.value)))),
        ("out of order", stage!(same().skipping() => |up| up.flat_map_iter(|item| [item.clone(), item]))),
        ("out of order", merged),
        ("items were lost", stage!(same() => |up| up.skip_last(1))),
        ("completed without cause", stage!(same() => |up| up.take(1))),
        ("failed without cause", stage!(same() => |up| up.concat_with(Flux::error(INJECTED)))),
    ];
    cases.into_iter().for_each(|(violation, stage)| assert_caught(violation, PATIENCE, stage));
}

#[test]
fn whatever_is_left_behind_is_caught() {
    let leak_a_thread = stage!(same() => |up| {
        let pool = Scheduler::pool(OWN_THREAD).build().unwrap();
        forget(pool.clone());
        up.subscribe_on(pool)
    });
    let cases = [
        ("left behind: Item", stage!(same() => |up| up.do_on_next(|item| forget(item.clone())))),
        ("left behind: Subscription", stage!(same() => |up| up.clone().do_first(|| forget(up.into_stream())))),
        ("left behind: Task", stage!(same() => |up| up.do_first(|| _ = Mono::<Item>::never().subscribe(drop)))),
        ("left behind: Thread", leak_a_thread),
    ];
    let patience = Patience { to_let_go: BRIEF, ..PATIENCE };
    cases.into_iter().for_each(|(violation, stage)| assert_caught(violation, patience, stage));
}

#[test]
fn a_cleanup_that_runs_twice_or_never_is_caught() {
    let never = stage!(same() => |up, audit| Flux::using(move || audit.resource(), |_| up, drop));
    let twice = stage!(same() => |up, audit| {
        Flux::using(move || audit.resource(), |_| up, |held| [held.clone(), held].into_iter().for_each(|held| held.release()))
    });
    assert_caught("released 0 times", PATIENCE, never);
    assert_caught("released 2 times", PATIENCE, twice);
}

#[test]
fn a_second_end_and_a_missed_do_finally_are_caught() {
    let audit = Draw::new(0).audit;
    let watch = Watch::new("faulty", &audit);
    watch.deliver(Signal::Complete);
    watch.deliver(Signal::Complete);
    drop(watch.output(Flux::empty()));
    drop(watch);
    let violations = audit.violations().join("\n");
    assert!(violations.contains("a signal followed the end") && violations.contains("do_finally got []"));
}
