//! Following redirects. reqwest would take custom headers, such as an API key, along to any origin.

use crate::error::ErrorKind;
use crate::web::client::error::Problem;
use crate::web::client::request::Payload;
use crate::web::client::{ClientRequest, ClientResponse, uri};
use http::header::{self, HeaderName};
use http::{HeaderMap, Method, StatusCode};
use std::sync::Arc;
use url::Url;

pub const LIMIT: usize = 10;

/// Tells whether a URL may get the headers that reqwest adds.
pub type Trust = Arc<dyn Fn(&Url) -> bool + Send + Sync>;

const ABOUT_THE_BODY: [HeaderName; 5] = [
    header::CONTENT_TYPE,
    header::CONTENT_LENGTH,
    header::CONTENT_ENCODING,
    header::CONTENT_LANGUAGE,
    header::TRANSFER_ENCODING,
];

/// What another origin needs to give the same answer. Any other header may be a credential.
const ABOUT_THE_ANSWER: [&str; 12] = [
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "if-unmodified-since",
    "last-event-id",
    "range",
    "user-agent",
];

/// The request that `response` asks for. `None` leaves the response as the answer: it is no redirect, it has no usable
/// `Location`, or it would need a streamed body once more.
pub fn next(request: &ClientRequest, response: &ClientResponse, defaults: &HeaderMap) -> Option<ClientRequest> {
    let becomes_get = match response.status() {
        StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => request.method() == Method::POST,
        StatusCode::SEE_OTHER => request.method() != Method::HEAD,
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => false,
        _ => return None,
    };
    let location = str::from_utf8(response.headers().get(header::LOCATION)?.as_bytes()).ok()?;
    let mut next = request.clone();
    *next.url_mut() = uri::checked(request.url().join(location).ok()?).ok()?;
    uri::take_credentials(next.url_mut());
    if becomes_get {
        *next.method_mut() = Method::GET;
        next.payload = Payload::default();
    }
    next.payload.bytes()?;
    let is_same_origin = next.url().origin() == request.url().origin();
    let goes_along = |name: &HeaderName, value: &http::HeaderValue| {
        if ABOUT_THE_BODY.contains(name) {
            return !becomes_get;
        }
        let is_default = defaults.get_all(name).iter().any(|default| default == value);
        is_same_origin || ABOUT_THE_ANSWER.contains(&name.as_str()) && !value.is_sensitive() && !is_default
    };
    let kept = request.headers.iter().filter(|(name, value)| goes_along(name, value));
    next.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    Some(next)
}

/// reqwest adds its default headers to every request, and they can be neither listed nor left out. So a client that may
/// have some stays with the origin, or with its host's HTTPS, unless the user trusts the other.
pub fn check_trust(from: &Url, to: &Url, trust: Option<&Trust>) -> Result<(), Problem> {
    let is_upgrade = to.scheme() == "https" && to.host() == from.host() && from.port().or(to.port()).is_none();
    if to.origin() == from.origin() || is_upgrade || trust.is_some_and(|is_trusted| is_trusted(to)) {
        return Ok(());
    }
    let what = format!(
        "was redirected to {}, which would get any default headers that were set on reqwest; \
         allow that with `trust_redirects_to`",
        to.origin().ascii_serialization()
    );
    Err(Problem::new(ErrorKind::Request, what))
}
