//! An HTTP client whose results are `Mono`s and `Flux`es.

mod builder;
mod deadline;
mod error;
mod event_source;
mod exchange;
pub mod filters;
mod headers;
mod multipart;
mod readers;
mod request;
mod request_body;
mod request_spec;
mod response;
mod response_spec;
mod spring_types;
mod status;
mod status_error;
mod template;
mod transient;
mod transport;
mod uri;

pub use builder::WebClientBuilder;
pub use error::{BodyError, RequestError};
pub use event_source::EventSource;
pub use exchange::ExchangeFunction;
pub use multipart::{Multipart, Part};
pub use request::ClientRequest;
pub use request_spec::RequestSpec;
pub use response::ClientResponse;
pub use response_spec::ResponseSpec;
pub use status_error::ResponseError;

use crate::error::{Error, ErrorKind, Result};
use http::Method;
use std::fmt;
use std::sync::Arc;
use url::Url;

/// An HTTP client in the style of Spring's `WebClient`.
///
/// Nothing is sent before subscription, and each subscription sends again, so `retry` works. Clones share one
/// connection pool, which any thread or runtime can use.
///
/// ```no_run
/// use monoflux::{Flux, WebClient};
///
/// let client = WebClient::create("http://localhost:8080/api")?;
/// let prices: Flux<f64> = client.get("/prices").retrieve().body_to_flux();
/// println!("{:?}", prices.take(3).collect_list().block()?);
/// # monoflux::ok(())
/// ```
#[derive(Clone)]
pub struct WebClient(Arc<Settings>);

struct Settings {
    /// What the client was built from.
    builder: WebClientBuilder,
    base_url: Option<Url>,
    /// The filters, and the transport inside them.
    exchange: ExchangeFunction,
}

impl WebClient {
    /// A client with the default settings, whose requests name whole URLs.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// A client with the default settings, whose request paths are appended to `base_url`.
    pub fn create(base_url: &str) -> Result<Self> {
        Self::builder().base_url(base_url).build()
    }

    /// The settings for a client.
    pub fn builder() -> WebClientBuilder {
        WebClientBuilder::default()
    }

    /// The settings for a client that sends through `http`, and so shares its connections.
    ///
    /// Prefer [`configure_reqwest`](WebClientBuilder::configure_reqwest). `http` keeps its own settings, so it gets no
    /// `User-Agent` from us, and all its HTTP/2 streams to an origin share one connection and its window.
    ///
    /// Build it with `Policy::none()`. Under another policy reqwest follows a 303, and a 301 or 302 after a POST, by
    /// itself and with any custom headers; if that leads to another origin, the call then fails. For the other
    /// redirects see [`trust_redirects_to`](WebClientBuilder::trust_redirects_to).
    ///
    /// ```
    /// # use monoflux::{WebClient, reqwest};
    /// let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    /// let client = WebClient::from_reqwest(http).base_url("http://localhost:8080").build()?;
    /// # monoflux::ok(())
    /// ```
    pub fn from_reqwest(http: reqwest::Client) -> WebClientBuilder {
        WebClientBuilder::sending_through(http)
    }

    /// A copy of this client's settings. The new client shares this one's connections and their limits, unless it
    /// changes those settings.
    pub fn mutate(&self) -> WebClientBuilder {
        self.0.builder.clone()
    }

    /// A request for `uri`: a path below the base URL, or a whole URL. Either may hold `{name}` variables, which
    /// [`uri_var`](RequestSpec::uri_var) fills.
    pub fn method(&self, method: Method, uri: &str) -> RequestSpec {
        RequestSpec::new(self.clone(), method, uri)
    }

    /// A GET request; see [`method`](Self::method).
    pub fn get(&self, uri: &str) -> RequestSpec {
        self.method(Method::GET, uri)
    }

    /// A HEAD request; see [`method`](Self::method).
    pub fn head(&self, uri: &str) -> RequestSpec {
        self.method(Method::HEAD, uri)
    }

    /// A POST request; see [`method`](Self::method).
    pub fn post(&self, uri: &str) -> RequestSpec {
        self.method(Method::POST, uri)
    }

    /// A PUT request; see [`method`](Self::method).
    pub fn put(&self, uri: &str) -> RequestSpec {
        self.method(Method::PUT, uri)
    }

    /// A PATCH request; see [`method`](Self::method).
    pub fn patch(&self, uri: &str) -> RequestSpec {
        self.method(Method::PATCH, uri)
    }

    /// A DELETE request; see [`method`](Self::method).
    pub fn delete(&self, uri: &str) -> RequestSpec {
        self.method(Method::DELETE, uri)
    }

    /// An OPTIONS request; see [`method`](Self::method).
    pub fn options(&self, uri: &str) -> RequestSpec {
        self.method(Method::OPTIONS, uri)
    }
}

impl fmt::Debug for WebClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClient")
            .field("base_url", &self.0.base_url.as_ref().map(uri::redacted))
            .finish_non_exhaustive()
    }
}

#[cold]
fn invalid(why: impl Into<String>) -> Error {
    Error::of_kind(ErrorKind::InvalidInput, why.into())
}
