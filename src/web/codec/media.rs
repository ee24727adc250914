//! What a `Content-Type` header says about a body.

use crate::error::{Error, ErrorKind, Result};
use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use std::borrow::Cow;

pub const JSON: &str = "application/json";
pub const NDJSON: &str = "application/x-ndjson";
pub const EVENT_STREAM: &str = "text/event-stream";

/// The names for one JSON value on each line, as a subtype or a suffix and without any `x-`.
const JSON_LINES: [&str; 7] = ["ndjson", "jsonl", "jsonlines", "json-lines", "ldjson", "jsonstream", "json-stream"];

/// What servers put on JSON when nobody has told them better.
const UNSPECIFIC: [&str; 3] = ["", "text/plain", "application/octet-stream"];

#[derive(Clone)]
pub struct Media {
    /// `type/subtype` in lower case; empty if there is no header.
    pub essence: Cow<'static, str>,
    /// UTF-8 if the charset is missing, and an error if it is unknown.
    pub encoding: Result<&'static Encoding>,
}

impl Media {
    pub fn of(headers: &HeaderMap) -> Self {
        let header = match headers.get(CONTENT_TYPE) {
            Some(value) if value == JSON => return Self { essence: JSON.into(), encoding: Ok(UTF_8) },
            value => value.map(|value| String::from_utf8_lossy(value.as_bytes())).unwrap_or_default(),
        };
        // A proxy may have joined two copies of the header.
        let mut parts = split_list(split_list(&header, ',').next().unwrap_or_default(), ';');
        let essence = parts.next().unwrap_or_default().to_ascii_lowercase().into();
        let charset = parts.filter_map(|parameter| parameter.split_once('=')).find_map(|(name, value)| {
            let label = value.trim().trim_matches(['"', '\'']);
            (name.trim_end().eq_ignore_ascii_case("charset") && !label.is_empty()).then_some(label)
        });
        Self { essence, encoding: charset.map_or(Ok(UTF_8), encoding_named) }
    }

    /// The syntax of the body: the type's suffix if it has one, and otherwise its subtype.
    fn syntax(&self) -> &str {
        self.essence.rsplit_once(['/', '+']).map_or("", |(_, syntax)| syntax.strip_prefix("x-").unwrap_or(syntax))
    }

    /// Whether each top-level value is one item, even an array.
    pub fn is_json_lines(&self) -> bool {
        JSON_LINES.contains(&self.syntax())
            || self.essence.strip_suffix("stream+json").is_some_and(|start| start.ends_with(['/', '.']))
    }

    pub fn declares_json(&self) -> bool {
        self.syntax() == "json" || self.syntax().starts_with("amz-json-") || self.is_json_lines()
    }

    pub fn is_json(&self) -> bool {
        self.declares_json() || UNSPECIFIC.contains(&&*self.essence)
    }

    pub fn is_event_stream(&self) -> bool {
        self.essence == EVENT_STREAM
    }

    pub fn mismatch(&self, expected: &str) -> Error {
        let found =
            if self.essence.is_empty() { "has no Content-Type".into() } else { format!("is `{}`", self.essence) };
        Error::of_kind(ErrorKind::ContentType, format!("expected {expected}, but the body {found}"))
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    let unknown = || Error::of_kind(ErrorKind::ContentType, format!("the body has the unknown charset `{label}`"));
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
}

/// The elements between the separators that are outside quotes. RFC 9110 allows empty ones, which are left out.
pub fn split_list(header: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let separates = move |c| {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            _ => return c == separator && !is_quoted,
        }
        false
    };
    header.split(separates).map(str::trim).filter(|element| !element.is_empty())
}
