//! The text of a JSON body as it arrives, for decoders that read the punctuation and leave the values to serde.

use super::error::{Position, too_large_for_memory};
use super::filler::Filler;
use super::json_scanner::{Scanner, is_delimited, is_space};
use super::text::Text;
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use encoding_rs::Encoding;
use serde::de::DeserializeOwned;

pub struct JsonText {
    text: Text,
    limit: usize,
    scanner: Scanner,
    blanks: Filler,
    /// The index of the next element, for messages.
    pub element: usize,
}

/// What a place in the text lies inside of, such as `array`. The body must not end there.
pub type Inside = Option<&'static str>;

impl JsonText {
    pub fn new(encoding: &'static Encoding, limit: usize) -> Self {
        Self { text: Text::strict(encoding), limit, scanner: Scanner::default(), blanks: Filler::default(), element: 0 }
    }

    pub fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.text.push(chunk.as_deref());
        // In UTF-16 every other byte of white space is NUL.
        self.blanks.push(&chunk.unwrap_or_default(), |byte| is_space(byte) || byte == 0, self.limit)
    }

    /// The next byte that is not white space, if it has come.
    #[inline]
    pub fn peek(&mut self, inside: Inside) -> Result<Option<u8>> {
        while let Some(&byte) = self.text.rest().as_bytes().first() {
            if !is_space(byte) {
                return Ok(Some(byte));
            }
            self.text.advance(1);
        }
        let has_ended = self.text.has_ended()?;
        inside.filter(|_| has_ended).map_or(Ok(None), |inside| Err(self.unclosed(inside)))
    }

    #[inline]
    pub fn skip_byte(&mut self) {
        self.text.advance(1);
    }

    /// Takes the value that starts with the byte `first`, once all of it has come. The inner `None` is a `null` that
    /// `T` cannot hold, which as in Spring is no element.
    #[inline]
    pub fn take_value<T: DeserializeOwned>(&mut self, first: u8, inside: Inside) -> Result<Option<Option<T>>> {
        if matches!(first, b',' | b']' | b'}') {
            return Err(self.expected("a value"));
        }
        let (text, limit) = (&self.text, self.limit);
        // Most values lie within one chunk, and serde finds their end as it parses them.
        if is_delimited(first) && !self.scanner.has_started() {
            let mut values = serde_json::Deserializer::from_str(text.rest()).into_iter();
            if let Some(Ok(value)) = values.next().filter(|_| values.byte_offset() <= limit) {
                self.text.advance(values.byte_offset());
                return Ok(Some(Some(value)));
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
        let value = match (serde_json::from_str(source), inside) {
            // `30` may be the start of `300`.
            (Ok(_), Some(inside)) if found.is_none() => return Err(self.unclosed(inside)),
            (Ok(value), _) => Some(value),
            (Err(_), _) if source == "null" => None,
            (Err(error), _) => return Err(self.position().json_error(error, found.is_none())),
        };
        self.text.advance(length);
        Ok(Some(value))
    }

    pub fn expected(&self, wanted: &str) -> Error {
        self.position().error(ErrorKind::Decode, format!("malformed JSON: expected {wanted}"))
    }

    fn unclosed(&self, inside: &str) -> Error {
        self.position().error(ErrorKind::Truncated, format!("the input ends inside a JSON {inside}"))
    }

    fn position(&self) -> Position {
        Position { element: Some(self.element), byte: Some(self.text.position()) }
    }
}
