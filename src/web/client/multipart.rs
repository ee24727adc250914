//! Multipart bodies (RFC 7578). reqwest's own can be sent only once, and keep their length to themselves.

use super::invalid;
use super::request::Payload;
use super::request_body::BINARY;
use crate::error::{Error, Result};
use crate::plumbing::{Flux, IntoFlux};
use crate::web::codec::{JSON, json_bytes};
use bytes::Bytes;
use serde::Serialize;
use std::fmt;

/// The named parts of a multipart body. It has a `Content-Length` unless a part is streamed.
///
/// ```no_run
/// # use monoflux::{Multipart, Part, WebClient};
/// # let client = WebClient::create("http://localhost:8080")?;
/// let photo = Part::bytes(std::fs::read("cat.jpg")?).file_name("cat.jpg").content_type("image/jpeg");
/// let form = Multipart::new().text("title", "My cat").part("photo", photo);
/// client.post("/photos").body_multipart(form).retrieve().to_bodiless_entity().block()?;
/// # monoflux::ok(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Multipart(Vec<(String, Part)>);

/// One part of a [`Multipart`] body.
#[derive(Clone)]
#[must_use]
pub struct Part {
    payload: Result<Payload>,
    file_name: Option<String>,
    content_type: Option<String>,
}

impl Multipart {
    /// A body without parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a plain form field.
    pub fn text(self, name: &str, value: impl Into<String>) -> Self {
        self.part(name, Part { content_type: None, ..Part::bytes(value.into()) })
    }

    /// Adds a part.
    pub fn part(mut self, name: &str, part: Part) -> Self {
        self.0.push((name.into(), part));
        self
    }

    /// The body, and its boundary, which cannot be guessed by whoever wrote the contents.
    pub(super) fn write(self) -> Result<(Payload, String)> {
        let random = || getrandom::u64().map_err(|error| Error::new(format!("cannot make a boundary: {error}")));
        let boundary = format!("{:016x}{:016x}", random()?, random()?);
        let text = |text: String| Payload::Buffered(text.into());
        let mut pieces = Vec::new();
        for (name, part) in self.0 {
            pieces.extend([
                text(format!("--{boundary}\r\n{}\r\n", part.head(&name)?)),
                part.payload?,
                text("\r\n".into()),
            ]);
        }
        pieces.push(text(format!("--{boundary}--\r\n")));
        let payload = match pieces.iter().map(|piece| piece.bytes().map(|bytes| &bytes[..])).collect::<Option<Vec<_>>>()
        {
            Some(buffered) => Payload::Buffered(buffered.concat().into()),
            None => Payload::Streamed(Flux::from_iter(pieces).concat_map(|piece| piece.chunks()).boxed()),
        };
        Ok((payload, boundary))
    }
}

impl Part {
    /// A part that holds `bytes`, by default as `application/octet-stream`.
    pub fn bytes(bytes: impl Into<Bytes>) -> Self {
        Self::of(Ok(Payload::Buffered(bytes.into())), BINARY)
    }

    /// A part that holds `value` as JSON.
    pub fn json(value: impl Serialize) -> Self {
        Self::of(json_bytes(&value).map(Payload::Buffered), JSON)
    }

    /// A part that is streamed, by default as `application/octet-stream`.
    pub fn chunks(chunks: impl IntoFlux<Item = Bytes>) -> Self {
        Self::of(Ok(Payload::Streamed(chunks.into_flux().boxed())), BINARY)
    }

    /// Makes the part a file upload.
    pub fn file_name(self, name: &str) -> Self {
        Self { file_name: Some(name.into()), ..self }
    }

    /// Sets the part's `Content-Type`.
    pub fn content_type(self, media_type: &str) -> Self {
        Self { content_type: Some(media_type.into()), ..self }
    }

    fn of(payload: Result<Payload>, content_type: &str) -> Self {
        Self { payload, file_name: None, content_type: Some(content_type.into()) }
    }

    fn head(&self, name: &str) -> Result<String> {
        let file_name = self.file_name.as_ref().map(|name| format!("; filename={}", quoted(name))).unwrap_or_default();
        let content_type = match &self.content_type {
            Some(text) if text.contains(char::is_control) => {
                return Err(invalid(format!(
                    "the content type of the part {} holds a control character",
                    quoted(name)
                )));
            }
            Some(text) => format!("Content-Type: {text}\r\n"),
            None => String::new(),
        };
        Ok(format!("Content-Disposition: form-data; name={}{file_name}\r\n{content_type}", quoted(name)))
    }
}

/// As browsers escape a name, and `\` too, which some servers take as escaping the closing quote.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C"))
}

/// Leaves out the contents.
impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part").field("content_type", &self.content_type).finish_non_exhaustive()
    }
}
