//! The elements of an array that lies inside objects, as in `{"data": [...]}`.

use super::decode::Decoder;
use super::error::Position;
use super::json::{Array, ArrayStep};
use super::json_text::{Inside, JsonText};
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::marker::PhantomData;
use std::sync::Arc;

pub struct JsonEnvelope<T> {
    text: JsonText,
    pointer: Arc<str>,
    /// The names of the members that lead to the array.
    path: Vec<String>,
    /// The objects that are open, all of which are on the path.
    depth: usize,
    expecting: Expecting,
    was_found: bool,
    item: PhantomData<fn() -> T>,
}

#[derive(Clone, Copy)]
enum Expecting {
    Value {
        is_on_path: bool,
    },
    FirstName,
    Name,
    Colon {
        is_on_path: bool,
    },
    Elements(Array),
    /// What follows a value: `,` or `}`, or the end of the body if no object is open.
    Separator,
}

impl<T> JsonEnvelope<T> {
    /// `pointer` is empty or starts with `/`.
    pub fn new(text: JsonText, pointer: Arc<str>) -> Self {
        let path = pointer.split('/').skip(1).map(|name| name.replace("~1", "/").replace("~0", "~")).collect();
        let expecting = Expecting::Value { is_on_path: true };
        Self { text, pointer, path, depth: 0, expecting, was_found: false, item: PhantomData }
    }

    fn inside(&self) -> Inside {
        (self.depth > 0).then_some("object")
    }

    /// Reads the token or the value that starts with `byte`, and gives what may follow; `None` until all of it has come.
    fn step(&mut self, byte: u8) -> Result<Option<Expecting>> {
        let is_at_array = self.depth == self.path.len();
        let after_punctuation = match (self.expecting, byte) {
            (Expecting::Value { is_on_path: true }, b'{') if !is_at_array => {
                self.depth += 1;
                Expecting::FirstName
            }
            (Expecting::Value { is_on_path: true }, b'[') if is_at_array => {
                self.note_found()?;
                Expecting::Elements(Array::FirstElement)
            }
            (Expecting::Value { is_on_path }, _) => {
                let Some(_) = self.text.take_value::<IgnoredAny>(byte, self.inside())? else { return Ok(None) };
                // Go writes an empty list as `null`.
                if is_on_path && is_at_array && byte == b'n' {
                    self.note_found()?;
                }
                return Ok(Some(Expecting::Separator));
            }
            (Expecting::FirstName | Expecting::Name, b'"') => {
                let name = self.text.take_value::<String>(byte, self.inside())?;
                let wanted = self.path.get(self.depth - 1);
                return Ok(name.map(|name| Expecting::Colon { is_on_path: name.as_ref() == wanted }));
            }
            (Expecting::Colon { is_on_path }, b':') => Expecting::Value { is_on_path },
            (Expecting::Separator, _) if self.depth == 0 => return Err(self.text.expected("the end of the body")),
            (Expecting::Separator, b',') => Expecting::Name,
            (Expecting::FirstName | Expecting::Separator, b'}') => {
                self.depth -= 1;
                Expecting::Separator
            }
            (Expecting::FirstName | Expecting::Name, _) => return Err(self.text.expected("the name of a member")),
            (Expecting::Colon { .. }, _) => return Err(self.text.expected("`:`")),
            (Expecting::Separator | Expecting::Elements(_), _) => return Err(self.text.expected("`,` or `}`")),
        };
        self.text.skip_byte();
        Ok(Some(after_punctuation))
    }

    fn note_found(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.was_found, true) {
            true => Err(self.misshapen("more than one array")),
            false => Ok(()),
        }
    }

    fn misshapen(&self, what: &str) -> Error {
        Position::default().error(ErrorKind::Decode, format!("the JSON has {what} at `{}`", self.pointer))
    }
}

impl<T: DeserializeOwned + Send + 'static> Decoder for JsonEnvelope<T> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.text.push(chunk)
    }

    fn next(&mut self) -> Result<Option<T>> {
        loop {
            match &mut self.expecting {
                Expecting::Elements(array) => match array.step(&mut self.text)? {
                    ArrayStep::Element(element) => return Ok(Some(element)),
                    ArrayStep::NeedsInput => return Ok(None),
                    ArrayStep::Closed => self.expecting = Expecting::Separator,
                },
                Expecting::Separator if self.depth == 0 && !self.was_found => return Err(self.misshapen("no array")),
                _ => {}
            }
            let Some(byte) = self.text.peek(self.inside())? else { return Ok(None) };
            let Some(next) = self.step(byte)? else { return Ok(None) };
            self.expecting = next;
        }
    }
}
