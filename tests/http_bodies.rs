//! The body decoders against a file of cases; see `tests/data/http-bodies.md`.

#[allow(dead_code, reason = "other test binaries use the rest")]
#[path = "main/support/mod.rs"]
mod support;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::executor::block_on_stream;
use monoflux::http::StatusCode;
use monoflux::{Bytes, ClientResponse, ErrorKind, Flux};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::Write;
use support::server::{Server, chunk};

#[derive(Clone, Deserialize)]
struct Case {
    id: String,
    content_type: Option<String>,
    body: Option<String>,
    body_base64: Option<String>,
    #[serde(rename = "as")]
    reader: Reader,
    items: Vec<Value>,
    error: Option<Failure>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reader {
    Json,
    Sse,
    Text,
    Lines,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Failure {
    Decode,
    Truncated,
    ContentType,
}

impl Case {
    fn bytes(&self) -> Bytes {
        match (&self.body, &self.body_base64) {
            (Some(text), None) => text.clone().into(),
            (None, Some(encoded)) => BASE64_STANDARD.decode(encoded).unwrap().into(),
            _ => panic!("{}: give either `body` or `body_base64`", self.id),
        }
    }

    /// How `items` differ from what the case expects, if they do.
    fn mismatch(&self, how: &str, items: Flux<Value>) -> Option<String> {
        let results: Vec<_> = block_on_stream(items.timeout(support::PATIENCE).into_stream()).collect();
        let items: Vec<_> = results.iter().flatten().cloned().collect();
        let error = results.into_iter().find_map(Result::err);
        let expected = self.error.map(|failure| match failure {
            Failure::Decode => ErrorKind::Decode,
            Failure::Truncated => ErrorKind::Truncated,
            Failure::ContentType => ErrorKind::ContentType,
        });
        let agrees = all_same(&items, &self.items) && error.as_ref().map(|error| error.kind()) == expected;
        let (id, wanted, items) = (&self.id, json!(self.items), json!(items));
        (!agrees).then(|| format!("{id}, {how}:\n  expected {wanted} then {expected:?}\n  got {items} then {error:?}"))
    }

    fn mismatch_in(&self, how: &str, chunks: Vec<Bytes>) -> Option<String> {
        let mut response = ClientResponse::new(StatusCode::OK).with_body(Flux::from_iter(chunks));
        if let Some(content_type) = &self.content_type {
            response.headers_mut().insert("content-type", content_type.parse().unwrap());
        }
        self.mismatch(how, read(self.reader, response))
    }
}

fn read(reader: Reader, response: ClientResponse) -> Flux<Value> {
    match reader {
        Reader::Json => response.body_to_flux(),
        Reader::Text => response.body_to_text().flux().map(Value::from).boxed(),
        Reader::Lines => response.body_to_lines().map(Value::from).boxed(),
        Reader::Sse => (response.body_to_sse_text())
            .map(|event| {
                let retry = event.retry().map(|delay| delay.as_millis());
                json!({"event": event.event(), "data": event.data(), "id": event.id(), "retry": retry})
            })
            .boxed(),
    }
}

fn all_same(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
}

/// Equality for which `1500` and `1.5e3` are one number.
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) if left.is_f64() || right.is_f64() => {
            left.as_f64() == right.as_f64()
        }
        (Value::Array(left), Value::Array(right)) => all_same(left, right),
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| same(left, right)))
        }
        _ => left == right,
    }
}

fn cases() -> Vec<Case> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/http-bodies.jsonl");
    let path = std::env::var("MONOFLUX_BODIES").unwrap_or(own.into());
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let parse = |case: serde_json::Result<Case>| case.unwrap_or_else(|error| panic!("{path}: {error}"));
    let cases: Vec<_> = serde_json::Deserializer::from_str(&text).into_iter().map(parse).collect();
    assert!(!cases.is_empty(), "{path} holds no case");
    cases
}

fn check_all(mismatch: impl Fn(usize, &Case) -> Option<String>) {
    let cases = cases();
    let failures: Vec<_> = cases.iter().enumerate().filter_map(|(index, case)| mismatch(index, case)).collect();
    assert!(failures.is_empty(), "{} of {} cases fail:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

#[test]
fn every_case_passes_at_every_split_into_two_chunks() {
    check_all(|_, case| {
        let body = case.bytes();
        (0..=body.len())
            .find_map(|at| case.mismatch_in(&format!("split at {at}"), vec![body.slice(..at), body.slice(at..)]))
    });
}

#[test]
fn every_case_passes_byte_by_byte() {
    check_all(|_, case| case.mismatch_in("byte by byte", case.bytes().chunks(1).map(Bytes::copy_from_slice).collect()));
}

#[test]
fn every_case_passes_over_a_socket() {
    let cases = std::sync::Arc::new(cases());
    let server = Server::start(move |request, socket| {
        let case = &cases[request.target()[1..].parse::<usize>().unwrap()];
        let content_type =
            case.content_type.iter().map(|media| format!("content-type: {media}\r\n")).collect::<String>();
        write!(socket, "HTTP/1.1 200 OK\r\n{content_type}transfer-encoding: chunked\r\n\r\n").is_ok()
            && case.bytes().chunks(7).all(|piece| chunk(socket, piece))
            && chunk(socket, b"")
    });
    let client = server.client();
    check_all(|index, case| {
        let reader = case.reader;
        let request = client.get("/{case}").uri_var("case", index);
        case.mismatch("over a socket", request.exchange_to_flux(move |response| read(reader, response)))
    });
}
