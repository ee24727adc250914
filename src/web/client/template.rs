//! Request URLs, from templates whose values stay text.

use super::invalid;
use super::uri::{checked, parse};
use crate::error::Result;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::borrow::Cow;
use std::sync::Arc;
use url::Url;

/// Everything but the unreserved characters of RFC 3986.
const IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What no URL may hold. The parser would drop some of these, and take `\` for `/`.
const IN_LITERAL: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// A URL in the making. Errors name variables but never repeat a value, which may be a secret.
#[derive(Clone, Default)]
pub struct Template {
    pub text: Arc<str>,
    /// Used instead of `text`.
    pub ready: Option<Box<Url>>,
    pub named: Vec<(String, String)>,
    pub positional: Vec<String>,
    pub query: Vec<(String, String)>,
}

impl Template {
    pub fn expand(self, base: Option<&Url>) -> Result<Url> {
        let mut values = Values { named: self.named, positional: self.positional.into_iter(), used: Vec::new() };
        let mut url = match self.ready {
            Some(url) => checked(*url)?,
            None => resolve(base.filter(|_| !is_whole(&self.text)), &values.fill(&self.text)?)?,
        };
        values.expect_all_used()?;
        let pair = |(name, value): &(String, String)| {
            format!("{}={}", utf8_percent_encode(name, IN_VALUE), utf8_percent_encode(value, IN_VALUE))
        };
        if !self.query.is_empty() {
            extend_query(&mut url, &self.query.iter().map(pair).collect::<Vec<_>>().join("&"));
        }
        Ok(url)
    }
}

struct Values {
    named: Vec<(String, String)>,
    positional: std::vec::IntoIter<String>,
    used: Vec<String>,
}

impl Values {
    fn fill<'a>(&mut self, template: &'a str) -> Result<Cow<'a, str>> {
        if template.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~:?=&".contains(&byte)) {
            return Ok(template.into());
        }
        let template = template.split_once('#').map_or(template, |(before, _)| before);
        let (path, query) = template.split_at(template.find('?').unwrap_or(template.len()));
        let mut filled = String::with_capacity(template.len());
        for segment in path.split_inclusive('/') {
            let start = filled.len();
            if let Some(name) = self.fill_piece(segment, &mut filled)?
                && leaves_its_place(filled[start..].trim_end_matches('/'))
            {
                return Err(invalid(format!("`{{{name}}}` is empty, `.` or `..`, which would name another path")));
            }
        }
        self.fill_piece(query, &mut filled)?;
        Ok(filled.into())
    }

    /// Gives the name of the last variable in `piece`.
    fn fill_piece<'a>(&mut self, mut piece: &'a str, filled: &mut String) -> Result<Option<&'a str>> {
        let mut last = None;
        while let Some((before, name, after)) = next_variable(piece) {
            push_literal(before, filled);
            filled.extend(utf8_percent_encode(&self.value(name)?, IN_VALUE));
            (piece, last) = (after, Some(name));
        }
        push_literal(piece, filled);
        Ok(last)
    }

    fn value(&mut self, name: &str) -> Result<Cow<'_, str>> {
        self.used.push(name.into());
        let named = self.named.iter().rfind(|(known, _)| known == name).map(|(_, value)| Cow::from(value));
        let missing = || invalid(format!("the URI variable `{{{name}}}` has no value; give it one with `uri_var`"));
        named.or_else(|| self.positional.next().map(Cow::from)).ok_or_else(missing)
    }

    fn expect_all_used(&self) -> Result<()> {
        match self.named.iter().find(|(name, _)| !self.used.contains(name)) {
            Some((name, _)) => Err(invalid(format!("the URI has no variable `{{{name}}}`"))),
            None if self.positional.len() > 0 => Err(invalid("`uri_vars` got more values than the URI has variables")),
            None => Ok(()),
        }
    }
}

/// Braces around anything but a name, such as JSON in a query, are literal text.
fn next_variable(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').find_map(|(open, _)| {
        let rest = &text[open + 1..];
        let (name, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))?);
        Some((&text[..open], name, after.strip_prefix('}').filter(|_| !name.is_empty())?))
    })
}

/// Keeps the escapes that are already there.
fn push_literal(literal: &str, filled: &mut String) {
    let mut pieces = literal.split('%');
    filled.extend(utf8_percent_encode(pieces.next().unwrap_or_default(), IN_LITERAL));
    for piece in pieces {
        let is_escape = piece.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        filled.push_str(if is_escape { "%" } else { "%25" });
        filled.extend(utf8_percent_encode(piece, IN_LITERAL));
    }
}

/// The URL parser resolves dot segments even when they are percent-encoded.
fn leaves_its_place(segment: &str) -> bool {
    matches!(&*Cow::from(percent_decode_str(segment)), b"" | b"." | b"..")
}

/// Asked of the template, so that no value can turn a path into the URL of another server.
fn is_whole(template: &str) -> bool {
    let end = template.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#'));
    end.is_some_and(|end| template[..end].ends_with(':') && template[end..].starts_with("//"))
}

/// Appends `uri` to `base` as text. `Url::join` would drop the last part of the base's path.
fn resolve(base: Option<&Url>, uri: &str) -> Result<Url> {
    let Some(base) = base else { return parse(uri) };
    let (path, query) = uri.split_at(uri.bytes().position(|byte| byte == b'?').unwrap_or(uri.len()));
    let mut url = base.clone();
    match (base.path().trim_end_matches('/'), path.trim_start_matches('/')) {
        _ if path.is_empty() => {}
        ("", below) => url.set_path(below),
        (above, below) => url.set_path(&[above, "/", below].concat()),
    }
    query.strip_prefix('?').into_iter().for_each(|query| extend_query(&mut url, query));
    Ok(url)
}

fn extend_query(url: &mut Url, more: &str) {
    let first = url.query().filter(|first| !first.is_empty());
    url.set_query(Some(&first.map_or(more.into(), |first| format!("{first}&{more}"))));
}
