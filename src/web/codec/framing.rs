//! JSON arrays, JSON lines and event streams, as they are written.

use super::ServerSentEvent;
use super::encode::Framing;
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::io;

/// Compact JSON in which not even a `RawValue` breaks the line.
struct OneLine;

impl Formatter for OneLine {
    fn write_raw_fragment<W: io::Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        fragment.split(['\r', '\n']).try_for_each(|line| writer.write_all(line.as_bytes()))
    }
}

#[inline]
fn write_json(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let unfit = |error| Error::caused_by(ErrorKind::InvalidInput, "cannot write the value as JSON", error);
    value.serialize(&mut Serializer::with_formatter(out, OneLine)).map_err(unfit)
}

pub fn json_bytes(value: &impl Serialize) -> Result<Bytes> {
    let mut json = Vec::new();
    write_json(value, &mut json).map(|()| json.into())
}

#[derive(Clone, Default)]
pub struct JsonArray {
    is_open: bool,
}

impl<T: Serialize> Framing<T> for JsonArray {
    #[inline]
    fn item(&mut self, item: T, out: &mut Vec<u8>) -> Result<()> {
        out.push(if std::mem::replace(&mut self.is_open, true) { b',' } else { b'[' });
        write_json(&item, out)
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self.is_open { b"]" } else { b"[]" });
    }
}

#[derive(Clone)]
pub struct JsonLines;

impl<T: Serialize> Framing<T> for JsonLines {
    #[inline]
    fn item(&mut self, item: T, out: &mut Vec<u8>) -> Result<()> {
        write_json(&item, out)?;
        out.push(b'\n');
        Ok(())
    }
}

#[derive(Clone)]
pub struct JsonEvents;

impl<T: Serialize> Framing<ServerSentEvent<T>> for JsonEvents {
    fn item(&mut self, event: ServerSentEvent<T>, out: &mut Vec<u8>) -> Result<()> {
        write_head(&event, out)?;
        out.extend_from_slice(b"data: ");
        write_json(&event.data, out)?;
        out.extend_from_slice(b"\n\n");
        Ok(())
    }
}

#[derive(Clone)]
pub struct TextEvents;

impl Framing<ServerSentEvent<String>> for TextEvents {
    fn item(&mut self, event: ServerSentEvent<String>, out: &mut Vec<u8>) -> Result<()> {
        write_head(&event, out)?;
        for line in event.data.split("\r\n").flat_map(|lines| lines.split(['\r', '\n'])) {
            write_field("data", line, out);
        }
        out.push(b'\n');
        Ok(())
    }
}

/// The format has no escapes, so a line break in a name or an id would start another field.
fn write_head<T>(event: &ServerSentEvent<T>, out: &mut Vec<u8>) -> Result<()> {
    for (field, value) in [("event", event.event()), ("id", event.id())] {
        let Some(value) = value else { continue };
        if value.contains(['\r', '\n', '\0']) {
            let why = format!("the `{field}` of a server-sent event cannot hold a line break or NUL");
            return Err(Error::of_kind(ErrorKind::InvalidInput, why));
        }
        write_field(field, value, out);
    }
    if let Some(delay) = event.retry {
        write_field("retry", &delay.as_millis().to_string(), out);
    }
    Ok(())
}

fn write_field(name: &str, value: &str, out: &mut Vec<u8>) {
    for piece in [name, ": ", value, "\n"] {
        out.extend_from_slice(piece.as_bytes());
    }
}
