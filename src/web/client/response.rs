use super::request::Request;
use super::{ResponseError, WebClient, transport};
use crate::error::Result;
use crate::protocol::{Flux, Mono};
use crate::web::codec::{JsonItems, JsonValue, Media, decode};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::fmt;

/// The ways to read a successful response.
///
/// The result fails with an [`ErrorKind`](crate::ErrorKind) that tells the stage: `Connect`, `Request`, `Timeout`,
/// `Status` (see [`ResponseError`]), `ContentType`, `Decode`, `Truncated` or `Limit`.
#[derive(Clone)]
#[must_use = "nothing is sent until a body is subscribed to"]
pub struct ResponseSpec {
    client: WebClient,
    request: Result<Request>,
}

impl ResponseSpec {
    pub(super) fn new(client: WebClient, request: Result<Request>) -> Self {
        Self { client, request }
    }

    /// The body as one JSON value. An empty body or `null` gives an empty `Mono`.
    pub fn body_to_mono<T: DeserializeOwned + Send + 'static>(self) -> Mono<T> {
        self.read(|chunks, media, limit| decode(chunks, move || JsonValue::new(media, limit))).assume_mono()
    }

    /// The elements of a JSON array, or the lines of NDJSON, each as soon as it has arrived.
    ///
    /// A slow consumer slows the socket, and cancelling closes it. A `null` that `T` cannot hold is skipped.
    pub fn body_to_flux<T: DeserializeOwned + Send + 'static>(self) -> Flux<T> {
        self.read(|chunks, media, limit| decode(chunks, move || JsonItems::new(media, limit)))
    }

    fn read<T: Send + 'static>(self, decode: fn(Flux<Bytes>, Media, usize) -> Flux<T>) -> Flux<T> {
        let exchange = move |Self { client, request }| async move {
            let request = request?;
            let response = transport::send(&client, &request).await?;
            let (status, media) = (response.status(), Media::of(response.headers()));
            if !status.is_success() {
                return Err(ResponseError::read(response, request).await);
            }
            Ok(decode(transport::chunks(response, request), media, client.0.max_in_memory_size))
        };
        Mono::just(self).try_map_async(exchange).flat_map_many(|items| items).boxed()
    }
}

impl fmt::Debug for ResponseSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResponseSpec").field(&self.request.as_ref().map(Request::label)).finish()
    }
}
