//! Content codings. reqwest's own decompression stops after the first member of a gzip body, and passes a body in a
//! coding that it does not know for a plain one.

use crate::error::{Error, ErrorKind, Result};
use crate::web::client::ClientResponse;
use crate::web::client::error::Problem;
use crate::web::client::request::Target;
use crate::web::codec::{Decoder, decode, fail_unless_empty};
use bytes::{Buf, Bytes};
use compression_codecs::core::util::{PartialBuffer, WriteBuffer};
use compression_codecs::{DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderValue, StatusCode};
use std::io;
use std::sync::Arc;

/// `deflate` is read but not asked for, since servers disagree on what it means.
const OFFER: &str = match (cfg!(feature = "brotli"), cfg!(feature = "zstd")) {
    (false, false) => "gzip",
    (true, false) => "gzip, br",
    (false, true) => "gzip, zstd",
    (true, true) => "gzip, br, zstd",
};

/// The most bytes that come out at a time, however much the input would give.
const CHUNK: usize = 32 << 10;

/// Each coding has buffers of its own, so a server must not be able to stack them without end.
const MOST_CODINGS: usize = 4;

/// Makes a decoder, from the first byte of the data.
type NewCodec = fn(u8) -> Box<dyn DecodeV2 + Send>;

pub fn offer(request: &mut HeaderMap) {
    // A range counts the bytes of the encoded body, and a part of that cannot be decompressed.
    let offer = match request.contains_key(RANGE) {
        true => const { HeaderValue::from_static("identity") },
        false => const { HeaderValue::from_static(OFFER) },
    };
    request.entry(ACCEPT_ENCODING).or_insert(offer);
}

/// The codings that were applied to a body, in that order and in lower case.
pub fn codings(headers: &HeaderMap) -> impl Iterator<Item = String> {
    let names = headers.get_all(CONTENT_ENCODING).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    let names = names.map(|name| String::from_utf8_lossy(name.trim_ascii()).to_ascii_lowercase());
    names.filter(|name| !matches!(&**name, "" | "identity"))
}

/// A body in a coding that cannot be undone fails at its first byte.
pub fn decompress(response: &mut ClientResponse, request: &Arc<Target>) {
    match codecs(&response.headers) {
        Ok(codecs) if codecs.is_empty() => {}
        Ok(codecs) => {
            response.headers.remove(CONTENT_ENCODING);
            response.headers.remove(CONTENT_LENGTH);
            for new_codec in codecs.into_iter().rev() {
                let (request, status) = (request.clone(), response.status);
                let decoder = move || Decompress::new(new_codec, request, status);
                response.chunks = decode(response.chunks.clone(), decoder).boxed();
            }
        }
        Err(why) => {
            let error = Error::of_kind(ErrorKind::ContentType, format!("{why}; `decompress(false)` gives its bytes"));
            response.chunks = fail_unless_empty(response.chunks.clone(), error);
        }
    }
}

fn codecs(headers: &HeaderMap) -> Result<Vec<NewCodec>, String> {
    if codings(headers).nth(MOST_CODINGS).is_some() {
        return Err(format!("the body has more than {MOST_CODINGS} content codings"));
    }
    codings(headers).map(|name| codec(&name)).collect()
}

fn codec(name: &str) -> Result<NewCodec, String> {
    let needs = |feature| format!("the body has the content coding `{name}`, which needs the feature `{feature}`");
    Ok(match name {
        "gzip" | "x-gzip" => |_| Box::new(GzipDecoder::new()),
        // It should have zlib's header, whose low four bits are 8, but some servers send the bare data.
        "deflate" => |first| match first & 0x0f {
            8 => Box::new(ZlibDecoder::new()),
            _ => Box::new(DeflateDecoder::new()),
        },
        #[cfg(feature = "brotli")]
        "br" => |_| Box::new(compression_codecs::BrotliDecoder::new()),
        // RFC 9659 limits the window to 8 MiB, where the library would allocate up to 128.
        #[cfg(feature = "zstd")]
        "zstd" => |_| {
            use compression_codecs::zstd::{ZstdDecoder, params::DParameter};
            Box::new(ZstdDecoder::new_with_params(&[DParameter::window_log_max(23)]))
        },
        _ if name == "br" => return Err(needs("brotli")),
        _ if name == "zstd" => return Err(needs("zstd")),
        _ => return Err(format!("the body has the unknown content coding `{name}`")),
    })
}

struct Decompress {
    new_codec: NewCodec,
    /// `None` before the first byte and after each member, which are the places where the body may end.
    codec: Option<Box<dyn DecodeV2 + Send>>,
    input: Bytes,
    output: Vec<u8>,
    request: Arc<Target>,
    status: StatusCode,
}

impl Decompress {
    fn new(new_codec: NewCodec, request: Arc<Target>, status: StatusCode) -> Self {
        Self { new_codec, codec: None, input: Bytes::new(), output: vec![0; CHUNK], request, status }
    }

    fn decompress_some(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            let first = self.input.first().copied();
            let codec = match (&mut self.codec, first) {
                (Some(codec), _) => codec,
                (codec, Some(first)) => codec.insert((self.new_codec)(first)),
                (None, None) => return Ok(None),
            };
            let mut input = PartialBuffer::new(&self.input[..]);
            let mut output = WriteBuffer::new_initialized(&mut self.output);
            let has_ended = match codec.decode(&mut input, &mut output) {
                // Without input we only ask for what the codec has held back, and it fails if that is nothing.
                Err(_) if first.is_none() => false,
                outcome => outcome?,
            };
            self.input.advance(input.written_len());
            self.codec.take_if(|_| has_ended);
            if output.written_len() > 0 {
                return Ok(Some(Bytes::copy_from_slice(output.written())));
            }
            if first.is_none() {
                return Ok(None);
            }
        }
    }
}

impl Decoder for Decompress {
    type Item = Bytes;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        if chunk.is_none() && self.codec.is_some() {
            let problem = Problem::new(ErrorKind::Truncated, "broke off before the end of its compressed data");
            return Err(problem.of_body(&self.request, self.status));
        }
        self.input = chunk.unwrap_or_default();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Bytes>> {
        let problem = |error| Problem::new(ErrorKind::Decode, format!("cannot be decompressed: {error}"));
        self.decompress_some().map_err(|error| problem(error).of_body(&self.request, self.status))
    }
}
