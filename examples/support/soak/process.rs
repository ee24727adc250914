//! The gateway's process, which is this test once more, and what it uses.

use crate::{Gateway, Product, serve, url_of};
use axum::routing::get;
use monoflux::WebClient;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::alloc::System;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

const BACKENDS: &str = "MONOFLUX_SOAK_BACKENDS";
const PRICE_TIMEOUT: Duration = Duration::from_millis(300);

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The process ends when this is dropped, since that closes its input.
pub struct GatewayProcess {
    child: Child,
    output: BufReader<ChildStdout>,
    /// The gateway that calls its backends over HTTP/1.1, and the one that uses HTTP/2.
    pub urls: [String; 2],
}

#[derive(Debug)]
pub struct Usage {
    /// What is allocated and not yet freed.
    pub allocated_kb: usize,
    /// The pages of the heap and the stacks, among which are those that the allocator keeps after a peak.
    #[expect(dead_code, reason = "it is only printed")]
    pub resident_kb: usize,
    pub threads: usize,
    pub descriptors: usize,
}

pub fn serve_if_child() {
    let Ok(urls) = std::env::var(BACKENDS) else { return };
    let builders = [WebClient::builder(), WebClient::builder().configure_reqwest(|http| http.http2_prior_knowledge())];
    let _servers = builders.map(|builder| {
        let gateway = Gateway::new(builder, serde_json::from_str(&urls).unwrap(), PRICE_TIMEOUT).unwrap();
        let archive = gateway.catalog.get("/archive").retrieve().body_to_flux::<Product>();
        let server = serve(gateway.router().route("/archive", get(|| archive.into_ndjson()))).unwrap();
        println!("\n{}", url_of(&server));
        server
    });
    for _question in std::io::stdin().lines() {
        let stats = ALLOCATOR.stats();
        println!("{}", stats.bytes_allocated.saturating_sub(stats.bytes_deallocated) / 1024);
    }
    std::process::exit(0);
}

impl GatewayProcess {
    pub fn start(backends: [String; 3]) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "--exact", std::thread::current().name().unwrap()]);
        command.env(BACKENDS, serde_json::json!(backends).to_string());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut lines = (&mut output).lines().map(Result::unwrap);
        let urls = [(); 2].map(|()| lines.find(|line| line.starts_with("http://")).expect("the gateway starts"));
        Self { child, output, urls }
    }

    pub fn usage(&mut self) -> Usage {
        writeln!(self.child.stdin.as_mut().unwrap()).unwrap();
        // The test harness may have written a line of its own in between.
        let allocated_kb = (&mut self.output).lines().find_map(|line| line.unwrap().parse().ok()).unwrap();
        let folder = format!("/proc/{}", self.child.id());
        let entries = |name| std::fs::read_dir(format!("{folder}/{name}")).unwrap().count();
        let status = std::fs::read_to_string(format!("{folder}/status")).unwrap();
        let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")).unwrap();
        let resident_kb = memory.trim().parse().unwrap();
        Usage { allocated_kb, resident_kb, threads: entries("task"), descriptors: entries("fd") }
    }
}
