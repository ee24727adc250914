//! The ways to read a response's body.

use super::{ClientResponse, ResponseSpec, spring_types, transport};
use crate::plumbing::{Flux, Mono, Publisher};
use crate::web::codec::{EVENT_STREAM, EventOptions, Json, PlainText, ServerSentEvent, whole_bytes};
use bytes::Bytes;
use http::Response;
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Declares each way to read a body on `ClientResponse`, and on `ResponseSpec`, which does the same after sending.
macro_rules! readers {
    (@send Mono, $spec:expr, $read:expr) => { $spec.read_mono($read) };
    (@send Flux, $spec:expr, $read:expr) => { $spec.read_flux($read) };
    ($(
        $(#[$doc:meta])*
        fn $name:ident $(<$T:ident>)? ($response:ident $(, $text:ident)?) -> $Out:ident<$Item:ty> $(, asking $accept:path)?
        $read:block
    )*) => {
        /// # Reading the body
        impl ClientResponse {$(
            $(#[$doc])*
            pub fn $name $(<$T: DeserializeOwned + Send + 'static>)? (self $(, $text: &str)?) -> $Out<$Item> {
                $(let $text = Arc::<str>::from($text);)?
                let read = move |$response: Self| $read;
                read(self).boxed()
            }
        )*}

        /// # Reading the body
        impl ResponseSpec {$(
            $(#[$doc])*
            pub fn $name $(<$T: DeserializeOwned + Send + 'static>)? (self $(, $text: &str)?) -> $Out<$Item> {
                $(let $text = Arc::<str>::from($text);)?
                readers!(@send $Out, self$(.accepting($accept))?, move |$response: ClientResponse| $read)
            }
        )*}
    };
}

readers! {
    /// The body as one JSON value. An empty body or `null` gives an empty `Mono`.
    ///
    /// As in Spring, a `String` gets a `text/plain` body as it is, and `()` drops any body and gives an empty `Mono`.
    fn body_to_mono<T>(response) -> Mono<T> {
        spring_types::value::<T>(response)
    }

    /// The elements of a JSON array, the lines of NDJSON or the data of server-sent events, each as soon as it has
    /// arrived. The response's `Content-Type` tells which.
    ///
    /// A slow consumer slows the socket, and cancelling closes it. A `null` that `T` cannot hold is skipped. A `String`
    /// is a JSON string here: for plain text use `body_to_lines` or `body_to_sse_text`.
    fn body_to_flux<T>(response) -> Flux<T> {
        spring_types::items::<T>(response)
    }

    /// Like `body_to_flux`, for the array at `pointer` inside a JSON object: `/data` for `{"data": [...]}`, or
    /// `/hits/hits` for one that is nested.
    ///
    /// `pointer` is a JSON Pointer (RFC 6901) through the members of objects. It is a `Decode` error if no array is
    /// there, except that `null` counts as an empty one. The other members are checked and dropped.
    ///
    /// ```
    /// # use monoflux::{ClientResponse, http::Response};
    /// let page = ClientResponse::from(Response::new(r#"{"total": 2, "data": [4, 7]}"#));
    /// assert_eq!(page.body_to_flux_at::<u32>("/data").collect_list().block()?, [4, 7]);
    /// # monoflux::ok(())
    /// ```
    fn body_to_flux_at<T>(response, pointer) -> Flux<T> {
        response.body().json_items_at(pointer)
    }

    /// The events of a `text/event-stream`, with their data read as JSON. Events with blank data are skipped.
    fn body_to_sse<T>(response) -> Flux<ServerSentEvent<T>>, asking EVENT_STREAM {
        response.json_events::<T>(EventOptions::default())
    }

    /// Like `body_to_sse`, up to the event whose data is `marker`, which is not emitted. A stream that ends without it
    /// is `Truncated`.
    ///
    /// ```
    /// # use monoflux::{ClientResponse, http::Response};
    /// let answer = Response::builder().header("content-type", "text/event-stream").body("data: 7\n\ndata: [DONE]\n\n")?;
    /// let events = ClientResponse::from(answer).body_to_sse_until::<u32>("[DONE]");
    /// assert_eq!(events.map(|event| event.into_data()).collect_list().block()?, [7]);
    /// # monoflux::ok(())
    /// ```
    fn body_to_sse_until<T>(response, marker) -> Flux<ServerSentEvent<T>>, asking EVENT_STREAM {
        response.json_events::<T>(EventOptions { end_marker: Some(marker), resume: None })
    }

    /// The events of a `text/event-stream`, with their data as it was sent.
    fn body_to_sse_text(response) -> Flux<ServerSentEvent<String>>, asking EVENT_STREAM {
        response.body().events::<PlainText>(EventOptions::default())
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
        let ClientResponse { chunks, max_in_memory_size, .. } = response.whole();
        whole_bytes(chunks, max_in_memory_size)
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
        response.entity(ClientResponse::discard_body)
    }
}

impl ClientResponse {
    pub(super) fn discard_body(self) -> Mono<(), impl Publisher<()>> {
        Mono::just(self.chunks).map_async(|chunks: Flux<Bytes>| transport::discard(chunks.into_stream()))
    }

    fn json_events<T: DeserializeOwned + Send + 'static>(self, options: EventOptions) -> Flux<ServerSentEvent<T>> {
        spring_types::suggesting_for::<T, _>("body_to_sse_text", self.body().events::<Json<T>>(options))
    }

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
