//! The HTTP workloads against their Rust peers, on loopback. See `docs/performance.md`.

#[allow(dead_code, reason = "other benchmarks use the rest")]
mod common;
#[path = "common/record.rs"]
mod record;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use common::{ITEMS, Workload, add};
use criterion::Criterion;
use eventsource_stream::Eventsource;
use futures::future::ready;
use futures::{Stream, StreamExt, stream};
use monoflux::{Bytes, Flux, HttpServer, RunningServer, Scheduler, WebClient, reqwest};
use reqwest_streams::JsonStreamResponse;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use std::fmt::Debug;
use std::sync::LazyLock;
use tokio::runtime::{Builder, Runtime};

const JSON: &str = "application/json";
const NDJSON: &str = "application/x-ndjson";
const EVENTS: &str = "text/event-stream";

/// 100 MB of rows.
const ROWS: u64 = 500_000;
const REQUESTS: u64 = 6400;
const AT_ONCE: usize = 64;

/// 200 bytes as JSON, with its separator.
#[derive(Serialize, Deserialize)]
struct Row {
    id: u64,
    name: String,
    email: String,
    active: bool,
    score: f64,
    note: String,
}

impl Row {
    fn json(number: u64) -> String {
        let (id, note) = (1_000_000 + number, "Leave at the door. ".repeat(5)[..86].into());
        let row = Self {
            id,
            name: format!("User {id}"),
            email: format!("user{id}@example.com"),
            active: true,
            score: 12.25,
            note,
        };
        serde_json::to_string(&row).unwrap()
    }

    fn digest(self) -> u64 {
        self.id
            + (self.name.len() + self.email.len() + self.note.len()) as u64
            + self.score as u64
            + u64::from(self.active)
    }
}

#[derive(Serialize, Deserialize)]
struct Tick {
    id: u64,
    price: u64,
}

fn tick(id: u64) -> Tick {
    Tick { id, price: id % 1000 }
}

fn event(id: u64) -> String {
    format!("id: {id}\ndata: {}\n\n", serde_json::to_string(&tick(id)).unwrap())
}

/// A server on one thread of its own, and the clients that call it.
struct Bench {
    _server: RunningServer,
    url: String,
    client: WebClient,
    reqwest: reqwest::Client,
    runtime: Runtime,
}

impl Bench {
    fn serving(router: Router) -> Self {
        let one_thread = Scheduler::event_loop("server").threads(1).build().unwrap();
        let server = HttpServer::new(router).run_on(one_thread).bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.local_addr());
        let client = WebClient::builder().base_url(&url).no_proxy().build().unwrap();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        Self { _server: server, url, client, reqwest: bare_client(), runtime }
    }

    fn of(content_type: &'static str, body: &'static LazyLock<Bytes>) -> Self {
        Self::serving(Router::new().route("/", get(async move || ([(CONTENT_TYPE, content_type)], (*body).clone()))))
    }

    fn rows(&self, path: &str) -> u64 {
        self.client.get(path).retrieve().body_to_flux().map(Row::digest).fold(0, add).block().unwrap()
    }

    fn events(&self, path: &str) -> u64 {
        let events = self.client.get(path).retrieve().body_to_sse_text();
        events.map(|event| (event.data().len() + event.id().unwrap().len()) as u64).fold(0, add).block().unwrap()
    }

    fn with_reqwest<T>(&self, path: &str, read: impl AsyncFnOnce(reqwest::Response) -> T) -> T {
        self.runtime
            .block_on(async { read(self.reqwest.get(format!("{}{path}", self.url)).send().await.unwrap()).await })
    }
}

fn bare_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

async fn sum<T, E: Debug>(items: impl Stream<Item = Result<T, E>>, digest: impl Fn(T) -> u64) -> u64 {
    items.fold(0, |total, item| ready(add(total, digest(item.unwrap())))).await
}

fn http_get(criterion: &mut Criterion) {
    let bench = Bench::serving(Router::new().route("/tick", get(async || Json(tick(7)))));
    let url: reqwest::Url = format!("{}/tick", bench.url).parse().unwrap();
    let worker = |http: &reqwest::Client| {
        let (http, url) = (http.clone(), url.clone());
        tokio::spawn(async move {
            let mut total = 0;
            for _ in 0..REQUESTS / AT_ONCE as u64 {
                let body =
                    http.get(url.clone()).send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
                total += serde_json::from_slice::<Tick>(&body).unwrap().price;
            }
            total
        })
    };
    let bare = |runtime: &Runtime, http| {
        runtime.block_on(async {
            sum(stream::FuturesUnordered::from_iter((0..AT_ONCE).map(|_| worker(http))), |n| n).await
        })
    };
    let (threaded, threaded_client) = (Runtime::new().unwrap(), bare_client());
    let (client, event_loop) = (bench.client.clone(), Scheduler::event_loop("client").threads(1).build().unwrap());
    let call = move |_| client.get("/tick").retrieve().body_to_mono::<Tick>();
    let calls = Flux::range(0, REQUESTS).flat_map_concurrent(AT_ONCE, call).map(|tick| tick.price).fold(0, add);
    Workload::of_size(criterion, "http_get", REQUESTS)
        .run("monoflux", || calls.clone().subscribe_on(&event_loop).block().unwrap())
        .run("monoflux-plain-thread", || calls.clone().block().unwrap())
        .run("reqwest-one-thread", || bare(&bench.runtime, &bench.reqwest))
        .run("reqwest-all-cores", || bare(&threaded, &threaded_client));
}

/// Sums an array without building a `Vec` of it.
struct RowSum;

impl<'de> Visitor<'de> for RowSum {
    type Value = u64;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<u64, A::Error> {
        std::iter::from_fn(|| rows.next_element().transpose()).map(|row| row.map(Row::digest)).sum()
    }
}

fn json_array(criterion: &mut Criterion) {
    static BODY: LazyLock<Bytes> =
        LazyLock::new(|| format!("[{}]", Vec::from_iter((0..ROWS).map(Row::json)).join(",")).into());
    let bench = Bench::of(JSON, &BODY);
    let parse = |body: &[u8]| serde_json::Deserializer::from_slice(body).deserialize_seq(RowSum).unwrap();
    Workload::of_size(criterion, "json_array", ROWS)
        .run("monoflux", || bench.rows("/"))
        .run("reqwest-streams", || {
            bench.with_reqwest("/", async |body| sum(body.json_array_stream(1024), Row::digest).await)
        })
        .run("serde_json", || bench.with_reqwest("/", async |body| parse(&body.bytes().await.unwrap())))
        .run("serde_json-no-download", || parse(&BODY));
}

fn ndjson(criterion: &mut Criterion) {
    static BODY: LazyLock<Bytes> =
        LazyLock::new(|| String::from_iter((0..ROWS).map(|number| Row::json(number) + "\n")).into());
    let bench = Bench::of(NDJSON, &BODY);
    let parse =
        |body: &[u8]| serde_json::Deserializer::from_slice(body).into_iter().map(|row| Row::digest(row.unwrap())).sum();
    Workload::of_size(criterion, "ndjson", ROWS)
        .run("monoflux", || bench.rows("/"))
        .run("reqwest-streams", || {
            bench.with_reqwest("/", async |body| sum(body.json_nl_stream(1024), Row::digest).await)
        })
        .run("serde_json", || bench.with_reqwest("/", async |body| parse(&body.bytes().await.unwrap())))
        .run("serde_json-no-download", || parse(&BODY));
}

fn sse(criterion: &mut Criterion) {
    static BODY: LazyLock<Vec<Bytes>> = LazyLock::new(|| {
        Vec::from_iter(0..ITEMS)
            .chunks(32)
            .map(|ids| String::from_iter(ids.iter().copied().map(event)).into())
            .collect()
    });
    // The peer copies what is left of a chunk for each line, so large chunks would flatter us.
    let bench = Bench::serving(Router::new().route("/", streaming(EVENTS, || BODY.iter().cloned())));
    let digest = |event: eventsource_stream::Event| (event.data.len() + event.id.len()) as u64;
    Workload::new(criterion, "sse").run("monoflux", || bench.events("/")).run("eventsource-stream", || {
        bench.with_reqwest("/", async |body| sum(body.bytes_stream().eventsource(), digest).await)
    });
}

fn streaming<I>(content_type: &'static str, chunks: impl Fn() -> I + Clone + Send + Sync + 'static) -> MethodRouter
where
    I: Iterator<Item = Bytes> + Send + 'static,
{
    get(move || {
        ready(([(CONTENT_TYPE, content_type)], Body::from_stream(stream::iter(chunks().map(Ok::<_, Infallible>)))))
    })
}

fn serve_ndjson(criterion: &mut Criterion) {
    let line = |id| {
        let mut line = serde_json::to_vec(&tick(id)).unwrap();
        line.push(b'\n');
        Bytes::from(line)
    };
    let router = Router::new()
        .route("/flux", get(|| Flux::range(0, ITEMS).map(tick).into_ndjson()))
        .route("/stream", streaming(NDJSON, move || (0..ITEMS).map(line)));
    let bench = Bench::serving(router);
    let digest = |chunk: Bytes| chunk.iter().map(|&byte| u64::from(byte)).sum();
    let download = |path| bench.with_reqwest(path, async |body| sum(body.bytes_stream(), digest).await);
    Workload::new(criterion, "serve_ndjson").run("monoflux", || download("/flux")).run("axum", || download("/stream"));
}

/// The peak resident memory of this process in bytes, as Linux tells it.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// Streams 1 GB each way. It must come first, while the peak is still that of an idle process.
fn memory() {
    const SIZE: usize = 1_000_000_000;
    let Some(idle) = peak_memory() else { return println!("memory: not measured on this system") };
    let repeated = |content_type, start: &'static str, item: String, end: String| {
        let block = Bytes::from(item.repeat(1000));
        let blocks = std::iter::repeat_n(block.clone(), SIZE.div_ceil(block.len()));
        streaming(content_type, move || [start.into()].into_iter().chain(blocks.clone()).chain([end.clone().into()]))
    };
    let router = Router::new()
        .route("/json_array", repeated(JSON, "[", Row::json(0) + ",", Row::json(0) + "]"))
        .route("/ndjson", repeated(NDJSON, "", Row::json(0) + "\n", String::new()))
        .route("/sse", repeated(EVENTS, "", event(0), String::new()))
        .route("/serve_ndjson", get(|| Flux::from_iter(0..).map(tick).into_ndjson()));
    let bench = Bench::serving(router);
    for name in ["json_array", "ndjson", "sse", "serve_ndjson"] {
        match name {
            "sse" => bench.events(name),
            "serve_ndjson" => {
                let sizes = bench.client.get(name).retrieve().body_to_chunks().map(|chunk| chunk.len() as u64);
                sizes.scan(add).filter(|&total| total >= SIZE as u64).block_first().unwrap()
            }
            _ => bench.rows(name),
        };
        let growth = (peak_memory().unwrap() - idle) as f64 / 1e6;
        println!("memory/{name}: the peak so far is {growth:.1} MB above the idle process");
        record::record("http_memory", "monoflux", growth);
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    if std::env::args().any(|argument| argument == "--bench") && filter.is_none_or(|filter| filter == "memory") {
        memory();
    }
    let mut criterion = Criterion::default().configure_from_args();
    for workload in [http_get, json_array, ndjson, sse, serve_ndjson] {
        workload(&mut criterion);
    }
    criterion.final_summary();
}
