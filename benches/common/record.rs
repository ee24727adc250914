//! Hands a figure that criterion does not measure to `benches/report`.

use std::path::Path;

/// Less must be better. The report's own list of workloads gives the unit and the target.
pub fn record(workload: &str, contender: &str, value: f64) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("figures").join(workload);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(contender), value.to_string()).unwrap();
}
