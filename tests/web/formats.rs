//! What common servers and APIs send: text, end markers, envelopes, vendor types and unfinished events.

use crate::helpers::*;
use monoflux::{ClientResponse, ErrorKind, Flux, ServerSentEvent};
use serde_json::{Value, json};
use std::io::Write;

const EVENTS: &str = "text/event-stream";

fn outcome<T: Send + 'static>(items: Flux<T>) -> (Vec<T>, Option<ErrorKind>) {
    let (items, error) = collect(items);
    (items, error.map(|error| error.kind()))
}

fn data(events: Flux<ServerSentEvent<u32>>) -> (Vec<u32>, Option<ErrorKind>) {
    outcome(events.map(ServerSentEvent::into_data).boxed())
}

fn bytewise(content_type: &str, body: &str) -> ClientResponse {
    response_of(content_type, pieces(body, 1))
}

#[test]
fn floats_come_back_exactly() {
    let sent: Vec<f64> = (1..=2000).map(|n| f64::from(n).sqrt() / 101.0).collect();
    let response = || response_of("application/json", pieces(format!("{sent:?}"), 999));
    assert!(all(response().body_to_flux::<f64>()) == sent && one(response().body_to_mono::<Vec<f64>>()) == sent);
}

#[test]
fn a_string_gets_plain_text_as_it_is_and_otherwise_names_the_reader_for_text() {
    for text in ["hello", "null", "\"to be\""] {
        assert_eq!(one(bytewise("text/plain;charset=UTF-8", text).body_to_mono::<String>()), text);
    }
    assert_eq!(one(bytewise("application/json", "\"to be\"").body_to_mono::<String>()), "to be");
    let errors = [
        (failure(bytewise("application/json", "{}").body_to_mono::<String>()), "`body_to_text`"),
        (failure(bytewise("text/html", "<p>").body_to_mono::<String>()), "`body_to_text`"),
        (failure(bytewise("text/plain", "one\n").body_to_flux::<String>().then()), "`body_to_lines`"),
        (failure(bytewise(EVENTS, "data:one\n\n").body_to_flux::<String>().then()), "`body_to_sse_text`"),
        (failure(bytewise(EVENTS, "data:one\n\n").body_to_sse::<String>().then()), "`body_to_sse_text`"),
    ];
    for (error, reader) in errors {
        assert!(error.to_string().contains(reader), "{error}");
    }
}

#[test]
fn the_unit_type_drops_any_body() {
    for (content_type, body) in [("application/json", "{\"id\":1}"), ("text/html", "<p>")] {
        assert_eq!(one(bytewise(content_type, body).body_to_mono::<()>().optional()), None);
        assert_eq!(one(bytewise(content_type, body).body_to_flux::<()>().count()), 0);
    }
}

#[test]
fn vendor_types_say_whether_an_array_is_one_item() {
    let items = |content_type| all(bytewise(content_type, "[1,2]\n[3]\n").body_to_flux::<Value>()).len();
    for lines in [
        "application/stream+json",
        "application/vnd.shop.stream+json",
        "application/fhir+ndjson",
        "application/vnd.elasticsearch+x-ndjson; compatible-with=8",
        "application/x-json-stream",
        "text/jsonl",
    ] {
        assert_eq!(items(lines), 2, "{lines}");
    }
    for arrays in ["application/vnd.upstream+json", "application/x-amz-json-1.1", "text/x-json"] {
        assert_eq!(items(arrays), 3, "{arrays}");
    }
}

#[test]
fn an_unfinished_last_event_is_delivered_only_if_the_framing_shows_the_body_to_be_whole() {
    let (whole, cut) = ((vec![1, 2], None), (vec![1], Some(ErrorKind::Truncated)));
    for (tail, if_framed, if_not) in [
        ("data: 2\n\n", &whole, &whole),
        ("data: 2\n", &whole, &cut),
        ("data: 2\r", &whole, &cut),
        ("data: 2", &cut, &cut),
        ("da", &cut, &cut),
    ] {
        let body = format!("data: 1\n\n{tail}");
        let sent = body.clone();
        let closing = Server::start(move |_, socket| {
            write!(socket, "HTTP/1.1 200 X\r\ncontent-type: {EVENTS}\r\n\r\n{sent}").is_err()
        });
        assert_eq!(&data(closing.client().get("/").retrieve().body_to_sse()), if_not, "{tail:?}");
        let with_length = Server::answering(200, EVENTS, body.clone());
        let chunks =
            async move || ([("content-type", EVENTS)], axum::body::Body::from_stream(pieces(body, 4).into_stream()));
        let streaming = App::start(axum::Router::new().fallback(chunks));
        for client in streaming.clients().into_iter().chain([with_length.client()]) {
            assert_eq!(&data(client.get("/").retrieve().body_to_sse()), if_framed, "{tail:?}");
        }
    }
}

#[test]
fn a_marker_ends_the_events_at_once_and_its_absence_is_an_error() {
    for size in [1, 99] {
        let open = pieces("data: 1\n\ndata: [DONE] \r\n\r\ndata: 2\n\n", size).concat_with(Flux::never());
        assert_eq!(data(response_of(EVENTS, open).body_to_sse_until("[DONE]")), (vec![1], None));
    }
    let (events, error) = collect(bytewise(EVENTS, "data: 1\n\n").body_to_sse_until::<u32>("[DONE]"));
    let error = error.unwrap();
    assert!(events.len() == 1 && error.kind() == ErrorKind::Truncated && error.to_string().contains("`[DONE]`"));
}

#[test]
fn an_event_source_reconnects_until_its_marker() {
    let server = Server::start(|request, socket| {
        let is_first = header_values(request, "last-event-id").is_empty();
        let body = if is_first { "retry: 1\nid: 1\ndata: 1\n\ndata: 9" } else { "data: 2\n\ndata: end\n\n" };
        respond(socket, 200, EVENTS, body.as_bytes())
    });
    assert_eq!(data(server.client().get("/").retrieve().event_source().until("end").events()), (vec![1, 2], None));
    assert_eq!(server.requests.len(), 2);
}

#[test]
fn the_array_in_an_envelope_is_read_however_the_body_is_cut() {
    use ErrorKind::{Decode, InvalidInput, Truncated};
    let cases = [
        ("/data", r#" { "a" : {"data":[9]}, "d\u0061ta" : [1, null, 2], "z": -1.5 } "#, vec![1, 2], None),
        ("/a~1b/c", r#"{"c":[9],"a/b":{"b":"]","c":[1]},"z":{}}"#, vec![1], None),
        ("", "[1]", vec![1], None),
        ("/data", r#"{"data":[]}"#, vec![], None),
        ("/data", r#"{"data":null}"#, vec![], None),
        ("/data", "", vec![], None),
        ("/data", r#"{"error":"busy"}"#, vec![], Some(Decode)),
        ("/data", r#"{"data":{"items":[1]}}"#, vec![], Some(Decode)),
        ("/data", "[1]", vec![], Some(Decode)),
        ("/data", r#"{"data":[1],"data":[2]}"#, vec![1], Some(Decode)),
        ("/data", r#"{"data":[1],}"#, vec![1], Some(Decode)),
        ("/data", r#"{"data":[1] "z":1}"#, vec![1], Some(Decode)),
        ("/data", r#"{"data":[1]}{}"#, vec![1], Some(Decode)),
        ("/data", r#"{"a":tru,"data":[1]}"#, vec![], Some(Decode)),
        ("/data", r#"{"data":[1],"z":3"#, vec![1], Some(Truncated)),
        ("data", r#"{"data":[1]}"#, vec![], Some(InvalidInput)),
    ];
    for (pointer, body, items, error) in cases {
        for size in [1, 3, 999] {
            let read = response_of("application/json", pieces(body, size)).body_to_flux_at::<u32>(pointer);
            assert_eq!(outcome(read), (items.clone(), error), "{body} by {size}");
        }
    }
    let whole = r#"{"a":[{}],"data":[1,22],"z":"é"}"#.as_bytes();
    for length in 1..whole.len() {
        let read = response_of("application/json", pieces(&whole[..length], 5)).body_to_flux_at::<u32>("/data");
        assert_eq!(outcome(read).1, Some(Truncated), "cut at {length}");
    }
}

#[test]
fn an_envelope_is_streamed_and_the_limit_is_that_of_one_element() {
    let open = pieces(r#"{"data":[1,"#, 99).concat_with(Flux::never());
    assert_eq!(one(response_of("application/json", open).body_to_flux_at::<u32>("/data").next()), 1);
    let server = Server::json(&json!({"data": vec![7; 100_000]}).to_string());
    let response = server.builder().max_in_memory_size(10).build().unwrap().get("/").retrieve();
    assert_eq!(one(response.body_to_flux_at::<u32>("/data").count()), 100_000);
}
