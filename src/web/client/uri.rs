//! What a request's URL may be, and what may be shown of it.

use super::invalid;
use crate::error::{Error, ErrorKind, Result};
use percent_encoding::percent_decode_str;
use url::Url;

pub fn parse(text: &str) -> Result<Url> {
    checked(Url::parse(text).map_err(|error| Error::caused_by(ErrorKind::InvalidInput, "invalid URL", error))?)
}

pub fn checked(url: Url) -> Result<Url> {
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(invalid("invalid URL: it must start with http:// or https://")),
    }
}

/// Removes `user:password@` from `url`, and gives the two as text.
pub fn take_credentials(url: &mut Url) -> Option<(String, String)> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let text = |encoded| percent_decode_str(encoded).decode_utf8_lossy().into_owned();
    let credentials = (text(url.username()), text(url.password().unwrap_or_default()));
    url.set_username("").and(url.set_password(None)).expect("a URL with credentials has a host");
    Some(credentials)
}

/// The URL without its credentials and its query, for messages.
pub fn redacted(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
