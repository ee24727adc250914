//! Text, line by line.

use super::decode::Decoder;
use super::error::too_large_for_memory;
use super::text::Text;
use crate::error::Result;
use bytes::Bytes;
use encoding_rs::Encoding;

/// Cuts at LF or CRLF. A lone CR is part of its line.
pub struct Lines {
    text: Text,
    limit: usize,
    /// Bytes of the unfinished line that are known to hold no LF.
    searched: usize,
    count: usize,
}

impl Lines {
    pub fn new(encoding: &'static Encoding, limit: usize) -> Self {
        Self { text: Text::lossy(encoding), limit, searched: 0, count: 0 }
    }
}

impl Decoder for Lines {
    type Item = String;

    fn push(&mut self, chunk: Option<Bytes>) -> Result<()> {
        self.text.push(chunk.as_deref());
        Ok(())
    }

    fn next(&mut self) -> Result<Option<String>> {
        let rest = self.text.rest();
        let feed = rest[self.searched..].find('\n').map(|at| self.searched + at);
        let is_last = feed.is_none() && !rest.is_empty() && self.text.has_ended()?;
        let line = &rest[..feed.unwrap_or(rest.len())];
        let line = line.strip_suffix('\r').filter(|_| !is_last).unwrap_or(line);
        if line.len() > self.limit {
            return Err(too_large_for_memory(&format!("line {}", self.count + 1), self.limit));
        }
        if feed.is_none() && !is_last {
            self.searched = rest.len();
            return Ok(None);
        }
        let line = line.to_owned();
        self.text.advance(feed.map_or(rest.len(), |at| at + 1));
        (self.searched, self.count) = (0, self.count + 1);
        Ok(Some(line))
    }
}
