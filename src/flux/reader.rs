use crate::error::Result;
use crate::operator::{positive, source};
use crate::plumbing::Flux;
use bytes::Bytes;
use std::convert::identity;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

/// The most bytes in a chunk.
const CHUNK: usize = 16 * 1024;

/// # Readers
impl Flux<Bytes> {
    /// Emits the bytes of a file, a socket or any other reader, in chunks of at most 16 KiB as they come. A second
    /// subscriber gets an error.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_reader(&b"abc"[..]).collect_list().block()?, ["abc"]);
    /// # ok(())
    /// ```
    #[doc(alias("ReaderStream", "readInputStream"))]
    pub fn from_reader(reader: impl AsyncRead + Send + 'static) -> Self {
        Flux::try_from_stream(ReaderStream::with_capacity(reader, CHUNK)).boxed()
    }
}

/// # Readers
impl Flux<String> {
    /// Emits the lines of a reader, without their LF or CRLF. The last needs none. A second subscriber gets an error.
    ///
    /// A line of more than `max_length` bytes is a `Limit` error, and one that is not UTF-8 a `Decode` error. Both name
    /// the line, and follow the lines before it.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::from_lines(&b"one\r\ntwo"[..], 80).collect_list().block()?, ["one", "two"]);
    /// assert_eq!(Flux::from_lines(&b"three"[..], 4).block_last().unwrap_err().kind(), ErrorKind::Limit);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `max_length` is zero.
    #[doc(alias("lines", "LinesCodec"))]
    #[track_caller]
    pub fn from_lines(reader: impl AsyncRead + Send + 'static, max_length: usize) -> Self {
        Flux::from_lines_or_errors(reader, max_length).try_map(identity).boxed()
    }
}

/// # Readers
impl Flux<Result<String>> {
    /// Like [`from_lines`](Flux::from_lines), but a line that is too long or not UTF-8 is an `Err` item, and the reading
    /// goes on with the next. Only the reader's own error ends the `Flux`.
    ///
    /// ```
    /// # use monoflux::*;
    /// let lines = Flux::from_lines_or_errors(&b"three\nfour"[..], 4).map(|line| line.map_err(|error| error.kind()));
    /// assert_eq!(lines.collect_list().block()?, [Err(ErrorKind::Limit), Ok("four".into())]);
    /// # ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `max_length` is zero.
    #[track_caller]
    pub fn from_lines_or_errors(reader: impl AsyncRead + Send + 'static, max_length: usize) -> Self {
        Flux::try_from_stream(source::lines(reader, positive("max_length", max_length))).boxed()
    }
}
