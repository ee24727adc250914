use super::uri;
use crate::plumbing::{Context, Flux};
use bytes::Bytes;
use http::{Extensions, HeaderMap, Method};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

/// A request as filters and the transport see it, with the client's defaults applied.
#[derive(Clone)]
pub struct ClientRequest {
    pub(super) target: Arc<Target>,
    pub(super) headers: HeaderMap,
    pub(super) payload: Payload,
    pub(super) attributes: Extensions,
    pub(super) context: Context,
    pub(super) max_in_memory_size: usize,
    pub(super) uri_template: Option<Arc<str>>,
    pub(super) timeout: Option<Duration>,
}

/// Names a request in a message, without secrets.
#[derive(Clone)]
pub(super) struct Target {
    pub method: Method,
    pub url: Url,
}

#[derive(Clone)]
pub(super) enum Payload {
    Buffered(Bytes),
    Streamed(Flux<Bytes>),
}

impl Default for Payload {
    fn default() -> Self {
        Self::Buffered(Bytes::new())
    }
}

impl Payload {
    pub fn bytes(&self) -> Option<&Bytes> {
        if let Self::Buffered(bytes) = self { Some(bytes) } else { None }
    }

    pub fn chunks(&self) -> Flux<Bytes> {
        match self {
            Self::Buffered(bytes) if bytes.is_empty() => Flux::empty(),
            Self::Buffered(bytes) => Flux::just(bytes.clone()),
            Self::Streamed(chunks) => chunks.clone(),
        }
    }
}

impl ClientRequest {
    /// The method.
    pub fn method(&self) -> &Method {
        &self.target.method
    }

    /// The method, to change it.
    pub fn method_mut(&mut self) -> &mut Method {
        &mut Arc::make_mut(&mut self.target).method
    }

    /// The whole URL. Its query may hold secrets; the request's `Debug` output leaves it out.
    pub fn url(&self) -> &Url {
        &self.target.url
    }

    /// The URL, to change it.
    pub fn url_mut(&mut self) -> &mut Url {
        &mut Arc::make_mut(&mut self.target).url
    }

    /// The URI as it was written, without the base URL and before its variables were filled. It suits a metric's label
    /// or a span's name. `None` if the request was given a finished [`url`](super::RequestSpec::url).
    ///
    /// ```
    /// # use monoflux::{Mono, WebClient, http::Response};
    /// let client = WebClient::builder()
    ///     .base_url("http://shop")
    ///     .exchange_function(|request| Mono::just(Response::new(request.uri_template().unwrap().to_owned()).into()))
    ///     .build()?;
    /// assert_eq!(client.get("/users/{id}").uri_var("id", 7).retrieve().body_to_text().block()?, "/users/{id}");
    /// # monoflux::ok(())
    /// ```
    pub fn uri_template(&self) -> Option<&str> {
        self.uri_template.as_deref()
    }

    /// The headers, cookies included.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The headers, to change them.
    pub fn headers_mut(&mut self) -> &mut HeaderMap {
        &mut self.headers
    }

    /// The value of type `V` that [`RequestSpec::attribute`](super::RequestSpec::attribute) or a filter has set.
    pub fn attribute<V: Send + Sync + 'static>(&self) -> Option<&V> {
        self.attributes.get()
    }

    /// The attributes, to change them.
    pub fn attributes_mut(&mut self) -> &mut Extensions {
        &mut self.attributes
    }

    /// The context of the subscription that is sending this request.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The body, unless it is streamed. It is empty if there is none.
    pub fn body_bytes(&self) -> Option<&Bytes> {
        self.payload.bytes()
    }

    /// The body, streamed or not.
    pub fn body(&self) -> Flux<Bytes> {
        self.payload.chunks()
    }

    /// Replaces the body.
    pub fn set_body(&mut self, bytes: impl Into<Bytes>) {
        self.payload = Payload::Buffered(bytes.into());
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, uri::redacted(&self.url))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Leaves out the query and the headers' values.
impl fmt::Debug for ClientRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ClientRequest").field(&self.target).field(&self.headers.keys().collect::<Vec<_>>()).finish()
    }
}
