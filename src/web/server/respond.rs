//! The methods that turn a pipeline into a response.

use super::streaming::{Start, after_first_chunk, event_stream, tracked};
use super::{ResponseStatusError, negotiate};
use crate::error::Error;
use crate::plumbing::{Flux, Mono, Publisher};
use crate::web::codec::{EVENT_STREAM, JSON, NDJSON};
use crate::web::codec::{JsonArray, JsonEvents, JsonLines, ServerSentEvent, TextEvents, encode, json_bytes};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use http::header::{CONTENT_TYPE, VARY};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::Serialize;
use std::panic::AssertUnwindSafe;

/// An item that can be sent as an event with JSON data: any `Serialize` value, or a [`ServerSentEvent`] of one.
pub trait IntoEvent: Send + 'static {
    /// What is written as the event's data.
    type Data: Serialize + Send + 'static;

    /// The event for this item.
    fn into_event(self) -> ServerSentEvent<Self::Data>;
}

impl<T: Serialize + Send + 'static> IntoEvent for T {
    type Data = T;

    fn into_event(self) -> ServerSentEvent<T> {
        ServerSentEvent::new(self)
    }
}

impl<T: Serialize + Send + 'static> IntoEvent for ServerSentEvent<T> {
    type Data = T;

    fn into_event(self) -> Self {
        self
    }
}

/// # Serving
impl<T: Serialize + Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Waits for the value, and answers with it as JSON. An empty `Mono` is a 200 without a body, and an error becomes
    /// the response that [`Error`]'s `IntoResponse` gives.
    ///
    /// ```
    /// # use axum::{Router, routing::get};
    /// # use monoflux::Mono;
    /// let app: Router = Router::new().route("/answer", get(|| Mono::just(42).into_json()));
    /// ```
    ///
    /// # Cancel safety
    ///
    /// Dropping the future, as the server does when the client leaves, cancels the subscription.
    pub fn into_json(self) -> impl Future<Output = Response> + Send + use<T, P> {
        let answer = tracked(self.flux()).assume_mono().try_map(|value| {
            json_bytes(&value).map(|json| ([(CONTENT_TYPE, HeaderValue::from_static(JSON))], json).into_response())
        });
        let answered = AssertUnwindSafe(answer.optional().into_future()).catch_unwind();
        answered.map(|outcome| {
            outcome.map_err(Error::from_panic).and_then(|sent| sent.map(Option::unwrap_or_default)).into_response()
        })
    }
}

/// # Serving
///
/// Items are sent as they come, and those that are ready share a write. A slow client slows the pipeline, and one that
/// leaves cancels it.
///
/// An error before the first item becomes the response that [`Error`]'s `IntoResponse` gives. A later one is logged,
/// and aborts the response after the items before it, so that the client sees a failure.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Waits for the first signal, and answers with a JSON array.
    ///
    /// ```
    /// # use axum::{Router, routing::get};
    /// # use monoflux::Flux;
    /// let app: Router = Router::new().route("/numbers", get(|| Flux::range(1, 3).into_json()));
    /// ```
    pub fn into_json(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: Serialize,
    {
        after_first_chunk(encode(self, JsonArray::default()), JSON)
    }

    /// Waits for the first signal, and answers with one line of JSON for each item.
    pub fn into_ndjson(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: Serialize,
    {
        after_first_chunk(encode(self, JsonLines), NDJSON)
    }

    /// Subscribes, and answers at once with server-sent events whose data is JSON. Only an error that needs no waiting
    /// can choose the status. A comment is sent after every 15 seconds of silence.
    ///
    /// ```
    /// # use axum::{Router, routing::get};
    /// # use monoflux::{Flux, ServerSentEvent};
    /// # use std::time::Duration;
    /// let ticks = Flux::interval(Duration::from_secs(1)).map(|n| ServerSentEvent::new(n).with_id(n.to_string()));
    /// let app: Router = Router::new().route("/ticks", get(|| ticks.into_sse()));
    /// ```
    pub fn into_sse(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: IntoEvent,
    {
        event_stream(encode(self.map(T::into_event), JsonEvents), Start::AtOnce)
    }

    /// Like [`into_sse`](Self::into_sse), with text as the data. Clients get each of its line breaks as LF.
    pub fn into_sse_text(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: Into<ServerSentEvent<String>>,
    {
        event_stream(encode(self.map(T::into), TextEvents), Start::AtOnce)
    }

    /// Like [`into_sse`](Self::into_sse), but waits for the first signal, so that any error before the first item
    /// chooses the status. A proxy can pass on a 429 this way. Nothing is sent until then, not even a comment.
    ///
    /// ```
    /// # use monoflux::{Flux, ResponseStatusError, http::StatusCode};
    /// # use std::time::Duration;
    /// # #[tokio::main] async fn main() {
    /// let refusal = Flux::<u32>::error(ResponseStatusError::new(StatusCode::TOO_MANY_REQUESTS, "slow down"));
    /// assert_eq!(refusal.delay_subscription(Duration::from_millis(5)).into_sse_after_first().await.status(), 429);
    /// # }
    /// ```
    pub fn into_sse_after_first(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: IntoEvent,
    {
        event_stream(encode(self.map(T::into_event), JsonEvents), Start::AfterFirstSignal)
    }

    /// Like [`into_sse_after_first`](Self::into_sse_after_first), with text as the data.
    pub fn into_sse_text_after_first(self) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: Into<ServerSentEvent<String>>,
    {
        event_stream(encode(self.map(T::into), TextEvents), Start::AfterFirstSignal)
    }

    /// Answers with a JSON array, NDJSON or server-sent events, whichever the `Accept` header of the request prefers.
    /// Without a preference it is JSON; if none will do, it is 406 and nothing is subscribed to.
    ///
    /// ```
    /// # use axum::{Router, http::HeaderMap, routing::get};
    /// # use monoflux::Flux;
    /// let app: Router = Router::new().route("/", get(|request: HeaderMap| Flux::range(1, 3).into_negotiated(&request)));
    /// ```
    pub fn into_negotiated(self, request: &HeaderMap) -> impl Future<Output = Response> + Send + use<T, P>
    where
        T: Serialize,
    {
        negotiated(self.boxed(), negotiate::media_type(request))
    }
}

async fn negotiated<T: Serialize + Send + 'static>(items: Flux<T>, media_type: Option<&'static str>) -> Response {
    let mut response = match media_type {
        Some(JSON) => items.into_json().await,
        Some(EVENT_STREAM) => items.into_sse().await,
        Some(lines) => after_first_chunk(encode(items, JsonLines), lines).await,
        None => {
            let reason = format!("acceptable types are {}", negotiate::OFFERED.join(", "));
            ResponseStatusError::new(StatusCode::NOT_ACCEPTABLE, reason).into_response()
        }
    };
    response.headers_mut().append(VARY, HeaderValue::from_static("accept"));
    response
}
