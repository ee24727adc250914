//! What a project that uses monoflux pays to compile. It times long chains or, with the argument `clean`, a first build.

#[path = "common/record.rs"]
mod record;

use record::record;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const TIMEOUT: &str = "timeout(Duration::from_secs(60))";
const CUTS: &[&str] = &["publish_on(Scheduler::parallel())", "subscribe_on(Scheduler::single())"];
const MIXED: &[&str] = &[
    "map(|n| n + 1)",
    "filter(|n| *n > 0)",
    "concat_map(Mono::just)",
    "take(9)",
    "flat_map(|n| Mono::just(n + 1))",
    "on_error_resume(Flux::error)",
    "map_async(|n| async move { n + 1 })",
    TIMEOUT,
    "do_finally(|_| ())",
    CUTS[0],
];
/// Without the timeouts and thread cuts, at which a chain is boxed.
const FUSED: &[&str] = &[MIXED[0], MIXED[1], MIXED[2], MIXED[3], MIXED[4], MIXED[5], MIXED[6], MIXED[8]];

struct Project(PathBuf);

impl Project {
    fn new(name: &str, default_features: bool) -> Self {
        let (monoflux, folder) = (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let manifest = format!(
            "[workspace]\n[package]\nname = 'user'\nedition = '2024'\n\
             [dependencies]\nmonoflux = {{ path = '{monoflux}', default-features = {default_features} }}\n"
        );
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::copy(Path::new(monoflux).join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Self(folder)
    }

    fn cargo(&self, arguments: &[&str]) -> String {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.0).env("CARGO_TARGET_DIR", "target").env("CARGO_INCREMENTAL", "0");
        let output = cargo.args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// The seconds that it takes to build a chain of the first `length` of `operators`, repeated.
    fn build(&self, profile: &str, operators: &[&str], length: usize) -> f64 {
        let chain = String::from_iter(operators.iter().cycle().take(length).map(|operator| format!(".{operator}\n")));
        let program = format!(
            "#![allow(unused)] use monoflux::*; use std::time::Duration;\n\
             fn main() {{ dbg!(Flux::range(0_u64, 3){chain}.collect_list().block()); }}"
        );
        fs::write(self.0.join("src/main.rs"), program).unwrap();
        let start = Instant::now();
        self.cargo(&["build", "--profile", profile]);
        start.elapsed().as_secs_f64()
    }
}

fn chains() {
    let project = Project::new("chains", false);
    for (profile, workload) in [("dev", "compile_debug"), ("release", "compile_release")] {
        project.build(profile, &[], 0);
        let base = project.build(profile, &[], 0);
        for (name, operators) in [("mixed", MIXED), ("fused", FUSED), ("timeouts", &[TIMEOUT]), ("cuts", CUTS)] {
            let added = [20, 40, 80].map(|length| project.build(profile, operators, length) - base);
            println!("{profile}, {name}: 20, 40 and 80 operators add {added:.1?} s");
            if name == "mixed" {
                record(workload, "monoflux", added[1]);
            }
        }
    }
}

fn clean() {
    for default_features in [false, true] {
        let project = Project::new("clean", default_features);
        fs::write(project.0.join("src/main.rs"), "").unwrap();
        project.cargo(&["clean"]);
        let tree = project.cargo(&["tree", "--prefix", "none", "--edges", "normal,build"]);
        let crates = BTreeSet::from_iter(tree.lines().map(|line| line.trim_end_matches(" (*)")));
        // Neither the project nor monoflux counts.
        let (count, seconds) = (crates.len() - 2, project.build("dev", &[], 0));
        println!("default features {default_features}: {count} dependencies, {seconds:.0} s");
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "clean") { clean() } else { chains() }
}
