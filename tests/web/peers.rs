//! `HttpServer` and clients that stall, or that speak an older HTTP.

use crate::helpers::*;
use axum::Router;
use axum::routing::{get, post};
use monoflux::{ErrorKind, Flux, HttpServer, Mono, ResponseError, SignalType};
use std::io::{self, Read, Write};
use std::net::TcpStream;

fn send(app: &App, request: impl AsRef<[u8]>) -> TcpStream {
    let mut socket = TcpStream::connect(app.server.local_addr()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).and(socket.write_all(request.as_ref())).unwrap();
    socket
}

fn rest_of(mut socket: TcpStream) -> io::Result<String> {
    let mut bytes = Vec::new();
    socket.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into())
}

fn lines() -> Flux<String> {
    endless().map(|_| "x".repeat(4000)).boxed()
}

#[test]
fn a_client_that_stops_reading_is_cut_off_and_a_shared_feed_flows_again() {
    for version in 0..2 {
        let ends = Log::new();
        let feed = lines().share().do_finally(ends.pusher());
        let server = HttpServer::new(Router::new().route("/", get(|| feed.into_ndjson())));
        let app = App::of(server.write_timeout(ms(2000)));
        let request = app.clients()[version].get("/").retrieve();
        let asleep = one(request.clone().to_entity_flux::<String>()).into_body();
        assert_eq!(one(request.body_to_chunks().take(2000).count()), 2000);
        assert_eq!(ends.wait_for(2), [SignalType::Cancel; 2]);
        assert_eq!(failure(asleep.then()).kind(), ErrorKind::Truncated);
    }
}

#[test]
fn a_client_that_reads_slowly_outlasts_every_limit() {
    let server = HttpServer::new(Router::new().route("/", get(async || vec![0; 8 << 20])));
    let app = App::of(server.write_timeout(ms(1500)).idle_timeout(ms(500)));
    let read_slowly = |client: monoflux::WebClient| {
        let chunks = client.get("/").retrieve().body_to_chunks();
        chunks.concat_map(|chunk| after(chunk.len() as u64 / 2000, chunk.len())).fold(0, |sum, length| sum + length)
    };
    assert_eq!(all(Flux::from_iter(app.clients()).flat_map(read_slowly)), [8 << 20; 2]);
}

#[test]
fn an_idle_connection_is_closed_but_not_one_with_a_silent_stream() {
    let late = || Flux::just(1).concat_with(after(2000, 2)).into_ndjson();
    let server = HttpServer::new(Router::new().route("/late", get(late)));
    let app = App::of(server.idle_timeout(ms(500)).write_timeout(ms(500)));
    // The preface, empty settings, and `GET /` on stream 1. This client never answers the server's GOAWAY.
    let http2 = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0\0\0\x06\x01\x05\0\0\0\x01\x82\x86\x84\x01\x01x";
    // `P` may start the preface of HTTP/2, so it shows no version yet.
    let starts: [&[u8]; 6] = [b"", b"P", b"GET / HTTP/1.1\r\n", b"GET / HTTP/1.1\r\n\r\n", &http2[..24], http2];
    let sockets = starts.map(|start| send(&app, start));
    for client in app.clients() {
        assert_eq!(all(client.get("/late").retrieve().body_to_flux::<u32>()), [1, 2]);
    }
    for socket in sockets {
        rest_of(socket).unwrap();
    }
}

#[test]
fn a_stalled_upload_is_answered_with_408_but_a_slow_handler_is_no_stall() {
    let count = |numbers: Flux<u32>| numbers.delay_subscription(ms(700)).count().into_json();
    let app = App::of(HttpServer::new(Router::new().route("/", post(count))).read_timeout(ms(500)));
    let stalled = send(&app, "POST / HTTP/1.1\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n[1,");
    for client in app.clients() {
        let upload = |items: Flux<u32>| client.post("/").body_flux(items).retrieve().body_to_mono::<u32>();
        assert_eq!(one(upload(Flux::range(0, 100_000).boxed())), 100_000);
        let error = failure(upload(Flux::just(1).concat_with(Flux::never()).boxed()));
        assert_eq!(error.downcast_ref::<ResponseError>().unwrap().status(), 408);
    }
    assert!(rest_of(stalled).unwrap().starts_with("HTTP/1.1 408"));
}

#[test]
fn the_largest_timeouts_mean_no_limit() {
    let server = HttpServer::new(Router::new().route("/", post(|items: Flux<u32>| items.into_json())));
    let forever = std::time::Duration::MAX;
    let app = App::of(server.idle_timeout(forever).read_timeout(forever).write_timeout(forever));
    for client in app.clients() {
        assert_eq!(all(client.post("/").body_flux(after(20, 7)).retrieve().body_to_flux::<u32>()), [7]);
    }
}

#[test]
fn an_early_answer_reaches_a_client_that_sends_all_before_it_reads() {
    let app = App::start(Router::new().route("/", post(|number: Mono<u32>| number.into_json())));
    let head = format!("POST / HTTP/1.1\r\ncontent-type: text/csv\r\ncontent-length: {}\r\n\r\n", 20 << 20);
    let socket = send(&app, [head.into_bytes(), vec![b'x'; 20 << 20]].concat());
    assert!(rest_of(socket).unwrap().starts_with("HTTP/1.1 415"));
}

#[test]
fn a_failed_response_does_not_look_whole_over_http_1_0() {
    let router = Router::new()
        .route("/whole", get(|| Flux::range(1, 2).into_ndjson()))
        .route("/failed", get(|| Flux::range(1, 2).concat_with(Flux::error("gone")).into_ndjson()))
        .route("/cut", get(|| Flux::just(1).concat_with(Flux::never()).into_ndjson()));
    let app = App::start(router);
    let fetch = |path| send(&app, format!("GET {path} HTTP/1.0\r\n\r\n"));
    assert!(rest_of(fetch("/whole")).unwrap().ends_with("\r\n\r\n1\n2\n"));
    assert_eq!(rest_of(fetch("/failed")).unwrap_err().kind(), io::ErrorKind::ConnectionReset);
    let cut = fetch("/cut");
    cut.peek(&mut [0]).unwrap();
    one(app.server.shutdown(ms(1)));
    assert_eq!(rest_of(cut).unwrap_err().kind(), io::ErrorKind::ConnectionReset);
}

#[test]
fn a_response_with_a_stale_length_is_corrected_or_aborted() {
    let stale = async |axum::extract::Path((length, kind)): axum::extract::Path<(u64, String)>| {
        let mut response = match &*kind {
            "value" => Mono::just([100, 101]).into_json().await,
            _ => Flux::range(100, 2).delay_elements(ms(5)).into_json().await,
        };
        response.headers_mut().insert("content-length", length.into());
        response
    };
    let app = App::start(Router::new().route("/{length}/{kind}", get(stale)));
    for client in app.clients() {
        let fetch = |path| client.get(path).retrieve().body_to_text();
        for path in ["/9/stream", "/0/stream", "/4/value", "/20/value"] {
            assert_eq!(one(fetch(path)), "[100,101]", "{path}");
        }
        for path in ["/4/stream", "/20/stream"] {
            assert_eq!(failure(fetch(path)).kind(), ErrorKind::Truncated, "{path}");
        }
    }
}

/// `ss` gives the backlog of a listening socket as its `Send-Q`.
#[test]
#[ignore = "needs ss; run .ci/web"]
fn thousands_of_connections_may_wait_to_be_accepted() {
    let app = App::start(Router::new());
    let filter = format!("sport = :{}", app.server.local_addr().port());
    let listing = std::process::Command::new("ss").args(["-Hltn", &filter]).output().unwrap().stdout;
    let backlog: u32 = String::from_utf8(listing).unwrap().split_whitespace().nth(2).unwrap().parse().unwrap();
    let allowed = std::fs::read_to_string("/proc/sys/net/core/somaxconn").unwrap().trim().parse().unwrap();
    assert_eq!(backlog, u32::min(4096, allowed));
}
