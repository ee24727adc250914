//! Choosing a format by `Accept`.

use crate::web::codec::{EVENT_STREAM, JSON, NDJSON, split_list};
use headers_accept::Accept;
use http::HeaderMap;
use http::header::ACCEPT;
use mediatype::{MediaType, MediaTypeBuf, ReadParams, names};

/// In the order of preference.
pub const OFFERED: [&str; 4] = [JSON, NDJSON, "application/jsonl", EVENT_STREAM];

/// JSON if the header is missing or cannot be read, as some clients' default cannot.
pub fn media_type(request: &HeaderMap) -> Option<&'static str> {
    let Some(accept) = accepted(request) else { return Some(JSON) };
    let offered = OFFERED.map(|text| MediaType::parse(text).expect("a valid constant"));
    let best = accept.negotiate(&offered)?;
    offered.iter().position(|media| media == best).map(|index| OFFERED[index])
}

fn accepted(request: &HeaderMap) -> Option<Accept> {
    let lines: Vec<_> = request.get_all(ACCEPT).iter().map(|line| line.to_str().ok()).collect::<Option<_>>()?;
    // The parser refuses the empty elements and parameters that a header may have.
    let ranges = lines.iter().flat_map(|line| split_list(line, ','));
    let ranges: Vec<_> = ranges.map(|range| split_list(range, ';').collect::<Vec<_>>().join(";")).collect();
    let accept: Accept = ranges.join(",").parse().ok()?;
    // With its charset, `application/json; charset=utf-8` would not match.
    let bare = |range: &MediaTypeBuf| {
        format!("{};q={}", range.essence(), range.get_param(names::Q).map_or("1", |quality| quality.as_str()))
    };
    let ranges: Vec<_> = accept.media_types().map(bare).collect();
    ranges.join(",").parse().ok().filter(|_| !ranges.is_empty())
}
