//! Paused and endless bodies, which must neither fail nor hold other calls back.

use crate::helpers::*;
use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Path};
use axum::routing::{get, post};
use futures::executor::block_on_stream;
use futures::{StreamExt, stream};
use monoflux::{Bytes, ErrorKind, Flux, Mono, WebClient};
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// More exchanges than a client allows with one origin by default.
const MANY: usize = 520;

fn shop() -> App {
    let router = Router::new()
        .route("/one", get(async || "1"))
        .route("/list", get(|| Flux::range(0, 2).delay_elements(ms(1)).into_ndjson()))
        .route("/bytes/{count}", get(async |Path(count): Path<usize>| vec![b'x'; count]))
        .route("/feed", get(|| Flux::just(1).concat_with(Flux::never()).into_ndjson()))
        .route(
            "/peer",
            get(|ConnectInfo::<SocketAddr>(peer)| Flux::just(peer).concat_with(Flux::never()).into_ndjson()),
        );
    App::start(router)
}

fn call(client: &WebClient) -> Mono<usize> {
    client.get("/one").retrieve().body_to_mono()
}

fn open<T: serde::de::DeserializeOwned + Send + 'static>(client: &WebClient, path: &str, count: usize) -> Vec<Flux<T>> {
    let body = client.get(path).retrieve().to_entity_flux().map(|entity| entity.into_body());
    all(Flux::range(0, count).flat_map(move |_| body.clone()))
}

/// Waits until `count` stops growing, and gives it.
fn settled(count: &AtomicUsize) -> usize {
    loop {
        let before = count.load(Relaxed);
        std::thread::sleep(ms(300));
        if before > 0 && count.load(Relaxed) == before {
            return before;
        }
    }
}

#[test]
fn ordered_downloads_do_not_wait_for_one_another() {
    let app = shop();
    for client in app.clients() {
        let file = client.get("/bytes/4000000").retrieve().body_to_chunks();
        let lengths = Flux::range(0, 20).flat_map_sequential(move |_| file.clone()).map(|chunk| chunk.len());
        assert_eq!(one(lengths.fold(0, |sum, length| sum + length)), 80_000_000);
    }
}

#[test]
fn a_consumer_may_pause_over_frames_of_one_byte() {
    let made = Arc::new(AtomicUsize::new(0));
    let count = made.clone();
    let byte = move |_| (count.fetch_add(1, Relaxed), Ok::<_, Infallible>(Bytes::from_static(b"x"))).1;
    let app = App::start(Router::new().route("/", get(async || Body::from_stream(stream::iter(0..50_000).map(byte)))));
    let response = one(app.http2_client().get("/").exchange_to_mono(Mono::just));
    assert_eq!(settled(&made), 50_000);
    assert_eq!(one(response.body_to_bytes()).len(), 50_000);
}

#[test]
fn handlers_may_pause_over_small_frames_and_hold_no_other_upload_back() {
    let (go, made) = (monoflux::Sinks::empty(), Arc::new(AtomicUsize::new(0)));
    let later = go.as_mono();
    let count = |numbers: Flux<u32>| numbers.count().into_json();
    let paused = move |numbers: Flux<u32>| count(numbers.delay_subscription_until(later).boxed());
    let app = App::start(Router::new().route("/paused", post(paused)).route("/", post(count)));
    let (client, counts, tally) = (app.http2_client(), Log::new(), made.clone());
    let upload = |path, line: Bytes, lines| {
        let tally = tally.clone();
        let lines = Flux::range(0, lines).map(move |_| (tally.fetch_add(1, Relaxed), line.clone()).1);
        client.post(path).content_type("application/x-ndjson").body_chunks(lines).retrieve().body_to_mono::<usize>()
    };
    let long = Bytes::from(format!("1{}\n", " ".repeat(1000)));
    upload("/paused", "1\n".into(), 5000).subscribe(counts.pusher());
    upload("/paused", long.clone(), 5000).subscribe(counts.pusher());
    settled(&made);
    assert_eq!(one(upload("/", long, 5000)), 5000);
    go.try_emit_empty().unwrap();
    assert_eq!(counts.wait_for(2), [5000; 2]);
}

#[test]
fn streams_beyond_what_a_server_allows_on_one_connection_get_another() {
    let app = shop();
    let client = app.http2_client();
    let _held = open::<u32>(&client, "/feed", 250);
    assert_eq!(one(call(&client)), 1);
}

#[test]
fn streams_share_connections_up_to_the_stated_number_and_give_their_places_back() {
    let app = shop();
    let client = app.http2_client().mutate().max_streams_per_connection(3).build().unwrap();
    let peers = |bodies: Vec<Flux<SocketAddr>>| BTreeSet::from_iter(bodies.into_iter().map(|body| one(body.next())));
    let first = peers(open(&client, "/peer", 12));
    assert_eq!((first.len(), peers(open(&client, "/peer", 12))), (4, first));
}

#[test]
fn a_body_that_has_arrived_frees_its_connection_for_nested_calls() {
    let app = shop();
    for client in app.clients() {
        let client = client.mutate().max_connections(1).build().unwrap();
        let (list, inner) = (client.get("/list"), call(&client));
        let nested = inner.clone();
        assert_eq!(all(list.clone().retrieve().body_to_flux::<u32>().concat_map(move |_| nested.clone())), [1, 1]);
        assert_eq!(all(list.exchange_to_flux(|unread| inner.then_many(unread.body_to_flux::<u32>()))), [0, 1]);
    }
}

#[test]
fn fan_out_beyond_the_connections_waits_instead_of_failing() {
    let (go, started) = (monoflux::Sinks::empty(), Log::new());
    let later = go.as_mono();
    let app = App::start(Router::new().route("/one", get(|| later.then_return(1).into_json())));
    let (single, sums, start) = (call(&app.http2_client()), Log::new(), started.pusher());
    let calls = Flux::range(0, 2000).flat_map_concurrent(2000, move |_| (start(()), single.clone()).1);
    calls.fold(0, |sum, n| sum + n).subscribe(sums.pusher());
    started.wait_for(2000);
    go.try_emit_empty().unwrap();
    assert_eq!(sums.wait_for(1), [2000]);
}

#[test]
fn endless_or_paused_bodies_do_not_starve_other_calls() {
    let app = shop();
    for path in ["/feed", "/bytes/200000"] {
        let client = app.http2_client();
        let _held = open::<u32>(&client, path, MANY);
        assert_eq!(one(call(&client)), 1, "{path}");
    }
}

#[test]
fn a_limit_that_the_user_has_set_counts_endless_bodies_too() {
    let app = shop();
    let client = app.builder().max_connections(1).pending_acquire_timeout(ms(2500)).build().unwrap();
    let mut feed = block_on_stream(open::<u32>(&client, "/feed", 1).remove(0).into_stream());
    assert_eq!((feed.next().unwrap().unwrap(), failure(call(&client)).kind()), (1, ErrorKind::Timeout));
    drop(feed);
    assert_eq!(one(call(&client)), 1);
}

#[test]
fn a_server_that_allows_very_few_streams_is_served_with_the_setting_that_the_timeout_names() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let builder = WebClient::builder().base_url(&format!("http://{}", listener.local_addr().unwrap())).no_proxy();
    runtime.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(async move {
                let handshake = h2::server::Builder::new().max_concurrent_streams(1).handshake::<_, Bytes>(socket);
                let (mut connection, mut endless) = (handshake.await.unwrap(), Vec::new());
                while let Some(Ok((_, mut stream))) = connection.accept().await {
                    endless.push(stream.send_response(Default::default(), false));
                }
            });
        }
    });
    let builder = builder.configure_reqwest(|http| http.http2_prior_knowledge());
    let client = builder.clone().build().unwrap();
    let _held = open::<u32>(&client, "/", 1);
    let error = failure(call(&client.mutate().response_timeout(ms(100)).build().unwrap()));
    assert!(error.to_string().contains("`max_streams_per_connection`"), "{error}");
    assert_eq!(open::<u32>(&builder.max_streams_per_connection(1).build().unwrap(), "/", 3).len(), 3);
}
