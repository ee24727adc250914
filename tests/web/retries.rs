//! The ready-made `Retry`, and event streams that reconnect.

use crate::helpers::*;
use monoflux::http::Response;
use monoflux::{ErrorKind, Mono, ResponseError, Retry, WebClient};
use std::time::Duration;

/// A status, a `Retry-After` unless it is empty, and a body of events.
type Answer = (u16, &'static str, &'static str);

/// Gives `answers` in turn, the last one for ever, and records each request's time and `Last-Event-ID`.
fn scripted(answers: &[Answer]) -> (WebClient, Log<(u64, Option<String>)>) {
    let (answers, requests, clock) = (answers.to_vec(), Log::new(), Stopwatch::start());
    let log = requests.clone();
    let client = WebClient::builder().base_url("http://shop").exchange_function(move |request| {
        let (status, retry_after, body) = answers[log.len().min(answers.len() - 1)];
        let id = request.headers().get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
        log.push((clock.ms(), id));
        let response = Response::builder().status(status).header("content-type", "text/event-stream");
        Mono::just(response.header("retry-after", retry_after).body(body).unwrap().into())
    });
    (client.build().unwrap(), requests)
}

fn gaps(requests: &Log<(u64, Option<String>)>) -> Vec<u64> {
    requests.all().windows(2).map(|pair| pair[1].0 - pair[0].0).collect()
}

#[test]
fn only_transient_statuses_of_idempotent_requests_are_retried() {
    on_virtual_time(async {
        let transient = [408, 429, 500, 502, 503, 504];
        for status in [304, 400, 401, 404, 501].into_iter().chain(transient) {
            for (method, is_idempotent) in
                [("GET", true), ("PUT", true), ("DELETE", true), ("POST", false), ("PATCH", false)]
            {
                let (client, requests) = scripted(&[(status, "", "")]);
                let call = client.method(method.parse().unwrap(), "/").retrieve().body_to_text();
                let error = call.retry_when(Retry::transient_http(2)).await.unwrap_err();
                assert_eq!(error.downcast_ref::<ResponseError>().unwrap().status(), status);
                assert_eq!(
                    requests.len(),
                    if is_idempotent && transient.contains(&status) { 3 } else { 1 },
                    "{method} {status}"
                );
            }
        }
    });
}

#[test]
fn retry_after_is_honoured_unless_it_passes_the_longest_backoff_or_the_deadline() {
    on_virtual_time(async {
        let (client, requests) = scripted(&[(429, "7", ""), (503, "0", ""), (200, "", "ok")]);
        let retry = Retry::transient_http(5).jitter(0.0);
        assert_eq!(client.get("/").retrieve().body_to_text().retry_when(retry.clone()).await.unwrap(), "ok");
        assert_eq!(gaps(&requests), [7000, 200]);
        for (wait, retry) in [("61", retry.clone()), ("7", retry.deadline(Duration::from_secs(5)))] {
            let (client, requests) = scripted(&[(503, wait, "")]);
            let error = client.get("/").retrieve().body_to_text().retry_when(retry).await.unwrap_err();
            assert_eq!((error.kind(), requests.len()), (ErrorKind::RetryExhausted, 1));
        }
    });
}

#[test]
fn failures_of_the_network_are_retried_until_the_body_has_begun() {
    let outcome = |builder: monoflux::WebClientBuilder, method: &str| {
        let request = builder.response_timeout(ms(300)).build().unwrap().method(method.parse().unwrap(), "/");
        collect(request.retrieve().body_to_flux::<i32>().retry_when(Retry::transient_http(1))).1.unwrap().kind()
    };
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let refusing = WebClient::builder().base_url(&format!("http://{closed_port}")).no_proxy();
    let (silent, hanging_up) = (Server::start(|_, _| true), Server::start(|_, _| false));
    for (builder, kind) in [
        (refusing, ErrorKind::Connect),
        (silent.builder(), ErrorKind::Timeout),
        (hanging_up.builder(), ErrorKind::Request),
    ] {
        assert_eq!((outcome(builder.clone(), "GET"), outcome(builder, "POST")), (ErrorKind::RetryExhausted, kind));
    }
    let cut = Server::start(|_, socket| !(start_chunked(socket, 200, "application/json") && chunk(socket, b"[1,")));
    assert_eq!(outcome(cut.builder(), "GET"), ErrorKind::Truncated);
    let redirected = Server::start(|request, socket| {
        respond_with(socket, if request.target() == "/" { 303 } else { 503 }, "location: /next\r\n", "")
    });
    assert_eq!(outcome(redirected.builder(), "POST"), ErrorKind::Status);
}

#[test]
fn an_event_source_resumes_from_the_last_id_after_the_servers_delay() {
    on_virtual_time(async {
        let (client, requests) = scripted(&[
            (200, "", "id: 1\ndata: 1\n\nid: lost\ndata: unfinished\n"),
            (200, "", "data: 2\n\nid: №3\nretry: 500\n\n"),
            (200, "", "id:\ndata: 4\n\n"),
            (204, "", ""),
        ]);
        let events = client.get("/").retrieve().event_source().last_event_id("0").events::<i32>();
        let seen = events.map(|event| format!("{} {}", event.data(), event.id().unwrap_or("-"))).collect_list().await;
        assert_eq!(seen.unwrap(), ["1 1", "2 1", "4 -"]);
        let expected = [(0, Some("0")), (3000, Some("1")), (3500, Some("№3")), (4000, None)];
        assert_eq!(requests.all(), expected.map(|(at, id)| (at, id.map(String::from))));
    });
}

#[test]
fn an_event_source_backs_off_and_counts_only_failures_in_a_row() {
    on_virtual_time(async {
        let down = (503, "", "");
        let (client, requests) = scripted(&[down, down, (200, "", ""), (429, "9", ""), down]);
        let source = client.get("/").retrieve().event_source().retry_delay(ms(1000)).max_attempts(2);
        let error = source.text_events().then().await.unwrap_err();
        assert!(error.kind() == ErrorKind::RetryExhausted && error.downcast_ref::<ResponseError>().is_some());
        assert!(
            matches!(gaps(&requests)[..], [1000..=1501, 1000..=3001, 1000, 9000, 1000..=3001]),
            "{:?}",
            gaps(&requests)
        );

        let (client, requests) = scripted(&[down]);
        client.get("/").retrieve().event_source().retry_delay(ms(1000)).text_events().then().await.unwrap_err();
        let gaps = gaps(&requests);
        assert!(matches!(gaps[..], [_, _, _, 4000..=12_001, .., 15_000..=30_001]) && gaps.len() == 10, "{gaps:?}");
    });
}

#[test]
fn an_event_source_ends_at_a_lasting_failure_or_a_cancel() {
    on_virtual_time(async {
        for (answer, kind) in [((401, "", ""), ErrorKind::Status), ((200, "", "data: x\n\n"), ErrorKind::Decode)] {
            let (client, requests) = scripted(&[answer]);
            let error = client.get("/").retrieve().event_source().events::<i32>().then().await.unwrap_err();
            assert_eq!((error.kind(), requests.len()), (kind, 1));
        }
        let (client, requests) = scripted(&[(200, "", "")]);
        client.get("/").retrieve().event_source().text_events().then().timeout(ms(4000)).await.unwrap_err();
        tokio::time::sleep(ms(60_000)).await;
        assert_eq!(requests.len(), 2);
    });
    let page = Server::answering(200, "text/html", "").client().get("/").retrieve();
    assert_eq!(failure(page.event_source().text_events().then()).kind(), ErrorKind::ContentType);
}

#[test]
fn an_event_source_loses_and_repeats_nothing_over_connections_that_break() {
    let server = Server::start(|request, socket| {
        let next = header_values(request, "last-event-id").first().map_or(0, |id| id.parse::<i32>().unwrap() + 1);
        let events: String = (next..next + 3).map(|n| format!("retry: 1\nid: {n}\ndata: {n}\n\n")).collect();
        !(start_chunked(socket, 200, "text/event-stream") && chunk(socket, &events.as_bytes()[..events.len() - 1]))
    });
    let events = server.client().get("/").retrieve().event_source().events::<i32>();
    let numbers = events.map(|event| event.into_data()).take(9);
    assert_eq!([all(numbers.clone()), all(numbers)], [Vec::from_iter(0..9), Vec::from_iter(0..9)]);
    assert_eq!(header_values(&server.requests.all()[0], "accept"), ["text/event-stream"]);
}

#[test]
fn the_timeout_of_a_request_is_retried_and_covers_a_body_only_if_that_is_read_whole() {
    on_virtual_time(async {
        let (clock, attempts) = (Stopwatch::start(), Log::new());
        let note = attempts.pusher();
        let client = WebClient::builder().base_url("http://shop").exchange_function(move |request| {
            note(clock.ms());
            let slow_body = response_of("application/json", pieces("7", 1).delay_elements(ms(5000)));
            if request.url().path() == "/silent" { Mono::never() } else { Mono::just(slow_body) }
        });
        let (client, retry) = (client.build().unwrap(), Retry::transient_http(1).jitter(0.0));
        let send = |method: &str, path| client.method(method.parse().unwrap(), path).timeout(ms(1000)).retrieve();
        let whole = send("GET", "/slow").body_to_mono::<u8>().retry_when(retry.clone()).await.unwrap_err();
        assert_eq!((whole.kind(), attempts.all(), clock.ms()), (ErrorKind::RetryExhausted, vec![0, 1100], 2100));
        let silent = send("GET", "/silent").body_to_flux::<u8>().retry_when(retry.clone()).then().await.unwrap_err();
        assert_eq!(silent.kind(), ErrorKind::RetryExhausted);
        let post = send("POST", "/silent").body_to_text().retry_when(retry).await.unwrap_err();
        assert!(post.kind() == ErrorKind::Timeout && post.to_string().contains("`timeout`"), "{post}");
        assert_eq!(send("GET", "/slow").body_to_flux::<u8>().collect_list().await.unwrap(), [7]);
    });
}

#[test]
fn the_timeout_of_a_request_may_be_longer_than_the_clients() {
    let app = App::start(axum::Router::new().fallback(|| after(300, 7).into_json()));
    let client = app.builder().response_timeout(ms(10)).build().unwrap();
    assert_eq!(one(client.get("/").timeout(PATIENCE).retrieve().body_to_mono::<u8>()), 7);
}

#[test]
fn a_request_that_reqwest_will_not_send_is_invalid_and_not_retried() {
    let server = Server::json("1");
    let https_only = server.builder().configure_reqwest(|http| http.https_only(true)).build().unwrap();
    for request in [server.client().get("/").query_param("ids", "s3cret".repeat(12_000)), https_only.get("/")] {
        let error = failure(request.retrieve().body_to_text().retry_when(Retry::transient_http(2)));
        assert!(error.kind() == ErrorKind::InvalidInput && !everything_about(&error).contains("s3cret"), "{error}");
    }
}
