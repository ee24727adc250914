//! The gateway in a process of its own, between backends that misbehave and clients that check every answer.
//!
//! The process has two gateways, which call the backends over HTTP/1.1 and over HTTP/2.
//!
//! It runs for a few seconds, or for `MONOFLUX_SOAK_SECONDS`.

mod backends;
mod clients;
mod http1;
mod http2;
mod process;

use backends::Backends;
use futures::future::join_all;
use process::{GatewayProcess, Usage};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const CLIENTS: u64 = 6;

/// A guard against hangs, far above the gateway's timeouts and retries.
const PATIENCE: Duration = Duration::from_secs(60);

/// What tables and queues may still grow by after the first half of a long run.
const MEMORY_SLACK_KB: usize = 512;

/// How often each fault and each outcome has happened.
static TALLY: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

fn count(event: impl Into<String>) {
    *TALLY.lock().unwrap().entry(event.into()).or_default() += 1;
}

async fn eventually(expectation: &str, mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < PATIENCE, "it never happens that {expectation}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

#[tokio::test]
async fn the_gateway_stays_right_and_flat_under_faults() {
    process::serve_if_child();
    let seconds = std::env::var("MONOFLUX_SOAK_SECONDS").map_or(4, |seconds| seconds.parse().unwrap());
    let rounds = (seconds / 30).max(2);
    let mut backends = Backends::start();
    let mut gateway = GatewayProcess::start(backends.urls());
    let (idle, mut usages) = (gateway.usage(), Vec::new());
    println!("at the start: {idle:?}");

    for round in 0..rounds {
        let end = Instant::now() + Duration::from_secs(seconds / rounds);
        let url = |client| &gateway.urls[client as usize % 2];
        let calls = (0..CLIENTS).map(|client| clients::call_until(end, url(client), round * CLIENTS + client));
        let pausing = (0..4).map(|client| clients::pause_until(end, url(client), client < 2, round * 4 + client));
        tokio::join!(join_all(calls), join_all(pausing), backends.misbehave_until(end));

        eventually("the gateway lets go of stalled backends", async || backends.stalled() == 0).await;
        for url in &gateway.urls {
            eventually("all prices are live again", async || clients::gets_live_offers(url).await).await;
        }
        // With the faults over, nothing but a pause could break the archive.
        let pausing = (0..4).map(|client| clients::gets_archive(url(client), client < 2));
        assert_eq!(join_all(pausing).await, [true; 4], "a consumer that pauses loses its stream");
        backends.close_connections().await;
        eventually("all sockets are closed", async || gateway.usage().descriptors <= idle.descriptors).await;
        usages.push(gateway.usage());
        println!("after round {}: {:?}", round + 1, gateway.usage());
    }
    println!("{:#?}", TALLY.lock().unwrap());

    // A short run is all warm-up.
    if rounds > 2 {
        let (early, late) = usages.split_at(usages.len() / 2);
        let most = |usages: &[Usage], of: fn(&Usage) -> usize| usages.iter().map(of).max().unwrap();
        assert!(most(late, |usage| usage.threads) <= most(early, |usage| usage.threads));
        assert!(most(late, |usage| usage.allocated_kb) <= most(early, |usage| usage.allocated_kb) + MEMORY_SLACK_KB);
    }
}
