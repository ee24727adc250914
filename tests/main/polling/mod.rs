//! What a pipeline gives depends on what its sources did, never on when it was polled.
//!
//! `MONOFLUX_CASES` says how many random cases each property gets.

mod pipeline;
mod script;

use crate::support::*;
use pipeline::{Pipeline, pipeline};
use proptest::prelude::*;
use proptest::test_runner::{TestCaseResult, TestError, TestRunner};
use script::{Action, End, Player, Script, Wiring, script};

type Case = (Pipeline, Script, u64);

fn search(judges_by_time: bool, check: impl Fn(Case) -> TestCaseResult) -> Result<(), TestError<Case>> {
    let cases = std::env::var("MONOFLUX_CASES").map_or(400, |cases| cases.parse().expect("a number"));
    TestRunner::new(seeded(cases)).run(&(pipeline(judges_by_time), script(), any::<u64>()), check)
}

fn settled(pipeline: &Pipeline, script: &Script, wiring: Wiring) -> script::Outcome {
    Player::new(pipeline, wiring).play_here(script, 0, |_, _| Some(1))
}

/// The bits of `pauses` say before which actions the subscriber gets to run.
fn same_in_bursts(wiring: Wiring) -> impl Fn(Case) -> TestCaseResult {
    move |(pipeline, script, pauses)| {
        let expected = settled(&pipeline, &script, wiring);
        for pauses in [0, pauses & pauses >> 1] {
            let wait = |index, _| (pauses >> index & 1 == 1).then_some(1);
            prop_assert_eq!(&Player::new(&pipeline, wiring).play_here(&script, 0, wait), &expected);
        }
        // A foreign stream subscribes to its sink only when it is polled.
        if wiring == Wiring::Direct {
            for idle_steps in [0, 1023 - pauses % 32, 1023 - pauses % 251] {
                let outcome = Player::new(&pipeline, wiring).play_first(&script, idle_steps);
                prop_assert_eq!(&outcome, &expected, "before the first poll, after {} steps", idle_steps);
            }
        }
        Ok(())
    }
}

fn same_behind_a_slow_consumer(wiring: Wiring) -> impl Fn(Case) -> TestCaseResult {
    move |(pipeline, script, pace)| {
        let play = |pace| Player::new(&pipeline, wiring).play_here(&script, pace, |_, gap| (gap > 0).then_some(gap));
        prop_assert_eq!(play(1 + pace % 200), play(0));
        Ok(())
    }
}

#[test]
fn the_signals_are_the_same_whether_the_subscriber_runs_after_each_action_or_in_bursts() {
    search(false, same_in_bursts(Wiring::Direct)).unwrap();
}

#[test]
fn the_signals_are_the_same_at_each_end_while_another_thread_sends() {
    let check = |(pipeline, script, _): Case| {
        let expected = settled(&pipeline, &script, Wiring::Direct);
        for end in End::ALL {
            let outcome = Player::new(&pipeline, Wiring::Direct).play_beside(&script, end);
            prop_assert_eq!(&outcome, &expected, "at the end {:?}", end);
        }
        Ok(())
    };
    search(false, check).unwrap();
}

#[test]
fn a_slower_consumer_changes_nothing() {
    search(true, same_behind_a_slow_consumer(Wiring::Direct)).unwrap();
}

#[test]
fn the_check_of_bursts_notices_inputs_that_lose_their_order() {
    assert!(matches!(search(false, same_in_bursts(Wiring::Foreign)), Err(TestError::Fail(..))));
}

#[test]
fn the_check_of_slow_consumers_notices_inputs_that_lose_their_times() {
    let check = same_behind_a_slow_consumer(Wiring::Foreign);
    let on_one_input = |case: Case| if case.0.leaves() == 1 { check(case) } else { Ok(()) };
    assert!(matches!(search(true, on_one_input), Err(TestError::Fail(..))));
}

#[test]
fn floods_beyond_every_buffer_and_budget_give_what_single_items_give() {
    use pipeline::{Binary::*, Pipeline::*, Unary::*};
    let input = |index| Box::new(Input(index));
    let beside = |pipeline| Binary(Merge, Box::new(pipeline), input(1));
    let pipelines = [
        Binary(CombineLatest, Box::new(Diamond(Merge, ConcatMap, Map, input(1))), input(1)),
        Binary(CombineLatest, Box::new(Unary(Groups, input(1))), input(0)),
        Diamond(CombineLatest, Map, SwitchMap, input(1)),
        Diamond(Zip, Map, Map, input(1)),
        beside(Binary(WindowBoundary, input(2), input(1))),
        beside(Binary(Zip, input(2), input(1))),
        beside(Unary(FlatMap, input(1))),
        beside(Unary(Windows(2), input(1))),
    ];
    let runs = [(2, 1400), (0, 3), (1, 1400), (2, 1400), (0, 3)];
    let floods = Script::from(runs.map(|(input, count)| (1, Action::Send(input, count))));
    let singles = runs.iter().flat_map(|&(input, count)| (0..count).map(move |_| (0, Action::Send(input, 1))));
    let singles = Script::from_iter(singles);
    for pipeline in pipelines {
        let expected = settled(&pipeline, &singles, Wiring::Direct);
        for (pace, wait) in [(0, None), (0, Some(1)), (3, Some(1))] {
            let outcome = Player::new(&pipeline, Wiring::Direct).play_here(&floods, pace, |_, _| wait);
            assert!(outcome == expected, "{pipeline:?}, at pace {pace} and with pauses of {wait:?}");
        }
    }
}
