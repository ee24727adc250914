//! JSON bodies, element by element.

use super::Media;
use super::decode::Decoder;
use super::error::{Position, too_large_for_memory};
use super::filler::Filler;
use super::json_scanner::{Scanner, is_delimited, is_space};
use super::text::Text;
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// The elements of each top-level array, and any other top-level value whole. JSON lines keep their arrays whole.
pub struct JsonItems<T> {
    text: Text,
    limit: usize,
    unwraps_arrays: bool,
    expecting: Expecting,
    scanner: Scanner,
    blanks: Filler,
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
    pub fn new(media: &Media, limit: usize) -> Self {
        let unwraps_arrays = !media.is_json_lines();
        let (text, expecting) = (Text::strict(media.encoding), Expecting::TopLevel);
        let (scanner, blanks) = Default::default();
        Self { text, limit, unwraps_arrays, expecting, scanner, blanks, index: 0, item: PhantomData }
    }

    /// Moves past punctuation, and gives the first byte of the next value.
    fn seek_value(&mut self) -> Result<Option<u8>> {
        while let Some(&byte) = self.text.rest().as_bytes().first() {
            self.expecting = match (self.expecting, byte) {
                (same, _) if is_space(byte) => same,
                (Expecting::TopLevel, b'[') if self.unwraps_arrays => Expecting::FirstElement,
                (Expecting::FirstElement | Expecting::Separator, b']') => Expecting::TopLevel,
                (Expecting::Separator, b',') => Expecting::Element,
                (Expecting::Separator, _) | (_, b',' | b']' | b'}') => {
                    let wanted = if self.expecting == Expecting::Separator { "`,` or `]`" } else { "a value" };
                    return Err(self.position().error(ErrorKind::Decode, format!("malformed JSON: expected {wanted}")));
                }
                _ => return Ok(Some(byte)),
            };
            self.text.advance(1);
        }
        if self.text.has_ended()? && self.expecting != Expecting::TopLevel {
            return Err(self.unclosed());
        }
        Ok(None)
    }

    /// The value that starts the text, with its length; `None` until all of it has come.
    fn parse_value(&mut self, first: u8) -> Result<Option<(Option<T>, usize)>> {
        let (text, limit) = (&self.text, self.limit);
        // Most values lie within one chunk, and serde finds their end as it parses them.
        if is_delimited(first) && !self.scanner.has_started() {
            let mut values = serde_json::Deserializer::from_str(text.rest()).into_iter();
            if let Some(Ok(value)) = values.next().filter(|_| values.byte_offset() <= limit) {
                return Ok(Some((Some(value), values.byte_offset())));
            }
        }
        let found = self.scanner.length(text.rest().as_bytes());
        let length = found.unwrap_or(text.rest().len());
        if length > limit {
            return Err(too_large_for_memory(&format!("the JSON{}", self.position()), limit));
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
            Err(error) => Err(self.position().json_error(error, found.is_none())),
        }
    }

    fn unclosed(&self) -> Error {
        self.position().error(ErrorKind::Truncated, "the input ends inside a JSON array")
    }

    fn position(&self) -> Position {
        Position { element: Some(self.index), byte: Some(self.text.position()) }
    }
}

impl<T: DeserializeOwned + Send + 'static> Decoder for JsonItems<T> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.text.push(chunk.as_deref());
        // In UTF-16 every other byte of white space is NUL.
        self.blanks.push(&chunk.unwrap_or_default(), |byte| is_space(byte) || byte == 0, self.limit)
    }

    fn next(&mut self) -> Result<Option<T>> {
        while let Some(first) = self.seek_value()? {
            let Some((value, length)) = self.parse_value(first)? else { break };
            self.text.advance(length);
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
