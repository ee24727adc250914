//! Runs the Rust benchmarks, each workload in a fresh process and right before its JVM peers.

use crate::figures::store;
use crate::jvm::Jvm;
use crate::machine;
use crate::workloads::{Source, Workload};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::process::Command;

pub fn measure(workloads: &[&Workload]) -> Result<()> {
    let jvm = Jvm::build()?;
    // A contender that is gone must not live on in the table.
    for folder in workloads.iter().map(|workload| store().join(workload.id)).filter(|folder| folder.exists()) {
        fs::remove_dir_all(folder)?;
    }
    machine::describe(jvm.as_ref())?;
    for workload in workloads {
        match workload.source {
            Source::Timed(bench) => cargo_bench(bench, &format!("^{}/", workload.id))?,
            // One run records several workloads.
            Source::Recorded { .. } if store().join(workload.id).exists() => {}
            // The filter is for `web`, whose other workloads are timed.
            Source::Recorded { bench, .. } => cargo_bench(bench, "memory")?,
        }
        ensure!(store().join(workload.id).exists(), "no benchmark measures {}", workload.id);
        if let Some(jvm) = &jvm {
            jvm.measure(workload)?;
        }
    }
    Ok(())
}

fn cargo_bench(bench: &str, filter: &str) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    // Some build scripts watch the variables that Cargo has set for this process, and would run again.
    let is_about_us = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_about_us) {
        cargo.env_remove(name);
    }
    cargo.args(["bench", "--quiet", "--features", "axum", "--bench", bench, "--", filter]);
    succeed(cargo.env("CRITERION_HOME", store()))
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

/// What the command prints, if it is there and succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}
