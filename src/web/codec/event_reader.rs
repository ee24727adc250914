//! Server-sent events, as the WHATWG HTML standard reads them.

use super::ServerSentEvent;
use super::decode::Decoder;
use super::error::{Position, too_large_for_memory};
use super::filler::Filler;
use super::json_scanner::is_space;
use crate::error::Result;
use crate::sync::Mutex;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use sse_core::{MessageEvent, SseDecoder, SseEvent};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

/// Unused bytes that the text of an event may hold on to.
const SLACK: usize = 1024;

/// How the data of an event becomes an item.
pub trait EventData: 'static {
    type Item: Send + 'static;

    /// `None` skips the event.
    fn read(data: String) -> serde_json::Result<Option<Self::Item>>;
}

pub struct PlainText;

impl EventData for PlainText {
    type Item = String;

    #[inline]
    fn read(data: String) -> serde_json::Result<Option<String>> {
        Ok(Some(data))
    }
}

/// Skips blank data, which servers send as a heartbeat, and a `null` that `T` cannot hold.
pub struct Json<T>(PhantomData<T>);

impl<T: DeserializeOwned + Send + 'static> EventData for Json<T> {
    type Item = T;

    #[inline]
    fn read(data: String) -> serde_json::Result<Option<T>> {
        match serde_json::from_str(&data) {
            Err(_) if data.bytes().all(is_space) || data.trim_ascii() == "null" => Ok(None),
            parsed => parsed.map(Some),
        }
    }
}

/// What a stream has said about reconnecting, even in blocks that gave no event.
#[derive(Clone, Default)]
pub struct Resume {
    pub last_event_id: Option<Arc<str>>,
    pub delay: Option<Duration>,
}

pub type SharedResume = Arc<Mutex<Resume>>;

pub struct EventReader<D> {
    decoder: SseDecoder,
    chunk: Bytes,
    /// sse-core limits the fields that it keeps, but skips a comment or an unknown field of any length.
    line: Filler,
    limit: usize,
    index: usize,
    /// Goes out with the next event.
    retry: Option<Duration>,
    resume: Option<SharedResume>,
    data: PhantomData<fn() -> D>,
}

fn decoder(limit: usize, last_event_id: Option<Arc<str>>) -> SseDecoder {
    let mut decoder = SseDecoder::with_limit(NonZero::new(limit).unwrap_or(NonZero::<usize>::MIN));
    decoder.reconnect_with_id(last_event_id);
    decoder
}

impl<D: EventData> EventReader<D> {
    pub fn new(limit: usize, resume: Option<SharedResume>) -> Self {
        let decoder = decoder(limit, resume.as_ref().and_then(|resume| resume.lock().last_event_id.clone()));
        let (chunk, line) = Default::default();
        Self { decoder, chunk, line, limit, index: 0, retry: None, resume, data: PhantomData }
    }

    #[inline]
    fn event(&mut self, message: MessageEvent) -> Result<Option<ServerSentEvent<D::Item>>> {
        let MessageEvent { event, mut data, last_event_id: id } = message;
        // sse-core gives every event as much room as the largest before it had.
        if data.capacity() > 2 * data.len() + SLACK {
            data.shrink_to_fit();
            self.decoder = decoder(self.limit, id.clone());
        }
        let position = Position { element: Some(self.index), byte: None };
        self.index += 1;
        // It borrows only its stand-in for a missing name.
        let event = if let Cow::Owned(name) = event { Some(name) } else { None };
        let data = D::read(data).map_err(|error| position.json_error(error, false))?;
        Ok(data.map(|data| ServerSentEvent { data, event, id, retry: self.retry.take() }))
    }

    fn note(&self, change: impl FnOnce(&mut Resume)) {
        if let Some(resume) = &self.resume {
            change(&mut resume.lock());
        }
    }
}

impl<D: EventData> Decoder for EventReader<D> {
    type Item = ServerSentEvent<D::Item>;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.chunk = chunk.unwrap_or_default();
        self.line.push(&self.chunk, |_| true, self.limit)
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Self::Item>> {
        while let Some(parsed) = self.decoder.next(&mut self.chunk) {
            match parsed.map_err(|_| too_large_for_memory(&format!("event {}", self.index), self.limit))? {
                SseEvent::Retry(millis) => {
                    self.retry = Some(Duration::from_millis(millis.into()));
                    self.note(|resume| resume.delay = self.retry);
                }
                SseEvent::Message(message) => {
                    if let Some(event) = self.event(message)? {
                        return Ok(Some(event));
                    }
                }
            }
        }
        self.note(|resume| resume.last_event_id = self.decoder.last_event_id().cloned());
        Ok(None)
    }
}
