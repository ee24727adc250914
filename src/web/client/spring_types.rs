//! `String` and `()` as the type of a body, which users of Spring do not mean as JSON.

use super::ClientResponse;
use crate::error::{Error, ErrorKind};
use crate::plumbing::{Flux, Mono};
use crate::web::codec::DecodeError;
use serde::de::DeserializeOwned;
use serde::de::value::StringDeserializer;
use std::any::TypeId;

fn is<T: 'static, U: 'static>() -> bool {
    TypeId::of::<T>() == TypeId::of::<U>()
}

pub fn value<T: DeserializeOwned + Send + 'static>(response: ClientResponse) -> Mono<T> {
    if is::<T, ()>() {
        return response.discard_body().flat_map(|()| Mono::empty()).boxed();
    }
    let body = response.whole().body();
    if !is::<T, String>() {
        return body.json_value().boxed();
    }
    if body.media.essence == "text/plain" {
        return body.text().try_map(|text| T::deserialize(StringDeserializer::<serde_json::Error>::new(text))).boxed();
    }
    body.json_value().on_error_resume(|error| Mono::error(suggesting("body_to_text", error))).boxed()
}

pub fn items<T: DeserializeOwned + Send + 'static>(response: ClientResponse) -> Flux<T> {
    if is::<T, ()>() {
        return value(response).flux().boxed();
    }
    let body = response.body();
    if !is::<T, String>() {
        return body.json_items();
    }
    let reader = if body.media.is_event_stream() { "body_to_sse_text" } else { "body_to_lines" };
    suggesting_for::<T, _>(reader, body.json_items())
}

/// Has `items`, if they are decoded as `String`s, name the `reader` for text when they are not JSON strings.
pub fn suggesting_for<T: 'static, U: Send + 'static>(reader: &'static str, items: Flux<U>) -> Flux<U> {
    match is::<T, String>() {
        true => items.on_error_resume(move |error| Flux::error(suggesting(reader, error))).boxed(),
        false => items,
    }
}

fn suggesting(reader: &str, error: Error) -> Error {
    if error.kind() != ErrorKind::ContentType && error.downcast_ref::<DecodeError>().is_none() {
        return error;
    }
    Error::caused_by(error.kind(), format!("a `String` is read as JSON here; for plain text use `{reader}`"), error)
}
