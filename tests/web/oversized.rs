//! Bodies that would exhaust any memory, against the default limits, in a process that may use 512 MB.
#![cfg(target_os = "linux")]

use crate::helpers::*;
use axum::{Router, routing::post};
use flate2::{Compression, write::GzEncoder};
use monoflux::{Bytes, ErrorKind, Flux, Mono, ResponseSpec, WebClient};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::io::{Read, Write};
use std::mem::take;
use std::net::TcpStream;
use std::process::Command;

const JSON: &str = "application/json";
const NDJSON: &str = "application/x-ndjson";
const EVENTS: &str = "text/event-stream";

const MEBIBYTE: usize = 1 << 20;

/// Runs the current test again in a process of its own, whose heap and stacks have a limit.
fn with_capped_memory(test: fn()) {
    const CAPPED: &str = "MONOFLUX_CAPPED";
    if std::env::var_os(CAPPED).is_some() {
        return test();
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 500000 && exec "$0" --exact "$1""#]).arg(std::env::current_exe().unwrap());
    // Each worker's stack counts too, however many cores there are.
    let output = shell.arg(thread_name()).env(CAPPED, "1").env("TOKIO_WORKER_THREADS", "2").output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
}

/// 4 GiB of `unit` after `start`.
fn flood(start: &str, unit: &str, is_compressed: bool) -> impl Iterator<Item = Bytes> + Clone + use<> {
    let (mut gzip, block) = (GzEncoder::new(Vec::new(), Compression::fast()), unit.repeat(MEBIBYTE / unit.len()));
    // The second piece refers back only to more of the same, so it can be repeated as it is.
    let [first, next] = [format!("{start}{block}"), block].map(|text| match is_compressed {
        true => gzip.write_all(text.as_bytes()).and(gzip.flush()).map(|()| take(gzip.get_mut()).into()).unwrap(),
        false => Bytes::from(text),
    });
    [first].into_iter().chain(std::iter::repeat_n(next, 4095))
}

/// Writes the rest of a message's head, and its chunks for as long as the other side takes them.
fn send(
    socket: &mut TcpStream,
    content_type: &str,
    is_compressed: bool,
    mut body: impl Iterator<Item = Bytes>,
) -> bool {
    let coding = if is_compressed { "content-encoding: gzip\r\n" } else { "" };
    write!(socket, "content-type: {content_type}\r\n{coding}transfer-encoding: chunked\r\n\r\n").is_ok()
        && body.all(|piece| chunk(socket, &piece))
        && chunk(socket, b"")
}

fn serving(status: u16, content_type: &'static str, start: &str, unit: &str, is_compressed: bool) -> WebClient {
    let body = flood(start, unit, is_compressed);
    let answer = move |_: &Request, socket: &mut TcpStream| {
        write!(socket, "HTTP/1.1 {status} X\r\n").is_ok() && send(socket, content_type, is_compressed, body.clone())
    };
    Server::start(answer).client()
}

type Reader = fn(ResponseSpec) -> Mono<()>;

const ITEMS: Reader = |response| response.body_to_flux::<Value>().then().boxed();
const VALUE: Reader = |response| response.body_to_mono::<Value>().then().boxed();

fn every_reader_refuses_a_flood(is_compressed: bool) {
    let cases: [(&str, &str, &str, Reader); 14] = [
        (JSON, "[\"", "a", ITEMS),
        (JSON, "[", "1", ITEMS),
        (JSON, "", "[", ITEMS),
        (JSON, "[1,", " ", ITEMS),
        (NDJSON, "[", "0,", ITEMS),
        (JSON, "[", "0,", VALUE),
        (EVENTS, "data: ", "a", ITEMS),
        (EVENTS, "", "data: one line of many\n", ITEMS),
        (EVENTS, "id: ", "a", |response| response.body_to_sse_text().then().boxed()),
        (EVENTS, "", "\0", |response| response.event_source().text_events().then().boxed()),
        ("text/plain", "", "a", |response| response.body_to_lines().then().boxed()),
        ("text/plain", "", "a", |response| response.body_to_text().then().boxed()),
        ("image/png", "", "\0", |response| response.body_to_bytes().then().boxed()),
        (NDJSON, "", "\n", |response| response.to_entity_list::<Value>().then().boxed()),
    ];
    for (content_type, start, unit, read) in cases {
        let error = failure(read(serving(200, content_type, start, unit, is_compressed).get("/").retrieve()));
        let is_clear = error.kind() == ErrorKind::Limit && error.to_string().contains("`max_in_memory_size`");
        assert!(is_clear, "{content_type} with {start:?} and {unit:?}: {error}");
    }
    let error = failure(VALUE(serving(500, JSON, "", "a", is_compressed).get("/").retrieve()));
    assert_eq!(error.downcast_ref::<monoflux::ResponseError>().unwrap().body_bytes().len(), 64 << 10);
}

#[test]
fn the_client_refuses_an_endless_element() {
    with_capped_memory(|| every_reader_refuses_a_flood(false));
}

#[test]
fn the_client_refuses_a_gzip_body_that_inflates_to_gigabytes() {
    with_capped_memory(|| every_reader_refuses_a_flood(true));
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn the_client_refuses_deep_nesting_unless_the_type_skips_it() {
    with_capped_memory(|| {
        let (json, event) = (nested(MEBIBYTE), format!("data: {}\n\n", nested(MEBIBYTE)));
        let cases = [(JSON, &json, ITEMS), (NDJSON, &json, ITEMS), (JSON, &json, VALUE), (EVENTS, &event, ITEMS)];
        for (content_type, body, read) in cases {
            let error = failure(read(Server::answering(200, content_type, &**body).client().get("/").retrieve()));
            assert!(error.kind() == ErrorKind::Decode && error.to_string().contains("recursion limit"), "{error}");
        }
        assert_eq!(all(Server::json(&json).client().get("/").retrieve().body_to_flux::<IgnoredAny>()).len(), 1);
    });
}

#[test]
fn the_server_refuses_an_endless_element_deep_nesting_and_gzip() {
    with_capped_memory(|| {
        let router = Router::new()
            .route("/items", post(|items: Flux<Value>| items.then().into_json()))
            .route("/value", post(|value: Mono<Value>| value.then().into_json()));
        let app = App::start(router);
        let status_for = |path, is_compressed, body: Vec<Bytes>| {
            let mut socket = TcpStream::connect(app.server.local_addr()).unwrap();
            socket.set_read_timeout(Some(PATIENCE)).unwrap();
            let mut upload = socket.try_clone().unwrap();
            write!(upload, "POST {path} HTTP/1.1\r\n").unwrap();
            std::thread::spawn(move || send(&mut upload, JSON, is_compressed, body.into_iter()));
            let mut line = [0; "HTTP/1.1 200".len()];
            socket.read_exact(&mut line).unwrap();
            String::from_utf8_lossy(&line).replace("HTTP/1.1 ", "")
        };
        for path in ["/items", "/value"] {
            for (start, unit) in [("[\"", "a"), ("", "["), ("[", " ")] {
                assert_eq!(status_for(path, false, flood(start, unit, false).collect()), "413", "{path} with {unit:?}");
            }
            assert_eq!(status_for(path, false, vec![nested(MEBIBYTE).into()]), "400");
            assert_eq!(status_for(path, true, flood("[\"", "a", true).collect()), "415");
        }
    });
}
