//! `HttpServer`: its threads and its life.

use crate::helpers::*;
use axum::extract::ConnectInfo;
use axum::{Router, routing::get};
use monoflux::{ErrorKind, Flux, HttpServer, Mono, SignalType, WebClient};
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
#[ignore = "takes half a minute; run .ci/web"]
fn a_connection_that_never_finishes_its_first_request_is_closed() {
    let app = App::start(Router::new());
    // `P` may start the preface of HTTP/2, so it shows no version yet.
    let sockets = ["", "P", "GET / HTTP/1.1\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"].map(|start| {
        let mut socket = TcpStream::connect(app.server.local_addr()).unwrap();
        socket.set_read_timeout(Some(4 * PATIENCE)).and(socket.write_all(start.as_bytes())).unwrap();
        socket
    });
    for mut socket in sockets {
        socket.read_to_end(&mut Vec::new()).unwrap();
    }
}
