//! Marble diagrams, played on a virtual clock, against a reading that first cuts them into frames.

use monoflux::testing::marbles;
use monoflux::{Mono, Signal};
use std::time::Duration;
use tokio::time::Instant;

const FRAME: Duration = Duration::from_millis(1);

/// The input is the diagram.
pub fn check(input: &[u8]) {
    let diagram = String::from_utf8_lossy(input);
    let flux = std::panic::catch_unwind(|| marbles(&diagram, FRAME)).ok();
    let played = flux.map(|flux| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(async {
            let start = Instant::now();
            let symbols = flux.materialize().map(move |signal| match signal {
                Signal::Next(item) => (start.elapsed(), item),
                Signal::Complete => (start.elapsed(), '|'),
                Signal::Error(_) => (start.elapsed(), '#'),
            });
            symbols.take_until_other(Mono::delay(FRAME * (input.len() as u32 + 1))).collect_list().await.unwrap()
        })
    });
    assert_eq!(played, read(&diagram), "{diagram:?}");
}

/// Each signal with its time; `None` for a diagram that must be refused.
fn read(diagram: &str) -> Option<Vec<(Duration, char)>> {
    let text = String::from_iter(diagram.split_whitespace());
    let (mut rest, mut frames) = (&*text, Vec::new());
    while let Some(first) = rest.chars().next() {
        let frame;
        (frame, rest) = if first == '(' { rest[1..].split_once(')')? } else { rest.split_at(first.len_utf8()) };
        frames.push(frame);
    }
    let timed =
        frames.iter().zip(0..).flat_map(|(frame, index)| frame.chars().map(move |symbol| (FRAME * index, symbol)));
    let signals = Vec::from_iter(timed.filter(|&(_, symbol)| symbol != '-'));
    let has_stray_parenthesis = signals.iter().any(|(_, symbol)| "()".contains(*symbol));
    let ends_early = signals.iter().rev().skip(1).any(|(_, symbol)| "|#".contains(*symbol));
    (!has_stray_parenthesis && !ends_early).then_some(signals)
}
