//! The ways to read a body, whichever side received it.

use super::decode::decode;
use super::event_reader::{EventData, EventOptions, EventReader, Json};
use super::json::JsonItems;
use super::json_envelope::JsonEnvelope;
use super::json_text::JsonText;
use super::lines::Lines;
use super::whole::{Whole, json_value};
use super::{Media, ServerSentEvent};
use crate::error::{Error, ErrorKind};
use crate::plumbing::{Flux, Mono, Publisher};
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use serde::de::DeserializeOwned;
use std::sync::Arc;

pub struct Body {
    pub chunks: Flux<Bytes>,
    pub media: Media,
    /// Bytes of the whole body if it is buffered, and otherwise of one item.
    pub limit: usize,
    /// Whether the transport would have noticed if the body had been cut.
    pub is_framed: bool,
}

pub fn whole_bytes(chunks: Flux<Bytes>, limit: usize) -> Mono<Bytes, impl Publisher<Bytes>> {
    decode(chunks, move || Whole::new(limit, |bytes| Ok(Some(bytes)))).assume_mono()
}

/// Fails at the first byte, since an empty body may have any type, charset or coding.
pub fn fail_unless_empty(chunks: Flux<Bytes>, error: Error) -> Flux<Bytes> {
    chunks.try_map(move |chunk| if chunk.is_empty() { Ok(chunk) } else { Err(error.clone()) }).boxed()
}

impl Body {
    pub fn text(self) -> Mono<String, impl Publisher<String>> {
        let (chunks, encoding, limit) = self.into_text();
        let text = move |bytes: Bytes| Ok(Some(encoding.decode(&bytes).0.into_owned()).filter(|text| !text.is_empty()));
        decode(chunks, move || Whole::new(limit, text)).assume_mono()
    }

    pub fn lines(self) -> Flux<String> {
        let (chunks, encoding, limit) = self.into_text();
        decode(chunks, move || Lines::new(encoding, limit)).boxed()
    }

    pub fn json_value<T: DeserializeOwned + Send + 'static>(self) -> Mono<T, impl Publisher<T>> {
        let (chunks, encoding, limit) = self.expecting(Media::is_json, "JSON").into_text();
        decode(chunks, move || Whole::new(limit, move |bytes| json_value(&bytes, encoding))).assume_mono()
    }

    pub fn json_items<T: DeserializeOwned + Send + 'static>(self) -> Flux<T> {
        if self.media.is_event_stream() {
            return self.events::<Json<T>>(EventOptions::default()).map(ServerSentEvent::into_data).boxed();
        }
        let unwraps_arrays = !self.media.is_json_lines();
        let (chunks, encoding, limit) = self.expecting(Media::is_json, "JSON").into_text();
        decode(chunks, move || JsonItems::new(JsonText::new(encoding, limit), unwraps_arrays)).boxed()
    }

    pub fn json_items_at<T: DeserializeOwned + Send + 'static>(self, pointer: Arc<str>) -> Flux<T> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            let why = format!("the JSON Pointer `{pointer}` must start with `/`");
            return Flux::error(Error::of_kind(ErrorKind::InvalidInput, why));
        }
        let (chunks, encoding, limit) = self.expecting(Media::is_json, "JSON").into_text();
        decode(chunks, move || JsonEnvelope::new(JsonText::new(encoding, limit), pointer)).boxed()
    }

    /// An event stream is UTF-8, whatever charset it declares.
    pub fn events<D: EventData>(self, options: EventOptions) -> Flux<ServerSentEvent<D::Item>> {
        let Self { chunks, limit, is_framed, .. } = self.expecting(Media::is_event_stream, "`text/event-stream`");
        decode(chunks, move || EventReader::<D>::new(limit, is_framed, options)).boxed()
    }

    fn expecting(self, is_right: fn(&Media) -> bool, expected: &str) -> Self {
        if is_right(&self.media) {
            return self;
        }
        Self { chunks: fail_unless_empty(self.chunks, self.media.mismatch(expected)), ..self }
    }

    /// The chunks, their encoding and the limit.
    fn into_text(self) -> (Flux<Bytes>, &'static Encoding, usize) {
        match self.media.encoding {
            Ok(encoding) => (self.chunks, encoding, self.limit),
            Err(unknown) => (fail_unless_empty(self.chunks, unknown), UTF_8, self.limit),
        }
    }
}
