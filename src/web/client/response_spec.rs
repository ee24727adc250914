use super::status::{self, StatusHandler};
use super::{ClientRequest, ClientResponse, WebClient};
use crate::error::{Error, Result};
use crate::plumbing::{Mono, Publisher};
use http::header::ACCEPT;
use http::{HeaderValue, StatusCode};
use std::fmt;

/// The ways to read a successful response.
///
/// The result fails with an [`ErrorKind`](crate::ErrorKind) that tells the stage: `InvalidInput`, `Connect`, `Request`,
/// `Timeout`, `Status` (see [`ResponseError`](super::ResponseError)), `ContentType`, `Decode`, `Truncated` or `Limit`.
#[derive(Clone)]
#[must_use = "nothing is sent until a body is subscribed to"]
pub struct ResponseSpec {
    client: WebClient,
    pub(super) request: Result<ClientRequest>,
    handlers: Vec<StatusHandler>,
}

impl ResponseSpec {
    pub(super) fn new(client: WebClient, request: Result<ClientRequest>) -> Self {
        Self { client, request, handlers: Vec::new() }
    }

    /// Lets `handle` choose the error for a status that `matches`. The first handler that matches is used: those of the
    /// request come before those of the client.
    ///
    /// A handler that completes empty, and leaves the body alone, has the body read as if all were well. One that reads
    /// the body and finds it empty or undecodable gives the usual [`ResponseError`](super::ResponseError).
    ///
    /// ```no_run
    /// # use monoflux::{Error, WebClient};
    /// # let client = WebClient::create("http://localhost:8080")?;
    /// let stock = client
    ///     .get("/stock")
    ///     .retrieve()
    ///     .on_status(|status| status == 409, |response| response.body_to_text().map(Error::new))
    ///     .body_to_mono::<u32>();
    /// # monoflux::ok(())
    /// ```
    #[doc(alias("onStatus"))]
    pub fn on_status<P: Publisher<Error>>(
        mut self,
        matches: impl Fn(StatusCode) -> bool + Send + Sync + 'static,
        handle: impl Fn(ClientResponse) -> Mono<Error, P> + Send + Sync + 'static,
    ) -> Self {
        self.handlers.push(StatusHandler::new(matches, handle));
        self
    }

    /// Asks for `media_type`, unless the request already says what it accepts.
    pub(super) fn accepting(mut self, media_type: &'static str) -> Self {
        if let Ok(request) = &mut self.request {
            request.headers.entry(ACCEPT).or_insert(HeaderValue::from_static(media_type));
        }
        self
    }

    /// The response, whatever its status.
    pub(super) fn exchange(self) -> Mono<ClientResponse, impl Publisher<ClientResponse>> {
        self.client.0.exchange.clone().send(self.request)
    }

    pub(super) fn response(mut self) -> Mono<ClientResponse, impl Publisher<ClientResponse>> {
        let (client, handlers) = (self.client.clone(), std::mem::take(&mut self.handlers));
        let check = move |response| status::check(response, handlers.iter().chain(&client.0.builder.status_handlers));
        self.exchange().flat_map(check)
    }
}

impl fmt::Debug for ResponseSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResponseSpec").field(&self.request).finish()
    }
}
