//! Replays pipelines whose signals were recorded from Project Reactor. See `tests/data/FORMAT.md`.
//!
//! `MONOFLUX_CASES=<file>` runs another file of that format.

mod build;
mod scripts;
mod sources;
mod stages;
mod value;

use build::Builder;
use futures::StreamExt;
use monoflux::{Error, ErrorKind};
use serde_json::{Value as Json, json};
use std::sync::mpsc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};
use value::{UserError, millis};

const HORIZON: u64 = 5000;

#[test]
fn every_recorded_case_is_reproduced() {
    check_all("MONOFLUX_CASES", "cases.jsonl", |case| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(compare(&case))
    });
}

/// Runs each line of the file that `variable` names, or else of `default`.
fn check_all(variable: &str, default: &str, run: fn(Json) -> Result<(), String>) {
    let path =
        std::env::var(variable).unwrap_or_else(|_| format!("{}/tests/data/{default}", env!("CARGO_MANIFEST_DIR")));
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    let cases: Vec<_> = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty()).collect();
    let failures: Vec<_> =
        cases.iter().filter_map(|line| check(line, run).err().map(|why| format!("{why}\n  {line}"))).collect();
    assert!(!cases.is_empty(), "{path} has no cases");
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n\n"));
    println!("{} cases passed", cases.len());
}

/// A case that cannot be read, panics or hangs has failed.
fn check(line: &str, run: fn(Json) -> Result<(), String>) -> Result<(), String> {
    let case: Json = serde_json::from_str(line).map_err(|error| error.to_string())?;
    let (report, outcome) = mpsc::channel();
    std::thread::spawn(move || report.send(run(case)));
    outcome.recv_timeout(Duration::from_secs(30)).map_err(|error| format!("could not be run: {error}"))?
}

async fn compare(case: &Json) -> Result<(), String> {
    let builder = Builder::new();
    let signals = record(case, &builder).await;
    if signals != case["expect"] {
        return Err(format!("signals: {signals}"));
    }
    for (label, expected) in case["sources"].as_object().into_iter().flatten() {
        let actual = builder.subscriptions(label);
        if actual != *expected {
            return Err(format!("subscriptions to {label}: {actual}"));
        }
    }
    Ok(())
}

/// Polls only while there is demand. The stream is kept to the horizon, to see what it leaves subscribed.
async fn record(case: &Json, builder: &Builder) -> Json {
    let start = Instant::now();
    let at = |time: &Json| start + millis(time);
    let end = at(case.get("cancel_at").filter(|time| !time.is_null()).unwrap_or(&json!(HORIZON)));
    let unbounded = vec![json!([0, u64::MAX])];
    let (mut stream, mut signals) = (builder.chain(&case["pipeline"], 0).flux().into_stream(), Vec::new());
    let consume = async {
        for request in case["demand"].as_array().unwrap_or(&unbounded) {
            sleep_until(at(&request[0])).await;
            for _ in 0..request[1].as_u64().unwrap() {
                let (next, now) = (stream.next().await, builder.now());
                match next {
                    Some(Ok(item)) => signals.push(json!([now, "next", item.to_json()])),
                    Some(Err(error)) => return signals.push(json!([now, "error", kind(&error)])),
                    None => return signals.push(json!([now, "complete"])),
                }
            }
        }
    };
    let _ = tokio::time::timeout_at(end, consume).await;
    sleep_until(end).await;
    let kept = case.get("cancel_at").is_none_or(Json::is_null).then_some(stream);
    sleep_until(at(&json!(HORIZON))).await;
    builder.stop_recording();
    drop(kept);
    signals.into()
}

fn kind(error: &Error) -> String {
    match (error.kind(), error.downcast_ref()) {
        (ErrorKind::Other, Some(UserError(code))) => format!("user:{code}"),
        (ErrorKind::Timeout, _) => "timeout".into(),
        (ErrorKind::NoSuchElement, _) => "no_such_element".into(),
        (ErrorKind::TooManyElements, _) => "too_many_elements".into(),
        (ErrorKind::IndexOutOfBounds, _) => "index_out_of_bounds".into(),
        (ErrorKind::Overflow, _) => "overflow".into(),
        (ErrorKind::RetryExhausted, _) => "retry_exhausted".into(),
        (ErrorKind::Multiple, _) => "multiple".into(),
        _ => format!("{error:?}"),
    }
}
