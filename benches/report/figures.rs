//! Reads back what criterion, JMH and `record` have stored.

use crate::workloads::{NOT_PEERS, Rival, Source, Workload};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// Holds a folder for each workload. `benches/common/record.rs` writes here too.
pub fn store() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("figures")
}

pub fn jmh_file(workload: &Workload) -> PathBuf {
    store().join(workload.id).join("jmh.json")
}

/// Nanoseconds per item, or a recorded amount. Less is better.
#[derive(PartialEq)]
pub struct Figure {
    pub contender: String,
    pub value: f64,
}

pub struct Outcome {
    pub workload: &'static Workload,
    pub ours: f64,
    /// The best first.
    pub others: Vec<Figure>,
}

impl Outcome {
    /// Gives `None` for a workload that has not been measured.
    pub fn load(workload: &'static Workload) -> Result<Option<Self>> {
        let mut others = Vec::new();
        for entry in fs::read_dir(store().join(workload.id)).into_iter().flatten() {
            let path = entry?.path();
            others.extend(figures_at(&path, workload).with_context(|| format!("cannot read {}", path.display()))?);
        }
        others.sort_by(|a, b| a.value.total_cmp(&b.value).then_with(|| a.contender.cmp(&b.contender)));
        let ours = others.iter().position(|figure| figure.contender == "monoflux");
        Ok(ours.map(|ours| Self { workload, ours: others.remove(ours).value, others }))
    }

    pub fn rival(&self, rival: Rival) -> Option<&Figure> {
        self.others.iter().find(|figure| match rival {
            Rival::BestPeer => !NOT_PEERS.iter().any(|start| figure.contender.starts_with(start)),
            Rival::Named(start) => figure.contender.starts_with(start),
        })
    }

    /// Above 1 where monoflux is better.
    pub fn ratio(&self, figure: &Figure) -> f64 {
        // A count may be zero on both sides.
        if figure.value == self.ours { 1.0 } else { figure.value / self.ours }
    }
}

fn figures_at(path: &Path, workload: &Workload) -> Result<Vec<Figure>> {
    if path == jmh_file(workload) {
        let runs = json(path)?;
        return runs.as_array().context("expected a list of runs")?.iter().map(jmh_median).collect();
    }
    let value = match workload.source {
        Source::Timed(_) => criterion_median(&path.join("new"))?,
        Source::Recorded { .. } => fs::read_to_string(path)?.parse()?,
    };
    Ok(vec![Figure { contender: path.file_name().unwrap_or_default().to_string_lossy().into(), value }])
}

fn criterion_median(run: &Path) -> Result<f64> {
    let nanoseconds = number(&json(&run.join("estimates.json"))?, "/median/point_estimate")?;
    Ok(nanoseconds / number(&json(&run.join("benchmark.json"))?, "/throughput/Elements")?)
}

fn jmh_median(run: &Value) -> Result<Figure> {
    let class = run["benchmark"].as_str().and_then(|name| name.rsplit('.').nth(1)).context("a run lacks its name")?;
    Ok(Figure { contender: class.into(), value: number(run, "/primaryMetric/scorePercentiles/50.0")? })
}

fn json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

fn number(document: &Value, pointer: &str) -> Result<f64> {
    document.pointer(pointer).and_then(Value::as_f64).with_context(|| format!("no number at {pointer}"))
}
