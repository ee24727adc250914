//! The ways to read a body, whichever side received it.

use super::decode::decode;
use super::event_reader::{EventData, EventReader, Json, SharedResume};
use super::json::JsonItems;
use super::lines::Lines;
use super::whole::{Whole, json_value};
use super::{Media, ServerSentEvent};
use crate::plumbing::{Flux, Mono, Publisher};
use bytes::Bytes;
use serde::de::DeserializeOwned;

pub struct Body {
    pub chunks: Flux<Bytes>,
    pub media: Media,
    /// Bytes of the whole body if it is buffered, and otherwise of one item.
    pub limit: usize,
}

impl Body {
    pub fn bytes(self) -> Mono<Bytes, impl Publisher<Bytes>> {
        let Self { chunks, limit, .. } = self;
        decode(chunks, move || Whole::new(limit, |bytes| Ok(Some(bytes)))).assume_mono()
    }

    pub fn text(self) -> Mono<String, impl Publisher<String>> {
        let Self { chunks, media, limit } = self;
        let text = move |bytes: Bytes| Ok(Some(media.text(&bytes)).filter(|text| !text.is_empty()));
        decode(chunks, move || Whole::new(limit, text)).assume_mono()
    }

    pub fn lines(self) -> Flux<String> {
        let Self { chunks, media, limit } = self;
        decode(chunks, move || Lines::new(media.encoding, limit)).boxed()
    }

    pub fn json_value<T: DeserializeOwned + Send + 'static>(self) -> Mono<T, impl Publisher<T>> {
        let Self { chunks, media, limit } = self;
        let chunks = media.unless_wrong(chunks, media.is_json(), "JSON");
        decode(chunks, move || Whole::new(limit, move |bytes| json_value(&bytes, media.encoding))).assume_mono()
    }

    pub fn json_items<T: DeserializeOwned + Send + 'static>(self) -> Flux<T> {
        if self.media.is_event_stream() {
            return self.events::<Json<T>>(None).map(ServerSentEvent::into_data).boxed();
        }
        let Self { chunks, media, limit } = self;
        decode(media.unless_wrong(chunks, media.is_json(), "JSON"), move || JsonItems::new(&media, limit)).boxed()
    }

    /// Starts from `resume`, and keeps it up to date.
    pub fn events<D: EventData>(self, resume: Option<SharedResume>) -> Flux<ServerSentEvent<D::Item>> {
        let Self { chunks, media, limit } = self;
        let chunks = media.unless_wrong(chunks, media.is_event_stream(), "`text/event-stream`");
        decode(chunks, move || EventReader::<D>::new(limit, resume)).boxed()
    }
}
