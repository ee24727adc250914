//! The gateway's process, which is this test once more, and what it uses.

use crate::{Gateway, Product, serve, url_of};
use axum::routing::get;
use monoflux::WebClient;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const BACKENDS: &str = "MONOFLUX_SOAK_BACKENDS";
const PRICE_TIMEOUT: Duration = Duration::from_millis(300);

/// The process ends when this is dropped, since that closes its input.
pub struct GatewayProcess {
    child: Child,
    /// The gateway that calls its backends over HTTP/1.1, and the one that uses HTTP/2.
    pub urls: [String; 2],
}

#[derive(Debug)]
pub struct Usage {
    /// The heap and the stacks. Pages of code come and go, and could hide a leak.
    pub memory_kb: usize,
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
    std::io::stdin().lines().for_each(drop);
    std::process::exit(0);
}

impl GatewayProcess {
    pub fn start(backends: [String; 3]) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "--exact", std::thread::current().name().unwrap()]);
        command.env(BACKENDS, serde_json::json!(backends).to_string());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let urls = [(); 2].map(|()| lines.find(|line| line.starts_with("http://")).expect("the gateway starts"));
        Self { child, urls }
    }

    pub fn usage(&self) -> Usage {
        let folder = format!("/proc/{}", self.child.id());
        let entries = |name| std::fs::read_dir(format!("{folder}/{name}")).unwrap().count();
        let status = std::fs::read_to_string(format!("{folder}/status")).unwrap();
        let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")).unwrap();
        Usage { memory_kb: memory.trim().parse().unwrap(), threads: entries("task"), descriptors: entries("fd") }
    }
}
