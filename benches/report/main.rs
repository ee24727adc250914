//! Runs the benchmarks, and writes their table and chart into `docs/`.
//!
//! ```sh
//! cargo bench --features axum --bench report                # everything
//! cargo bench --features axum --bench report -- hop merge   # these again, and the rest as last measured
//! cargo bench --features axum --bench report -- --stored    # nothing again
//! ```

mod chart;
mod figures;
mod jvm;
mod machine;
mod run;
mod table;
mod workloads;

use anyhow::{Context, Result};
use figures::Outcome;
use std::fs;
use std::path::Path;
use workloads::{WORKLOADS, Workload};

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
const START: &str = "<!-- report: start -->";
const END: &str = "<!-- report: end -->";

fn main() -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    // `cargo test --all-targets` starts this too.
    if !has("--bench") {
        return Ok(());
    }
    if !has("--stored") {
        run::measure(&chosen(&names)?)?;
    }

    let outcomes = WORKLOADS.iter().map(Outcome::load).collect::<Result<Vec<_>>>()?;
    let missing = outcomes.iter().filter(|outcome| outcome.is_none()).count();
    let outcomes = Vec::from_iter(outcomes.into_iter().flatten());
    let report = format!("{}\n{}", table::markdown(&outcomes), machine::stored()?);
    println!("\n{report}");
    if missing > 0 {
        println!("{missing} workloads have not been measured, so {PAGE} stays as it is.");
        return Ok(());
    }
    replace_report(Path::new(PAGE), &report)?;
    fs::write(CHART, chart::svg(&outcomes))?;
    println!("Wrote {PAGE} and {CHART}.");
    Ok(())
}

fn chosen(names: &[String]) -> Result<Vec<&'static Workload>> {
    if names.is_empty() {
        return Ok(WORKLOADS.iter().collect());
    }
    let known = || Vec::from_iter(WORKLOADS.iter().map(|workload| workload.id)).join(", ");
    let find = |name: &String| {
        let found = WORKLOADS.iter().find(|workload| workload.id == name);
        found.with_context(|| format!("no workload is named {name}; there are {}", known()))
    };
    names.iter().map(find).collect()
}

fn replace_report(page: &Path, report: &str) -> Result<()> {
    let text = fs::read_to_string(page)?;
    let lacks = |marker| format!("{} lacks {marker}", page.display());
    let (before, rest) = text.split_once(START).with_context(|| lacks(START))?;
    let (_, after) = rest.split_once(END).with_context(|| lacks(END))?;
    Ok(fs::write(page, format!("{before}{START}\n\n{report}\n{END}{after}"))?)
}
