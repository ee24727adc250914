//! An ETL job: reads orders as NDJSON, adds each one's price from an HTTP service, and writes them in batches.
//!
//! ```sh
//! echo '{"item": "mug", "quantity": 2}' | cargo run --features axum --example etl -- - priced.ndjson dead.ndjson
//! ```
//!
//! A line that cannot be priced goes to the dead-letter file, with the reason. Ctrl-C stops the reading, and all that has
//! been read is still priced and written. The job then says how many lines to skip, as a fourth argument, to go on.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use monoflux::{BoxError, Flux, HttpServer, Mono, Retry, RunningServer, WebClient, mono, ok};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::fs::{File, OpenOptions};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

const MAX_LINE: usize = 64 * 1024;
const CALLS_AT_ONCE: usize = 16;
const BATCH: usize = 100;

#[derive(Deserialize)]
struct Order {
    item: String,
    quantity: u32,
}

#[derive(Serialize)]
struct Priced {
    line: usize,
    item: String,
    total: u64,
}

#[derive(Serialize)]
struct DeadLetter {
    line: usize,
    /// Absent if the line could not be read.
    text: Option<String>,
    reason: String,
}

#[derive(Debug, Default, PartialEq)]
struct Progress {
    /// All lines up to this one are in one of the two files.
    last_line: usize,
    written: usize,
    dead: usize,
}

fn price(prices: WebClient, line: usize, text: monoflux::Result<String>) -> Mono<Result<Priced, DeadLetter>> {
    let original = text.clone().ok();
    let priced = mono! {
        let Order { item, quantity } = serde_json::from_str(&text?)?;
        let call = prices.get("/prices/{item}").uri_var("item", &item).timeout(Duration::from_secs(10)).retrieve();
        let each: u32 = call.body_to_mono().retry_when(Retry::transient_http(3)).await?;
        Ok(Ok(Priced { line, item, total: u64::from(each) * u64::from(quantity) }))
    };
    let dead = move |error| Mono::once(Err(DeadLetter { line, text: original, reason: format!("{error:#}") }));
    priced.on_error_resume(dead).boxed()
}

/// Goes on after `progress.last_line`, until `input` ends or `stop` signals.
async fn run(
    input: impl AsyncRead + Send + 'static,
    stop: Mono<()>,
    prices: WebClient,
    [output, dead_letters]: [&mut (impl AsyncWrite + Unpin); 2],
    progress: &mut Progress,
) -> monoflux::Result<()> {
    Flux::from_lines_or_errors(input, MAX_LINE)
        .index()
        .skip(progress.last_line)
        .take_until_other(stop)
        .flat_map_sequential_concurrent(CALLS_AT_ONCE, move |(index, text)| price(prices.clone(), index + 1, text))
        .buffer_timeout(BATCH, Duration::from_secs(1))
        .try_for_each_async(async |batch| {
            let written = append(output, batch.iter().flatten()).await?;
            let dead = append(dead_letters, batch.iter().filter_map(|outcome| outcome.as_ref().err())).await?;
            progress.last_line += batch.len();
            progress.written += written;
            progress.dead += dead;
            eprintln!("line {}: {} written, {} dead", progress.last_line, progress.written, progress.dead);
            ok(())
        })
        .await
}

/// Writes `rows` at once, and gives their number.
async fn append(file: &mut (impl AsyncWrite + Unpin), rows: impl Iterator<Item: Serialize>) -> std::io::Result<usize> {
    let lines: Vec<_> =
        rows.map(|row| serde_json::to_string(&row).map(|json| json + "\n")).collect::<Result<_, _>>()?;
    file.write_all(lines.concat().as_bytes()).await?;
    file.flush().await?;
    Ok(lines.len())
}

async fn price_of(Path(item): Path<String>) -> Result<Json<u32>, StatusCode> {
    tokio::time::sleep(Duration::from_millis(5)).await;
    match &*item {
        "mug" => Ok(Json(8)),
        "kettle" => Ok(Json(40)),
        _ => Err(StatusCode::NOT_FOUND),
    }
}

/// Stands in for the real service.
fn price_service() -> monoflux::Result<(RunningServer, WebClient)> {
    let server = HttpServer::new(Router::new().route("/prices/{item}", get(price_of))).bind("127.0.0.1:0")?;
    let client = WebClient::builder().base_url(&format!("http://{}", server.local_addr())).no_proxy().build()?;
    Ok((server, client))
}

async fn job(arguments: &[String]) -> Result<(), BoxError> {
    let (input, output, dead_letters, skip) = match arguments {
        [input, output, dead_letters] => (input, output, dead_letters, 0),
        [input, output, dead_letters, skip] => {
            (input, output, dead_letters, skip.parse().map_err(|_| format!("`{skip}` is not a number of lines"))?)
        }
        _ => return Err("usage: etl <input, or - for stdin> <output> <dead letters> [lines to skip]".into()),
    };
    let input: Box<dyn AsyncRead + Send + Unpin> = match input.as_str() {
        "-" => Box::new(tokio::io::stdin()),
        path => Box::new(File::open(path).await.map_err(|error| format!("cannot read {path}: {error}"))?),
    };
    let open = async |path: &String| {
        let file = OpenOptions::new().create(true).append(true).open(path).await;
        file.map_err(|error| format!("cannot write {path}: {error}"))
    };
    let files = [&mut open(output).await?, &mut open(dead_letters).await?];
    let (_server, prices) = price_service()?;
    let mut progress = Progress { last_line: skip, ..Progress::default() };
    let outcome = run(input, mono! { Ok(tokio::signal::ctrl_c().await?) }, prices, files, &mut progress).await;
    eprintln!("stopped after line {0}; to go on from there, skip {0} lines", progress.last_line);
    Ok(outcome?)
}

#[tokio::main]
async fn main() {
    let outcome = job(&Vec::from_iter(std::env::args().skip(1))).await;
    if let Err(error) = &outcome {
        eprintln!("{error}");
    }
    // Returning would wait for a read of stdin, which cannot be cancelled.
    std::process::exit(outcome.is_err().into());
}

#[cfg(test)]
mod tests {
    use super::*;
    use monoflux::Sinks;
    use serde_json::Value;
    use std::io::Cursor;

    const MUGS: &str = "{\"item\": \"mug\", \"quantity\": 2}\n";

    fn column(file: &[u8], name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(file).into_iter::<Value>().map(|row| row.unwrap()[name].clone()).collect()
    }

    #[tokio::test]
    async fn each_line_ends_in_one_of_the_files() {
        let (_server, prices) = price_service().unwrap();
        let (unknown, long) = (MUGS.replace("mug", "vase"), "x".repeat(3 * MAX_LINE) + "\n");
        let lines = [MUGS.as_bytes(), b"{\n", unknown.as_bytes(), b"\xff\n", long.as_bytes(), MUGS.trim().as_bytes()];
        let (mut output, mut dead, mut progress) = (Vec::new(), Vec::new(), Progress::default());
        run(Cursor::new(lines.concat()), Mono::never(), prices, [&mut output, &mut dead], &mut progress).await.unwrap();

        assert_eq!(progress, Progress { last_line: 6, written: 2, dead: 4 });
        assert_eq!(column(&output, "line"), [1, 6]);
        assert_eq!(column(&output, "total"), [16, 16]);
        assert_eq!(column(&dead, "line"), [2, 3, 4, 5]);
        for (reason, word) in column(&dead, "reason").iter().zip(["EOF", "404", "UTF-8", "longer"]) {
            assert!(reason.to_string().contains(word), "{reason}");
        }
    }

    #[tokio::test]
    async fn a_stop_finishes_the_calls_in_flight_and_the_open_batch_and_a_second_run_does_the_rest() {
        let (_server, prices) = price_service().unwrap();
        let stop = Sinks::one();
        let stopped = stop.as_mono();
        let stopping = prices.mutate().filter(move |request, next| {
            if request.url().path().ends_with("kettle") {
                stop.emit_value(());
            }
            next.exchange(request)
        });
        let start = MUGS.repeat(120) + &MUGS.replace("mug", "kettle") + &MUGS.repeat(29);
        // Like a terminal, the pipe stays open.
        let (mut pipe, input) = tokio::io::duplex(start.len());
        pipe.write_all(start.as_bytes()).await.unwrap();
        let (mut output, mut dead, mut progress) = (Vec::new(), Vec::new(), Progress::default());
        run(input, stopped, stopping.build().unwrap(), [&mut output, &mut dead], &mut progress).await.unwrap();
        assert!(progress.last_line >= 121, "{progress:?}");
        assert_eq!(column(&output, "line"), Vec::from_iter(1..=progress.last_line));

        let whole = Cursor::new(start + &MUGS.repeat(50));
        run(whole, Mono::never(), prices, [&mut output, &mut dead], &mut progress).await.unwrap();
        assert_eq!(column(&output, "line"), Vec::from_iter(1..=200));
        assert!(dead.is_empty());
    }
}
