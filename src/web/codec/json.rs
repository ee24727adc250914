//! JSON bodies, whole or element by element.

use super::decode::Decoder;
use super::json_scanner::{Scanner, is_delimited, is_space};
use super::text::Text;
use super::{Media, too_large};
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// The text of a body that must be JSON unless it is empty.
struct JsonText {
    text: Text,
    media: Media,
    limit: usize,
}

impl JsonText {
    fn new(media: Media, limit: usize) -> Self {
        Self { text: Text::new(media.encoding), media, limit }
    }

    fn push(&mut self, chunk: Option<&[u8]>) -> Result<()> {
        if chunk.is_some_and(|chunk| !chunk.is_empty()) {
            self.media.expect_json()?;
        }
        self.text.push(chunk);
        Ok(())
    }
}

#[cold]
fn invalid(what: &str, error: serde_json::Error, at_end: bool) -> Error {
    match at_end && error.is_eof() {
        true => Error::caused_by(ErrorKind::Truncated, format!("the input ends inside {what}"), error),
        false => Error::caused_by(ErrorKind::Decode, format!("cannot decode {what}"), error),
    }
}

/// The whole body as one value. An empty body or `null` gives none.
pub struct JsonValue<T> {
    body: JsonText,
    received: usize,
    value: PhantomData<fn() -> T>,
}

impl<T> JsonValue<T> {
    pub fn new(media: Media, limit: usize) -> Self {
        Self { body: JsonText::new(media, limit), received: 0, value: PhantomData }
    }
}

impl<T: DeserializeOwned + Send + 'static> Decoder for JsonValue<T> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.received += chunk.as_ref().map_or(0, Bytes::len);
        if self.received > self.body.limit {
            return Err(too_large("the body", self.body.limit));
        }
        self.body.push(chunk.as_deref())
    }

    fn next(&mut self) -> Result<Option<T>> {
        let text = &mut self.body.text;
        if !text.has_ended()? || text.rest().bytes().all(is_space) {
            return Ok(None);
        }
        let value = serde_json::from_str(text.rest()).map_err(|error| invalid("the JSON body", error, true));
        text.advance(text.rest().len());
        value
    }
}

/// The elements of each top-level array, and any other top-level value whole. JSON lines keep their arrays whole.
pub struct JsonItems<T> {
    body: JsonText,
    unwraps_arrays: bool,
    expecting: Expecting,
    scanner: Scanner,
    index: usize,
    item: PhantomData<fn() -> T>,
}

#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    TopLevel,
    FirstElement,
    Element,
    Separator,
}

impl<T: DeserializeOwned> JsonItems<T> {
    pub fn new(media: Media, limit: usize) -> Self {
        let unwraps_arrays = !media.is_json_lines();
        let (body, scanner) = (JsonText::new(media, limit), Scanner::default());
        Self { body, unwraps_arrays, expecting: Expecting::TopLevel, scanner, index: 0, item: PhantomData }
    }

    /// Moves past punctuation, and gives the first byte of the next value.
    fn seek_value(&mut self) -> Result<Option<u8>> {
        let text = &mut self.body.text;
        while let Some(&byte) = text.rest().as_bytes().first() {
            self.expecting = match (self.expecting, byte) {
                (same, _) if is_space(byte) => same,
                (Expecting::TopLevel, b'[') if self.unwraps_arrays => Expecting::FirstElement,
                (Expecting::FirstElement | Expecting::Separator, b']') => Expecting::TopLevel,
                (Expecting::Separator, b',') => Expecting::Element,
                (Expecting::Separator, _) | (_, b',' | b']' | b'}') => {
                    let wanted = if self.expecting == Expecting::Separator { "`,` or `]`" } else { "a value" };
                    let why = format!(
                        "malformed JSON at byte {}, after {} elements: expected {wanted}",
                        text.position(),
                        self.index
                    );
                    return Err(Error::of_kind(ErrorKind::Decode, why));
                }
                _ => return Ok(Some(byte)),
            };
            text.advance(1);
        }
        if text.has_ended()? && self.expecting != Expecting::TopLevel {
            return Err(self.unclosed());
        }
        Ok(None)
    }

    /// The value that starts the text, with its length; `None` until all of it has come.
    fn parse_value(&mut self, first: u8) -> Result<Option<(Option<T>, usize)>> {
        let (text, limit) = (&self.body.text, self.body.limit);
        // Most values lie within one chunk, and serde finds their end as it parses them.
        if is_delimited(first) && !self.scanner.has_started() {
            let mut values = serde_json::Deserializer::from_str(text.rest()).into_iter();
            if let Some(Ok(value)) = values.next().filter(|_| values.byte_offset() <= limit) {
                return Ok(Some((Some(value), values.byte_offset())));
            }
        }
        let found = self.scanner.length(text.rest().as_bytes());
        let length = found.unwrap_or(text.rest().len());
        let what = || format!("JSON element {} (at byte {})", self.index, text.position());
        if length > limit {
            return Err(too_large(&what(), limit));
        }
        if found.is_none() && !text.has_ended()? {
            return Ok(None);
        }
        let source = &text.rest()[..length];
        match serde_json::from_str(source) {
            // `30` may be the start of `300`.
            Ok(_) if found.is_none() && self.expecting != Expecting::TopLevel => Err(self.unclosed()),
            Ok(value) => Ok(Some((Some(value), length))),
            // As in Spring, a `null` that the type cannot hold is no element.
            Err(_) if source == "null" => Ok(Some((None, length))),
            Err(error) => Err(invalid(&what(), error, found.is_none())),
        }
    }

    fn unclosed(&self) -> Error {
        Error::of_kind(
            ErrorKind::Truncated,
            format!("the input ends inside a JSON array, after {} elements", self.index),
        )
    }
}

impl<T: DeserializeOwned + Send + 'static> Decoder for JsonItems<T> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.body.push(chunk.as_deref())
    }

    fn next(&mut self) -> Result<Option<T>> {
        while let Some(first) = self.seek_value()? {
            let Some((value, length)) = self.parse_value(first)? else { break };
            self.body.text.advance(length);
            self.index += 1;
            if self.expecting != Expecting::TopLevel {
                self.expecting = Expecting::Separator;
            }
            if value.is_some() {
                return Ok(value);
            }
        }
        Ok(None)
    }
}
