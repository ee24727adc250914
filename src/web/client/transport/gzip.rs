//! Decompression. reqwest's own stops after the first member of a gzip body, and may drop the others without an error.

use crate::error::{ErrorKind, Result};
use crate::web::client::ClientResponse;
use crate::web::client::error::Problem;
use crate::web::client::request::Target;
use crate::web::codec::{Decoder, decode};
use bytes::{Buf, Bytes};
use flate2::write::MultiGzDecoder;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue, StatusCode};
use std::io::{self, Write};
use std::sync::Arc;

pub fn offer(request: &mut HeaderMap) {
    request.entry(ACCEPT_ENCODING).or_insert(const { HeaderValue::from_static("gzip") });
}

/// Leaves a response in another coding, or in none, as it is.
pub fn decompress(response: &mut ClientResponse, request: &Arc<Target>) {
    let mut codings = response.headers.get_all(CONTENT_ENCODING).iter();
    let is_gzip = |coding: &HeaderValue| {
        ["gzip", "x-gzip"].iter().any(|name| coding.as_bytes().eq_ignore_ascii_case(name.as_bytes()))
    };
    if codings.next().is_some_and(is_gzip) && codings.next().is_none() {
        response.headers.remove(CONTENT_ENCODING);
        response.headers.remove(CONTENT_LENGTH);
        let (request, status) = (request.clone(), response.status);
        let gunzip = move || Gunzip { inflater: None, input: Bytes::new(), request, status };
        response.chunks = decode(response.chunks.clone(), gunzip).boxed();
    }
}

struct Gunzip {
    /// `None` until the first byte: an empty body is no fault.
    inflater: Option<MultiGzDecoder<Vec<u8>>>,
    input: Bytes,
    request: Arc<Target>,
    status: StatusCode,
}

impl Gunzip {
    /// flate2 inflates some tens of kilobytes in one `write`, however much the input would give.
    fn inflate_some(&mut self) -> io::Result<Option<Bytes>> {
        while !self.input.is_empty() {
            let inflater = self.inflater.get_or_insert_with(|| MultiGzDecoder::new(Vec::new()));
            self.input.advance(inflater.write(&self.input)?);
            inflater.flush()?;
            if !inflater.get_ref().is_empty() {
                return Ok(Some(std::mem::take(inflater.get_mut()).into()));
            }
        }
        Ok(None)
    }
}

impl Decoder for Gunzip {
    type Item = Bytes;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        if chunk.is_none() && self.inflater.as_mut().is_some_and(|inflater| inflater.try_finish().is_err()) {
            let problem = Problem::new(ErrorKind::Truncated, "broke off: the gzip data ends without its checksum");
            return Err(problem.of_body(&self.request, self.status));
        }
        self.input = chunk.unwrap_or_default();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Bytes>> {
        let problem = |error| Problem::new(ErrorKind::Decode, format!("cannot be decompressed: {error}"));
        self.inflate_some().map_err(|error| problem(error).of_body(&self.request, self.status))
    }
}
