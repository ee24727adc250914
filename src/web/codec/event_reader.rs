//! Server-sent events, as the WHATWG HTML standard reads them.

use super::ServerSentEvent;
use super::decode::Decoder;
use super::error::{Position, too_large_for_memory};
use super::filler::Filler;
use super::json_scanner::is_space;
use crate::error::{Error, ErrorKind, Result};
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
    /// The end marker has come.
    pub is_finished: bool,
}

pub type SharedResume = Arc<Mutex<Resume>>;

#[derive(Clone, Default)]
pub struct EventOptions {
    /// The data of the event that ends the stream.
    pub end_marker: Option<Arc<str>>,
    /// For a stream that reconnects: where to start, and where to keep track.
    pub resume: Option<SharedResume>,
}

pub struct EventReader<D> {
    decoder: SseDecoder,
    chunk: Bytes,
    /// sse-core limits the fields that it keeps, but skips a comment or an unknown field of any length.
    line: Filler,
    limit: usize,
    index: usize,
    /// Goes out with the next event.
    retry: Option<Duration>,
    options: EventOptions,
    is_framed: bool,
    is_inside_line: bool,
    has_ended: bool,
    saw_marker: bool,
    data: PhantomData<fn() -> D>,
}

fn decoder(limit: usize, last_event_id: Option<Arc<str>>) -> SseDecoder {
    let mut decoder = SseDecoder::with_limit(NonZero::new(limit).unwrap_or(NonZero::<usize>::MIN));
    decoder.reconnect_with_id(last_event_id);
    decoder
}

impl<D: EventData> EventReader<D> {
    pub fn new(limit: usize, is_framed: bool, options: EventOptions) -> Self {
        Self {
            decoder: decoder(limit, options.resume.as_ref().and_then(|resume| resume.lock().last_event_id.clone())),
            chunk: Bytes::new(),
            line: Filler::default(),
            limit,
            index: 0,
            retry: None,
            options,
            is_framed,
            is_inside_line: false,
            has_ended: false,
            saw_marker: false,
            data: PhantomData,
        }
    }

    #[inline]
    fn event(&mut self, message: MessageEvent) -> Result<Option<ServerSentEvent<D::Item>>> {
        let MessageEvent { event, mut data, last_event_id: id } = message;
        if self.options.end_marker.as_ref().is_some_and(|marker| data.trim_ascii() == &**marker) {
            (self.saw_marker, self.chunk) = (true, Bytes::new());
            self.note(|resume| resume.is_finished = true);
            return Ok(None);
        }
        if self.has_ended && !self.is_framed {
            return Err(self.truncated("inside an event"));
        }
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

    fn truncated(&self, place: &str) -> Error {
        let position = Position { element: Some(self.index), byte: None };
        position.error(ErrorKind::Truncated, format!("the event stream ends {place}"))
    }

    fn note(&self, change: impl FnOnce(&mut Resume)) {
        if let Some(resume) = &self.options.resume {
            change(&mut resume.lock());
        }
    }
}

impl<D: EventData> Decoder for EventReader<D> {
    type Item = ServerSentEvent<D::Item>;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.chunk = match chunk {
            Some(chunk) => chunk,
            // A stream that reconnects gets its unfinished event again, so the standard has it dropped.
            None if self.options.resume.is_some() => return Ok(()),
            None if self.is_inside_line => return Err(self.truncated("inside a line")),
            None => {
                self.has_ended = true;
                // A blank line brings out the last event. The first LF may only complete a CRLF.
                Bytes::from_static(b"\n\n")
            }
        };
        if let Some(last) = self.chunk.last() {
            self.is_inside_line = !matches!(last, b'\r' | b'\n');
        }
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
        match &self.options.end_marker {
            Some(marker) if self.has_ended && !self.saw_marker => Err(self.truncated(&format!("without `{marker}`"))),
            _ => Ok(None),
        }
    }

    fn is_finished(&self) -> bool {
        self.saw_marker
    }
}
