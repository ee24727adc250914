//! Calls a 300 ms endpoint three times from one event-loop thread, in four ways.

mod support;

use axum::{Json, Router, routing::get};
use monoflux::{BoxError, Flux, Mono, Publisher, Scheduler, WebClient};
use std::sync::mpsc;
use std::time::Duration;
use support::Timeline;

const LATENCY: Duration = Duration::from_millis(300);

fn main() -> Result<(), BoxError> {
    let server = tokio::runtime::Runtime::new()?;
    let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let client = WebClient::builder().base_url(&format!("http://{}", listener.local_addr()?)).no_proxy().build()?;
    let slow = || async {
        tokio::time::sleep(LATENCY).await;
        Json("done")
    };
    server.spawn(axum::serve(listener, Router::new().route("/slow", get(slow))).into_future());

    // By default an event loop refuses `block()`. This one allows it, to show why.
    let event_loop = Scheduler::event_loop("http-nio").threads(1).allow_block().build()?;

    let calls = Calls::new(&client);
    let timeline = calls.timeline.clone();
    let one_by_one = Flux::range(1, 3).try_map(move |number| calls.call(number).block());
    one_by_one.subscribe_on(&event_loop).block_last()?;
    timeline.print("1. block() in a loop holds the thread, so the calls take turns");

    let calls = Calls::new(&client);
    let timeline = calls.timeline.clone();
    let (report, outcomes) = mpsc::channel();
    let fire_and_return = Mono::from_fn(move || {
        let returned = calls.timeline.begin("caller".into());
        for number in 1..=3 {
            let report = report.clone();
            calls.call(number).subscribe_all(drop, move |error| drop(report.send(error)), || ());
        }
        returned();
    });
    fire_and_return.subscribe_on(&event_loop).block()?;
    // The channel closes when the last call has ended.
    outcomes.recv().map_or(Ok(()), Err)?;
    timeline.print("2. subscribe returns at once, and the calls overlap");

    let calls = Calls::new(&client);
    let timeline = calls.timeline.clone();
    Flux::range(1, 3).flat_map(move |number| calls.call(number)).subscribe_on(&event_loop).block_last()?;
    timeline.print("3. flat_map overlaps the calls on the one thread, and collects their results");

    let calls = Calls::new(&client);
    let timeline = calls.timeline.clone();
    let moved = Flux::range(1, 3).flat_map(move |number| {
        let calls = calls.clone();
        Mono::try_from_fn(move || calls.call(number).block()).subscribe_on(Scheduler::bounded_elastic())
    });
    moved.subscribe_on(&event_loop).block_last()?;
    timeline.print("4. calls that must block overlap on bounded_elastic, a thread each");
    Ok(())
}

/// The client, and the timeline that its calls are drawn on.
#[derive(Clone)]
struct Calls {
    client: WebClient,
    timeline: Timeline,
}

impl Calls {
    fn new(client: &WebClient) -> Self {
        Self { client: client.clone(), timeline: Timeline::start() }
    }

    fn call(&self, number: i32) -> Mono<String, impl Publisher<String> + use<>> {
        let Self { client, timeline } = self.clone();
        Mono::defer(move || {
            let end = timeline.begin(format!("call {number}"));
            client.get("/slow").retrieve().body_to_mono::<String>().do_on_next(|_| end())
        })
    }
}
