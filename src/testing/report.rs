//! What was expected and what happened, side by side.

use std::collections::VecDeque;
use std::fmt::Write;
use std::panic::Location;

/// Older rows are left out of a long run.
const ROWS: usize = 40;

#[derive(Default)]
pub struct Report {
    rows: VecDeque<(String, String)>,
    omitted: usize,
    pub echoes: bool,
}

impl Report {
    pub fn add(&mut self, expected: &str, actual: String) {
        if self.echoes {
            println!("{expected} | {actual}");
        }
        self.rows.push_back((expected.into(), actual));
        if self.rows.len() > ROWS {
            self.rows.pop_front();
            self.omitted += 1;
        }
    }

    /// The last row is the one that failed.
    pub fn failure<'a>(&self, name: Option<&str>, step: &Location<'_>, later: impl Iterator<Item = &'a str>) -> String {
        let later: Vec<_> = later.take(ROWS).collect();
        let lengths = self.rows.iter().map(|(expected, _)| expected.as_str()).chain(later.iter().copied());
        let width = lengths.map(|text| text.chars().count()).fold("expected".len(), usize::max);
        let mut text =
            format!("{} failed at {step}\n\n    {:width$} | actual\n", name.unwrap_or("verification"), "expected");
        if self.omitted > 0 {
            let _ = writeln!(text, "    ({} earlier rows)", self.omitted);
        }
        for (index, (expected, actual)) in self.rows.iter().enumerate() {
            let mark = if index + 1 == self.rows.len() { '>' } else { ' ' };
            let _ = writeln!(text, "  {mark} {expected:width$} | {actual}");
        }
        later.iter().for_each(|expected| _ = writeln!(text, "    {expected:width$} |"));
        text
    }
}
