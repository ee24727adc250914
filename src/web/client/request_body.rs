//! The bodies that a request can have.

use super::headers::Headers;
use super::request::Payload;
use super::{Multipart, RequestSpec};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Flux, IntoFlux};
use crate::web::codec::{JSON, JsonArray, JsonLines, Media, encode, json_bytes};
use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use serde::Serialize;

pub const TEXT: &str = "text/plain; charset=utf-8";
pub const BINARY: &str = "application/octet-stream";
const FORM: &str = "application/x-www-form-urlencoded";

/// A body whose `Content-Type` is not settled yet.
#[derive(Clone)]
pub enum Content {
    None,
    /// With the type that it has if neither the request nor the client names one.
    Plain(Payload, &'static str),
    Form(Bytes),
    Items {
        array: Flux<Bytes>,
        lines: Flux<Bytes>,
    },
    Multipart(Multipart),
}

impl Content {
    /// Sets the `Content-Type`. Forms ignore the client's default one, which is meant for its JSON.
    pub fn into_payload(self, headers: &mut Headers, defaults: &HeaderMap) -> Result<Payload> {
        let is_stated = headers.map.contains_key(CONTENT_TYPE);
        let media = || Media::of(if is_stated { &headers.map } else { defaults });
        let inherited = |usual| (!is_stated && !defaults.contains_key(CONTENT_TYPE)).then(|| String::from(usual));
        let (payload, content_type) = match self {
            Self::None => (Payload::default(), None),
            Self::Plain(payload, usual) => (payload, inherited(usual)),
            Self::Form(bytes) => (Payload::Buffered(bytes), (!is_stated).then(|| FORM.into())),
            Self::Items { array, lines } => {
                (Payload::Streamed(if media().is_json_lines() { lines } else { array }), inherited(JSON))
            }
            Self::Multipart(parts) => {
                let essence = media().essence;
                let essence = if essence.starts_with("multipart/") { &essence } else { "multipart/form-data" };
                let (payload, boundary) = parts.write()?;
                (payload, Some(format!("{essence}; boundary={boundary}")))
            }
        };
        content_type.into_iter().for_each(|content_type| headers.set(CONTENT_TYPE, content_type));
        Ok(payload)
    }
}

/// # The body
impl RequestSpec {
    /// Sends `value` as JSON.
    #[doc(alias("bodyValue", "json"))]
    pub fn body_value(self, value: impl Serialize) -> Self {
        self.with_content(json_bytes(&value).map(|json| Content::Plain(Payload::Buffered(json), JSON)))
    }

    /// Sends the fields of a struct, a map or a list of pairs as a URL-encoded form.
    pub fn body_form(self, fields: impl Serialize) -> Self {
        let unfit = |error| Error::caused_by(ErrorKind::InvalidInput, "cannot write the value as a form", error);
        self.with_content(serde_urlencoded::to_string(fields).map(|form| Content::Form(form.into())).map_err(unfit))
    }

    /// Sends `text` as it is, by default as `text/plain` in UTF-8.
    pub fn body_text(self, text: impl Into<String>) -> Self {
        self.with_content(Ok(Content::Plain(Payload::Buffered(text.into().into()), TEXT)))
    }

    /// Sends `bytes`, by default as `application/octet-stream`.
    pub fn body_bytes(self, bytes: impl Into<Bytes>) -> Self {
        self.with_content(Ok(Content::Plain(Payload::Buffered(bytes.into()), BINARY)))
    }

    /// Streams `items` as a JSON array, or one per line if the content type is NDJSON or JSON Lines.
    ///
    /// Each attempt subscribes again, and takes items as fast as the server reads them. If `items` fails, the request
    /// is aborted and fails with that error.
    ///
    /// ```no_run
    /// # use monoflux::{Flux, WebClient};
    /// # let client = WebClient::create("http://localhost:8080")?;
    /// let readings = Flux::range(0, 1_000_000);
    /// client.post("/readings").content_type("application/x-ndjson").body_flux(readings).retrieve().to_bodiless_entity().block()?;
    /// # monoflux::ok(())
    /// ```
    pub fn body_flux(self, items: impl IntoFlux<Item: Serialize>) -> Self {
        let items = items.into_flux();
        let (array, lines) = (encode(items.clone(), JsonArray::default()), encode(items, JsonLines));
        self.with_content(Ok(Content::Items { array, lines }))
    }

    /// Streams `chunks` as [`body_flux`](Self::body_flux) does its items, by default as `application/octet-stream`.
    pub fn body_chunks(self, chunks: impl IntoFlux<Item = Bytes>) -> Self {
        self.with_content(Ok(Content::Plain(Payload::Streamed(chunks.into_flux().boxed()), BINARY)))
    }

    /// Sends `parts` as `multipart/form-data`, or as another `multipart` type that the request names.
    pub fn body_multipart(self, parts: Multipart) -> Self {
        self.with_content(Ok(Content::Multipart(parts)))
    }

    fn with_content(mut self, content: Result<Content>) -> Self {
        self.content = content;
        self
    }
}
