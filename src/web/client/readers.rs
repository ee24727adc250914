//! The ways to read a response's body.

use super::{ClientResponse, ResponseSpec, transport};
use crate::plumbing::{Flux, Mono, Publisher};
use crate::web::codec::{EVENT_STREAM, Json, PlainText, ServerSentEvent};
use bytes::Bytes;
use http::Response;
use serde::de::DeserializeOwned;

/// Declares each way to read a body on `ClientResponse`, and on `ResponseSpec`, which does the same after sending.
macro_rules! readers {
    ($($(#[$doc:meta])* fn $name:ident $(<$T:ident>)? ($response:ident) -> $Out:ident<$Item:ty> $(, asking $accept:path)? $read:block)*) => {
        /// # Reading the body
        impl ClientResponse {$(
            $(#[$doc])*
            pub fn $name $(<$T: DeserializeOwned + Send + 'static>)? (self) -> $Out<$Item> {
                let read = |$response: Self| $read;
                read(self).boxed()
            }
        )*}

        /// # Reading the body
        impl ResponseSpec {$(
            $(#[$doc])*
            pub fn $name $(<$T: DeserializeOwned + Send + 'static>)? (self) -> $Out<$Item> {
                let read = |$response: ClientResponse| $read;
                $Out::new(self$(.accepting($accept))?.response().flat_map_many(read).boxed().0)
            }
        )*}
    };
}

readers! {
    /// The body as one JSON value. An empty body or `null` gives an empty `Mono`.
    fn body_to_mono<T>(response) -> Mono<T> {
        response.whole().body().json_value::<T>()
    }

    /// The elements of a JSON array, the lines of NDJSON or the data of server-sent events, each as soon as it has
    /// arrived. The response's `Content-Type` tells which.
    ///
    /// A slow consumer slows the socket, and cancelling closes it. A `null` that `T` cannot hold is skipped.
    fn body_to_flux<T>(response) -> Flux<T> {
        response.body().json_items()
    }

    /// The events of a `text/event-stream`, with their data read as JSON. Events with blank data are skipped.
    fn body_to_sse<T>(response) -> Flux<ServerSentEvent<T>>, asking EVENT_STREAM {
        response.body().events::<Json<T>>(None)
    }

    /// The events of a `text/event-stream`, with their data as it was sent.
    fn body_to_sse_text(response) -> Flux<ServerSentEvent<String>>, asking EVENT_STREAM {
        response.body().events::<PlainText>(None)
    }

    /// The body as text, in its declared charset or else UTF-8. An empty body gives an empty `Mono`.
    fn body_to_text(response) -> Mono<String> {
        response.whole().body().text()
    }

    /// The body's lines, cut at LF or CRLF, each as soon as it has arrived.
    fn body_to_lines(response) -> Flux<String> {
        response.body().lines()
    }

    /// The whole body. An empty one gives an empty `Mono`.
    fn body_to_bytes(response) -> Mono<Bytes> {
        response.whole().body().bytes()
    }

    /// The body in pieces as they arrive, after decompression. No limit applies.
    fn body_to_chunks(response) -> Flux<Bytes> {
        response.chunks
    }

    /// The status and the headers, with the body as one JSON value if there is one.
    fn to_entity<T>(response) -> Mono<Response<Option<T>>> {
        response.entity(|response| response.body_to_mono().optional())
    }

    /// The status and the headers, with the items of `body_to_flux`. `max_in_memory_size` limits the whole body.
    fn to_entity_list<T>(response) -> Mono<Response<Vec<T>>> {
        let limit = response.max_in_memory_size;
        response.whole().capped(limit, "max_in_memory_size").entity(|response| response.body_to_flux().collect_list())
    }

    /// The status and the headers, with a body that is still to be read, once. It holds the connection until then.
    fn to_entity_flux<T>(response) -> Mono<Response<Flux<T>>> {
        response.entity(|response| Mono::just(response.body_to_flux()))
    }

    /// The status and the headers. A short body is read and dropped so that its connection can be used again; a long or
    /// slow one is cancelled.
    fn to_bodiless_entity(response) -> Mono<Response<()>> {
        let discard = |chunks: Flux<Bytes>| transport::discard(chunks.into_stream());
        response.entity(|response| Mono::just(response.chunks).map_async(discard))
    }
}

impl ClientResponse {
    fn head(&self) -> Response<()> {
        let mut head = Response::new(());
        (*head.status_mut(), *head.version_mut(), *head.headers_mut()) =
            (self.status, self.version, self.headers.clone());
        head
    }

    fn entity<B: Send + 'static, P: Publisher<B>>(self, read: impl FnOnce(Self) -> Mono<B, P>) -> Mono<Response<B>> {
        let head = self.head();
        read(self).map(move |body| head.map(|()| body)).boxed()
    }
}
