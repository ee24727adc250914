use super::{Settings, WebClient, uri};
use crate::error::{Error, ErrorKind, Result};
use crate::web::codec::DEFAULT_LIMIT;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The settings of a [`WebClient`].
#[derive(Clone)]
#[must_use = "call `build` to get the client"]
pub struct WebClientBuilder {
    base_url: Option<String>,
    connect_timeout: Duration,
    response_timeout: Duration,
    max_in_memory_size: usize,
    use_proxies: bool,
}

impl Default for WebClientBuilder {
    fn default() -> Self {
        Self {
            base_url: None,
            connect_timeout: Duration::from_secs(30),
            response_timeout: Duration::from_secs(60),
            max_in_memory_size: DEFAULT_LIMIT,
            use_proxies: true,
        }
    }
}

impl WebClientBuilder {
    /// The URL that request paths are appended to: `http://host/api` and `/users` give `http://host/api/users`.
    pub fn base_url(self, base_url: &str) -> Self {
        Self { base_url: Some(base_url.into()), ..self }
    }

    /// How long connecting may take; 30 seconds by default.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// How long the response's headers may take; 60 seconds by default. The body has no time limit.
    pub fn response_timeout(self, response_timeout: Duration) -> Self {
        Self { response_timeout, ..self }
    }

    /// The most bytes in a body that is read whole, or in one element of a streamed one; 16 MiB by default.
    pub fn max_in_memory_size(self, max_in_memory_size: usize) -> Self {
        Self { max_in_memory_size, ..self }
    }

    /// Ignores `HTTP_PROXY` and the system's other proxy settings, which otherwise apply to loopback too.
    pub fn no_proxy(self) -> Self {
        Self { use_proxies: false, ..self }
    }

    /// Makes the client. It reads the system's root certificates, so build one and clone it.
    pub fn build(self) -> Result<WebClient> {
        let base_url = self.base_url.as_deref().map(uri::parse).transpose()?;
        // A Referer would carry the query, and any secret in it, to the target of a redirect.
        let http = reqwest::Client::builder().connect_timeout(self.connect_timeout).referer(false);
        let http = if self.use_proxies { http } else { http.no_proxy() };
        let http = http
            .build()
            .map_err(|error| Error::caused_by(ErrorKind::InvalidInput, "cannot build the HTTP client", error))?;
        let Self { response_timeout, max_in_memory_size, .. } = self;
        Ok(WebClient(Arc::new(Settings { http, base_url, response_timeout, max_in_memory_size })))
    }
}

impl fmt::Debug for WebClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClientBuilder").finish_non_exhaustive()
    }
}
