//! Holding a streamed body to the `Content-Length` that was stated for it.

use super::decode::{Decoder, decode};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::Flux;
use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_LENGTH;

pub fn stated_length(headers: &HeaderMap) -> Result<Option<u64>> {
    let mut lengths = headers.get_all(CONTENT_LENGTH).iter().map(|length| length.to_str().ok()?.parse().ok());
    match lengths.next() {
        None => Ok(None),
        Some(Some(length)) if lengths.all(|other| other == Some(length)) => Ok(Some(length)),
        Some(_) => Err(Error::of_kind(ErrorKind::InvalidInput, "`Content-Length` must be one number")),
    }
}

/// Fails `chunks` if they have more or fewer bytes than `stated`. hyper would cut a longer body short without a word.
pub fn with_length(chunks: Flux<Bytes>, stated: u64) -> Flux<Bytes> {
    decode(chunks, move || ExactLength { stated, seen: 0, chunk: None, has_ended: false }).boxed()
}

struct ExactLength {
    stated: u64,
    seen: u64,
    chunk: Option<Bytes>,
    has_ended: bool,
}

impl Decoder for ExactLength {
    type Item = Bytes;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.has_ended = chunk.is_none();
        if let Some(chunk) = chunk.filter(|chunk| !chunk.is_empty()) {
            self.seen += chunk.len() as u64;
            self.chunk = Some(chunk);
        }
        if self.seen > self.stated || self.has_ended && self.seen < self.stated {
            let how = if self.has_ended { "shorter" } else { "longer" };
            let why = format!("the streamed body is {how} than its `Content-Length` of {} bytes", self.stated);
            return Err(Error::of_kind(ErrorKind::InvalidInput, why));
        }
        Ok(())
    }

    /// The chunk that reaches the length waits for the end, since the peer would take the body for whole.
    fn next(&mut self) -> Result<Option<Bytes>> {
        Ok(self.chunk.take_if(|_| self.seen < self.stated || self.has_ended))
    }
}
