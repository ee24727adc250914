use crate::operator::time::timer::deadline;
use crate::{Error, Flux, Mono, Signal};
use std::time::Duration;
use tokio::time::Instant;

/// A cold `Flux` drawn as a marble diagram, in which each character takes one `frame`.
///
/// `-` is silence, `|` completes, `#` fails with the message `marble error`, and any other character is an item.
/// Signals in parentheses share one frame, and spaces take no time. Without `|` or `#` it never ends. Times count
/// from subscription, and a slow consumer does not shift them.
///
/// ```
/// # use monoflux::*;
/// # use std::time::Duration;
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
/// # use monoflux::testing::marbles;
/// let letters = marbles("a-(bc)|", Duration::from_millis(10)).elapsed();
/// assert_eq!(letters.collect_list().await?, [(Duration::from_millis(0), 'a'), (Duration::from_millis(20), 'b'), (Duration::from_millis(0), 'c')]);
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// If the parentheses do not match, or a signal follows the end.
#[track_caller]
pub fn marbles(diagram: &str, frame: Duration) -> Flux<char> {
    let script = match parse(diagram) {
        Ok(script) => Flux::from_iter(script),
        Err(fault) => panic!("{fault} in the marble diagram `{diagram}`"),
    };
    let play = script.transform_deferred(move |script| {
        let start = Instant::now();
        script.concat_map(move |(index, signal): (u32, Signal<char>)| {
            let due = deadline(start, frame.saturating_mul(index));
            Mono::delay(due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())))
                .then_return(signal)
        })
    });
    play.concat_with(Flux::never()).dematerialize().boxed()
}

/// Each signal with its frame.
fn parse(diagram: &str) -> Result<Vec<(u32, Signal<char>)>, &'static str> {
    let (mut script, mut frame, mut in_group) = (Vec::new(), 0_u32, false);
    for symbol in diagram.chars().filter(|symbol| !symbol.is_whitespace()) {
        let signal = match symbol {
            '(' | ')' if in_group == (symbol == '(') => return Err("a parenthesis without a partner"),
            '(' | ')' => {
                in_group = !in_group;
                None
            }
            '-' => None,
            '|' => Some(Signal::Complete),
            '#' => Some(Signal::Error(Error::new("marble error"))),
            item => Some(Signal::Next(item)),
        };
        if signal.is_some() && matches!(script.last(), Some((_, Signal::Complete | Signal::Error(_)))) {
            return Err("a signal after the end");
        }
        script.extend(signal.map(|signal| (frame, signal)));
        frame = frame.saturating_add((!in_group).into());
    }
    if in_group { Err("a parenthesis without a partner") } else { Ok(script) }
}
