//! The text of a body that has arrived and is not used up yet.

use super::error::Position;
use crate::error::{ErrorKind, Result};
use encoding_rs::{CoderResult, DecoderResult, Encoding};

/// Bytes that are converted at a time, so that the result is still in the cache when it is copied.
const STEP: usize = 8 << 10;

/// Converts before anything is split: in Shift_JIS, the second byte of a character can look like `[` or `\`.
pub struct Text {
    decoder: encoding_rs::Decoder,
    text: String,
    /// encoding_rs touches every page of a string's spare capacity, which for `text` would take quadratic time.
    piece: String,
    used: usize,
    /// Bytes of text that came before `text`.
    discarded: usize,
    replaces_bad_bytes: bool,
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
    /// Text that stops at bytes which are not valid in `encoding`. A byte order mark overrules `encoding`.
    pub fn strict(encoding: &'static Encoding) -> Self {
        let (decoder, state) = (encoding.new_decoder(), State::Open);
        Self {
            decoder,
            text: String::new(),
            piece: String::new(),
            used: 0,
            discarded: 0,
            replaces_bad_bytes: false,
            state,
        }
    }

    /// Text that has U+FFFD for such bytes.
    pub fn lossy(encoding: &'static Encoding) -> Self {
        Self { replaces_bad_bytes: true, ..Self::strict(encoding) }
    }

    /// Adds a chunk, or marks the end of the body.
    pub fn push(&mut self, chunk: Option<&[u8]>) {
        self.text.drain(..self.used);
        self.discarded += std::mem::take(&mut self.used);
        let is_valid = chunk.unwrap_or_default().chunks(STEP).all(|bytes| self.append(bytes, false))
            && (chunk.is_some() || self.append(&[], true));
        self.state = match (is_valid, chunk.is_some()) {
            (true, true) => State::Open,
            (true, false) => State::Ended,
            (false, true) => State::Malformed,
            (false, false) => State::Cut,
        };
    }

    /// Fails at the first bad bytes of a whole body.
    pub fn check(mut self, body: &[u8]) -> Result<()> {
        [Some(body), None].into_iter().try_for_each(|chunk| {
            self.push(chunk);
            self.has_ended().map(drop)
        })
    }

    fn append(&mut self, bytes: &[u8], is_last: bool) -> bool {
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).expect("a step is small");
        self.piece.clear();
        self.piece.reserve(room);
        let is_valid = match self.replaces_bad_bytes {
            true => self.decoder.decode_to_string(bytes, &mut self.piece, is_last).0 == CoderResult::InputEmpty,
            false => {
                self.decoder.decode_to_string_without_replacement(bytes, &mut self.piece, is_last).0
                    == DecoderResult::InputEmpty
            }
        };
        self.text.push_str(&self.piece);
        is_valid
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
        let (kind, problem) = match self.state {
            State::Open | State::Ended => return Ok(self.state == State::Ended),
            State::Cut => (ErrorKind::Truncated, "the body ends inside a character of"),
            State::Malformed => (ErrorKind::Decode, "the body is not valid"),
        };
        let position = Position { element: None, byte: Some(self.discarded + self.text.len()) };
        Err(position.error(kind, format!("{problem} {}", self.decoder.encoding().name())))
    }
}
