//! JSON bodies, element by element.

use super::decode::Decoder;
use super::json_text::JsonText;
use crate::error::Result;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// The elements of each top-level array, and any other top-level value whole. JSON lines keep their arrays whole.
pub struct JsonItems<T> {
    text: JsonText,
    unwraps_arrays: bool,
    array: Option<Array>,
    item: PhantomData<fn() -> T>,
}

/// The place reached in an array whose `[` has been read.
#[derive(Clone, Copy)]
pub enum Array {
    FirstElement,
    Element,
    Separator,
}

pub enum ArrayStep<T> {
    Element(T),
    Closed,
    NeedsInput,
}

impl Array {
    #[inline]
    pub fn step<T: DeserializeOwned>(&mut self, text: &mut JsonText) -> Result<ArrayStep<T>> {
        while let Some(byte) = text.peek(Some("array"))? {
            match (*self, byte) {
                (Self::FirstElement | Self::Separator, b']') => {
                    text.skip_byte();
                    return Ok(ArrayStep::Closed);
                }
                (Self::Separator, b',') => {
                    text.skip_byte();
                    *self = Self::Element;
                }
                (Self::Separator, _) => return Err(text.expected("`,` or `]`")),
                (Self::FirstElement | Self::Element, _) => {
                    let Some(value) = text.take_value(byte, Some("array"))? else { break };
                    text.element += 1;
                    *self = Self::Separator;
                    if let Some(value) = value {
                        return Ok(ArrayStep::Element(value));
                    }
                }
            }
        }
        Ok(ArrayStep::NeedsInput)
    }
}

impl<T> JsonItems<T> {
    pub fn new(text: JsonText, unwraps_arrays: bool) -> Self {
        Self { text, unwraps_arrays, array: None, item: PhantomData }
    }
}

impl<T: DeserializeOwned + Send + 'static> Decoder for JsonItems<T> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.text.push(chunk)
    }

    fn next(&mut self) -> Result<Option<T>> {
        loop {
            if let Some(array) = &mut self.array {
                match array.step(&mut self.text)? {
                    ArrayStep::Element(element) => return Ok(Some(element)),
                    ArrayStep::NeedsInput => return Ok(None),
                    ArrayStep::Closed => self.array = None,
                }
            }
            let Some(first) = self.text.peek(None)? else { return Ok(None) };
            if first == b'[' && self.unwraps_arrays {
                self.text.skip_byte();
                self.array = Some(Array::FirstElement);
                continue;
            }
            let Some(value) = self.text.take_value(first, None)? else { return Ok(None) };
            self.text.element += 1;
            if value.is_some() {
                return Ok(value);
            }
        }
    }
}
