//! From the chunks of a body to its items.

mod decode;
mod json;
mod json_scanner;
mod media;
mod text;

pub use decode::decode;
pub use json::{JsonItems, JsonValue};
pub use media::Media;

use crate::error::{Error, ErrorKind};

/// Bytes of one buffered body or one element, unless `max_in_memory_size` says otherwise.
pub const DEFAULT_LIMIT: usize = 16 << 20;

#[cold]
fn too_large(what: &str, limit: usize) -> Error {
    Error::of_kind(
        ErrorKind::Limit,
        format!("{what} is larger than {limit} bytes, the limit set by `max_in_memory_size`"),
    )
}
