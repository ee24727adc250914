//! The JSON splitter, against serde_json on the whole body and against itself on other chunks.

use futures::executor::block_on_stream;
use monoflux::http::{Response, header::CONTENT_TYPE};
use monoflux::{Bytes, ClientResponse, ErrorKind, Flux, Mono, WebClient};
use serde_json::Value;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The first four bytes choose the format, a size limit and two chunk sizes that take turns. The rest is the body.
pub fn check(input: &[u8]) {
    let Some((&[format, limit, first, second], body)) = input.split_first_chunk() else { return };
    let unwraps = format % 2 == 0;
    let sizes = [usize::from(first), usize::from(second) + 1];
    for limit in [limit.into(), usize::MAX] {
        let (whole, cut) = (split(body, unwraps, limit, [usize::MAX; 2]), split(body, unwraps, limit, sizes));
        assert_eq!(whole, cut, "the chunks change the result of {}", body.escape_ascii());
        if whole.1 == Some(ErrorKind::Limit) {
            assert!(body.len() > limit || is_utf16(body), "{} is within the limit", body.escape_ascii());
        } else if !is_utf16(body) {
            compare_with_serde(body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body), unwraps, whole);
        }
    }
}

/// The items, and then the error.
pub type Outcome = (Vec<Value>, Option<ErrorKind>);

pub fn split(body: &[u8], unwraps: bool, limit: usize, sizes: [usize; 2]) -> Outcome {
    let mut rest = Bytes::copy_from_slice(body);
    let next = |size: usize| (!rest.is_empty()).then(|| rest.split_to(size.min(rest.len())));
    let chunks = Flux::from_iter(Vec::from_iter(sizes.into_iter().cycle().map_while(next)));
    let head = Response::builder().header(CONTENT_TYPE, if unwraps { "application/json" } else { "application/jsonl" });
    let response = ClientResponse::from(head.body("").unwrap()).with_body(chunks);
    let client = WebClient::builder().exchange_function(move |_| Mono::just(response.clone()));
    let items = client.max_in_memory_size(limit).build().unwrap().get("http://shop").retrieve().body_to_flux();
    let mut failure = None;
    let results = block_on_stream(items.into_stream());
    (results.filter_map(|result| result.map_err(|error| failure = Some(error.kind())).ok()).collect(), failure)
}

fn compare_with_serde(body: &[u8], unwraps: bool, (items, failure): Outcome) {
    let (mut expected, text) = (Vec::new(), body.escape_ascii());
    for value in serde_json::Deserializer::from_slice(body).into_iter() {
        match value {
            Ok(Value::Array(elements)) if unwraps => expected.extend(elements),
            Ok(other) => expected.push(other),
            // An array that is unwrapped does not count towards the depth of its elements.
            Err(error) if unwraps && error.to_string().starts_with("recursion limit") => return,
            Err(error) => {
                // serde takes `1:` for a value and a stray colon, and the splitter for one malformed token.
                let certain = &expected[..expected.len().saturating_sub(1)];
                assert!(items.starts_with(certain), "{text} gives {items:?} before its error");
                assert!(failure.is_some(), "{text} passes, though serde says: {error}");
                if error.is_eof() && str::from_utf8(body).is_ok() && !ends_in_an_escape(body) {
                    assert_eq!(failure, Some(ErrorKind::Truncated), "{text}");
                }
                return;
            }
        }
    }
    assert_eq!((items, failure), (expected, None), "{text}");
}

/// serde wants all four digits of a `\u` escape before it looks at any, so to it a malformed one is only cut.
fn ends_in_an_escape(body: &[u8]) -> bool {
    body[body.len().saturating_sub(5)..].windows(2).any(|pair| pair == b"\\u")
}

fn is_utf16(body: &[u8]) -> bool {
    body.starts_with(b"\xff\xfe") || body.starts_with(b"\xfe\xff")
}
