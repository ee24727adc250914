//! From the chunks of a body to its items, and back.

// The client and the server each use a part.
#![cfg_attr(not(all(feature = "client", feature = "axum")), allow(dead_code, unused_imports))]

mod body;
mod decode;
mod encode;
mod error;
mod event;
mod event_reader;
mod filler;
mod framing;
mod json;
mod json_envelope;
mod json_scanner;
mod json_text;
mod length;
mod lines;
mod media;
mod redact;
mod text;
mod whole;

pub use body::{Body, fail_unless_empty, whole_bytes};
pub use decode::{Decoder, decode};
pub use encode::encode;
pub use error::{DecodeError, too_large};
pub use event::ServerSentEvent;
pub use event_reader::{EventData, EventOptions, Json, PlainText, Resume, SharedResume};
pub use framing::{JsonArray, JsonEvents, JsonLines, TextEvents, json_bytes};
pub use length::{stated_length, with_length};
pub use media::{EVENT_STREAM, JSON, Media, NDJSON, split_list};
pub use whole::json_value;

/// Bytes of one buffered body, element, line or event, unless `max_in_memory_size` says otherwise.
pub const DEFAULT_LIMIT: usize = 16 << 20;
