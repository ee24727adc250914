//! Callers of the gateway. They use reqwest and serde_json alone, so that our decoders do not judge our encoders.

use super::backends::{ARCHIVE, PRODUCTS, live_price, product};
use super::{PATIENCE, count};
use crate::Offer;
use fastrand::Rng;
use monoflux::reqwest::Client;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// Longer than any of the gateway's timeouts, which a pause must not set off.
const PAUSE: Duration = Duration::from_millis(1500);

const JSON: &str = "application/json";
const FORMATS: [&str; 3] = [JSON, "application/x-ndjson", "text/event-stream"];

fn client(speaks_http2: bool) -> Client {
    let builder = Client::builder().no_proxy().http2_initial_stream_window_size(64 << 10);
    // Otherwise each client would read the system's certificates.
    #[cfg(feature = "tls")]
    let builder = builder.tls_certs_only([]);
    if speaks_http2 { builder.http2_prior_knowledge() } else { builder }.build().unwrap()
}

pub async fn call_until(end: Instant, url: &str, seed: u64) {
    let (http, mut rng) = (client(seed.is_multiple_of(3)), Rng::with_seed(seed));
    while Instant::now() < end {
        let leaves = rng.u8(..4) == 0;
        let stay = if leaves { Duration::from_millis(rng.u64(..100)) } else { PATIENCE };
        if timeout(stay, call(&http, url, rng.choice(FORMATS).unwrap())).await.is_err() {
            assert!(leaves, "the gateway hangs");
            count("client: Left");
        }
    }
}

pub async fn gets_live_offers(url: &str) -> bool {
    let offers = timeout(PATIENCE, call(&client(false), url, JSON)).await.expect("the gateway hangs");
    offers.is_some_and(|offers| offers.iter().all(|offer| offer.is_live))
}

pub async fn pause_until(end: Instant, url: &str, speaks_http2: bool, seed: u64) {
    let (http, mut rng) = (client(speaks_http2), Rng::with_seed(seed));
    while Instant::now() < end {
        let read = read_archive(&http, url, rng.usize(..500_000), PAUSE.mul_f64(2.0 * rng.f64()));
        let is_complete = timeout(PATIENCE, read).await.expect("the gateway hangs");
        count(if is_complete { "pausing client: Complete" } else { "pausing client: Failed visibly" });
    }
}

pub async fn gets_archive(url: &str, speaks_http2: bool) -> bool {
    timeout(PATIENCE, read_archive(&client(speaks_http2), url, 0, PAUSE)).await.expect("the gateway hangs")
}

/// Pauses once, after `start` bytes. Gives false after a failure that the client can see, and panics at a wrong answer.
async fn read_archive(http: &Client, url: &str, start: usize, pause: Duration) -> bool {
    let sent = http.get(format!("{url}/archive")).send().await;
    let Ok(mut response) = sent.and_then(|response| response.error_for_status()) else { return false };
    let (mut read, mut pause) = (0, Some(pause));
    while let Ok(chunk) = response.chunk().await {
        let Some(chunk) = chunk else {
            assert_eq!(read, ARCHIVE.len(), "the archive is silently short");
            return true;
        };
        assert!(ARCHIVE.as_bytes()[read..].starts_with(&chunk), "the archive is wrong after {read} bytes");
        read += chunk.len();
        if let Some(pause) = pause.take_if(|_| read > start) {
            sleep(pause).await;
        }
    }
    false
}

/// All the offers, or `None` after a failure that the client can see. Anything else is a wrong answer, and panics.
async fn call(http: &Client, url: &str, format: &str) -> Option<Vec<Offer>> {
    // Over HTTP/2, an abort may overtake the headers.
    let sent = http.get(format!("{url}/offers")).header("accept", format).send().await;
    let mut response = sent.inspect_err(|_| count("client: No response")).ok()?;
    if response.status() != 200 {
        assert!(response.status().is_server_error(), "{response:?}");
        count(format!("client: Status {}", response.status()));
        return None;
    }
    let mut body = Vec::new();
    let is_complete = loop {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend(chunk),
            end => break end.is_ok(),
        }
    };
    let body = String::from_utf8(body).unwrap();
    let offers = parse(&body, format, is_complete);
    let numbers = BTreeSet::from_iter(offers.iter().map(number_if_right));
    assert!(!numbers.contains(&None) && numbers.len() == offers.len(), "an offer is wrong or repeated: {body}");
    assert!(!is_complete || offers.len() == PRODUCTS as usize, "the response is silently short: {body}");
    count(if is_complete { "client: Complete" } else { "client: Aborted" });
    is_complete.then_some(offers)
}

fn parse(body: &str, format: &str, is_complete: bool) -> Vec<Offer> {
    if format == JSON {
        let closed = if is_complete { body.into() } else { format!("[{}]", body.trim_start_matches('[')) };
        return serde_json::from_str(&closed).unwrap_or_else(|error| panic!("{error}: {body}"));
    }
    let lines = body.lines().filter(|line| !matches!(*line, "" | ":"));
    lines.map(|line| serde_json::from_str(line.trim_start_matches("data: ")).unwrap()).collect()
}

fn number_if_right(offer: &Offer) -> Option<u32> {
    let number = (0..PRODUCTS).find(|&number| product(number).name == offer.name)?;
    let price = if offer.is_live { live_price(number) } else { product(number).list_price };
    (offer.price == price).then_some(number)
}
