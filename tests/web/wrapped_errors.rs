//! What is retried and answered when an error is inside another, or is a service's own.

use crate::helpers::*;
use axum::body::Body;
use axum::response::IntoResponse;
use axum::{Router, routing::get};
use monoflux::http::{Request, StatusCode, header::RETRY_AFTER};
use monoflux::{BoxError, ClientResponse, Context, Error, ErrorHandlers, ErrorKind, Flux, Mono, ResponseStatusError};
use monoflux::{Retry, WebClient, flux, mono};
use serde_json::{Value, json};
use tower_service::Service;

#[derive(Debug, thiserror::Error)]
enum Shop {
    #[error("the catalog failed")]
    Catalog(#[source] Error),
    #[error(transparent)]
    Other(Error),
}

#[derive(Debug, thiserror::Error)]
#[error("sold out")]
struct SoldOut;

/// A client that answers with the status in the path, and the paths that it was asked for.
fn echoing() -> (WebClient, Log<u16>) {
    let calls = Log::new();
    let note = calls.pusher();
    let client = WebClient::builder().base_url("http://shop").exchange_function(move |request| {
        let status: StatusCode = request.url().path()[1..].parse().unwrap();
        note(status.as_u16());
        Mono::just(ClientResponse::new(status))
    });
    (client.build().unwrap(), calls)
}

#[test]
fn a_wrapped_failure_keeps_its_retry_decision_and_its_status() {
    let wrappers: [fn(Error) -> BoxError; 5] = [
        |error| anyhow::Error::from(error).into(),
        |error| anyhow::Error::from(error).context("loading").into(),
        |error| Error::from(anyhow::Error::from(error)).into(),
        |error| Shop::Catalog(error).into(),
        |error| Shop::Other(error).into(),
    ];
    on_virtual_time(async move {
        for wrap in wrappers {
            for (path, attempts) in [("/503", 3), ("/404", 1)] {
                let (client, calls) = echoing();
                let call = client.get(path).retrieve().body_to_text().on_error_map(wrap);
                let error = call.retry_when(Retry::transient_http(2)).checkpoint("shop").on_error_map(wrap).await;
                assert_eq!((calls.len(), error.unwrap_err().into_response().status().as_u16()), (attempts, 502));
            }
        }
    });
}

#[test]
fn several_failures_are_retried_only_if_each_would_be() {
    on_virtual_time(async {
        for (second, calls_made) in [("/502", 4), ("/400", 2)] {
            let (client, calls) = echoing();
            let both = Mono::when_delay_error(["/503", second].map(|path| client.get(path).retrieve().body_to_text()));
            let error = both.retry_when(Retry::transient_http(1)).await.unwrap_err();
            assert_eq!((calls.len(), error.into_response().status().as_u16()), (calls_made, 502));
        }
    });
}

#[test]
fn the_causes_of_a_failed_call_are_printed_once_and_can_still_be_found() {
    let server = monoflux::HttpServer::new(Router::new().route("/", get(async || "{]"))).bind("127.0.0.1:0").unwrap();
    let client = WebClient::builder().no_proxy().build().unwrap();
    let call = client.get(&format!("http://{}/", server.local_addr())).retrieve().body_to_mono::<Value>();
    let malformed = failure(call);
    let cause = malformed.downcast_ref::<serde_json::Error>().unwrap().to_string();
    assert_eq!(format!("{:#}", anyhow::Error::from(malformed)).matches(&cause).count(), 1);

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let call = client.get(&format!("http://{}/", listener.local_addr().unwrap())).retrieve().body_to_text();
    drop(listener);
    let refused = failure(call);
    let cause = refused.downcast_ref::<std::io::Error>().unwrap().to_string();
    assert_eq!(format!("{:#}", anyhow::Error::from(refused)).matches(&cause).count(), 1);
}

async fn ask(app: &mut Router, path: &str) -> (u16, Value) {
    let response = app.call(Request::get(path).body(Body::empty()).unwrap()).await.unwrap();
    let status = response.status().as_u16();
    (status, serde_json::from_slice(&axum::body::to_bytes(response.into_body(), 1024).await.unwrap()).unwrap())
}

fn answering<E>(status: u16) -> impl Fn(&E) -> ResponseStatusError {
    move |_| ResponseStatusError::new(StatusCode::from_u16(status).unwrap(), "handled")
}

#[test]
fn error_handlers_answer_for_the_outermost_cause_that_they_know() {
    let failing = |error: Error| get(move || Mono::<u8>::error(error.clone()).into_json());
    let sold_out = || Error::new(SoldOut);
    let inner = Router::new()
        .route("/inner", failing(sold_out()))
        .route("/outer", failing(Error::new(Shop::Catalog(sold_out()))));
    let mut app = Router::new()
        .route("/mono", get(|| Mono::<u8>::error(SoldOut).retry_when(Retry::max(1)).into_json()))
        .route("/flux", get(|| Flux::<u8>::error(SoldOut).subscribe_on(monoflux::Scheduler::parallel()).into_ndjson()))
        .route("/returned", get(async || Err::<(), Error>(anyhow::Error::from(SoldOut).into())))
        .route("/chosen", failing(ResponseStatusError::new(StatusCode::GONE, "gone").with_cause(SoldOut).into()))
        .route("/unknown", failing(Error::of_kind(ErrorKind::Timeout, "late")))
        .merge(inner.layer(ErrorHandlers::new().on(answering::<SoldOut>(402))))
        .merge(
            Router::new()
                .route("/rest", failing(Error::new("odd")))
                .layer(ErrorHandlers::new().on(answering::<Error>(400))),
        )
        .layer(ErrorHandlers::new().on(answering::<SoldOut>(409)).on(answering::<Shop>(424)))
        .route("/outside", failing(sold_out()));
    let expected = [
        ("/mono", 409),
        ("/flux", 409),
        ("/returned", 409),
        ("/chosen", 410),
        ("/inner", 402),
        ("/outer", 424),
        ("/rest", 400),
        ("/unknown", 504),
        ("/outside", 500),
    ];
    let logged = traced(|| {
        for (path, status) in expected {
            assert_eq!(one_thread_runtime().block_on(ask(&mut app, path)).0, status, "{path}");
        }
    });
    assert_eq!(logged.len(), 2, "only a server's errors are logged: {logged:?}");
}

#[test]
fn a_problem_has_the_extra_members_but_its_own_status() {
    let problem = || {
        let busy =
            ResponseStatusError::new(StatusCode::TOO_MANY_REQUESTS, "slow down").with_header(RETRY_AFTER, 7.into());
        busy.with_member("title", "Busy").with_member("status", 200).with_member("limits", json!([1, 2]))
    };
    let mut app = Router::new().route("/", get(move || async move { problem() }));
    let expected = json!({"status": 429, "title": "Busy", "detail": "slow down", "limits": [1, 2]});
    assert_eq!(one_thread_runtime().block_on(ask(&mut app, "/")), (429, expected));
}

#[test]
fn a_context_set_in_middleware_reaches_a_body_that_is_streamed_after_the_handler() {
    async fn id() -> Option<u32> {
        tokio::time::sleep(ms(1)).await;
        Context::current().await.get().copied()
    }
    let numbered =
        async |request, next: axum::middleware::Next| Context::new().put(7_u32).scope(next.run(request)).await;
    let ids = flux! {
        yield id().await;
        yield mono! { Ok(id().await) }.await?;
    };
    let mut app = Router::new().route("/", get(|| ids.into_json())).layer(axum::middleware::from_fn(numbered));
    on_virtual_time(async move { assert_eq!(ask(&mut app, "/").await, (200, json!([7, 7]))) });
}
