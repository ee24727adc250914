//! Bodies that are buffered, and then read as one item.

use super::decode::Decoder;
use super::error::{Position, too_large_for_memory};
use super::json_scanner::is_space;
use super::text::Text;
use crate::error::Result;
use bytes::{Bytes, BytesMut};
use encoding_rs::Encoding;
use serde::de::DeserializeOwned;

/// An empty body gives no item.
pub struct Whole<F> {
    /// Most bodies are one chunk, which needs no copy.
    first: Bytes,
    joined: BytesMut,
    limit: usize,
    ended: bool,
    read: Option<F>,
}

impl<F> Whole<F> {
    pub fn new<T>(limit: usize, read: F) -> Self
    where
        F: FnOnce(Bytes) -> Result<Option<T>>,
    {
        Self { first: Bytes::new(), joined: BytesMut::new(), limit, ended: false, read: Some(read) }
    }

    fn len(&self) -> usize {
        self.first.len() + self.joined.len()
    }
}

impl<T: Send + 'static, F: FnOnce(Bytes) -> Result<Option<T>> + Send + 'static> Decoder for Whole<F> {
    type Item = T;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        match chunk {
            None => self.ended = true,
            Some(chunk) if chunk.len() > self.limit - self.len() => {
                return Err(too_large_for_memory("the body", self.limit));
            }
            Some(chunk) if self.len() == 0 => self.first = chunk,
            Some(chunk) => self.joined.extend([std::mem::take(&mut self.first), chunk]),
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<T>> {
        let is_ready = self.ended && self.len() > 0;
        let Some(read) = self.read.take_if(|_| is_ready) else { return Ok(None) };
        read(if self.joined.is_empty() { std::mem::take(&mut self.first) } else { self.joined.split().freeze() })
    }
}

/// Blank text and `null` are no value.
pub fn json_value<T: DeserializeOwned>(bytes: &[u8], encoding: &'static Encoding) -> Result<Option<T>> {
    let (text, _, has_bad_bytes) = encoding.decode(bytes);
    if has_bad_bytes {
        Text::strict(encoding).check(bytes)?;
    }
    if text.bytes().all(is_space) {
        return Ok(None);
    }
    serde_json::from_str(&text).map_err(|error| Position::default().json_error(error, true))
}
