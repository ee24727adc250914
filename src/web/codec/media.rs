//! What a `Content-Type` header says about a body.

use crate::error::{Error, ErrorKind};
use crate::plumbing::Flux;
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use mediatype::{MediaType, ReadParams, names};
use std::borrow::Cow;

pub const JSON: &str = "application/json";
pub const NDJSON: &str = "application/x-ndjson";
pub const EVENT_STREAM: &str = "text/event-stream";

const JSON_LINES: [&str; 5] =
    [NDJSON, "application/ndjson", "application/jsonl", "application/jsonlines", "application/x-jsonlines"];

/// What servers put on JSON when nobody has told them better.
const UNSPECIFIC: [&str; 3] = ["", "text/plain", "application/octet-stream"];

#[derive(Clone)]
pub struct Media {
    /// `type/subtype` in lower case; empty if there is no header.
    pub essence: Cow<'static, str>,
    /// UTF-8 if the charset is missing or unknown.
    pub encoding: &'static Encoding,
}

impl Media {
    pub fn of(headers: &HeaderMap) -> Self {
        let header = match headers.get(CONTENT_TYPE) {
            Some(value) if value == JSON => return Self { essence: JSON.into(), encoding: UTF_8 },
            value => value.map(|value| String::from_utf8_lossy(value.as_bytes())).unwrap_or_default(),
        };
        let charset = |media: MediaType<'_>| {
            Encoding::for_label_no_replacement(media.get_param(names::CHARSET)?.unquoted_str().as_bytes())
        };
        Self {
            essence: header.split(';').next().unwrap_or_default().trim().to_ascii_lowercase().into(),
            encoding: MediaType::parse(&header).ok().and_then(charset).unwrap_or(UTF_8),
        }
    }

    /// Whether each top-level value is one item, even an array.
    pub fn is_json_lines(&self) -> bool {
        JSON_LINES.contains(&&*self.essence)
    }

    pub fn declares_json(&self) -> bool {
        matches!(&*self.essence, JSON | "text/json") || self.essence.ends_with("+json") || self.is_json_lines()
    }

    pub fn is_json(&self) -> bool {
        self.declares_json() || UNSPECIFIC.contains(&&*self.essence)
    }

    pub fn is_event_stream(&self) -> bool {
        self.essence == EVENT_STREAM
    }

    pub fn text(&self, bytes: &[u8]) -> String {
        self.encoding.decode(bytes).0.into_owned()
    }

    pub fn mismatch(&self, expected: &str) -> Error {
        let found =
            if self.essence.is_empty() { "has no Content-Type".into() } else { format!("is `{}`", self.essence) };
        Error::of_kind(ErrorKind::ContentType, format!("expected {expected}, but the body {found}"))
    }

    /// `chunks`, or, if this type is not `right`, an error at their first byte: an empty body may have any type.
    pub fn unless_wrong(&self, chunks: Flux<Bytes>, right: bool, expected: &str) -> Flux<Bytes> {
        if right {
            return chunks;
        }
        let error = self.mismatch(expected);
        chunks.try_map(move |chunk| if chunk.is_empty() { Ok(chunk) } else { Err(error.clone()) }).boxed()
    }
}
