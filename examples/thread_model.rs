//! Shows the thread of each signal when a handler joins its own items to those of a call to another endpoint.

use axum::extract::State;
use axum::{Router, routing::get};
use monoflux::{BoxError, Flux, HttpServer, Scheduler, WebClient};
use std::sync::{Arc, OnceLock};

/// The service calls itself, so its client can be made only once the port is known.
type OwnClient = Arc<OnceLock<WebClient>>;

fn local() -> Flux<i32> {
    Flux::from_iter([1, 2, 3]).boxed()
}

/// One thread is enough, even to call itself: it serves `/local` while `/local/remote` is waiting for that.
fn local_then_remote(client: &WebClient) -> Flux<i32> {
    let remote = client.get("/local").retrieve().body_to_flux();
    local().concat_with(remote).log("/local/remote").boxed()
}

fn run() -> Result<Vec<i32>, BoxError> {
    let own_client = OwnClient::default();
    let router = Router::new()
        .route("/local", get(|| local().log("/local").into_json()))
        .route(
            "/local/remote",
            get(|State(own): State<OwnClient>| local_then_remote(own.get().expect("set before any call")).into_json()),
        )
        .with_state(own_client.clone());
    let event_loop = Scheduler::event_loop("http-nio").threads(1).build()?;
    let server = HttpServer::new(router).run_on(event_loop).bind("127.0.0.1:0")?;
    let client = WebClient::builder().base_url(&format!("http://{}", server.local_addr())).no_proxy().build()?;
    let numbers = own_client.get_or_init(|| client).get("/local/remote").retrieve().body_to_flux();
    Ok(numbers.log("caller").collect_list().block()?)
}

fn main() -> Result<(), BoxError> {
    tracing_subscriber::fmt().without_time().init();
    println!("GET /local/remote gave {:?}", run()?);
    Ok(())
}

#[test]
fn handlers_stay_on_the_event_loop_and_the_client_on_its_own_thread() {
    use std::io::{BufRead, BufReader};

    let (reader, writer) = std::io::pipe().unwrap();
    tracing_subscriber::fmt().with_ansi(false).with_writer(Arc::new(writer)).init();
    assert_eq!(run().unwrap(), [1, 2, 3, 1, 2, 3]);
    tracing::info!("the end");
    let lines = BufReader::new(reader).lines().map(Result::unwrap).take_while(|line| !line.contains("the end"));
    let items: Vec<_> = lines.filter(|line| line.contains(": next(")).collect();
    let count = |label, is_on_loop| {
        items.iter().filter(|line| line.contains(label) && line.contains("http-nio-1") == is_on_loop).count()
    };
    assert_eq!((items.len(), count("/local", true), count("caller", false)), (15, 9, 6), "{items:#?}");
}
