//! Finds the end of a JSON value that arrives in pieces, looking at each byte once. It leaves validation to serde.
//!
//! A value also ends where it has plainly gone wrong. Otherwise one broken line of a live stream would swallow all the
//! lines after it, and nothing would be reported.

#[derive(Default)]
pub struct Scanner {
    scanned: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The last byte outside a string that is not white space.
    previous: u8,
}

/// Whether a value that starts with `first` shows where it ends. A number or a literal does not.
#[inline]
pub fn is_delimited(first: u8) -> bool {
    matches!(first, b'{' | b'[' | b'"')
}

#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

impl Scanner {
    pub fn has_started(&self) -> bool {
        self.scanned > 0
    }

    /// The length of the value at the start of `text`, if all of it is there. If not, call again with more.
    pub fn length(&mut self, text: &[u8]) -> Option<usize> {
        let (from, delimited) = (self.scanned, is_delimited(*text.first()?));
        let length = if delimited {
            text[from..].iter().position(|&byte| self.closes(byte)).map(|last| from + last + 1)
        } else {
            let ends_token = |&byte: &u8| is_space(byte) || is_delimited(byte) || matches!(byte, b',' | b']' | b'}');
            text[from.max(1)..].iter().position(ends_token).map(|next| from.max(1) + next)
        };
        *self = if length.is_some() { Self::default() } else { Self { scanned: text.len(), ..*self } };
        length
    }

    #[inline]
    fn closes(&mut self, byte: u8) -> bool {
        match byte {
            ..b' ' if self.in_string => return true,
            _ if self.escaped => self.escaped = false,
            b'\\' if self.in_string => self.escaped = true,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string || is_space(byte) => return false,
            b'{' | b'[' if self.depth > 0 && !matches!(self.previous, b':' | b',' | b'[') => return true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
        self.previous = byte;
        self.depth == 0 && !self.in_string
    }
}
