//! `HttpServer`: its threads and its life.

use crate::helpers::*;
use axum::extract::{ConnectInfo, WebSocketUpgrade};
use axum::{Router, routing::get};
use monoflux::{ErrorKind, Flux, HttpServer, Mono, Shutdown, SignalType, WebClient};
use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

fn naming_threads() -> Router {
    let names = || Mono::from_fn(thread_name).concat_with(after(5, ()).map(|()| thread_name())).into_json();
    Router::new()
        .route("/", get(names))
        .route("/peer", get(async |ConnectInfo::<SocketAddr>(peer)| peer.ip().to_string()))
}

#[test]
fn a_request_stays_on_the_thread_of_its_event_loop() {
    let app = App::start(naming_threads());
    for client in app.clients() {
        assert_eq!(all(client.get("/").retrieve().body_to_flux::<String>()), ["web-1", "web-1"]);
        assert_eq!(one(client.get("/peer").retrieve().body_to_text()), "127.0.0.1");
    }
}

#[test]
fn connections_are_spread_over_one_thread_per_core_by_default() {
    let server = HttpServer::new(naming_threads()).bind("127.0.0.1:0").unwrap();
    let builder = WebClient::builder().no_proxy().configure_reqwest(|http| http.pool_max_idle_per_host(0));
    let call = builder.build().unwrap().get(&format!("http://{}", server.local_addr())).retrieve().body_to_flux();
    let cores = std::thread::available_parallelism().unwrap().get();
    let names: BTreeSet<String> = (0..2 * cores).flat_map(|_| all(call.clone())).collect();
    assert_eq!(names, (1..=cores).map(|number| format!("http-{number}")).collect());
}

#[test]
fn a_handler_cannot_block_its_event_loop() {
    let app =
        App::start(Router::new().route("/", get(async || format!("{:?}", Mono::just(1).block().unwrap_err().kind()))));
    assert_eq!(one(app.client().get("/").retrieve().body_to_text()), "BlockingRefused");
}

#[test]
fn a_port_that_is_taken_is_named() {
    let app = App::start(Router::new());
    let error = HttpServer::new(Router::new()).bind(app.server.local_addr()).unwrap_err();
    assert!(error.to_string().contains(&app.server.local_addr().to_string()), "{error}");
}

#[test]
fn a_shutdown_lets_requests_finish_and_closes_idle_connections() {
    for version in 0..2 {
        let started = Log::new();
        let start = started.pusher();
        let app = App::start(Router::new().route("/", get(move || (start(()), after(200, 7).into_json()).1)));
        let (_idle, answers) = (TcpStream::connect(app.server.local_addr()).unwrap(), Log::new());
        let client = app.clients()[version].clone();
        client.get("/").retrieve().body_to_mono::<i32>().subscribe(answers.pusher());
        started.wait_for(1);
        one(app.server.shutdown(2 * PATIENCE));
        assert_eq!(answers.wait_for(1), [7]);
    }
}

#[test]
fn an_endless_stream_is_cut_after_the_grace_period_or_by_a_drop() {
    for (version, is_dropped) in [(0, false), (0, true), (1, false), (1, true)] {
        let ends = Log::new();
        let items = Flux::just(1).concat_with(Flux::never()).do_finally(ends.pusher());
        let app = App::start(Router::new().route("/", get(|| items.into_ndjson())));
        let client = app.clients()[version].clone();
        let body = one(client.get("/").retrieve().to_entity_flux::<i32>()).into_body();
        let stopped = app.server.on_stop();
        if is_dropped {
            drop(app)
        } else {
            one(app.server.shutdown(ms(20)))
        }
        one(stopped);
        assert_eq!(collect(body).1.unwrap().kind(), ErrorKind::Truncated);
        assert_eq!(ends.wait_for(1), [SignalType::Cancel]);
    }
}

#[test]
fn the_stall_detector_reports_a_handler_that_blocks() {
    for version in 0..2 {
        let (stalls, latch) = (Log::new(), Latch::new());
        let threads = monoflux::Scheduler::event_loop("stalled").threads(1).stall_threshold(ms(20)).build().unwrap();
        let blocking = latch.call();
        let server = HttpServer::new(Router::new().route("/", get(|| blocking.into_json()))).run_on(&threads);
        let (server, line) = (server.bind("127.0.0.1:0").unwrap(), line!());
        let app = App { url: format!("http://{}", server.local_addr()), server };
        let record = stalls.pusher();
        threads.on_stall(move |stall| record((stall.thread.clone(), stall.location.map(|at| (at.file(), at.line())))));
        app.clients()[version].get("/").retrieve().body_to_text().subscribe_all(drop, drop, || ());
        latch.wait_until_entered(1);
        let expected = (String::from("stalled-1"), Some((file!(), line)));
        assert!((1..).map(|count| stalls.wait_for(count)).any(|seen| seen.contains(&expected)));
        latch.open();
    }
}

#[test]
fn a_shutdown_tells_the_handlers_so_that_their_streams_end_whole() {
    for version in 0..2 {
        let feed = |shutdown: Shutdown| Flux::just(1).concat_with(shutdown.begun().map(|()| 2)).into_json();
        let app = App::start(Router::new().route("/", get(feed)));
        let body = one(app.clients()[version].get("/").retrieve().to_entity_flux::<i32>()).into_body();
        one(app.server.shutdown(2 * PATIENCE));
        assert_eq!(all(body), [1, 2]);
    }
}

#[test]
fn a_shutdown_waits_for_the_releases_of_the_handlers_that_it_cuts() {
    for (version, path) in [0, 1].into_iter().flat_map(|n| ["/stream", "/pool", "/awaited"].map(|path| (n, path))) {
        let log = Log::new();
        let (used, released) = (log.pusher(), log.pusher());
        let release = move |()| after(200, "released").map(released);
        let rows = Flux::using_when(Mono::just(()), move |_| (used("used"), Flux::<u32>::never()).1, release);
        let (on_pool, awaited) = (rows.clone().subscribe_on(monoflux::Scheduler::bounded_elastic()), rows.clone());
        let router = Router::new()
            .route("/stream", get(|| rows.into_sse()))
            .route("/pool", get(|| on_pool.count().into_json()))
            .route("/awaited", get(async || awaited.then().await));
        let app = App::start(router);
        app.clients()[version].get(path).retrieve().body_to_text().subscribe_all(drop, drop, || ());
        log.wait_for(1);
        one(app.server.shutdown(ms(1)));
        assert_eq!(log.all(), ["used", "released"], "{path}");
    }
}

#[test]
fn a_shutdown_waits_for_an_upgraded_connection_and_cuts_it_after_the_grace_period() {
    for (grace, expected) in [(2 * PATIENCE, &b"\x81\x03bye"[..]), (ms(1), b"")] {
        let pause = if expected.is_empty() { 2 * PATIENCE } else { ms(200) };
        let goodbye = async move |upgrade: WebSocketUpgrade, shutdown: Shutdown| {
            upgrade.on_upgrade(async move |mut socket| {
                shutdown.begun().delay_element(pause).await.unwrap();
                socket.send("bye".into()).await.unwrap();
            })
        };
        let app = App::start(Router::new().route("/", get(goodbye)));
        let mut socket = TcpStream::connect(app.server.local_addr()).unwrap();
        let headers = "connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: a";
        write!(socket, "GET / HTTP/1.1\r\n{headers}\r\n\r\n").and(socket.peek(&mut [0])).unwrap();
        one(app.server.shutdown(grace));
        // By now the connection has ended, so reading need not wait.
        let mut received = Vec::new();
        socket.set_nonblocking(true).and(socket.read_to_end(&mut received)).unwrap();
        assert!(received.starts_with(b"HTTP/1.1 101") && received.ends_with(&[b"\r\n\r\n", expected].concat()));
    }
}

#[test]
#[ignore = "takes a minute; run .ci/web"]
fn the_default_server_closes_a_silent_connection_a_stalled_upload_and_a_sleeping_client() {
    let ends = Log::new();
    let feed = endless().do_finally(ends.pusher());
    let count = |items: Flux<u32>| items.count().into_json();
    let app = App::start(Router::new().route("/", get(|| feed.into_ndjson()).post(count)));
    let upload = "POST / HTTP/1.1\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n[";
    let [_asleep, silent, stalled] = ["GET / HTTP/1.1\r\n\r\n", "", upload].map(|start| {
        let mut socket = TcpStream::connect(app.server.local_addr()).unwrap();
        socket.set_read_timeout(Some(4 * PATIENCE)).and(socket.write_all(start.as_bytes())).unwrap();
        socket
    });
    for mut socket in [silent, stalled] {
        socket.read_to_end(&mut Vec::new()).unwrap();
    }
    assert_eq!(ends.wait_for(1), [SignalType::Cancel]);
}
