//! The hardware and toolchains, noted when the benchmarks run.

use crate::figures::store;
use crate::jvm::Jvm;
use crate::run::output;
use anyhow::{Context, Result};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

fn note() -> PathBuf {
    store().join("machine.txt")
}

pub fn describe(jvm: Option<&Jvm>) -> Result<()> {
    let cores = std::thread::available_parallelism()?;
    let processor = processor().unwrap_or_else(|| ARCH.into());
    let rustc = output(Command::new("rustc").arg("--version")).context("rustc does not tell its version")?;
    let rustc = Vec::from_iter(rustc.split_whitespace().take(2)).join(" ");
    let jvm = jvm.map_or(Ok("no JVM".into()), Jvm::versions)?;
    fs::create_dir_all(store())?;
    Ok(fs::write(note(), format!("Measured on {cores} cores ({processor}, {OS}): {rustc}; {jvm}.\n"))?)
}

pub fn stored() -> Result<String> {
    fs::read_to_string(note()).context("nothing has been measured yet")
}

fn processor() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = info.lines().find(|line| line.starts_with("model name"))?.split_once(':')?;
    Some(name.trim().into())
}
