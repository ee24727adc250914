//! The gateway's process, which is this test once more, and what it uses.

use crate::{serve_gateway, url_of};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const BACKENDS: &str = "MONOFLUX_SOAK_BACKENDS";
const PRICE_TIMEOUT: Duration = Duration::from_millis(300);

/// The process ends when this is dropped, since that closes its input.
pub struct GatewayProcess {
    child: Child,
    pub url: String,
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
    let server = serve_gateway(serde_json::from_str(&urls).unwrap(), PRICE_TIMEOUT).unwrap();
    println!("\n{}", url_of(&server));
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
        let url = lines.find(|line| line.starts_with("http://")).expect("the gateway starts");
        Self { child, url }
    }

    pub fn usage(&self) -> Usage {
        let folder = format!("/proc/{}", self.child.id());
        let entries = |name| std::fs::read_dir(format!("{folder}/{name}")).unwrap().count();
        let status = std::fs::read_to_string(format!("{folder}/status")).unwrap();
        let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")).unwrap();
        Usage { memory_kb: memory.trim().parse().unwrap(), threads: entries("task"), descriptors: entries("fd") }
    }
}
