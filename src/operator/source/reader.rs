//! An `AsyncRead` as a stream of lines.

use crate::error::{Error, ErrorKind, Result};
use bytes::BytesMut;
use futures_util::Stream;
use std::io;
use tokio::io::AsyncRead;

use tokio_util::codec::{Decoder, FramedRead, LinesCodec, LinesCodecError};

/// The outer error is the reader's, and the inner one that of a single line.
pub fn lines(reader: impl AsyncRead, max_length: usize) -> impl Stream<Item = io::Result<Result<String>>> {
    // The codec counts the CR of a CRLF as part of the line.
    let codec = LinesCodec::new_with_max_length(max_length.saturating_add(1));
    FramedRead::new(reader, NumberedLines { codec, max_length, count: 0 })
}

/// Says which line is at fault.
struct NumberedLines {
    codec: LinesCodec,
    max_length: usize,
    count: u64,
}

impl NumberedLines {
    fn check(&mut self, decoded: Result<Option<String>, LinesCodecError>) -> Option<Result<String>> {
        let decoded = decoded.transpose()?;
        self.count += 1;
        let (number, max_length) = (self.count, self.max_length);
        Some(match decoded {
            Ok(line) if line.len() <= max_length => Ok(line),
            Ok(_) | Err(LinesCodecError::MaxLineLengthExceeded) => {
                let why = format!("line {number} is longer than {max_length} bytes, the limit set by `max_length`");
                Err(Error::of_kind(ErrorKind::Limit, why))
            }
            // The codec reads nothing itself, so this is its one other complaint.
            Err(LinesCodecError::Io(_)) => {
                Err(Error::of_kind(ErrorKind::Decode, format!("line {number} is not UTF-8")))
            }
        })
    }
}

impl Decoder for NumberedLines {
    type Item = Result<String>;
    type Error = io::Error;

    fn decode(&mut self, bytes: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        let decoded = self.codec.decode(bytes);
        Ok(self.check(decoded))
    }

    fn decode_eof(&mut self, bytes: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        let decoded = self.codec.decode_eof(bytes);
        Ok(self.check(decoded))
    }
}
