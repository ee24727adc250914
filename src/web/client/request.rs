use super::{ResponseSpec, WebClient, uri};
use crate::error::{Error, ErrorKind, Result};
use bytes::Bytes;
use http::Method;
use reqwest::Url;
use serde::Serialize;
use std::fmt;

/// A request that is being put together. A mistake in it becomes the error of the resulting `Mono` or `Flux`.
#[derive(Clone)]
#[must_use = "nothing is sent until the result of `retrieve` is subscribed to"]
pub struct RequestSpec {
    client: WebClient,
    request: Result<Request>,
}

#[derive(Clone)]
pub(super) struct Request {
    pub method: Method,
    pub url: Url,
    pub json: Option<Bytes>,
}

impl Request {
    /// Names the request in a message, without secrets.
    pub fn label(&self) -> String {
        format!("{} {}", self.method, uri::redacted(&self.url))
    }
}

impl RequestSpec {
    pub(super) fn new(client: WebClient, method: Method, uri: &str) -> Self {
        let request = uri::resolve(client.0.base_url.as_ref(), uri).map(|url| Request { method, url, json: None });
        Self { client, request }
    }

    /// Sends `value` as JSON.
    pub fn body_value(self, value: impl Serialize) -> Self {
        let unfit = |error| Error::caused_by(ErrorKind::InvalidInput, "cannot write the request body as JSON", error);
        let with_body =
            |request| Ok(Request { json: Some(serde_json::to_vec(&value).map_err(unfit)?.into()), ..request });
        Self { request: self.request.and_then(with_body), ..self }
    }

    /// Goes on to the response's body. Any status from 300 up is an error, once redirects have been followed.
    pub fn retrieve(self) -> ResponseSpec {
        ResponseSpec::new(self.client, self.request)
    }
}

impl fmt::Debug for RequestSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RequestSpec").field(&self.request.as_ref().map(Request::label)).finish()
    }
}
