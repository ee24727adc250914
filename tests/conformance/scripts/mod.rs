//! Plays scripts of pushes, requests and waits against pipelines on hot inputs. See `tests/data/scripts.md`.
//!
//! `MONOFLUX_SCRIPTS=<file>` runs another file of that format.

mod inputs;
mod pipelines;

use inputs::{Recorder, ms, world};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::sync::Notify;

#[test]
fn every_script_is_reproduced_when_the_subscriber_runs_after_each_action() {
    crate::check_all("MONOFLUX_SCRIPTS", "scripts.jsonl", |case| run(case, false));
}

#[test]
fn every_script_is_reproduced_when_the_pushes_come_in_bursts() {
    crate::check_all("MONOFLUX_SCRIPTS", "scripts.jsonl", |case| run(case, true));
}

fn run(case: Json, in_bursts: bool) -> Result<(), String> {
    let idle = Arc::new(Notify::new());
    let announce = idle.clone();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).on_thread_park(move || announce.notify_waiters()).build();
    // Only a spawned task that is woken keeps the runtime from parking, and so from moving the clock.
    let played = async move { play(&case, in_bursts, &idle).await };
    runtime.unwrap().block_on(async { tokio::spawn(played).await }).map_err(|panic| panic.to_string())?
}

async fn play(case: &Json, in_bursts: bool, idle: &Notify) -> Result<(), String> {
    let pipeline = pipelines::pipeline(case["pipeline"].as_str().unwrap());
    let (mut subscriptions, mut ended) = (BTreeMap::new(), Vec::new());
    for marked in case["actions"].as_str().unwrap().split(' ') {
        let action = marked.trim_end_matches('!');
        let (kind, argument) = (action.chars().next().unwrap(), &action[1..]);
        let numbers = Vec::from_iter(argument.split([':', '-']).filter_map(|number| number.parse::<u64>().ok()));
        if kind.is_uppercase() {
            idle.notified().await;
        }
        match kind {
            'S' => {
                let demand = numbers.get(1).copied().unwrap_or(u64::MAX);
                let recorder = Recorder { name: format!("s{}", numbers[0]), demand };
                subscriptions.insert(numbers[0], pipeline.clone().subscribe_with(recorder));
            }
            'R' => subscriptions[&numbers[0]].request(numbers[1]),
            'X' => subscriptions[&numbers[0]].cancel(),
            'T' => tokio::time::sleep(ms(numbers[0])).await,
            'C' => drop(world().connectable.borrow().as_ref().unwrap().connect()),
            'L' => world().length.set(numbers[0] as i32),
            name if numbers.is_empty() => inputs::end(name, argument == "#"),
            name => (numbers[0]..=numbers[numbers.len() - 1]).for_each(|item| inputs::push(name, item as i32)),
        }
        if kind != 'r' && (matches!(argument, "|" | "#") || matches!(kind, 'm' | 'n')) {
            ended.push(kind);
        }
        if !in_bursts || kind.is_uppercase() || marked.ends_with('!') {
            idle.notified().await;
        }
    }
    idle.notified().await;
    compare(case, &ended)
}

fn compare(case: &Json, ended: &[char]) -> Result<(), String> {
    let mut seen = world().seen.take();
    for signals in seen.values_mut().filter(|_| case["bag"] == true) {
        let items = signals.iter().take_while(|signal| !signal.starts_with(['|', '#'])).count();
        signals[..items].sort();
    }
    let seen = BTreeMap::from_iter(seen.into_iter().map(|(name, signals)| (name, signals.join(" "))));
    let (mut log, mut open) = (world().log.take(), world().open.borrow().clone());
    open.retain(|name| !ended.contains(name));
    log.sort();
    open.sort();
    let actual = json!({ "seen": seen, "log": log.join(" "), "open": String::from_iter(open) });
    let is_empty = |value: &Json| *value == json!({}) || *value == "";
    let matches = |field: &&str| actual[field] == case[field] || case[field].is_null() && is_empty(&actual[field]);
    if ["seen", "log", "open"].iter().all(matches) { Ok(()) } else { Err(actual.to_string()) }
}
