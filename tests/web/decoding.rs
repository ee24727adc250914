//! The decoders, on chunks that the test cuts.

use crate::helpers::*;
use futures::{FutureExt, StreamExt};
use monoflux::{Bytes, DecodeError, ErrorKind, Flux, Mono, WebClient};
use serde_json::{Value, json};

fn json_items(content_type: &str, chunks: Flux<Bytes>) -> (Vec<Value>, Option<ErrorKind>) {
    let (items, error) = collect(response_of(content_type, chunks).body_to_flux());
    (items, error.map(|error| error.kind()))
}

/// What has been emitted when `start` has come, and the body stays open.
fn so_far(content_type: &str, start: &str, size: usize) -> Vec<Result<Value, ErrorKind>> {
    let mut items =
        response_of(content_type, pieces(start, size).concat_with(Flux::never())).body_to_flux().into_stream();
    std::iter::from_fn(|| Some(items.next().now_or_never()??.map_err(|error| error.kind()))).collect()
}

#[test]
fn an_item_is_emitted_at_the_first_byte_that_shows_its_end() {
    for size in [1, 100] {
        assert_eq!(so_far("application/json", r#"[{"a":[1]}"#, size), [Ok(json!({"a": [1]}))]);
        assert_eq!(so_far("application/json", r#"["a",12"#, size), [Ok(json!("a"))]);
        assert_eq!(so_far("application/x-ndjson", "12\n[3]", size), [Ok(json!(12)), Ok(json!([3]))]);
        assert_eq!(so_far("text/event-stream", "data: 1\r\rdata: 2\n", size), [Ok(json!(1))]);
    }
}

#[test]
fn a_broken_line_of_a_live_stream_fails_instead_of_swallowing_the_rest() {
    for (start, size) in
        ["1\n{\"a\":\"b\n", "1\n{\"a\":1\n{\"b\":2}\n"].into_iter().flat_map(|start| [(start, 1), (start, 100)])
    {
        assert_eq!(so_far("application/x-ndjson", start, size), [Ok(json!(1)), Err(ErrorKind::Decode)]);
    }
}

#[test]
fn a_decode_error_gives_the_position_of_its_element() {
    let positions =
        [("application/json", "[1, 2, \"x\"]", Some(7)), ("text/event-stream", "data:1\n\ndata:2\n\ndata:[\n\n", None)];
    for (content_type, body, byte) in positions {
        let error = collect(response_of(content_type, pieces(body, 3)).body_to_flux::<i32>()).1.unwrap();
        let position = error.downcast_ref::<DecodeError>().unwrap();
        assert_eq!((error.kind(), position.element(), position.byte_offset()), (ErrorKind::Decode, Some(2), byte));
        assert!(error.to_string().contains("at element 2"), "{error}");
    }
}

#[test]
fn json_as_windows_tools_write_it_reads_like_clean_input() {
    let records = [json!({"city": "Zürich"}), json!({"city": "부산"})];
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let array = serde_json::to_string_pretty(&records).unwrap().replace('\n', "\r\n");
    let lines = format!("{}\r\n\r\n{:#}  \r\n", records[0], records[1]);
    for (content_type, text) in [("application/json", array), ("application/x-ndjson; charset=UTF-8", lines)] {
        let saved: [Vec<u8>; 3] =
            [format!("\u{feff}{text}").into(), utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes)];
        for (bytes, size) in saved.iter().flat_map(|bytes| [(bytes, 1), (bytes, 999)]) {
            assert_eq!(json_items(content_type, pieces(bytes, size)), (records.to_vec(), None));
        }
    }
    let whole = response_of("application/json", pieces(utf16("{\"a\":1}\r\n", u16::to_le_bytes), 3));
    assert_eq!(one(whole.body_to_mono::<Value>()), json!({"a": 1}));
}

#[test]
fn typed_events_keep_their_fields_and_skip_heartbeats() {
    let body = "retry: 5\ndata:\n\ndata: null\n\nevent: message\nid: 7\ndata: 1\n\ndata: 2\n\n";
    let events = all(response_of("text/event-stream", pieces(body, 5)).body_to_sse::<i32>());
    let fields: Vec<_> = events.iter().map(|event| (*event.data(), event.event(), event.id(), event.retry())).collect();
    assert_eq!(fields, [(1, Some("message"), Some("7"), Some(ms(5))), (2, None, Some("7"), None)]);
}

#[test]
fn small_events_after_a_large_one_hold_little_memory() {
    let body = format!("id: 1\r\ndata: {}\r\n\r\n{}", "x".repeat(1 << 20), "data: y\r\n\r\n".repeat(3));
    let events = all(response_of("text/event-stream", pieces(body, 4096)).body_to_sse_text());
    assert_eq!(events.len(), 4);
    assert!(
        events[1..].iter().all(|event| event.data() == "y" && event.data().capacity() < 100 && event.id() == Some("1"))
    );
}

#[test]
fn an_endless_element_line_or_event_is_refused_at_the_limit() {
    for (content_type, start) in
        [("application/json", "[\""), ("application/json", "1"), ("text/event-stream", "data: "), ("text/plain", "")]
    {
        let body = pieces(start, 9).concat_with(endless().map(|_| Bytes::from_static(&[b'1'; 100]))).boxed();
        let client =
            WebClient::builder().exchange_function(move |_| Mono::just(response_of(content_type, body.clone())));
        let response = client.max_in_memory_size(100_000).build().unwrap().get("http://shop").retrieve();
        let read = if start.is_empty() {
            response.body_to_lines().then().boxed()
        } else {
            response.body_to_flux::<Value>().then().boxed()
        };
        assert_eq!(failure(read).kind(), ErrorKind::Limit);
    }
}

#[test]
fn bad_bytes_fail_json_and_become_replacement_characters_in_text() {
    let response = |body: &[u8]| response_of("application/json", pieces(body, 2));
    let error = failure(response(b"\"caf\xe9 noir\"").body_to_mono::<String>());
    assert_eq!(
        (error.kind(), error.downcast_ref::<DecodeError>().unwrap().byte_offset()),
        (ErrorKind::Decode, Some(4))
    );
    assert_eq!(failure(response(b"\"caf\xc3").body_to_mono::<String>()).kind(), ErrorKind::Truncated);
    assert_eq!(one(response(b"caf\xe9 noir").body_to_text()), "caf\u{fffd} noir");
    assert_eq!(all(response(b"a\xff\nb\xc3").body_to_lines()), ["a\u{fffd}", "b\u{fffd}"]);
}

#[test]
fn a_decode_error_quotes_nothing_from_the_body() {
    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "no value is ever decoded")]
    enum Payment {
        Card { pin: u8, holder: String },
        Cash {},
    }
    let cases = [
        (r#"{"Card": {"pin": "4711\", expected 4711"}}"#, "invalid type: a string, expected u8"),
        (r#"{"Card": {"pin": 4711}}"#, "invalid value: an integer, expected u8"),
        (r#"{"Card": {"holder": -4711}}"#, "invalid type: an integer, expected a string"),
        (r#"{"Card": {"holder": 4711.5}}"#, "invalid type: a floating point number, expected a string"),
        (r#"{"Card": {"holder": true}}"#, "invalid type: a boolean, expected a string"),
        (r#"{"Card": {"4711`, there are no 4711": 1}}"#, "unknown field, expected `pin` or `holder`"),
        (r#"{"Cash": {"4711`, expected 4711": 1}}"#, "unknown field, there are no fields"),
        (r#""4711: string""#, "unknown variant, expected `Card` or `Cash`"),
        (r#"{"Card": {"pin": 1}}"#, "missing field `holder`"),
    ];
    for (json, message) in cases {
        let response = |content_type, body: &str| response_of(content_type, pieces(body, 3));
        for error in [
            failure(response("application/json", json).body_to_mono::<Payment>()),
            failure(response("application/json", json).body_to_flux::<Payment>().then()),
            failure(response("text/event-stream", &format!("data: {json}\n\n")).body_to_flux::<Payment>().then()),
        ] {
            let text = everything_about(&error);
            assert!(text.contains(&format!("{message} at line 1")) && !text.contains("4711"), "{text}");
        }
    }
}

#[test]
fn any_number_of_padded_heartbeats_pass_a_small_limit() {
    for (content_type, heartbeat, item) in
        [("application/x-ndjson", "", "7\n"), ("text/event-stream", ":", "data: 7\n\n")]
    {
        // Each line ends in the next chunk, and together they are far longer than one line may be.
        let padded = Bytes::from(format!("\n{heartbeat}{}", " ".repeat(1 << 20)));
        let body = Flux::from_iter(vec![padded; 20]).concat_with(pieces(format!("\n{item}"), 99)).boxed();
        let client =
            WebClient::builder().exchange_function(move |_| Mono::just(response_of(content_type, body.clone())));
        let response = client.max_in_memory_size(10).build().unwrap().get("http://shop").retrieve();
        assert_eq!(all(response.body_to_flux::<i32>()), [7]);
    }
}
