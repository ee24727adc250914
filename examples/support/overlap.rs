//! What the examples' tests read off a timeline.

use crate::support::Timeline;
use std::collections::BTreeSet;

/// The most lanes that were under way at one moment.
pub fn most_at_once(timeline: &Timeline) -> usize {
    let lanes = timeline.lanes();
    let under_way_at = |time| lanes.iter().filter(|lane| (lane.start..lane.end).contains(&time)).count();
    lanes.iter().map(|lane| under_way_at(lane.start)).max().unwrap_or(0)
}

pub fn threads(timeline: &Timeline) -> BTreeSet<String> {
    timeline.lanes().into_iter().map(|lane| lane.thread).collect()
}
