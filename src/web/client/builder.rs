use super::headers::Headers;
use super::status::StatusHandler;
use super::transport::TransportBuilder;
use super::{ClientRequest, ClientResponse, ExchangeFunction, Settings, WebClient, uri};
use crate::error::{Error, Result};
use crate::plumbing::{Mono, Publisher};
use crate::web::codec::DEFAULT_LIMIT;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

type Filter = Arc<dyn Fn(ClientRequest, ExchangeFunction) -> Mono<ClientResponse> + Send + Sync>;

/// The settings of a [`WebClient`]. A mistake in them is the error of [`build`](Self::build).
#[derive(Clone)]
#[must_use = "call `build` to get the client"]
pub struct WebClientBuilder {
    base_url: Option<String>,
    pub(super) headers: Headers,
    pub(super) status_handlers: Vec<StatusHandler>,
    pub(super) max_in_memory_size: usize,
    filters: Vec<Filter>,
    transport: TransportBuilder,
    replacement: Option<ExchangeFunction>,
}

impl Default for WebClientBuilder {
    fn default() -> Self {
        let (base_url, headers, status_handlers, filters, transport, replacement) = Default::default();
        Self { base_url, headers, status_handlers, max_in_memory_size: DEFAULT_LIMIT, filters, transport, replacement }
    }
}

/// # Requests and responses
impl WebClientBuilder {
    /// The URL that request paths are appended to: `http://host/api` and `/users` give `http://host/api/users`.
    pub fn base_url(self, base_url: &str) -> Self {
        Self { base_url: Some(base_url.into()), ..self }
    }

    /// Sets a header for every request that has none of that name, in place of an earlier default of that name. A
    /// redirect never takes it to another origin.
    pub fn default_header(mut self, name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) -> Self {
        self.headers.set(name, value);
        self
    }

    /// Sets several default headers, among which a name may have several values.
    pub fn default_headers(mut self, headers: &HeaderMap) -> Self {
        headers.keys().for_each(|name| drop(self.headers.map.remove(name)));
        self.headers.append_all(headers);
        self
    }

    /// Sets a cookie for every request that has none of that name; see [`cookie`](super::RequestSpec::cookie).
    pub fn default_cookie(mut self, name: &str, value: &str) -> Self {
        self.headers.cookie(name, value);
        self
    }

    /// Like [`on_status`](super::ResponseSpec::on_status), for every request whose own handlers do not match.
    pub fn default_status_handler<P: Publisher<Error>>(
        mut self,
        matches: impl Fn(StatusCode) -> bool + Send + Sync + 'static,
        handle: impl Fn(ClientResponse) -> Mono<Error, P> + Send + Sync + 'static,
    ) -> Self {
        self.status_handlers.push(StatusHandler::new(matches, handle));
        self
    }

    /// The most bytes, after decompression, in a body that is read whole, or in one element, line or event of a
    /// streamed one; 16 MiB by default.
    pub fn max_in_memory_size(self, max_in_memory_size: usize) -> Self {
        Self { max_in_memory_size, ..self }
    }

    /// Puts `filter` around every exchange. The first one added is the outermost, and each subscription runs them all.
    ///
    /// ```
    /// # use monoflux::{WebClient, http::HeaderValue};
    /// struct TraceId(u64);
    ///
    /// let client = WebClient::builder().filter(|mut request, next| {
    ///     if let Some(&TraceId(id)) = request.context().get() {
    ///         request.headers_mut().insert("x-trace-id", HeaderValue::from(id));
    ///     }
    ///     next.exchange(request)
    /// });
    /// ```
    pub fn filter<P: Publisher<ClientResponse>>(
        mut self,
        filter: impl Fn(ClientRequest, ExchangeFunction) -> Mono<ClientResponse, P> + Send + Sync + 'static,
    ) -> Self {
        self.filters.push(Arc::new(move |request, next| filter(request, next).boxed()));
        self
    }

    /// Has `answer` stand in for the network. Filters, status handlers and decoding work as ever; the settings for
    /// connections do nothing.
    ///
    /// ```
    /// # use monoflux::{Mono, WebClient, http::Response};
    /// let client = WebClient::builder()
    ///     .exchange_function(|request| Mono::just(Response::new(format!("{:?}", request.url().path())).into()))
    ///     .build()?;
    /// assert_eq!(client.get("http://shop/cart").retrieve().body_to_mono::<String>().block()?, "/cart");
    /// # monoflux::ok(())
    /// ```
    pub fn exchange_function<P: Publisher<ClientResponse>>(
        self,
        answer: impl Fn(ClientRequest) -> Mono<ClientResponse, P> + Send + Sync + 'static,
    ) -> Self {
        Self { replacement: Some(ExchangeFunction::adopting(move |request| answer(request).boxed())), ..self }
    }

    /// Makes the client. It reads the system's root certificates, so build one and clone or `mutate` it. On a system
    /// that has none, `https://` requests fail and `http://` ones work.
    pub fn build(mut self) -> Result<WebClient> {
        let base_url = self.base_url.as_deref().map(uri::parse).transpose()?;
        self.headers.check()?;
        let innermost = self.replacement.clone().map_or_else(|| self.transport.build(&self.headers.map), Ok)?;
        let exchange =
            self.filters.iter().cloned().rfold(innermost, |next, filter| {
                ExchangeFunction::adopting(move |request| filter(request, next.clone()))
            });
        Ok(WebClient(Arc::new(Settings { builder: self, base_url, exchange })))
    }
}

/// # Connections
impl WebClientBuilder {
    pub(super) fn sending_through(http: reqwest::Client) -> Self {
        let mut builder = Self::default();
        builder.transport.adopt(http);
        builder
    }

    /// How long connecting may take, with the TLS handshake; 30 seconds by default.
    pub fn connect_timeout(mut self, limit: Duration) -> Self {
        self.transport.recipe().push(move |http| http.connect_timeout(limit));
        self
    }

    /// How long the response's headers may take; 60 seconds by default. For the body see
    /// [`read_timeout`](Self::read_timeout).
    ///
    /// During an upload it counts only while the server takes nothing, so an upload can take as long as it needs.
    pub fn response_timeout(mut self, limit: Duration) -> Self {
        self.transport.options.response_timeout = limit;
        self
    }

    /// How long a body may stay silent while its consumer waits for it.
    ///
    /// By default a stream has no limit, and a body that is read into a `Mono` has that of `response_timeout`.
    pub fn read_timeout(mut self, limit: Duration) -> Self {
        self.transport.options.read_timeout = Some(limit);
        self
    }

    /// Whether to follow up to 10 redirects, as is the default.
    ///
    /// Another origin gets only the headers that say what is wanted, such as `Accept` and `Range`, and `Content-Type`.
    /// It gets no credentials, cookies, default or custom headers, and no `Referer`.
    pub fn follow_redirects(mut self, follow: bool) -> Self {
        self.transport.options.follow_redirects = follow;
        self
    }

    /// Lets a client that uses `configure_reqwest` or `from_reqwest` follow redirects to the other origins for which
    /// `is_trusted` holds. Without it, such a redirect is a `Request` error.
    ///
    /// reqwest adds its own default headers to every request, and does not tell whether it has any. If you have set
    /// none there, `|_| true` is safe: the headers that were set on this client still stay behind.
    ///
    /// ```
    /// # use monoflux::WebClient;
    /// let client = WebClient::builder()
    ///     .configure_reqwest(|http| http.https_only(true))
    ///     .trust_redirects_to(|url| url.host_str() == Some("files.example.com"));
    /// ```
    pub fn trust_redirects_to(mut self, is_trusted: impl Fn(&Url) -> bool + Send + Sync + 'static) -> Self {
        self.transport.trust = Some(Arc::new(is_trusted));
        self
    }

    /// Whether to ask for compressed bodies and decompress them, as is the default. It reads gzip and deflate, and `br`
    /// and `zstd` with the features `brotli` and `zstd`. A body in any other coding is a `ContentType` error.
    ///
    /// Without it, `body_to_bytes` and `body_to_chunks` give a body as it was sent.
    pub fn decompress(mut self, decompress: bool) -> Self {
        self.transport.options.decompress = decompress;
        self
    }

    /// The most exchanges in progress with one origin. Each counts until its body has arrived or is dropped, and further
    /// requests wait.
    ///
    /// The default is 500, and up to 10,000 paused or endless bodies besides, so that those hold no other call back. A
    /// limit that you set counts them too.
    pub fn max_connections(mut self, count: usize) -> Self {
        let limits = self.transport.pool_limits();
        (limits.max_connections, limits.max_long_lived) = (count, 0);
        self
    }

    /// The most exchanges on one HTTP/2 connection; 16 by default. Further ones get another connection.
    ///
    /// Lower it for a server that allows fewer streams: there, a call waits until one of the others has ended. Above
    /// the default, a connection can fail when all its streams are paused over frames of a few bytes.
    pub fn max_streams_per_connection(mut self, count: usize) -> Self {
        self.transport.options.streams_per_connection = count;
        self
    }

    /// How many requests may wait for a connection to one origin; any number by default. One more fails with a `Limit`
    /// error.
    pub fn pending_acquire_max_count(mut self, count: usize) -> Self {
        self.transport.pool_limits().max_waiting = count;
        self
    }

    /// How long a request may wait for a connection. By default it waits as long as the queue moves, and fails once
    /// that has stood still for two minutes.
    pub fn pending_acquire_timeout(mut self, limit: Duration) -> Self {
        self.transport.pool_limits().max_wait = Some(limit);
        self
    }

    /// Ignores `HTTP_PROXY` and the system's other proxy settings, which otherwise apply to loopback too.
    pub fn no_proxy(mut self) -> Self {
        self.transport.recipe().push(reqwest::ClientBuilder::no_proxy);
        self
    }

    /// Sets what is reqwest's business, such as certificates, proxies and HTTP/2. Redirects stay this client's, and
    /// one to another origin now needs [`trust_redirects_to`](Self::trust_redirects_to).
    ///
    /// ```no_run
    /// # use monoflux::{WebClient, reqwest::Certificate};
    /// let authority = Certificate::from_pem(&std::fs::read("ca.pem")?)?;
    /// let client = WebClient::builder().configure_reqwest(move |http| http.tls_certs_merge([authority.clone()])).build()?;
    /// # monoflux::ok(())
    /// ```
    pub fn configure_reqwest(
        mut self,
        configure: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        let recipe = self.transport.recipe();
        recipe.push(configure);
        recipe.is_custom = true;
        self
    }
}

impl fmt::Debug for WebClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClientBuilder").finish_non_exhaustive()
    }
}
