use super::deadline::Deadline;
use super::status::{self, StatusHandler};
use super::{ClientRequest, ClientResponse, ExchangeFunction, WebClient};
use crate::error::{Error, Result};
use crate::plumbing::{Flux, IntoFlux, Mono, Publisher, Shareable};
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
        let next = self.client.0.exchange.clone();
        let exchange = match self.deadline() {
            Some(deadline) => ExchangeFunction::adopting(move |request| deadline.apply(next.exchange(request))),
            None => next,
        };
        exchange.send(self.request)
    }

    fn deadline(&self) -> Option<Deadline> {
        Deadline::of(self.request.as_ref().ok()?)
    }

    /// Sends the request and reads one value, all within the request's time limit.
    pub(super) fn read_mono<T: Send + 'static, P: Publisher<T>>(
        self,
        read: impl FnOnce(ClientResponse) -> Mono<T, P> + Shareable,
    ) -> Mono<T> {
        let (deadline, value) = (self.deadline(), self.response().flat_map(read).boxed());
        match deadline {
            Some(deadline) => deadline.apply(value),
            None => value,
        }
    }

    pub(super) fn read_flux<Q: IntoFlux>(self, read: impl FnOnce(ClientResponse) -> Q + Shareable) -> Flux<Q::Item> {
        self.response().flat_map_many(read).boxed()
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
