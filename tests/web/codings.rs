//! Content codings besides gzip, and charsets.

use crate::helpers::*;
use compression_codecs::core::util::{PartialBuffer, WriteBuffer};
use compression_codecs::{DeflateEncoder, EncodeV2, ZlibEncoder, core::Level};
use monoflux::{ErrorKind, ResponseSpec};
use std::io::Write;

fn encoded(mut encoder: impl EncodeV2, bytes: &[u8]) -> Vec<u8> {
    let mut buffer = vec![0; bytes.len() + 1000];
    let (mut input, mut output) = (PartialBuffer::new(bytes), WriteBuffer::new_initialized(&mut buffer));
    while !input.unwritten().is_empty() {
        encoder.encode(&mut input, &mut output).unwrap();
    }
    while !encoder.finish(&mut output).unwrap() {}
    output.written().to_vec()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    encoded(ZlibEncoder::new(Level::Fastest.into()), bytes)
}

/// Sends `body` in chunks of `size`.
fn coded(coding: &'static str, body: Vec<u8>, size: usize) -> Server {
    Server::start(move |_, socket| {
        write!(socket, "HTTP/1.1 200 X\r\ncontent-encoding: {coding}\r\ntransfer-encoding: chunked\r\n\r\n").is_ok()
            && body.chunks(size).chain([&[][..]]).all(|piece| chunk(socket, piece))
    })
}

fn response(server: &Server) -> ResponseSpec {
    server.client().get("/").retrieve()
}

#[test]
fn every_known_coding_is_undone_and_a_cut_one_is_truncated() {
    let text: String = (0..30_000).map(|number| format!("{}\n", number % 97)).collect();
    let bytes = text.as_bytes();
    let bodies = [
        ("deflate", zlib(bytes)),
        ("Deflate", encoded(DeflateEncoder::new(Level::Fastest.into()), bytes)),
        ("identity, gzip,", gzip(bytes)),
        ("deflate, gzip", gzip(&zlib(bytes))),
        ("deflate\r\ncontent-encoding: gzip", gzip(&zlib(bytes))),
        #[cfg(feature = "brotli")]
        ("br", encoded(compression_codecs::BrotliEncoder::new(Default::default()), bytes)),
        #[cfg(feature = "zstd")]
        (
            "zstd",
            bytes.chunks(50_000).flat_map(|half| encoded(compression_codecs::ZstdEncoder::new(1), half)).collect(),
        ),
    ];
    for (coding, body) in bodies {
        for size in [1, 99_999] {
            assert!(one(response(&coded(coding, body.clone(), size)).body_to_text()) == text, "{coding} by {size}");
        }
        let cut = coded(coding, body[..body.len() - 1].into(), 99_999);
        assert_eq!(failure(response(&cut).body_to_text()).kind(), ErrorKind::Truncated, "{coding}");
    }
}

#[test]
fn a_coding_that_is_not_undone_is_named_by_every_reader_unless_the_body_is_empty() {
    let server = coded("compress", b"1".into(), 1);
    let raw = server.builder().decompress(false).build().unwrap().get("/").retrieve();
    assert_eq!(one(raw.clone().body_to_bytes()), "1");
    let errors = [
        failure(response(&server).body_to_bytes()),
        failure(response(&server).body_to_flux::<u8>().then()),
        failure(raw.clone().body_to_text()),
        failure(raw.body_to_mono::<u8>()),
    ];
    for error in errors {
        assert!(error.kind() == ErrorKind::ContentType && error.to_string().contains("`compress`"), "{error}");
    }
    assert_eq!(one(response(&coded("compress", Vec::new(), 1)).body_to_text().optional()), None);
    let stacked = failure(response(&coded("gzip,gzip,gzip,gzip,gzip", b"1".into(), 1)).body_to_text());
    assert!(stacked.to_string().contains("more than 4"), "{stacked}");
}

#[test]
fn no_compression_is_offered_beside_a_range() {
    let server = Server::json("1");
    for request in [server.client().get("/"), server.client().get("/").header("range", "bytes=1-")] {
        one(request.retrieve().body_to_text());
    }
    let offers: Vec<_> =
        server.requests.all().iter().map(|sent| header_values(sent, "accept-encoding").concat()).collect();
    assert!(offers[0].starts_with("gzip") && offers[1] == "identity", "{offers:?}");
    assert_eq!(
        [offers[0].contains("br"), offers[0].contains("zstd")],
        [cfg!(feature = "brotli"), cfg!(feature = "zstd")]
    );
}

#[test]
fn a_charset_is_found_among_any_parameters() {
    for parameters in [
        ";; charset=ISO-8859-1;",
        "; flowed; Charset = 'latin1'",
        r#"; note="a;charset=utf-8,\""; charset="latin1""#,
        "; charset=latin1, text/plain; charset=latin1",
    ] {
        let text = response_of(&format!("text/plain{parameters}"), pieces(b"\xe9", 1)).body_to_text();
        assert_eq!(one(text), "é", "{parameters}");
    }
}

#[test]
fn an_unknown_charset_is_named_by_every_reader_of_text() {
    let response = |body| response_of("application/json; charset=IBM850", pieces(body, 1));
    let errors = [
        failure(response("1").body_to_text()),
        failure(response("1").body_to_lines().then()),
        failure(response("1").body_to_mono::<u8>()),
        failure(response("1").body_to_flux::<u8>().then()),
    ];
    for error in errors {
        assert!(error.kind() == ErrorKind::ContentType && error.to_string().contains("`IBM850`"), "{error}");
    }
    assert_eq!((one(response("1").body_to_bytes()), one(response("").body_to_text().optional())), ("1".into(), None));
}
