//! What a `Content-Type` header says about a body.

use crate::error::{Error, ErrorKind, Result};
use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use mediatype::{MediaType, ReadParams, names};

#[derive(Clone)]
pub struct Media {
    /// `type/subtype` in lower case; empty if there is no header.
    essence: String,
    /// UTF-8 if the charset is missing or unknown.
    pub encoding: &'static Encoding,
}

impl Media {
    pub fn of(headers: &HeaderMap) -> Self {
        let header =
            headers.get(CONTENT_TYPE).map(|value| String::from_utf8_lossy(value.as_bytes())).unwrap_or_default();
        let charset = |media: MediaType<'_>| {
            Encoding::for_label_no_replacement(media.get_param(names::CHARSET)?.unquoted_str().as_bytes())
        };
        Self {
            essence: header.split(';').next().unwrap_or_default().trim().to_ascii_lowercase(),
            encoding: MediaType::parse(&header).ok().and_then(charset).unwrap_or(UTF_8),
        }
    }

    /// Whether each top-level value is one item, even an array.
    pub fn is_json_lines(&self) -> bool {
        matches!(&*self.essence, "application/x-ndjson" | "application/ndjson" | "application/jsonl")
    }

    /// Also accepts the types that servers put on JSON by default.
    pub fn expect_json(&self) -> Result<()> {
        let plain =
            matches!(&*self.essence, "" | "application/json" | "text/json" | "text/plain" | "application/octet-stream");
        if plain || self.is_json_lines() || self.essence.ends_with("+json") {
            return Ok(());
        }
        Err(Error::of_kind(ErrorKind::ContentType, format!("expected JSON, but the body is `{}`", self.essence)))
    }
}
