//! The text of a body that has arrived and is not used up yet.

use crate::error::{Error, ErrorKind, Result};
use encoding_rs::{DecoderResult, Encoding};

/// Converts before anything is split: in Shift_JIS, the second byte of a character can look like `[` or `\`.
pub struct Text {
    decoder: encoding_rs::Decoder,
    text: String,
    used: usize,
    /// Bytes of text that came before `text`.
    discarded: usize,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Open,
    Ended,
    /// The text stops at bytes that are not valid in its charset.
    Malformed,
    /// The body ends inside a character.
    Cut,
}

impl Text {
    pub fn new(encoding: &'static Encoding) -> Self {
        Self { decoder: encoding.new_decoder(), text: String::new(), used: 0, discarded: 0, state: State::Open }
    }

    /// Adds a chunk, or marks the end of the body.
    pub fn push(&mut self, chunk: Option<&[u8]>) {
        self.text.drain(..self.used);
        self.discarded += std::mem::take(&mut self.used);
        let bytes = chunk.unwrap_or_default();
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(usize::MAX));
        let (result, _) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, chunk.is_none());
        self.state = match (result == DecoderResult::InputEmpty, chunk.is_some()) {
            (true, true) => State::Open,
            (true, false) => State::Ended,
            (false, true) => State::Malformed,
            (false, false) => State::Cut,
        };
    }

    #[inline]
    pub fn rest(&self) -> &str {
        &self.text[self.used..]
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.used += bytes;
    }

    /// Where `rest` starts, in bytes of UTF-8.
    pub fn position(&self) -> usize {
        self.discarded + self.used
    }

    /// Whether `rest` is all there is. For a caller that needs more, so it fails if bad bytes come next.
    pub fn has_ended(&self) -> Result<bool> {
        let charset = self.decoder.encoding().name();
        match self.state {
            State::Open | State::Ended => Ok(self.state == State::Ended),
            State::Cut => {
                Err(Error::of_kind(ErrorKind::Truncated, format!("the body ends inside a {charset} character")))
            }
            State::Malformed => {
                let at = self.discarded + self.text.len();
                Err(Error::of_kind(ErrorKind::Decode, format!("the body is not valid {charset} after byte {at}")))
            }
        }
    }
}
