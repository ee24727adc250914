//! `Mono` and `Flux` as responses and extractors.

use crate::helpers::*;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures::StreamExt;
use futures::executor::block_on_stream;
use monoflux::{Bytes, Error, ErrorKind, Flux, MaxInMemorySize, Mono, RequestSpec, ResponseStatusError};
use monoflux::{Scheduler, ServerSentEvent, SignalType};
use proptest::prelude::*;
use serde_json::value::RawValue;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const FORMATS: [&str; 3] = ["application/json", "application/x-ndjson", "text/event-stream"];

fn serving<T: serde::Serialize + Send + 'static>(items: Flux<T>) -> App {
    App::start(Router::new().route("/", get(move |request: HeaderMap| items.into_negotiated(&request))))
}

/// The status, the content type and the body.
fn answer(request: RequestSpec) -> (u16, String, String) {
    one(request.exchange_to_mono(|response| {
        let content_type =
            response.headers().get("content-type").map_or("", |value| value.to_str().unwrap()).to_owned();
        let status = response.status().as_u16();
        response.body_to_text().optional().map(move |body| (status, content_type, body.unwrap_or_default()))
    }))
}

fn frames(response: impl Future<Output = Response>) -> Vec<Bytes> {
    one_thread_runtime()
        .block_on(async { response.await.into_body().into_data_stream().map(Result::unwrap).collect().await })
}

#[test]
fn a_mono_is_its_json_or_an_empty_body() {
    let router = Router::new()
        .route("/one", get(|| after(5, [1]).into_json()))
        .route("/none", get(|| Mono::<i32>::empty().into_json()));
    let app = App::start(router);
    assert_eq!(answer(app.client().get("/one")), (200, "application/json".into(), "[1]".into()));
    assert_eq!(answer(app.client().get("/none")), (200, String::new(), String::new()));
}

#[test]
fn accept_chooses_the_format() {
    let (two, none) = (serving(Flux::range(1, 2).boxed()), serving(Flux::<i32>::empty()));
    let (array, lines, events) = (("[1,2]", "[]"), ("1\n2\n", ""), ("data: 1\n\ndata: 2\n\n", ""));
    let choices = [
        ("*/*", "application/json", array),
        ("", "application/json", array),
        ("text/html, image/gif, *; q=.2", "application/json", array),
        ("Application/X-NDJSON; charset=UTF-8", "application/x-ndjson", lines),
        ("application/json;q=0.5, application/jsonl", "application/jsonl", lines),
        ("application/json;q=0, */*", "application/x-ndjson", lines),
        ("text/*", "text/event-stream; charset=utf-8", events),
        (",text/event-stream;, , application/json;q=0.1", "text/event-stream; charset=utf-8", events),
    ];
    let clients = (two.client(), none.client());
    for (accept, content_type, (full, empty)) in choices {
        assert_eq!(answer(clients.0.get("/").accept(accept)), (200, content_type.into(), full.into()), "{accept}");
        assert_eq!(answer(clients.1.get("/").accept(accept)), (200, content_type.into(), empty.into()), "{accept}");
    }
    assert_eq!(answer(clients.0.get("/").accept("text/html")).0, 406);
    assert_eq!(one(clients.0.get("/").retrieve().to_bodiless_entity()).headers()["vary"], "accept");
}

#[test]
fn an_error_before_the_first_item_chooses_the_status_and_shows_no_internals() {
    let upstream = |server: Server| server.client().get("/s3cret").retrieve().body_to_flux::<i32>();
    let failing = [
        (after(5, ()).try_map(|()| Err("s3cret")).flux().boxed(), 500),
        (Flux::just(1).map(|_| panic!("s3cret")).boxed(), 500),
        (Flux::never().timeout(ms(5)).boxed(), 504),
        (Flux::never().timeout(ms(5)).retry_when(monoflux::Retry::max(1)).boxed(), 504),
        (upstream(Server::answering(404, "text/plain", "s3cret")), 502),
        (upstream(Server::json("\"s3cret\"")), 502),
        (upstream(Server::json("[")), 502),
        (upstream(Server::answering(200, "text/html", "s3cret")), 502),
    ];
    for (items, expected) in failing {
        let value = items.clone().next();
        let (many, single) = (serving(items), App::start(Router::new().route("/", get(|| value.into_json()))));
        for request in [many.client().get("/"), many.client().get("/").accept(FORMATS[1]), single.client().get("/")] {
            let (status, content_type, body) = answer(request);
            assert_eq!((status, &*content_type), (expected, "application/problem+json"));
            assert!(!body.contains("s3cret"), "{body}");
        }
    }
    let chosen =
        serving(Flux::<i32>::error(ResponseStatusError::new(StatusCode::GONE, "sold \"out\"").with_cause("s3cret")));
    for format in FORMATS {
        let (status, _, body) = answer(chosen.client().get("/").accept(format));
        assert_eq!((status, &*body), (410, r#"{"detail":"sold \"out\"","status":410,"title":"Gone"}"#));
    }
}

#[test]
fn a_hidden_error_is_logged() {
    let lines = traced(|| drop(frames(Mono::<i32>::error("the disk is full").into_json())));
    assert!(lines.concat().contains("the disk is full"), "{lines:?}");
}

#[test]
fn a_later_error_follows_all_the_items_before_it_even_for_a_slow_client() {
    for count in [1, 3000] {
        let app = serving(Flux::range(0, count).map(|_| "x".repeat(4000)).concat_with(Flux::error("s3cret")).boxed());
        for (client, format) in app.clients().iter().flat_map(|client| FORMATS.map(|format| (client, format))) {
            let mut seen = 0;
            let slowly = move |_| (seen += 1, std::thread::sleep(ms(u64::from(seen % 20 == 0)))).1;
            let (items, error) =
                collect(client.get("/").accept(format).retrieve().body_to_flux::<String>().map(slowly));
            assert_eq!((items.len(), error.map(|error| error.kind())), (count, Some(ErrorKind::Truncated)), "{format}");
        }
    }
}

#[test]
fn a_body_that_is_collected_in_memory_also_gets_its_error() {
    on_virtual_time(async {
        let (clock, response) = (Stopwatch::start(), Flux::just(1).concat_with(Flux::error("gone")).into_json().await);
        assert!(axum::body::to_bytes(response.into_body(), 100).await.is_err());
        assert_eq!(clock.ms(), 1100);
    });
}

#[test]
fn an_item_that_cannot_be_written_leaves_no_part_of_itself() {
    let unfit = std::collections::BTreeMap::from([((1, 2), 3)]);
    let app = serving(Flux::from_iter([Default::default(), unfit]).boxed());
    let (chunks, error) = collect(app.client().get("/").retrieve().body_to_chunks());
    assert!(chunks.concat() == b"[{}" && error.is_some());
}

#[test]
fn a_client_that_leaves_cancels_the_pipeline() {
    for (format, items) in FORMATS.into_iter().flat_map(|format| [(format, 0), (format, 1)]) {
        let (started, ends) = (Log::new(), Log::new());
        let start = started.pusher();
        let rest = Flux::defer(move || (start(()), Flux::never()).1);
        let app = serving(Flux::range(0, items).concat_with(rest).do_finally(ends.pusher()).boxed());
        for (earlier, client) in app.clients().iter().enumerate() {
            let call = client.get("/").accept(format).retrieve().body_to_chunks().subscribe(drop);
            started.wait_for(earlier + 1);
            call.dispose();
            assert_eq!(ends.wait_for(earlier + 1)[earlier], SignalType::Cancel);
        }
    }
}

#[test]
fn a_slow_client_slows_the_pipeline() {
    let made = Arc::new(AtomicUsize::new(0));
    let count = made.clone();
    let app = serving(endless().map(move |_| (count.fetch_add(1, Relaxed), "x".repeat(1000)).1).boxed());
    let mut chunks = block_on_stream(app.client().get("/").retrieve().body_to_chunks().into_stream());
    chunks.next().unwrap().unwrap();
    let mut before = 0;
    while before != made.load(Relaxed) {
        before = made.load(Relaxed);
        assert!(before < 100_000, "the pipeline runs on");
        std::thread::sleep(ms(200));
    }
}

#[test]
fn ready_items_share_a_write_and_none_waits_for_a_later_one() {
    assert_eq!(frames(Flux::range(1, 3).concat_with(after(20, 4)).into_ndjson()), ["1\n2\n3\n", "4\n"]);
    let latch = Latch::new();
    let waiting = latch.clone();
    let blocking = Flux::range(1, 2).do_on_next(move |&n| {
        if n == 2 {
            waiting.wait()
        }
    });
    let app = serving(blocking.subscribe_on(Scheduler::bounded_elastic()).boxed());
    assert_eq!(all(app.client().get("/").retrieve().body_to_chunks().do_on_next(move |_| latch.open()))[0], "[1");
}

#[test]
fn work_in_flight_goes_on_while_the_socket_takes_nothing() {
    on_virtual_time(async {
        let done = Log::new();
        let finish = done.pusher();
        let work = Mono::from_future(async move { (tokio::time::sleep(ms(10)).await, finish(()), 1).2 });
        let _unread = Flux::just(0).concat_with(work).into_ndjson().await;
        tokio::time::sleep(ms(20)).await;
        assert_eq!(done.len(), 1);
    });
}

#[test]
fn a_silent_event_stream_starts_at_once_and_is_kept_alive() {
    on_virtual_time(async {
        let clock = Stopwatch::start();
        let body = after(40_000, 1).flux().into_sse().await.into_body().into_data_stream();
        let frames: Vec<_> = body.map(|frame| (clock.ms(), frame.unwrap())).collect().await;
        let expected = [(15_000, ":\n"), (30_000, ":\n"), (40_000, "data: 1\n\n")];
        assert_eq!(frames, expected.map(|(at, text)| (at, Bytes::from(text))));
    });
}

#[test]
fn an_event_stream_can_wait_for_its_first_signal_to_choose_the_status() {
    on_virtual_time(async {
        let busy = ResponseStatusError::new(StatusCode::TOO_MANY_REQUESTS, "busy");
        let refusal = Flux::<String>::error(busy.with_header(axum::http::header::RETRY_AFTER, 7.into()));
        let late = refusal.delay_subscription(ms(40_000));
        assert_eq!(late.clone().into_sse().await.status(), 200);
        for response in [late.clone().into_sse_after_first().await, late.into_sse_text_after_first().await] {
            assert!(response.status() == 429 && response.headers()["retry-after"] == "7", "{response:?}");
        }
    });
    assert_eq!(frames(after(5, "a").flux().into_sse_text_after_first()), ["data: a\n\n"]);
}

#[test]
fn line_breaks_cannot_forge_a_line_or_a_field() {
    let raw = || Flux::just(RawValue::from_string("[1,\r\n\n2]".into()).unwrap());
    assert_eq!([frames(raw().into_ndjson()), frames(raw().into_sse())], [["[1,2]\n"], ["data: [1,2]\n\n"]]);
    for event in [ServerSentEvent::new(1).with_id("1\ndata: x"), ServerSentEvent::new(1).with_event("a\rid: 9")] {
        assert_eq!(one_thread_runtime().block_on(Flux::just(event).into_sse()).status(), 500);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_text_survives_an_event_stream(texts in prop::collection::vec("(\r|\n|data:| |:|\u{feff}|.){0,8}", 1..4), name in "[ :a-z]{1,4}") {
        let event = |text: String| ServerSentEvent::new(text).with_event(&name).with_id(&*name).with_retry(ms(5));
        let sent: Vec<_> = texts.iter().cloned().map(event).collect();
        let body = Flux::from_iter(frames(Flux::from_iter(sent).into_sse_text()));
        let expected: Vec<_> = texts.iter().map(|text| event(text.replace("\r\n", "\n").replace('\r', "\n"))).collect();
        prop_assert_eq!(all(response_of("text/event-stream", body).body_to_sse_text()), expected);
    }
}

#[test]
fn a_request_body_is_extracted_and_its_faults_are_the_clients() {
    let sum = |numbers: Flux<i32>| numbers.fold(0, |sum, n| sum + n).into_json();
    let awaited = async |number: Mono<i32>| Ok::<_, Error>(number.await?.to_string());
    let optional = |number: Option<Mono<i32>>| {
        number.unwrap_or_else(Mono::empty).optional().map(|number| format!("{number:?}")).into_json()
    };
    let router = Router::new().route("/sum", post(sum)).route("/one", post(awaited)).route("/any", post(optional));
    let app = App::start(router.layer(Extension(MaxInMemorySize(8))));
    let client = app.client();
    let cases = [
        ("/sum", "application/json", "[1,2,3,4,5,6]", 200, "21"),
        ("/sum", "Application/X-NDJSON", "\u{feff}1\r\n\r\n2", 200, "3"),
        ("/sum", "text/plain", "", 200, "0"),
        ("/sum", "application/json", "[1,true]", 400, "at element 1"),
        ("/sum", "application/json", "[1,", 400, "ends inside"),
        ("/sum", "application/json", "[1,123456789]", 413, "larger than 8 bytes"),
        ("/sum", "text/plain", "[1]", 415, "`text/plain`"),
        ("/one", "application/json", "7", 200, "7"),
        ("/one", "application/json", "", 400, "is missing"),
        ("/one", "application/json", "null", 400, "is missing"),
        ("/any", "application/json", "7", 200, "Some(7)"),
        ("/any", "application/json", "null", 200, "None"),
        ("/any", "text/plain", "", 200, "None"),
        ("/one", "application/json", "[7]", 400, "expected i32"),
    ];
    for (path, content_type, body, expected, text) in cases {
        let (status, _, answer) = answer(client.post(path).content_type(content_type).body_text(body));
        assert!(status == expected && answer.contains(text), "{body}: {status} {answer}");
    }
    assert_eq!(answer(client.post("/sum").header("content-encoding", "gzip").body_value([1])).0, 415);
}

#[test]
fn a_request_body_that_breaks_off_does_not_look_complete() {
    let (items, errors) = (Log::new(), Log::new());
    let (item, error) = (items.pusher(), errors.pusher());
    let app = App::start(Router::new().route(
        "/",
        post(move |numbers: Flux<i32>| {
            numbers.subscribe_all(item, move |failure| error(failure.kind()), || ());
            std::future::pending::<()>()
        }),
    ));
    for (earlier, client) in app.clients().iter().enumerate() {
        let body = Flux::just(1).concat_with(Flux::never());
        let call = client.post("/").content_type(FORMATS[1]).body_flux(body).retrieve().body_to_text().subscribe(drop);
        items.wait_for(earlier + 1);
        call.dispose();
        assert_eq!(errors.wait_for(earlier + 1)[earlier], ErrorKind::Truncated);
    }
}
