//! Input that a decoder skips, such as white space or a comment. It takes no memory, but it must not be endless.

use super::DEFAULT_LIMIT;
use super::error::too_large_for_memory;
use crate::error::Result;

/// Measures one line of filler. Many lines are no fault: servers send them to keep an idle stream open.
#[derive(Default)]
pub struct Filler {
    length: usize,
}

impl Filler {
    /// Refuses to go on with a line that is far beyond `limit`. Padding that is merely longer than an item passes.
    pub fn push(&mut self, chunk: &[u8], is_filler: impl Fn(u8) -> bool, limit: usize) -> Result<()> {
        if self.length > limit.saturating_add(DEFAULT_LIMIT) {
            return Err(too_large_for_memory("a line without an item", limit));
        }
        let last = chunk.iter().rev().take_while(|&&byte| is_filler(byte) && !matches!(byte, b'\r' | b'\n')).count();
        self.length = if last == chunk.len() { self.length + last } else { last };
        Ok(())
    }
}
