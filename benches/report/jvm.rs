//! Builds `benches/jvm` and runs its peers under JMH, on the JDK of `JAVA_HOME` or else of the path.

use crate::figures::jmh_file;
use crate::run::{output, succeed};
use crate::workloads::Workload;
use anyhow::{Context, Result};
use axum::{Json, Router, routing::get};
use monoflux::{HttpServer, RunningServer, Scheduler};
use serde::Serialize;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Jvm {
    classpath: OsString,
    /// One a line, as `peers.Reactor.chain`.
    benchmarks: String,
}

impl Jvm {
    /// Gives `None` where there is no Maven.
    pub fn build() -> Result<Option<Self>> {
        if output(Command::new("mvn").arg("--version")).is_none() {
            eprintln!("Maven is not installed, so the JVM peers are left out.");
            return Ok(None);
        }
        let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jvm");
        let mut maven = Command::new("mvn");
        maven.args(["--quiet", "--batch-mode", "--file", "benches/jvm/pom.xml", "compile"]);
        succeed(maven.arg(format!("-Doutput={}", built.display())))?;

        let jars = std::fs::read_to_string(built.join("classpath"))?;
        let classpath = env::join_paths(env::split_paths(&jars).chain([built.join("classes")]))?;
        let mut jvm = Self { classpath, benchmarks: String::new() };
        jvm.benchmarks = output(jvm.jmh(Command::new(java())).arg("-l")).context("JMH cannot list its benchmarks")?;
        Ok(Some(jvm))
    }

    pub fn measure(&self, workload: &Workload) -> Result<()> {
        if !self.benchmarks.lines().any(|name| name.ends_with(&format!(".{}", workload.id))) {
            return Ok(());
        }
        let mut jmh = self.jmh(if workload.id == "hop_one_core" { java_on_one_core()? } else { Command::new(java()) });
        let server = tick_server()?;
        jmh.env("TICK_URL", format!("http://{}/tick", server.local_addr()));
        jmh.args([&format!(r"\.{}$", workload.id), "-foe", "true", "-rf", "json", "-rff"]).arg(jmh_file(workload));
        succeed(&mut jmh)
    }

    /// The JDK's version, and those of the peers.
    pub fn versions(&self) -> Result<String> {
        let jdk = output(Command::new(java()).arg("--version")).context("java does not tell its version")?;
        let jdk = Vec::from_iter(jdk.split_whitespace().take(2)).join(" ");
        let jars = env::split_paths(&self.classpath).filter_map(|jar| Some(jar.file_stem()?.to_str()?.to_owned()));
        let is_peer = |jar: &String| ["reactor-core", "rxjava", "spring-webflux"].iter().any(|it| jar.starts_with(it));
        Ok(format!("{jdk} with {}", Vec::from_iter(jars.filter(is_peer)).join(", ")))
    }

    fn jmh(&self, mut java: Command) -> Command {
        java.arg("-cp").arg(&self.classpath).arg("org.openjdk.jmh.Main");
        java
    }
}

fn java() -> PathBuf {
    env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"))
}

/// Java cannot pin its own threads.
fn java_on_one_core() -> Result<Command> {
    let core = core_affinity::get_core_ids().and_then(|cores| cores.into_iter().next()).context("found no core")?;
    let mut taskset = Command::new("taskset");
    taskset.args(["--cpu-list", &core.id.to_string()]).arg(java());
    Ok(taskset)
}

/// The server that `http_get` calls in `benches/web.rs`.
fn tick_server() -> Result<RunningServer> {
    #[derive(Serialize)]
    struct Tick {
        id: u64,
        price: u64,
    }
    let router = Router::new().route("/tick", get(async || Json(Tick { id: 7, price: 7 })));
    Ok(HttpServer::new(router).run_on(Scheduler::event_loop("server").threads(1).build()?).bind("127.0.0.1:0")?)
}
