//! Request URLs.

use crate::error::{Error, ErrorKind, Result};
use reqwest::Url;

/// Errors do not repeat the text, which may hold a secret.
pub fn parse(text: &str) -> Result<Url> {
    let url = Url::parse(text).map_err(|error| Error::caused_by(ErrorKind::InvalidInput, "invalid URL", error))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::of_kind(ErrorKind::InvalidInput, "invalid URL: it must start with http:// or https://"));
    }
    Ok(url)
}

/// Appends `uri` to `base` as text. `Url::join` would drop the last part of the base's path.
pub fn resolve(base: Option<&Url>, uri: &str) -> Result<Url> {
    let is_whole = uri.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?', '#']));
    let Some(base) = base.filter(|_| !is_whole) else { return parse(uri) };
    let uri = uri.split_once('#').map_or(uri, |(before, _)| before);
    let (path, query) = uri.split_once('?').map_or((uri, None), |(path, query)| (path, Some(query)));
    let mut url = base.clone();
    if !path.is_empty() {
        url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), path.trim_start_matches('/')));
    }
    if let Some(query) = query {
        url.set_query(Some(&base.query().map_or(query.into(), |first| format!("{first}&{query}"))));
    }
    Ok(url)
}

/// The URL without its credentials and its query, for messages.
pub fn redacted(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
