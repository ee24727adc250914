//! An HTTP client whose results are `Mono`s and `Flux`es.

mod builder;
mod request;
mod response;
mod status_error;
mod transport;
mod uri;

pub use builder::WebClientBuilder;
pub use request::RequestSpec;
pub use response::ResponseSpec;
pub use status_error::ResponseError;

use crate::error::Result;
use http::Method;
use reqwest::Url;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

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
    http: reqwest::Client,
    base_url: Option<Url>,
    response_timeout: Duration,
    max_in_memory_size: usize,
}

impl WebClient {
    /// A client with the default settings, whose request paths are appended to `base_url`.
    pub fn create(base_url: &str) -> Result<Self> {
        Self::builder().base_url(base_url).build()
    }

    /// The settings for a client.
    pub fn builder() -> WebClientBuilder {
        WebClientBuilder::default()
    }

    /// A GET request for `uri`: a path below the base URL, or a whole URL.
    pub fn get(&self, uri: &str) -> RequestSpec {
        RequestSpec::new(self.clone(), Method::GET, uri)
    }

    /// A POST request for `uri`: a path below the base URL, or a whole URL.
    pub fn post(&self, uri: &str) -> RequestSpec {
        RequestSpec::new(self.clone(), Method::POST, uri)
    }
}

impl fmt::Debug for WebClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClient")
            .field("base_url", &self.0.base_url.as_ref().map(uri::redacted))
            .finish_non_exhaustive()
    }
}
