//! The pool, stale connections, timeouts and backpressure.

use crate::helpers::*;
use futures::executor::{block_on, block_on_stream};
use futures::{FutureExt, future};
use monoflux::{ErrorKind, Flux, Mono, RequestError, WebClient};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

/// Answers when the latch opens.
fn slow(latch: &Latch) -> Server {
    let latch = latch.clone();
    Server::start(move |_, socket| {
        latch.wait();
        respond(socket, 200, "application/json", b"7")
    })
}

fn call(client: &WebClient) -> Mono<i32> {
    client.get("/").retrieve().body_to_mono()
}

#[test]
fn requests_beyond_the_connections_wait_and_those_beyond_the_waiting_places_fail() {
    let latch = Latch::new();
    let server = slow(&latch);
    let client = server.builder().max_connections(2).pending_acquire_max_count(3).build().unwrap();
    let (values, errors) = (Log::new(), Log::new());
    for _ in 0..6 {
        call(&client).subscribe_all(values.pusher(), errors.pusher(), || ());
    }
    let refused = errors.wait_for(1).remove(0);
    assert!(
        refused.kind() == ErrorKind::Limit && refused.to_string().contains("`pending_acquire_max_count`"),
        "{refused}"
    );
    latch.wait_until_entered(2);
    assert_eq!(one(Server::json("1").client().get("/").retrieve().body_to_text()), "1");
    assert_eq!(server.requests.len(), 2);
    latch.open();
    assert_eq!((values.wait_for(5), errors.len()), (vec![7; 5], 1));
}

#[test]
fn a_waiter_times_out_and_a_cancelled_one_frees_its_place_and_other_origins_do_not_wait() {
    let latch = Latch::new();
    let builder = slow(&latch).builder().max_connections(1).pending_acquire_max_count(1);
    let client = builder.pending_acquire_timeout(ms(50)).build().unwrap();
    call(&client).subscribe(drop);
    assert!(call(&client).into_future().now_or_never().is_none());
    let error = failure(call(&client.mutate().build().unwrap()));
    assert!(error.kind() == ErrorKind::Timeout && error.to_string().contains("`pending_acquire_timeout`"), "{error}");
    for _ in 0..20 {
        assert_eq!(one(client.get(&Server::json("1").url).retrieve().body_to_text()), "1");
    }
    assert_eq!(failure(call(&client)).kind(), ErrorKind::Timeout, "a busy origin must not be forgotten");
    latch.open();
}

#[test]
fn unread_and_cancelled_bodies_give_their_connection_back() {
    let closed = Log::new();
    let close = closed.pusher();
    let server = Server::start(move |_, socket| {
        let _ = start_chunked(socket, 200, "application/x-ndjson") && chunk(socket, b"1\n");
        wait_for_close(socket);
        close(());
        false
    });
    let request = server.builder().max_connections(1).pending_acquire_max_count(0).build().unwrap().get("/");
    for _ in 0..20 {
        assert_eq!(one(request.clone().exchange_to_mono(|response| Mono::just(response.status()))), 200);
        assert_eq!(all(request.clone().retrieve().body_to_flux::<i32>().take(1)), [1]);
    }
    assert_eq!(one(request.retrieve().to_bodiless_entity()).status(), 200);
    closed.wait_for(41);
}

#[test]
fn a_short_unread_body_leaves_its_connection_usable() {
    let server = Server::answering(200, "text/plain", vec![b'x'; 100_000]);
    let client = server.client();
    for _ in 0..20 {
        one(client.get("/").retrieve().to_bodiless_entity());
    }
    assert!(server.requests.all().last().unwrap().connection < 15);
}

/// Hangs up on the second request of a connection. It holds the first `together` until all of them have come.
fn forgetful(together: usize) -> Server {
    let (answered, barrier) = (Log::new(), Arc::new(Barrier::new(together)));
    Server::start(move |request, socket| {
        if answered.all().contains(&request.connection) {
            return false;
        }
        answered.push(request.connection);
        if request.connection < together {
            barrier.wait();
        }
        respond(socket, 200, "application/json", b"7")
    })
}

#[test]
fn a_get_on_a_stale_connection_is_sent_again_on_a_new_one() {
    let server = forgetful(3);
    let client = server.client();
    assert_eq!(block_on(future::try_join_all([0; 3].map(|_| call(&client).into_future()))).unwrap(), [7; 3]);
    std::thread::sleep(ms(100));
    assert_eq!(one(call(&client)), 7);
    let connections: Vec<_> = server.requests.all().iter().map(|request| request.connection).collect();
    assert!(matches!(connections[3..], [0..3, 3]), "{connections:?}");
}

#[test]
fn a_post_is_never_sent_again_and_a_get_only_once() {
    for (method, times) in [("POST", 1), ("PATCH", 1), ("GET", 2), ("PUT", 2)] {
        let server = Server::start(|_, _| false);
        let request = server.client().method(method.parse().unwrap(), "/?key=s3cret").body_value(7);
        let error = failure(request.retrieve().body_to_text());
        assert_eq!(
            (error.kind(), error.downcast_ref::<RequestError>().unwrap().method().as_str()),
            (ErrorKind::Request, method)
        );
        assert!(!everything_about(&error).contains("s3cret"));
        assert_eq!(server.requests.all().iter().map(|request| &*request.body).collect::<Vec<_>>(), vec!["7"; times]);
    }
}

#[test]
fn a_post_on_a_stale_connection_fails() {
    let server = forgetful(1);
    let client = server.client();
    one(call(&client));
    std::thread::sleep(ms(100));
    assert_eq!(failure(client.post("/").retrieve().body_to_text()).kind(), ErrorKind::Request);
    assert_eq!(server.requests.len(), 2);
}

#[test]
fn a_handshake_that_never_ends_names_the_connect_timeout() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let builder = WebClient::builder().base_url(&format!("https://{}", silent.local_addr().unwrap())).no_proxy();
    let error = failure(call(&builder.connect_timeout(ms(50)).build().unwrap()));
    assert!(error.kind() == ErrorKind::Timeout && error.to_string().contains("`connect_timeout`"), "{error}");
}

#[test]
fn a_stream_outlives_the_timeouts_also_when_its_consumer_pauses() {
    let server = Server::start(|_, socket| {
        start_chunked(socket, 200, "text/event-stream");
        let tick = |n| (std::thread::sleep(ms(50)), chunk(socket, format!("data: {n}\n\n").as_bytes())).1;
        (0..20).all(tick) && chunk(socket, b"")
    });
    let client = server.builder().response_timeout(ms(500)).read_timeout(ms(500)).build().unwrap();
    let pausing = |n| after(if n == 3 { 700 } else { 0 }, n);
    assert_eq!(all(client.get("/").retrieve().body_to_flux::<i32>().concat_map(pausing)), Vec::from_iter(0..20));
}

#[test]
fn a_silent_body_names_the_read_timeout() {
    let server = Server::start(|_, socket| start_chunked(socket, 200, "application/json") && chunk(socket, b"[1,"));
    let (_, error) =
        collect(server.builder().read_timeout(ms(50)).build().unwrap().get("/").retrieve().body_to_flux::<i32>());
    assert!(
        error.is_some_and(|error| error.kind() == ErrorKind::Timeout && error.to_string().contains("`read_timeout`"))
    );
}

#[test]
fn a_silent_body_times_out_by_default_only_if_it_is_read_whole() {
    let server = Server::start(|_, socket| start_chunked(socket, 200, "application/json") && chunk(socket, b"[1,"));
    let client = server.builder().response_timeout(ms(500)).build().unwrap();
    let response = move || client.get("/").retrieve();
    let readers = [
        response().body_to_mono::<Vec<i32>>().then().boxed(),
        response().body_to_text().then().boxed(),
        response().body_to_bytes().then().boxed(),
        response().to_entity::<Vec<i32>>().then().boxed(),
        response().to_entity_list::<i32>().then().boxed(),
    ];
    let failures = Flux::from_iter(readers).flat_map(|reader| reader.materialize()).map(|signal| format!("{signal:?}"));
    let stream = response().body_to_flux::<i32>().take_for(ms(1000)).collect_list();
    let (failures, items) = all(failures.collect_list().zip_with(stream).flux()).remove(0);
    assert_eq!(failures.iter().filter(|failure| failure.contains("was silent for 500ms")).count(), 5, "{failures:?}");
    assert_eq!(items, [1]);
}

#[test]
fn the_largest_settings_mean_no_limit() {
    let (forever, any) = (std::time::Duration::MAX, usize::MAX);
    let builder = Server::json("7").builder().connect_timeout(forever).response_timeout(forever).read_timeout(forever);
    let builder = builder.pending_acquire_timeout(forever).pending_acquire_max_count(any).max_in_memory_size(any);
    for connections in [1, any] {
        let client = builder.clone().max_connections(connections).build().unwrap();
        assert_eq!(all(Flux::range(0, 3).flat_map(move |_| call(&client))), [7; 3]);
    }
}

#[test]
fn a_slow_consumer_slows_the_socket() {
    let (written, stalls) = (Arc::new(AtomicUsize::new(0)), Log::new());
    let (count, stalled) = (written.clone(), stalls.pusher());
    let server = Server::start(move |_, socket| {
        socket.set_write_timeout(Some(ms(300))).unwrap();
        start_chunked(socket, 200, "application/x-ndjson");
        while count.fetch_add(1 << 16, Relaxed) < 1 << 28 && chunk(socket, &b"1\n".repeat(1 << 15)) {}
        stalled(());
        false
    });
    let mut numbers = block_on_stream(server.client().get("/").retrieve().body_to_flux::<i32>().into_stream());
    assert_eq!(numbers.next().unwrap().unwrap(), 1);
    stalls.wait_for(1);
    assert!(written.load(Relaxed) < 1 << 26, "{written:?} bytes were written");
}

#[test]
fn a_busy_event_loop_gets_connections_of_its_own_that_no_other_caller_depends_on() {
    let latch = Latch::new();
    let waiting = latch.clone();
    let server = Server::start(move |request, socket| match request.target() {
        "/late" => {
            start_chunked(socket, 200, "text/plain") && (waiting.wait(), chunk(socket, b"7") && chunk(socket, b"")).1
        }
        _ => respond(socket, 200, "application/json", b"7"),
    });
    let (client, busy) = (server.client(), event_loop("busy"));
    let connection_of = |call: Mono<i32>| (one(call), server.requests.all().pop().unwrap().connection).1;
    let (here, there) = (call(&client), call(&client).subscribe_on(&busy).boxed());
    // With a pause, each request finds the previous one's connection back in its pool.
    let connections = || {
        [&here, &there]
            .repeat(3)
            .into_iter()
            .cloned()
            .map(|call| (std::thread::sleep(ms(5)), connection_of(call)).1)
            .collect::<Vec<_>>()
    };
    one(there.clone().repeat(200).then());
    let separated = (0..300).map(|_| connections()).any(|seen| seen[0] != seen[1] && seen[..2].repeat(3) == seen);
    assert!(separated, "the loop goes on using the shared connections");

    let stall = Latch::new();
    stall.call().subscribe_on(&busy).subscribe(drop);
    stall.wait_until_entered(1);
    assert_eq!(one(here.clone()), 7);
    stall.open();

    let body = one(client.get("/late").retrieve().to_entity_flux::<i32>().subscribe_on(&busy)).into_body();
    drop((busy, there));
    std::thread::sleep(ms(50));
    latch.open();
    assert_eq!((all(body), one(here)), (vec![7], 7));
}

#[test]
#[ignore = "takes a minute; run .ci/web"]
fn the_default_client_gives_up_on_a_silent_server() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (client, address) = (WebClient::builder().no_proxy().build().unwrap(), silent.local_addr().unwrap());
    let failing = |scheme| {
        client
            .get(&format!("{scheme}://{address}"))
            .retrieve()
            .body_to_text()
            .on_error_resume(|error| Mono::just(error.to_string()))
    };
    let (connecting, answering) = failing("https").zip_with(failing("http")).block_timeout(10 * PATIENCE).unwrap();
    assert!(connecting.contains("`connect_timeout`") && answering.contains("within 60s"), "{connecting}; {answering}");
}

#[test]
fn each_busy_thread_of_an_event_loop_builds_one_client() {
    let builds = Log::new();
    let note = builds.pusher();
    let client = Server::json("7").builder().configure_reqwest(move |http| (note(()), http).1).build().unwrap();
    let threads = monoflux::Scheduler::event_loop("busy").threads(2).build().unwrap();
    one(Flux::range(0, 500).concat_map(move |_| call(&client).subscribe_on(&threads)).then());
    assert_eq!(builds.wait_for(3).len(), 3);
}
