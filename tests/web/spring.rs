//! Against Spring Boot, in both directions and over both versions of HTTP. `.ci/spring` starts it and runs these.

use crate::helpers::*;
use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, Version};
use axum::routing::{get, post};
use monoflux::{ErrorKind, Flux, Mono, ResponseError, ResponseStatusError, ServerSentEvent, WebClient};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const JSON: &str = "application/json";
const NDJSON: &str = "application/x-ndjson";
const EVENTS: &str = "text/event-stream";

/// Enough items to fill the windows and buffers on the way.
const MANY: usize = 60_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    id: usize,
    name: String,
    share: f64,
}

impl Item {
    fn numbered(id: usize) -> Self {
        Self { id, name: format!("Zürich 부산 {id}"), share: (id as f64).sqrt() / 101.0 }
    }

    fn first(count: usize) -> Flux<Self> {
        Flux::range(0, count).map(Self::numbered).boxed()
    }
}

/// Clients for Spring's handlers, over HTTP/1.1 and HTTP/2.
fn clients() -> [WebClient; 2] {
    let port = std::env::var("MONOFLUX_SPRING_PORT").expect("`.ci/spring` sets MONOFLUX_SPRING_PORT");
    let builder = WebClient::builder().base_url(&format!("http://127.0.0.1:{port}")).no_proxy();
    [builder.clone(), builder.configure_reqwest(|http| http.http2_prior_knowledge())]
        .map(|builder| builder.build().unwrap())
}

fn status_of<T: Send + 'static>(call: Mono<T>) -> u16 {
    let error = failure(call);
    error.downcast_ref::<ResponseError>().unwrap_or_else(|| panic!("{error}")).status().as_u16()
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn our_client_reads_values_strings_and_events() {
    for (client, version) in clients().into_iter().zip([Version::HTTP_11, Version::HTTP_2]) {
        let entity = one(client.get("/item").retrieve().to_entity());
        assert_eq!((entity.version(), entity.into_body()), (version, Some(Item::numbered(7))));
        assert_eq!(one(client.get("/nothing").retrieve().body_to_mono::<Item>().optional()), None);
        assert_eq!(one(client.get("/item").retrieve().body_to_mono::<()>().optional()), None);
        for text in ["é + 부산", "null", "\"to be\""] {
            assert_eq!(one(client.get("/text").query_param("text", text).retrieve().body_to_mono::<String>()), text);
        }
        let note = ServerSentEvent::from("é\nsecond line").with_event("note").with_id("7").with_retry(ms(2000));
        let events = all(client.get("/events").retrieve().body_to_sse_text());
        assert_eq!(events, [note, ServerSentEvent::from("plain").with_id("7")]);
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn our_client_reads_every_format_with_a_pause() {
    for (client, format) in clients().iter().flat_map(|client| [JSON, NDJSON, EVENTS].map(|format| (client, format))) {
        let items = client.get("/items").query_param("count", MANY).accept(format).retrieve().body_to_flux::<Item>();
        let pausing = |item: Item| if item.id == 10 { after(2000, item) } else { Mono::just(item) };
        assert!(all(items.concat_map(pausing)) == all(Item::first(MANY)), "{format}");
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn our_client_sees_errors_before_and_within_a_stream() {
    for (client, format) in clients().iter().flat_map(|client| [JSON, NDJSON, EVENTS].map(|format| (client, format))) {
        let items = |path| client.get(path).accept(format).retrieve().body_to_flux::<Item>();
        assert_eq!(status_of(items("/refused").then().boxed()), 429, "{format}");
        let (items, error) = collect(items("/broken"));
        assert_eq!((items, error.map(|error| error.kind())), (all(Item::first(3)), Some(ErrorKind::Truncated)));
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn our_client_uploads_also_to_a_handler_that_pauses_or_refuses() {
    for client in clients() {
        let echo = client.post("/echo").body_value(Item::numbered(3)).retrieve();
        assert_eq!(one(echo.body_to_mono::<Item>()), Item::numbered(3));
        for format in [JSON, NDJSON] {
            let upload = client.post("/count?pause=1000").content_type(format).body_flux(Item::first(MANY));
            assert_eq!(one(upload.retrieve().body_to_mono::<usize>()), MANY, "{format}");
        }
        let refused = client.post("/count").content_type("text/csv").body_bytes(vec![b'x'; 20 << 20]);
        assert_eq!(status_of(refused.retrieve().body_to_text()), 415);
    }
}

fn handlers() -> App {
    let refusal = || Flux::<Item>::error(ResponseStatusError::new(StatusCode::TOO_MANY_REQUESTS, "busy"));
    let refused = move || refusal().delay_subscription(ms(50));
    let broken = || Item::first(3).concat_with(Flux::error("gone").delay_subscription(ms(500)));
    let note = ServerSentEvent::from("é\nsecond line").with_event("note").with_id("7");
    let events =
        move |Path(pause): Path<u64>| after(pause, note).concat_with(Flux::just("plain".into())).into_sse_text();
    let count = |items: Flux<Item>| {
        let items = items.delay_subscription(ms(1000)).index();
        items.filter(|(index, item)| *item == Item::numbered(*index)).count().into_json()
    };
    let router = Router::new()
        .route("/item", get(|| Mono::just(Item::numbered(7)).into_json()))
        .route("/nothing", get(|| Mono::<Item>::empty().into_json()))
        .route("/version", get(|version: Version| Flux::just(format!("{version:?}")).into_sse_text()))
        .route("/items", get(|request: HeaderMap| Item::first(MANY).into_negotiated(&request)))
        .route("/events/{pause}", get(events))
        .route("/no-events", get(|| Flux::<Item>::empty().delay_subscription(ms(50)).into_sse()))
        .route("/refused", get(move |request: HeaderMap| refused().into_negotiated(&request)))
        .route("/refused-events", get(move || refused().into_sse_after_first()))
        .route("/broken", get(move |request: HeaderMap| broken().into_negotiated(&request)))
        .route("/count", post(count));
    App::start(router)
}

/// Has Spring's `WebClient` make a call over each version of HTTP; see `Caller.java`. Gives its items and its failure.
fn spring_calls(app: &App, path: &str, media_type: &str, reader: &str, more: Value) -> Vec<(Value, Value)> {
    let port = app.server.local_addr().port();
    let mut call =
        json!({"port": port, "path": path, "mediaType": media_type, "reader": reader, "uploads": 0, "pause": 0});
    call.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    let [client, _] = clients();
    let report = move |http2| {
        call["http2"] = json!(http2);
        client.post("/call").body_value(&call).retrieve().body_to_mono::<Value>()
    };
    let reports = Flux::from_iter([false, true]).flat_map_sequential(report);
    all(reports.map(|mut report| (report["items"].take(), report["failure"].take())))
}

fn both(items: impl Serialize, failure: Option<&str>) -> Vec<(Value, Value)> {
    vec![(json!(items), json!(failure)); 2]
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn springs_client_reads_values_strings_and_events_and_no_comment() {
    let app = handlers();
    let read = |path, media_type, reader| spring_calls(&app, path, media_type, reader, Value::Null);
    let versions = [(json!(["HTTP/1.1"]), Value::Null), (json!(["HTTP/2.0"]), Value::Null)];
    assert_eq!(read("/version", EVENTS, "strings"), versions);
    assert_eq!(read("/item", JSON, "mono"), both([Item::numbered(7)], None));
    assert_eq!(read("/nothing", JSON, "mono"), both(json!([]), None));
    assert_eq!(read("/no-events", EVENTS, "events"), both(json!([]), None));
    // The second is silent for long enough to get a comment.
    for path in ["/events/50", "/events/15500"] {
        let events = json!([["note", "7", "é\nsecond line"], [null, null, "plain"]]);
        assert_eq!(read(path, EVENTS, "events"), both(events, None), "{path}");
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn springs_client_reads_every_format_with_a_pause() {
    let (app, expected) = (handlers(), both(all(Item::first(MANY)), None));
    for format in [JSON, NDJSON, EVENTS] {
        assert!(spring_calls(&app, "/items", format, "flux", json!({"pause": 2000})) == expected, "{format}");
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn springs_client_sees_errors_before_and_within_a_stream() {
    let app = handlers();
    for (format, refused) in [(JSON, "/refused"), (NDJSON, "/refused"), (EVENTS, "/refused-events")] {
        let read = |path| spring_calls(&app, path, format, "flux", Value::Null);
        assert_eq!(read(refused), both(json!([]), Some("429")), "{format}");
        assert_eq!(read("/broken"), both(all(Item::first(3)), Some("broken")), "{format}");
    }
}

#[test]
#[ignore = "needs Spring Boot; run .ci/spring"]
fn springs_client_uploads_to_a_handler_that_pauses() {
    let app = handlers();
    for format in [JSON, NDJSON] {
        assert_eq!(spring_calls(&app, "/count", format, "number", json!({"uploads": MANY})), both([MANY], None));
    }
}
