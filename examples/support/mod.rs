//! What the examples share: a timeline of calls, drawn as one lane each.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const COLUMN: Duration = Duration::from_millis(20);

/// One call: when it ran, counted from the start of its timeline, and the thread on which it ended.
#[derive(Clone, Debug)]
pub struct Lane {
    pub label: String,
    pub thread: String,
    pub start: Duration,
    pub end: Duration,
}

#[derive(Clone)]
pub struct Timeline {
    origin: Instant,
    lanes: Arc<Mutex<Vec<Lane>>>,
}

impl Timeline {
    pub fn start() -> Self {
        Self { origin: Instant::now(), lanes: Arc::default() }
    }

    /// Starts a lane. Calling the result ends it.
    pub fn begin(&self, label: String) -> impl FnOnce() + Clone + Send + Sync + use<> {
        let (timeline, start) = (self.clone(), self.origin.elapsed());
        move || {
            let thread = std::thread::current().name().unwrap_or("?").to_owned();
            timeline.lanes.lock().unwrap().push(Lane { label, thread, start, end: timeline.origin.elapsed() });
        }
    }

    pub fn lanes(&self) -> Vec<Lane> {
        let mut lanes = self.lanes.lock().unwrap().clone();
        lanes.sort_by(|a, b| a.label.cmp(&b.label));
        lanes
    }

    pub fn print(&self, title: &str) {
        let lanes = self.lanes();
        let column = |time: Duration| time.div_duration_f64(COLUMN).round() as usize;
        let total = lanes.iter().map(|lane| lane.end).max().unwrap_or_default();
        println!("\n{title}: {} ms", total.as_millis());
        for Lane { label, thread, start, end } in lanes {
            let bar = format!("{}{}", " ".repeat(column(start)), "#".repeat((column(end) - column(start)).max(1)));
            println!("  {label:<9}{thread:<19}|{bar:<48}| {:>3} to {:>3} ms", start.as_millis(), end.as_millis());
        }
    }
}
