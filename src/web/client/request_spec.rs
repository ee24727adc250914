use super::headers::Headers;
use super::request::Target;
use super::request_body::Content;
use super::template::Template;
use super::{ClientRequest, ClientResponse, ResponseSpec, WebClient, uri};
use crate::error::Result;
use crate::plumbing::{Context, Flux, IntoFlux, Mono, Publisher, Shareable};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method};
use std::fmt::{self, Display};
use std::time::Duration;
use url::Url;

/// A request that is being put together. A mistake in it becomes the error of the resulting `Mono` or `Flux`, and
/// nothing is sent.
///
/// ```no_run
/// # use monoflux::WebClient;
/// # let (client, token) = (WebClient::create("http://localhost:8080")?, "");
/// let names = client
///     .get("/folders/{folder}/files")
///     .uri_var("folder", "tax/2026") // sent as tax%2F2026
///     .query_param("limit", 20)
///     .bearer_auth(token)
///     .retrieve()
///     .body_to_flux::<String>();
/// # monoflux::ok(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is sent until the result of `retrieve` is subscribed to"]
pub struct RequestSpec {
    client: WebClient,
    method: Method,
    template: Template,
    headers: Headers,
    attributes: Extensions,
    timeout: Option<Duration>,
    pub(super) content: Result<Content>,
}

impl RequestSpec {
    pub(super) fn new(client: WebClient, method: Method, uri: &str) -> Self {
        let (template, headers, attributes) = Default::default();
        Self { client, method, template, headers, attributes, timeout: None, content: Ok(Content::None) }.uri(uri)
    }

    /// Replaces the URI that the request was made with.
    pub fn uri(mut self, uri: &str) -> Self {
        (self.template.text, self.template.ready) = (uri.into(), None);
        self
    }

    /// Replaces the URI with a finished URL, such as a link to the next page. The base URL is not used.
    pub fn url(mut self, url: Url) -> Self {
        self.template.ready = Some(Box::new(url));
        self
    }

    /// Fills `{name}` with `value`, in which everything but letters, digits and `-._~` is escaped.
    ///
    /// The request fails if a variable has no value or a value no variable, or if a path segment comes out as empty,
    /// `.` or `..`.
    pub fn uri_var(mut self, name: &str, value: impl Display) -> Self {
        self.template.named.push((name.into(), value.to_string()));
        self
    }

    /// Fills the variables that [`uri_var`](Self::uri_var) does not, from left to right.
    pub fn uri_vars(mut self, values: impl IntoIterator<Item: Display>) -> Self {
        self.template.positional.extend(values.into_iter().map(|value| value.to_string()));
        self
    }

    /// Appends `name=value` to the query, both fully escaped.
    #[doc(alias("queryParam"))]
    pub fn query_param(mut self, name: &str, value: impl Display) -> Self {
        self.template.query.push((name.into(), value.to_string()));
        self
    }

    /// Like [`query_param`](Self::query_param), if there is a value.
    pub fn query_param_if_present(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |spec, value| spec.query_param(name, value))
    }

    /// Appends a header. It replaces the client's default values of that name.
    pub fn header(mut self, name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) -> Self {
        self.headers.append(name, value);
        self
    }

    /// Appends all of `headers`.
    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        self.headers.append_all(headers);
        self
    }

    /// Appends an `Accept` header.
    pub fn accept(self, media_type: &str) -> Self {
        self.header(ACCEPT, media_type)
    }

    /// Sets `Content-Type`, in place of the body's usual one.
    pub fn content_type(mut self, media_type: &str) -> Self {
        self.headers.set(CONTENT_TYPE, media_type);
        self
    }

    /// Adds a cookie, in place of a default one of that name. There is no cookie jar.
    ///
    /// The request fails if the value holds anything but visible ASCII, or `"`, `,`, `;` or `\`.
    pub fn cookie(mut self, name: &str, value: &str) -> Self {
        self.headers.cookie(name, value);
        self
    }

    /// Sets `Authorization` for basic authentication.
    pub fn basic_auth(mut self, user: &str, password: &str) -> Self {
        self.headers.basic_auth(user, password);
        self
    }

    /// Sets `Authorization` to a bearer token.
    pub fn bearer_auth(mut self, token: &str) -> Self {
        self.headers.bearer_auth(token);
        self
    }

    /// Attaches a value for filters, which find it by its type with [`ClientRequest::attribute`]. It is not sent.
    pub fn attribute(mut self, value: impl Shareable) -> Self {
        self.attributes.insert(value);
        self
    }

    /// Limits each attempt at this request, in place of a shorter `response_timeout`. It is a `Timeout` error that
    /// [`Retry::transient_http`](crate::Retry::transient_http) retries.
    ///
    /// The time runs from subscription, and covers filters, the wait for a connection and redirects. For a reader that
    /// gives a `Mono` it covers the body too. For one that gives a `Flux`, and for `exchange_to_mono`, it ends with the
    /// response's headers.
    ///
    /// ```
    /// # use monoflux::{ErrorKind, Mono, Retry, WebClient};
    /// # use std::time::Duration;
    /// let silent = WebClient::builder().exchange_function(|_| Mono::never()).build()?;
    /// let rate = silent.get("http://bank/rate").timeout(Duration::from_millis(10)).retrieve().body_to_mono::<f64>();
    /// assert_eq!(rate.retry_when(Retry::transient_http(1)).block().unwrap_err().kind(), ErrorKind::RetryExhausted);
    /// # monoflux::ok(())
    /// ```
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
    }

    /// Goes on to the response's body. Any status from 300 up is an error, once redirects have been followed.
    pub fn retrieve(self) -> ResponseSpec {
        ResponseSpec::new(self.client.clone(), self.build())
    }

    /// Hands the response to `read`, whatever its status. A body that it leaves unread is released.
    ///
    /// ```no_run
    /// # use monoflux::{Mono, WebClient};
    /// # let client = WebClient::create("http://localhost:8080")?;
    /// let name = client.get("/name").exchange_to_mono(|response| match response.status().as_u16() {
    ///     200 => response.body_to_text(),
    ///     404 => Mono::empty(),
    ///     _ => response.create_error(),
    /// });
    /// # monoflux::ok(())
    /// ```
    #[doc(alias("exchangeToMono"))]
    pub fn exchange_to_mono<T: Send + 'static, P: Publisher<T>>(
        self,
        read: impl FnOnce(ClientResponse) -> Mono<T, P> + Shareable,
    ) -> Mono<T> {
        self.retrieve().exchange().flat_map(read).boxed()
    }

    /// Like [`exchange_to_mono`](Self::exchange_to_mono), for many items.
    #[doc(alias("exchangeToFlux"))]
    pub fn exchange_to_flux<Q: IntoFlux>(self, read: impl FnOnce(ClientResponse) -> Q + Shareable) -> Flux<Q::Item> {
        self.retrieve().exchange().flat_map_many(read).boxed()
    }

    fn build(self) -> Result<ClientRequest> {
        let Self { client, method, template, mut headers, attributes, timeout, content } = self;
        let defaults = &client.0.builder.headers;
        let uri_template = template.ready.is_none().then(|| template.text.clone());
        let mut url = template.expand(client.0.base_url.as_ref())?;
        if let Some((user, password)) = uri::take_credentials(&mut url)
            && !headers.map.contains_key(AUTHORIZATION)
            && !defaults.map.contains_key(AUTHORIZATION)
        {
            headers.basic_auth(&user, &password);
        }
        let payload = content?.into_payload(&mut headers, &defaults.map)?;
        Ok(ClientRequest {
            target: Target { method, url }.into(),
            headers: headers.over(defaults)?,
            payload,
            attributes,
            uri_template,
            timeout,
            context: Context::new(),
            max_in_memory_size: client.0.builder.max_in_memory_size,
        })
    }
}

impl fmt::Debug for RequestSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RequestSpec").field(&self.clone().build()).finish()
    }
}
