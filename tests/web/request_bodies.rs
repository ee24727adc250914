//! Bodies as they go out.

use crate::helpers::*;
use axum::routing::{any, post};
use axum::{Json, Router, extract, http::HeaderMap};
use monoflux::{Bytes, ErrorKind, Flux, Mono, Multipart, Part, RequestSpec, ResponseError, SignalType};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Answers with the content type, the stated length and the body.
fn echo() -> App {
    App::start(Router::new().fallback(any(|headers: HeaderMap, body: String| async move {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
        Json(json!([text("content-type"), text("content-length"), body]))
    })))
}

fn echoed(request: RequestSpec) -> Value {
    one(request.retrieve().body_to_mono())
}

#[test]
fn each_kind_of_body_has_its_type_and_a_length_unless_it_is_streamed() {
    let app = echo();
    for client in app.clients() {
        let post = || client.post("/");
        let bodies = [
            (post().body_value([1, 2]), json!(["application/json", "5", "[1,2]"])),
            (post().body_value(1).content_type("a/b+json"), json!(["a/b+json", "1", "1"])),
            (post().body_form([("a b", "1&é")]), json!(["application/x-www-form-urlencoded", "14", "a+b=1%26%C3%A9"])),
            (post().body_text("é"), json!(["text/plain; charset=utf-8", "2", "é"])),
            (post().body_bytes("ab"), json!(["application/octet-stream", "2", "ab"])),
            (post().body_chunks(pieces("abc", 1)), json!(["application/octet-stream", null, "abc"])),
            (post().body_flux(Flux::range(1, 3)), json!(["application/json", null, "[1,2,3]"])),
            (post().body_flux(Flux::<i32>::empty()), json!(["application/json", null, "[]"])),
            (
                post().body_flux(Flux::range(1, 2)).content_type("application/jsonl"),
                json!(["application/jsonl", null, "1\n2\n"]),
            ),
            (client.delete("/").body_flux(Flux::just(1)), json!(["application/json", null, "[1]"])),
            (client.get("/").body_flux(Flux::just(1)), json!(["application/json", null, "[1]"])),
        ];
        for (request, expected) in bodies {
            assert_eq!(echoed(request), expected);
        }
        let large = "x".repeat(1_000_000);
        assert_eq!(echoed(post().body_bytes(large.clone())), json!(["application/octet-stream", "1000000", large]));
    }
}

#[test]
fn a_default_content_type_applies_to_items_but_not_to_a_form() {
    let app = echo();
    let client = app.builder().default_header("content-type", "application/x-ndjson").build().unwrap();
    assert_eq!(echoed(client.post("/").body_flux(Flux::just(1))), json!(["application/x-ndjson", null, "1\n"]));
    assert_eq!(echoed(client.post("/").body_form([("a", 1)]))[0], "application/x-www-form-urlencoded");
}

#[test]
fn another_parser_reads_a_multipart_body_and_names_stay_text() {
    let parts = |headers: HeaderMap, mut form: extract::Multipart| async move {
        let mut parts = vec![json!(headers.contains_key("content-length"))];
        while let Some(part) = form.next_field().await.unwrap() {
            let head = json!([part.name(), part.file_name(), part.content_type()]);
            parts.push(json!([head, part.text().await.unwrap()]));
        }
        Json(parts)
    };
    let app = App::start(Router::new().route("/", post(parts)));
    let file = Part::bytes("--\r\n").file_name("a\"\r\nX: é.txt").content_type("text/csv");
    let form = Multipart::new().text("제목", "a\r\nb").part("file", file).part("meta", Part::json([1]));
    let send = |form| echoed(app.client().post("/").content_type("multipart/form-data").body_multipart(form));
    let expected = json!([
        true,
        [["제목", null, null], "a\r\nb"],
        [["file", "a%22%0D%0AX: é.txt", "text/csv"], "--\r\n"],
        [["meta", null, "application/json"], "[1]"]
    ]);
    assert_eq!(send(form), expected);
    let streamed = send(Multipart::new().part("log", Part::chunks(pieces("abc", 1))));
    assert_eq!(streamed, json!([false, [["log", null, "application/octet-stream"], "abc"]]));
    let unfit = Multipart::new().part("x", Part::bytes("").content_type("a/b\r\nX: 1"));
    assert_eq!(
        failure(app.client().post("/").body_multipart(unfit).retrieve().body_to_text()).kind(),
        ErrorKind::InvalidInput
    );
}

fn failing_after_reading() -> (App, Log<String>) {
    let bodies = Log::new();
    let record = bodies.pusher();
    let refuse = move |body: String| async move {
        record(body);
        axum::http::StatusCode::SERVICE_UNAVAILABLE
    };
    (App::start(Router::new().route("/", post(refuse))), bodies)
}

#[test]
fn every_attempt_carries_the_whole_body() {
    let (app, bodies) = failing_after_reading();
    for request in [app.client().post("/").body_value([1, 2]), app.client().post("/").body_flux(Flux::range(1, 2))] {
        assert_eq!(failure(request.retrieve().body_to_text().retry(1)).kind(), ErrorKind::Status);
    }
    assert_eq!(bodies.all(), ["[1,2]"; 4]);
}

#[test]
fn a_one_shot_body_is_not_sent_again_empty() {
    let (app, bodies) = failing_after_reading();
    let error = failure(app.client().post("/").body_flux(Flux::once_iter([1, 2])).retrieve().body_to_text().retry(1));
    assert!(error.kind() == ErrorKind::AlreadyConsumed && error.to_string().contains("503"), "{error}");
    assert_eq!(bodies.all(), ["[1,2]"]);
}

#[test]
fn a_body_that_fails_midway_aborts_the_request_with_its_own_error() {
    let (app, bodies) = failing_after_reading();
    for client in app.clients() {
        let items = Flux::just(1).concat_with(after(20, ()).try_map(|()| Err("the disk is gone")));
        let request = client.post("/").content_type("application/x-ndjson").body_flux(items);
        assert_eq!(failure(request.retrieve().body_to_text()).to_string(), "the disk is gone");
    }
    assert_eq!(bodies.len(), 0);
}

#[test]
fn a_body_sees_the_context_and_never_runs_on_the_threads_of_the_connections() {
    let app = echo();
    let body = Flux::defer_contextual(|context| after(5, *context.get::<u8>().unwrap()).map(|n| (n, thread_name())));
    let call = app.client().post("/").body_flux(body).retrieve().body_to_mono::<Value>();
    let body = one(call.context_write(|context| context.put(7_u8)))[2].to_string();
    assert!(body.starts_with("\"[[7,") && !body.contains("monoflux-io"), "{body}");
}

#[test]
fn an_upload_may_outlast_the_response_timeout() {
    let app = echo();
    let client = app.builder().response_timeout(ms(400)).build().unwrap();
    assert_eq!(echoed(client.post("/").body_flux(Flux::just(1).concat_with(after(900, 2))))[2], "[1,2]");
}

#[test]
fn a_server_that_stops_reading_stops_the_body_and_times_out() {
    let app = App::start(Router::new().route(
        "/",
        post(|_unread: axum::body::Body| async move {
            let _held = _unread;
            std::future::pending::<()>().await
        }),
    ));
    for client in app.clients() {
        let (made, ends) = (Arc::new(AtomicUsize::new(0)), Log::new());
        let (count, block) = (made.clone(), Bytes::from(vec![0; 1 << 16]));
        let body = endless().map(move |_| (count.fetch_add(1, Relaxed), block.clone()).1).do_finally(ends.pusher());
        let client = client.mutate().response_timeout(ms(200)).build().unwrap();
        let error = failure(client.post("/").body_chunks(body).retrieve().body_to_text());
        assert!(error.to_string().contains("`response_timeout`"), "{error}");
        assert!(made.load(Relaxed) < 1000, "{made:?} blocks were made");
        assert_eq!(ends.wait_for(1), [SignalType::Cancel]);
    }
}

#[test]
fn cancelling_the_call_cancels_its_body() {
    let app = echo();
    for client in app.clients() {
        let (started, ends) = (Log::new(), Log::new());
        let start = started.pusher();
        let body = Mono::from_fn(move || start(())).concat_with(Flux::never()).do_finally(ends.pusher());
        let call = client.post("/").body_flux(body).retrieve().body_to_text().subscribe(drop);
        started.wait_for(1);
        std::thread::sleep(ms(50));
        call.dispose();
        assert_eq!(ends.wait_for(1), [SignalType::Cancel]);
    }
}

#[test]
fn items_flow_both_ways_at_once() {
    let app = App::start(Router::new().route("/", post(|numbers: Flux<u64>| numbers.map(|n| n * 2).into_ndjson())));
    for client in app.clients() {
        let doubled = client.post("/").body_flux(endless()).retrieve().body_to_flux::<u64>();
        assert_eq!(all(doubled.take(50_000)), Vec::from_iter((0..100_000).step_by(2)));
    }
}

#[test]
fn a_streamed_body_that_disagrees_with_its_length_fails_and_never_arrives_as_whole() {
    let (app, bodies) = failing_after_reading();
    for client in app.clients() {
        let send = |length| {
            let chunks = pieces("12345678", 4).delay_elements(ms(20));
            failure(client.post("/").header("content-length", length).body_chunks(chunks).retrieve().body_to_text())
        };
        for error in ["0", "3", "4", "9", "eight"].map(send) {
            assert!(
                error.kind() == ErrorKind::InvalidInput && error.to_string().contains("`Content-Length`"),
                "{error}"
            );
        }
        assert_eq!(send("8").kind(), ErrorKind::Status);
    }
    assert_eq!(bodies.all(), ["12345678"; 2]);
}

#[test]
fn an_early_refusal_arrives_as_its_status_and_ends_the_upload() {
    let app = App::start(Router::new().route("/", post(|number: Mono<u32>| number.into_json())));
    for client in app.clients() {
        let (ends, block) = (Log::new(), Bytes::from(vec![0; 1 << 16]));
        let body = endless().map(move |_| block.clone()).do_finally(ends.pusher());
        let requests = [client.post("/").body_chunks(body), client.post("/").body_bytes(vec![0; 20 << 20])];
        for request in requests.iter().cycle().take(20) {
            let error = failure(request.clone().retrieve().body_to_text());
            let refusal = error.downcast_ref::<ResponseError>().unwrap_or_else(|| panic!("{error}"));
            assert!(refusal.status() == 415 && refusal.body_text().contains("octet-stream"), "{error}");
        }
        assert_eq!(ends.wait_for(10), [SignalType::Cancel; 10]);
    }
}

#[test]
fn a_refusal_arrives_from_a_server_that_then_resets_the_connection() {
    use std::io::Read;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().map(Result::unwrap) {
            socket.read_exact(&mut [0; 20]).unwrap();
            respond_with(&mut socket, 413, "", "too large");
        }
    });
    let client = monoflux::WebClient::builder().no_proxy().build().unwrap();
    let call = client.put(&url).body_bytes(vec![0; 20 << 20]).retrieve().body_to_text();
    for _ in 0..40 {
        let error = failure(call.clone());
        assert_eq!(error.kind(), ErrorKind::Status, "{error}");
    }
}

#[test]
fn a_buffered_body_of_any_size_is_sent_again_after_its_stream_was_refused() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async move {
        for is_first in [true, false] {
            let mut connection = h2::server::handshake(listener.accept().await.unwrap().0).await.unwrap();
            tokio::spawn(async move {
                while let Some(Ok((_, mut stream))) = connection.accept().await {
                    match is_first {
                        true => stream.send_reset(h2::Reason::REFUSED_STREAM),
                        false => drop(stream.send_response(Default::default(), true)),
                    }
                }
            });
        }
    });
    let client = monoflux::WebClient::builder().no_proxy().configure_reqwest(|http| http.http2_prior_knowledge());
    let request = client.build().unwrap().post(&url).body_bytes(vec![0; 1 << 20]);
    assert_eq!(one(request.retrieve().to_bodiless_entity()).status(), 200);
}

#[test]
#[ignore = "takes most of a minute; run .ci/web"]
fn an_upload_waits_for_a_busy_server_as_long_as_the_response_timeout_says() {
    let busy = async |body: axum::body::Body| {
        tokio::time::sleep(ms(48_000)).await;
        axum::body::to_bytes(body, usize::MAX).await.unwrap().len().to_string()
    };
    let app = App::start(Router::new().route("/", post(busy)));
    let length = app.client().post("/").body_bytes(vec![0; 32 << 20]).retrieve().body_to_mono::<usize>();
    assert_eq!(length.block_timeout(4 * PATIENCE).unwrap(), 32 << 20);
}
