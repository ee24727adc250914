//! Requests that wait, holding no thread, until another request answers them; and events that requests push to others.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Router, response::Response};
use monoflux::sinks::{Many, One};
use monoflux::{BoxError, Flux, HttpServer, Mono, RunningServer, Scheduler, Sinks, WebClient};
use std::time::Duration;

const WAITERS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct Board {
    result: One<String>,
    news: Many<String>,
}

async fn wait_for_result(State(board): State<Board>) -> Response {
    board.result.as_mono().timeout(PATIENCE).into_json().await
}

async fn count_waiters(State(board): State<Board>) -> String {
    board.result.subscriber_count().to_string()
}

async fn set_result(State(board): State<Board>, text: String) {
    board.result.emit_value(text);
}

async fn follow_news(State(board): State<Board>) -> Response {
    board.news.as_flux().into_sse_text().await
}

async fn publish_news(State(board): State<Board>, text: String) -> Result<(), monoflux::Error> {
    board.news.emit_next(text).await.map_err(monoflux::Error::new)
}

/// Everything is served by one thread.
fn start() -> Result<(RunningServer, WebClient), BoxError> {
    let router = Router::new()
        .route("/result", get(wait_for_result).post(set_result))
        .route("/waiters", get(count_waiters))
        .route("/news", post(publish_news).get(follow_news))
        .with_state(Board { result: Sinks::one(), news: Sinks::many().multicast().on_backpressure_buffer(64) });
    let event_loop = Scheduler::event_loop("http-nio").threads(1).build()?;
    let server = HttpServer::new(router).run_on(event_loop).bind("127.0.0.1:0")?;
    let client = WebClient::builder().base_url(&format!("http://{}", server.local_addr())).no_proxy().build()?;
    Ok((server, client))
}

fn send(client: &WebClient, path: &str, text: &str) -> Mono<()> {
    client.post(path).body_text(text).retrieve().to_bodiless_entity().then().boxed()
}

/// What the waiters got. The result is set only once the server has told that all of them are waiting.
fn answer_all_waiters(client: &WebClient) -> Mono<Vec<String>> {
    let wait = client.get("/result").retrieve().body_to_mono();
    let answers = Flux::range(0, WAITERS).flat_map(move |_| wait.clone()).collect_list();
    let count = client.get("/waiters").retrieve().body_to_mono::<usize>();
    let counts = Flux::interval(Duration::from_millis(10)).concat_map(move |_| count.clone());
    let answer = counts.filter(|&waiting| waiting == WAITERS).next().then_mono(send(client, "/result", "42"));
    answers.zip_with(answer).map(|(answers, ())| answers).boxed()
}

/// What each of two followers got. A follower is registered by the time that it has the response's headers.
fn broadcast(client: &WebClient, headlines: &[&str]) -> Result<Vec<Vec<String>>, BoxError> {
    let follow = || client.get("/news").exchange_to_mono(Mono::just).block_timeout(PATIENCE);
    let followers = [follow()?, follow()?];
    for headline in headlines {
        send(client, "/news", headline).block()?;
    }
    let count = headlines.len();
    let read = Flux::from_iter(followers).concat_map(move |response| {
        response.body_to_sse_text().map(|event| event.into_data()).take(count).collect_list()
    });
    Ok(read.collect_list().block_timeout(PATIENCE)?)
}

fn main() -> Result<(), BoxError> {
    let (_server, client) = start()?;
    let answers = answer_all_waiters(&client).block()?;
    println!("{} requests waited on one thread, and one POST answered them all with {:?}", answers.len(), answers[0]);
    println!("two followers of the news got {:?}", broadcast(&client, &["rain", "sun"])?);
    Ok(())
}

#[test]
fn one_thread_holds_all_the_waiters_and_still_serves_the_request_that_answers_them() {
    let (_server, client) = start().unwrap();
    assert_eq!(answer_all_waiters(&client).block().unwrap(), ["42"; WAITERS]);
}

#[test]
fn every_follower_gets_every_event_in_order() {
    let (_server, client) = start().unwrap();
    assert_eq!(broadcast(&client, &["a", "b\nc", "d"]).unwrap(), [["a", "b\nc", "d"]; 2]);
}
